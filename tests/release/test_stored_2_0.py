"""The formats that release 2.0 added open whole. Never remake the files: migrate them."""

import json
import shutil
from pathlib import Path

import pytest

from craftworld.documents import first_difference
from craftworld_baselines.rllib.policies.snapshot import load_header
from craftworld_leaderboard.ladder import read_ladder
from craftworld_leaderboard.submission import Submission
from craftworld_llm.journal import Journal
from tests.cli.running import craftworld
from tests.llm_agents.models import whim
from tests.model_server import ModelServer
from tests.release.store_1_1 import ask
from tests.release.store_2_0 import EXPORT, FINISHED, PAUSED, TRAIN, run, tiny_policy_ships
from tests.release.test_stored_1_1 import load
from tests.release.test_unfinished_runs import lines


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "stored/2.0", tmp_path / "stored"))


@pytest.mark.parametrize("result", FINISHED)
def test_a_finished_run_verifies_and_resumes_to_the_same_result(result):
    before, folder = load(result), Path(result).parent
    assert craftworld("verify", folder).status == 0
    again = run(FINISHED[result], "--jobs", 1, "--out", folder, "--resume")
    assert first_difference(again, before) is None


def test_a_mission_s_replay_is_drawn_and_diagnosed():
    assert craftworld("watch", "missions", "--export", "last.png").status == 0
    assert craftworld("diagnose", "missions").status == 0


def test_a_paused_suite_of_missions_goes_on_and_repeats_no_call():
    paid = lines("paused")
    for call, line in zip(Journal(Path("paused/journal.jsonl")).open(), paid, strict=True):
        assert call.to_json() == line and call.answered_by
    with ModelServer(whim) as server:
        assert ask(PAUSED, server, "paused").status == 0
    assert 0 < len(server.requests) == load("paused.json")["calls"] - len(paid)


def test_paused_seeds_of_one_s_own_network_resume_with_their_warm_start():
    before = load_header(Path("training/seed-1"))
    assert (before.label, before.recipe.network_settings) == ("Tiny", {"unused": 1})
    assert before.all_steps == before.steps + before.inherited[-1].steps
    with tiny_policy_ships():
        run(TRAIN)
    after = load_header(Path("training/seed-1"))
    assert after.steps >= 2000 > before.steps
    assert (after.inherited, after.curve[: len(before.curve)]) == (before.inherited, before.curve)


def test_submissions_verify_and_are_listed_with_the_same_figures():
    shown = run("leaderboard show --entries entries")
    for budget in ("signals", "missions", "drills-0"):
        for old, new in zip(load("results.json")[budget], shown[budget], strict=True):
            assert first_difference({key: new[key] for key in old}, old) is None
    entry = Submission.read(Path("entries/seeds.zip"))
    assert {it.repeat for it in entry.runs} == {0, 1}
    assert len(entry.curves[0].lines) == 2
    assert entry.description.compute == "a few seconds"


def test_a_replay_gives_the_same_demonstrations():
    assert craftworld(*EXPORT.split(), "again.jsonl").status == 0
    stored, again = (Path(f"{it}.jsonl").read_text() for it in ("demonstrations", "again"))
    for old, new in zip(stored.splitlines(), again.splitlines(), strict=True):
        old, new = json.loads(old), json.loads(new)
        assert old.pop("messages")[-1] == new.pop("messages")[-1]  # a prompt has today's wording
        assert old.items() <= new.items()


def test_a_ladder_with_missions_opens_whole():
    assert read_ladder(Path("ladder.json")).to_json() == load("ladder.json")
