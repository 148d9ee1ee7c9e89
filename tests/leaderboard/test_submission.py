import contextlib
import json
import shutil
import tracemalloc
import warnings
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from craftworld.errors import UserError
from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.play.schedule import play_episodes
from craftworld.evaluation.results.summary import summarise
from craftworld.evaluation.teams.team import Team
from craftworld.files import MB
from craftworld.replay.archive import pack
from craftworld.replay.record import RECORD_MEMBERS
from craftworld.settings import PROTOCOL_SEEDS, Settings
from craftworld_leaderboard import packing
from craftworld_leaderboard.submission import MANIFEST, Submission
from tests.cli.running import craftworld
from tests.replay.tampering import damaged_archive, edit_json, members_of, set_byte

FIRST, SECOND, LAST = (f"hard/full/{PROTOCOL_SEEDS[index]}/" for index in (0, 1, -1))


def rejection(path):
    outcome = craftworld("verify", path)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (1, "", 1), outcome
    return outcome.err


def in_run(edit):
    return lambda path: edit_json(path, MANIFEST, lambda it: edit(it["runs"][0]))


def with_members(change):
    return lambda path: path.write_bytes(pack(change(members_of(path))))


def without(prefix):
    return with_members(lambda it: {k: v for k, v in it.items() if not k.startswith(prefix)})


def first_in_place_of_second(members):
    return members | {k.replace(FIRST, SECOND): v for k, v in members.items() if FIRST in k}


def append_a_twin(path):
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(path, "a") as archive:
        archive.writestr(f"{FIRST}actions", b"")


def forge(path, records):
    """Write a submission that is true to its own episodes."""
    manifest = {"format": 1, "rules": 1, "description": {"name": "Forged"}}
    members = {MANIFEST: json.dumps(manifest | {"runs": [summarise(records).to_json()]}).encode()}
    for record in records:
        members |= record.members(f"hard/{record.settings.communication}/{record.seed}/")
    path.write_bytes(pack(members))


def test_a_submission_verifies(submission):
    assert craftworld("verify", submission, "--json").json == {"verified": True, "episodes": 20}


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.data())
def test_a_damaged_submission_is_refused_or_holds_the_same_scores(submitted, data):
    whole = Submission.read(submitted)
    names = [MANIFEST, MANIFEST, *(FIRST + member for member in RECORD_MEMBERS)]
    with contextlib.suppress(UserError):
        entry = Submission(damaged_archive(data.draw, whole.content, names), "it")
        entry.verify()
        assert [run.scores for run in entry.runs] == [whole.runs[0].scores]


@pytest.mark.parametrize(
    "counts", [{"cost": 1e308}, {"cost": 1e18}, {"calls": 1e-320, "parsed": 1}]
)
def test_absurd_counts_are_rejected(submission, counts):
    edit_json(
        submission,
        f"{FIRST}header.json",
        lambda it: [player.update(statistics=counts) for player in it["players"]],
    )
    assert "statistics" in rejection(submission)


@pytest.mark.parametrize(
    ("alter", "cause"),
    [
        (in_run(lambda it: it["scores"]["total"].update(mean=80)), "scores.total.mean is 80"),
        (in_run(lambda it: it["episodes"][3].update(base=80)), "episodes[3].base is 80"),
        (in_run(lambda it: it["settings"].update(max_steps=99)), "max_steps is 99, not 10000"),
        (in_run(lambda it: it["settings"].update(difficulty="easy")), "easy/full: episode"),
        (in_run(lambda it: it["players"][0].update(details={"a": "b" * MB})), "limit of 400 KB"),
        (in_run(lambda it: it["episodes"].pop()), f"seed {PROTOCOL_SEEDS[-1]} is missing"),
        (in_run(lambda it: it["episodes"].append(it["episodes"][0])), "is doubled"),
        (lambda path: set_byte(path, f"{SECOND}actions", 5, lambda a: int(not a)), "steps 0 and"),
        (
            lambda path: edit_json(
                path, f"{FIRST}header.json", lambda h: h["score"].update(base=80)
            ),
            "score.base is 80",
        ),
        (
            lambda path: edit_json(
                path, f"{FIRST}header.json", lambda it: it["settings"].update(difficulty="easy")
            ),
            "seed and settings",
        ),
        (without(LAST), f"episode {PROTOCOL_SEEDS[-1]} is missing"),
        (with_members(first_in_place_of_second), f"episode {PROTOCOL_SEEDS[0]} is doubled"),
        (append_a_twin, "actions twice"),
        (lambda path: edit_json(path, MANIFEST, lambda it: it["runs"].extend(it["runs"])), "twice"),
        (with_members(lambda it: it | {"run.py": b""}), "run.py, which belongs to none"),
        (with_members(lambda it: it | {"../up": b""}), "unsafe path '../up'"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "cut off"),
    ],
)
def test_an_altered_submission_is_rejected_with_the_cause(submission, alter, cause):
    alter(submission)
    assert cause in rejection(submission)


@pytest.mark.parametrize(
    ("changes", "first", "cause"),
    [
        ({"num_agents": 4}, PROTOCOL_SEEDS[0], "num_agents is 4, not 3"),
        ({"communication": "none"}, PROTOCOL_SEEDS[0], "no run with full communication"),
        ({}, 0, "seed 0 is not among"),
    ],
)
def test_true_episodes_off_the_protocol_are_rejected(changes, first, cause, tmp_path):
    played = Settings.of(difficulty="hard", **changes)
    forge(tmp_path / "it", play_episodes(Team.parse("random"), played, range(first, first + 20), 1))
    assert cause in rejection(tmp_path / "it")


def test_an_episode_that_stops_early_is_rejected(tmp_path):
    team, hard = Team.parse("random"), Settings.of(difficulty="hard")
    forge(tmp_path / "it", [Episode(team, hard, seed).record() for seed in PROTOCOL_SEEDS])
    assert "stops before the game has ended" in rejection(tmp_path / "it")


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        (lambda archive: archive.writestr("big", bytes(6 * MB)), "limit of 5 MB"),
        (lambda archive: archive.writestr("bomb", bytes(65 * MB), 8, 1), "limit of 64 MB"),
        (lambda archive: [archive.writestr(str(n), b"") for n in range(13_000)], "6,000 members"),
    ],
)
def test_an_oversized_archive_is_refused_in_little_memory(submission, extra, cause):
    craftworld("verify", submission)  # imports are not part of the cost
    with zipfile.ZipFile(submission, "a") as archive:
        extra(archive)
    tracemalloc.start()
    refusal = rejection(submission)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert cause in refusal
    assert peak < 10 * MB


def test_reasoning_is_published_only_when_asked_for(results, tmp_path):
    for flags, reasoning in (((), ""), (("--reasoning",), "why not")):
        command = ("submit", results / "chatty" / "full", "--name", "A", "--out", tmp_path / "it")
        assert craftworld(*command, *flags).status == 0
        entry = Submission.read(tmp_path / "it")
        turn = entry.record(entry.runs[0], PROTOCOL_SEEDS[0]).turns(2)[0]
        assert (turn.message, turn.reasoning) == ("é 0\n3", reasoning)


def test_submit_says_where_the_entry_will_be_listed(results, tmp_path):
    said = craftworld("submit", results / "idle", "--name", "A", "--out", tmp_path / "it").out
    assert "listed under Non-standard (track not given)" in said
    assert 'track = "marl"' in said


def test_submit_refuses_in_one_line_and_writes_nothing(results, tmp_path, monkeypatch):
    def refusal(*folders):
        return craftworld("submit", *folders, "--name", "A", "--out", tmp_path / "it").refusal

    craftworld("eval", "random", "--episodes", 2, "--out", tmp_path / "few")
    assert f"seed {PROTOCOL_SEEDS[2]} is missing" in refusal(tmp_path / "few")
    assert "not a result folder" in refusal(tmp_path / "absent")
    assert "hard/full twice" in refusal(results / "random", results / "idle")
    assert "team is" in refusal(results / "random", results / "chatty" / "none")
    altered = shutil.copytree(results / "random", tmp_path / "altered")
    set_byte(altered / f"episodes/{PROTOCOL_SEEDS[0]}.replay", "actions", 0, lambda a: int(not a))
    assert "between steps 0 and" in refusal(altered)
    monkeypatch.setattr(packing, "LIMITS", packing.LIMITS._replace(packed=1000))
    assert "more than 1 KB" in refusal(results / "random")
    assert not (tmp_path / "it").exists()
    (tmp_path / "it").write_text("my thesis")
    assert "not a submission" in refusal(results / "random")
