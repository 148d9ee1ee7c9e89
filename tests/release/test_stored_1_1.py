"""The formats that release 1.1 added open whole. Never remake the files: migrate them."""

import json
import shutil
from pathlib import Path

import pytest

from craftworld.documents import first_difference
from craftworld.evaluation.results.folder import read_document
from craftworld.evaluation.results.partial import Partial
from craftworld.replay import read_replay
from craftworld_leaderboard.ladder import read_ladder
from craftworld_leaderboard.submission import Submission
from craftworld_llm.journal import Journal
from tests.cli.running import craftworld
from tests.model_server import ModelServer
from tests.release.store_1_1 import FINISHED, PAUSED, TRANSCRIPT, answer, ask
from tests.release.test_stored_formats import without_intervals
from tests.release.test_unfinished_runs import assert_resumed, lines


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "stored/1.1", tmp_path / "stored"))


def load(path):
    return json.loads(Path(path).read_text())


def upgraded(line):
    """The changelog's step for a run that began when a drill was on medium by default."""
    return line + " --difficulty medium" * ("--drill " in line)


@pytest.mark.parametrize("result", FINISHED)
def test_a_finished_run_verifies_and_resumes_to_the_same_result(result):
    before = load(result)
    assert craftworld("verify", Path(result).parent).status == 0
    words = *upgraded(FINISHED[result]).split(), "--jobs", 1, "--out", Path(result).parent
    again = craftworld(*words, "--resume", "--json").json
    assert first_difference(*map(without_intervals, (again, before))) is None


def test_a_drill_s_replay_keeps_its_level_and_ending_and_is_drawn():
    header = read_replay("drill/full/episodes/2000000000.replay").record.header
    settings = header.settings
    assert (settings.drill, settings.drill_level, header.ending) == ("rune_lock", 2, "won")
    assert craftworld("watch", "drills", "--condition", "noise", "--export", "last.png").status == 0


@pytest.mark.parametrize("name", PAUSED)
def test_a_paused_run_goes_on_and_repeats_no_call(name):
    unbroken, paid = load(f"{name}.json"), lines(name)
    with ModelServer(lambda request: answer(name, request)) as server:
        assert ask(upgraded(PAUSED[name][-1]), server, name).status == 0
    answered = [it for it in server.requests if isinstance(answer(name, it), str)]
    assert_resumed(name, paid, answered)
    assert name == "interrupts" or len(answered) == unbroken["calls"] - len(paid)
    assert craftworld("verify", name).status == 0
    assert not any(Path(name, it).exists() for it in ("partial.json", "before-extension"))


@pytest.mark.parametrize("name", PAUSED)
def test_a_partial_score_and_a_journal_open_whole(name):
    partial, journal = Path(name, "partial.json"), Path(name, "journal.jsonl")
    assert read_document(Partial, partial).to_json() == load(partial)
    for call, line in zip(Journal(journal).open(), lines(name), strict=True):
        assert (line["reply"].pop("legacy"), call.reply.reading, call.wording) == (False, 2, 2)
        assert line.pop("reply").items() <= call.reply._asdict().items()
        assert line.items() <= call.to_json().items()
        assert call.system_as_user == (name == "no-system-role")


def test_a_run_that_is_being_extended_keeps_its_earlier_result():
    assert load("extended/run.json")["first_max_steps"] == 1
    assert craftworld("verify", "extended/before-extension", "--json").json["episodes"] == 2


def test_the_call_logs_give_the_same_transcript():
    assert craftworld(*TRANSCRIPT.split(), "again.jsonl").status == 0
    stored, again = (Path(it).read_text().splitlines() for it in ("chats.jsonl", "again.jsonl"))
    assert len(stored) == 3
    for old, new in zip(stored, again, strict=True):
        assert json.loads(old).items() <= json.loads(new).items()


def test_submissions_verify_and_are_listed_with_the_same_figures():
    shown = craftworld("leaderboard", "show", "--entries", "entries", "--json").json
    for budget in ("drills", "sprint"):
        (old,), (new,) = load("results.json")[budget], shown[budget]
        assert without_intervals({key: new[key] for key in old}) == without_intervals(old)


def test_a_submission_says_which_episodes_lost_their_text():
    entry = Submission.read(Path("entries/sprint.zip"))
    (run,) = entry.runs
    silent = [f"hard/full/{seed}" for seed in run.seeds if not entry.record(run, seed).texts]
    assert entry.left_out.messages == silent and 0 < len(silent) < len(run.seeds)
    assert set(silent) <= set(entry.left_out.reasoning)


def test_a_ladder_opens_whole():
    assert read_ladder(Path("ladder.json")).to_json() == load("ladder.json")
