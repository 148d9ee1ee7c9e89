"""Teams that say more than a submission can hold."""

import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from craftworld.replay import episode_path, read_record
from craftworld.settings import MAX_MESSAGE, PROTOCOL_SEEDS
from craftworld_leaderboard import packing
from craftworld_leaderboard.fitting import Size, choose, text_size
from craftworld_leaderboard.submission import LIMITS, MANIFEST, Submission, episode_label
from tests.cli.running import craftworld
from tests.leaderboard.conftest import play
from tests.replay.tampering import edit_json, rewrite, set_byte

DIFFICULTIES = ("easy", "medium", "hard")


@pytest.fixture(scope="module")
def babbled(tmp_path_factory):
    """A folder with a run at each difficulty, their submission `it.zip`, and what `submit` said."""
    folder = tmp_path_factory.mktemp("babbled")
    team = "tests.leaderboard.agents:Babbler"
    runs = [play(folder / level, "eval", team, "--difficulty", level) for level in DIFFICULTIES]
    outcome = craftworld("submit", *runs, "--name", "Babbler", "--out", folder / "it.zip")
    assert outcome.status == 0, outcome.err
    (folder / "said.txt").write_text(outcome.out)
    return folder


@pytest.mark.slow
def test_400_random_characters_a_step_fit_at_three_difficulties(babbled):
    entry = Submission.read(babbled / "it.zip")
    assert craftworld("verify", babbled / "it.zip", "--json").json["episodes"] == 60
    left_out = []
    for run in entry.runs:
        folder = babbled / run.settings.difficulty
        assert run.to_json() == json.loads((folder / "summary.json").read_text())
        for seed in run.seeds:
            played, kept = read_record(episode_path(folder, seed)), entry.record(run, seed)
            assert [len(it.message) for it in played.texts.values()] == [
                MAX_MESSAGE
            ] * 3 * kept.steps
            assert (played.actions == kept.actions).all()
            assert kept.texts == ({} if entry.lacks_messages(run, seed) else played.texts)
            if not kept.texts:
                left_out.append(text_size(played).packed)
        assert not entry.lacks_messages(run, run.seeds[0])
    room = LIMITS.packed - len(entry.content)
    assert 0 <= room < min(left_out)
    assert sum(left_out) > LIMITS.packed
    said = (babbled / "said.txt").read_text()
    assert f"the messages of {len(left_out)} of its 60 episodes were left out" in said


def other_letter(texts):
    place = texts.index(b'"') + 1
    place += next(n for n in range(99) if texts[place + n : place + n + 1].isalpha())
    texts[place] ^= 32  # the other case
    return texts


@pytest.mark.slow
def test_a_changed_action_or_kept_message_is_still_caught(babbled, tmp_path):
    entry = Submission.read(babbled / "it.zip")
    kept, silenced = episode_label(entry.runs[0], PROTOCOL_SEEDS[0]), entry.left_out.messages[0]

    def change_list(change):
        return lambda path: edit_json(path, MANIFEST, lambda it: change(it["left_out"]["messages"]))

    for alter, cause in (
        (lambda path: set_byte(path, f"{kept}/actions", 5, lambda a: int(not a)), "recorded hash"),
        (
            lambda path: set_byte(path, f"{silenced}/actions", 5, lambda a: int(not a)),
            "recorded hash",
        ),
        (lambda path: rewrite(path, f"{kept}/texts.jsonl", other_letter), "recorded hash"),
        (lambda path: rewrite(path, f"{kept}/texts.jsonl", lambda _: b""), "recorded hash"),
        (change_list(lambda it: it.append(kept)), "said to be left out"),
        (change_list(lambda it: it.append("easy/full/1")), "unknown episode"),
    ):
        alter(path := shutil.copy(babbled / "it.zip", tmp_path / "it.zip"))
        outcome = craftworld("verify", path)
        assert (outcome.status, cause in outcome.err) == (1, True), outcome.err


@pytest.fixture
def submit_within(results, tmp_path, monkeypatch):
    """Submit the talking and reasoning team, under a size limit of `limit` bytes."""

    def submit(limit, *flags, folder=results / "chatty/full"):
        command = ("submit", folder, "--name", "A", "--out", tmp_path / "it.zip", *flags)
        with monkeypatch.context() as patch:
            patch.setattr(packing, "LIMITS", LIMITS._replace(packed=limit))
            return craftworld(*command, "--json")

    return submit


def test_reasoning_gives_way_to_messages(submit_within, tmp_path):
    plain, whole = (submit_within(LIMITS.packed, *flags).json for flags in ((), ("--reasoning",)))
    assert "left_out" not in plain | whole
    limit = (plain["bytes"] + whole["bytes"]) // 2
    fitted = submit_within(limit, "--reasoning").json
    assert fitted["bytes"] <= limit
    assert fitted["left_out"]["messages"] == [] and 0 < len(fitted["left_out"]["reasoning"]) < 20


def test_an_altered_episode_is_not_given_new_hashes(submit_within, results, tmp_path):
    limit = submit_within(LIMITS.packed).json["bytes"] - 10_000
    silenced = submit_within(limit).json["left_out"]["messages"][-1]
    altered = shutil.copytree(results / "chatty/full", tmp_path / "altered")
    replay = episode_path(altered, int(silenced.rpartition("/")[2]))
    set_byte(replay, "signals", 0, lambda signal: int(not signal))  # which changes no score
    assert "do not give the recorded hash" in submit_within(limit, folder=altered).refusal


@pytest.mark.slow
def test_what_was_left_out_is_still_said_when_submitted_again(babbled, tmp_path):
    again = craftworld(
        "submit", babbled / "it.zip", "--name", "B", "--out", tmp_path / "b", "--json"
    )
    first = Submission.read(babbled / "it.zip")
    assert set(again.json["left_out"]["messages"]) >= set(first.left_out.messages)


sizes = st.builds(Size, st.integers(0, 50), st.integers(0, 200))


@settings(derandomize=True, deadline=None)
@given(st.lists(sizes, max_size=12), sizes)
def test_what_is_chosen_fits_and_nothing_more_would(texts, room):
    kept, left = choose(texts, room)
    used = [text for text, keep in zip(texts, kept, strict=True) if keep]
    assert left == room.minus(Size(sum(it.packed for it in used), sum(it.unpacked for it in used)))
    assert min(left) >= 0
    assert all(keep or min(left.minus(text)) < 0 for text, keep in zip(texts, kept, strict=True))
