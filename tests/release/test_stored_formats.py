"""What users stored with any release opens whole. Never remake the files: migrate them."""

import json
import shutil
from pathlib import Path

import pytest

from craftworld.replay import read_replay
from craftworld_baselines.rllib.policies.snapshot import load_state
from craftworld_llm.journal import Journal
from tests.cli.running import craftworld
from tests.release.store_formats import RESUMABLE

# The releases for which store_formats.py was run. Others store only the formats that they added.
RELEASES = sorted(it.parent for it in Path(__file__).parent.glob("stored/*/ablation"))


@pytest.fixture(autouse=True, params=RELEASES, ids=lambda it: it.name)
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "stored"))


def without_intervals(value):
    """Earlier releases stored bootstrap intervals, which are now worked out by another method."""
    if isinstance(value, dict):
        ends = ("low", "high", "p") if "mean" in value else ()
        return {key: without_intervals(it) for key, it in value.items() if key not in ends}
    return [without_intervals(it) for it in value] if isinstance(value, list) else value


@pytest.mark.parametrize("path", ["ablation", "conversation", "submission.zip"])
def test_results_and_submissions_verify(path):
    assert craftworld("verify", path).status == 0


def test_a_submission_is_listed():
    Path("entries").mkdir()
    shutil.copy("submission.zip", "entries")
    assert "Stored" in craftworld("leaderboard", "show", "--entries", "entries").out


def test_a_replay_keeps_its_words_and_is_drawn():
    replay = read_replay("conversation/episodes/2000000000.replay")
    turn = replay.record.turns(1)[2]
    number = turn.message.removeprefix("word ")
    assert (turn.notes, turn.reasoning) == (f"memo {number}", f"thought {number}")
    assert craftworld("watch", "ablation/full", "--export", "last.png").status == 0


def test_a_journal_gives_back_every_paid_call():
    journal = Journal(Path("conversation/journal.jsonl"))
    calls = list(journal.open())
    assert len(calls) == 6
    assert all("<action>" in journal.find(call.key).reply.content for call in calls)


@pytest.mark.parametrize(
    ("command", "result"),
    [(RESUMABLE[0], "ablation/ablation.json"), (RESUMABLE[1], "study/study.json")],
)
def test_a_finished_run_resumes_to_the_same_result(command, result):
    before = json.loads(Path(result).read_text())
    assert without_intervals(craftworld(*command.split(), "--json").json) == without_intervals(
        before
    )


def test_a_training_run_resumes_and_its_policy_plays():
    assert load_state(Path("run")).optimizer["step/actor.0.bias"] == 8
    assert craftworld(*RESUMABLE[2].split(), "--json").json["steps"] == 16
    played = craftworld("eval", "checkpoint:run", "--episodes", 1, "--max-steps", 5, "--json")
    assert (played.json["players"][0]["details"]["training_steps"], played.err.count("warn")) == (
        16,
        0,
    )
