"""Drills, sprints and full runs: what is ranked under each budget, and what is refused."""

import json
import shutil

import pytest

from craftworld.evaluation.players import Paused
from craftworld.evaluation.teams.team import RandomAgent
from craftworld.settings import PROTOCOL_SEEDS
from craftworld_leaderboard.entries import ENTRIES, read_entries
from craftworld_leaderboard.submission import MANIFEST
from tests.cli.running import craftworld
from tests.leaderboard.conftest import play
from tests.replay.tampering import edit_json, set_byte


class Pausing(RandomAgent):
    def act(self, observation, inbox):
        self.turns = getattr(self, "turns", 0) + 1
        if self.turns > 5:
            raise Paused("the budget is spent")
        return super().act(observation, inbox)


def submit(tmp_path, *folders, name="A"):
    return craftworld("submit", *folders, "--name", name, "--out", tmp_path / f"entries/{name}.zip")


def tables(tmp_path):
    return craftworld("leaderboard", "show", "--entries", tmp_path / "entries", "--json").json


@pytest.fixture(scope="module")
def drilled(results, tmp_path_factory):
    folder = tmp_path_factory.mktemp("drilled")
    assert "Drills, hard: Drill score" in submit(folder, results / "drills").out
    return folder


def test_the_drills_are_ranked_by_the_score_that_the_suite_gave(results, drilled):
    suite, shown = json.loads((results / "drills/drills.json").read_text()), tables(drilled)
    (row,), full = shown["drills"], suite["conditions"]["full"]
    assert shown["rows"] == shown["sprint"] == []
    assert (row["rank"], row["scores"]) == (1, {"score": full["score"]})
    for part in ("drills", "families"):
        assert row[part] == {name: it["mean"] for name, it in full[part].items()}
    assert row["effects"]["none"]["score"] == pytest.approx(suite["effects"]["none"]["score"])
    assert len(row["episodes"]) == 120


@pytest.mark.parametrize(
    ("alter", "cause"),
    [
        (lambda it: it["runs"][0]["episodes"][0].update(ending="out_of_time"), "ending is"),
        (lambda it: it["runs"].pop(1), "lack boulder"),
        (lambda it: it["runs"][0]["players"][0].update(name="other"), "name is"),
    ],
)
def test_altered_drills_are_rejected(drilled, alter, cause, tmp_path):
    path = shutil.copy(drilled / "entries/A.zip", tmp_path / "it.zip")
    edit_json(path, MANIFEST, alter)
    outcome = craftworld("verify", path)
    assert (outcome.status, cause in outcome.err) == (1, True), outcome.err


def test_a_changed_action_in_a_drill_is_caught(drilled, tmp_path):
    path = shutil.copy(drilled / "entries/A.zip", tmp_path / "it.zip")
    set_byte(path, f"hard/full/great_tree/{PROTOCOL_SEEDS[0]}/actions", 0, lambda a: int(not a))
    assert "do not give the recorded hash" in craftworld("verify", path).err


def test_a_sprint_is_ranked_beside_a_full_entry(submission, tmp_path):
    sprint = play(
        tmp_path / "sprint", "eval", "random", "--difficulty", "hard", "--max-steps", 1000
    )
    assert "Sprint, hard: Total" in submit(tmp_path, sprint).out
    shown = tables(tmp_path)
    assert [row["name"] for row in shown["rows"]] == ["Random"]
    played, cut = shown["sprint"]
    assert (played["name"], cut["name"]) == ("A", "Random")
    assert played["scores"] == cut["scores"] and played["tied_with"] == ["Random"]
    assert "both a sprint and a full run" in submit(tmp_path, sprint, submission).refusal


@pytest.mark.slow
def test_a_long_run_s_sprint_score_is_that_of_its_first_1000_steps(tmp_path):
    scripted = next(it for it in read_entries(ENTRIES) if it.runs[0].team == "scripted")
    (tmp_path / "entries").mkdir()
    shutil.copy(scripted.source, tmp_path / "entries")
    sprint = play(tmp_path / "a", "eval", "scripted", "--difficulty", "hard", "--max-steps", 1000)
    summary, shown = json.loads((sprint / "summary.json").read_text()), tables(tmp_path)
    assert shown["sprint"][0]["scores"] == summary["scores"] != shown["rows"][0]["scores"]


def test_a_result_can_be_added_to_an_earlier_submission(results, submission, tmp_path):
    command = ("submit", submission, results / "drills", "--name", "Both", "--out", submission)
    assert craftworld(*command, "--json").json["episodes"] == 20 + 240
    shown = tables(tmp_path)
    assert [len(shown[key]) for key in ("rows", "sprint", "drills")] == [1, 1, 1]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (("drills", "random", "--only", "boulder"), "without --only"),
        (("drills", "random", "--only", "well", "--drill-level", 2), "drill_level is 2, not 5"),
        (("drills", "random", "--only", "well", "--max-steps", 9), "max_steps is 9, not 10000"),
        (
            ("drills", "random", "--only", "well", "--episodes", 2),
            "is missing from the 10 episodes",
        ),
        (("eval", "random", "--drill", "well"), "an entry plays all the drills"),
        (("eval", "random", "--max-steps", 2), "max_steps is 2, not 10000, or 1000 for a sprint"),
    ],
)
def test_a_run_that_fits_no_budget_is_refused(command, cause, tmp_path):
    assert cause in submit(tmp_path, play(tmp_path / "run", *command)).refusal


@pytest.mark.parametrize("command", ["eval", "ablate", "drills"])
def test_a_paused_run_is_refused(command, tmp_path):
    paused = craftworld(command, f"{__name__}:Pausing", "--jobs", 1, "--out", tmp_path / "run")
    assert paused.status == 3
    assert "repeat its command to finish it" in submit(tmp_path, tmp_path / "run").refusal


def test_a_score_that_is_marked_as_partial_does_not_verify(submission):
    edit_json(submission, MANIFEST, lambda it: it["runs"][0].update(partial=True))
    assert "it is a partial result" in craftworld("verify", submission).err
