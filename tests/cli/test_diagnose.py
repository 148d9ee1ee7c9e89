"""`craftworld diagnose`, on each kind of folder."""

import shlex
import shutil
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

from craftworld import Turn, evaluate, unpack
from craftworld.evaluation.players import Paused
from craftworld.replay import read_record, read_replay, write_witness
from craftworld.replay.simulate import write_replay
from tests.browser import browser, page  # noqa: F401
from tests.cli.running import craftworld
from tests.diagnosis import teams
from tests.diagnosis.teams import played

SHORT = "--episodes", 2, "--jobs", 1, "--difficulty", "hard"


@pytest.fixture
def silent(tmp_path):
    """A folder of replays by a team whose knowers say nothing."""
    folder = tmp_path / "a silent team"
    for record in played(teams.Silent, "rune_lock"):
        write_replay(folder / "episodes" / f"{record.seed}.replay", record)
    return folder


def test_the_text_names_the_fault_and_a_command_that_shows_it(silent, tmp_path, monkeypatch):
    outcome = craftworld("diagnose", silent)
    heading, finding, command, *_ = outcome.out.splitlines()
    assert "difficulty hard; 3 episodes" in heading
    assert finding == "- The team lost 3 of 3 rune_lock drills because the knower said nothing."
    assert "Lost drill" in outcome.out
    monkeypatch.chdir(tmp_path)
    assert craftworld(*shlex.split(command)[1:]).status == 0
    assert Path("trace.html").exists()


def test_each_link_opens_a_written_trace_at_the_step_of_its_event(silent, tmp_path):
    (run,) = craftworld("diagnose", silent, "--traces", tmp_path / "pages", "--json").json["runs"]
    example = run["findings"][0]["example"]
    address = urlsplit(example["trace"])
    assert address.fragment == f"step={example['step']}&agent={example['seat']}"
    written = Path(url2pathname(address.path))
    (script,) = written.parent.glob("*.js")
    assert f'src="{script.name}"' in written.read_text()
    events = read_replay(example["replay"]).events
    assert (example["step"], "failed", example["seat"]) in [it[:3] for it in events]


def test_new_traces_leave_the_script_that_release_1_1_s_pages_need(silent, tmp_path):
    (pages := tmp_path / "pages").mkdir()
    (pages / "trace.js").write_text("of 1.1")
    assert craftworld("diagnose", silent, "--traces", pages).status == 0
    assert (pages / "trace.js").read_text() == "of 1.1"


def test_counts_have_units_and_an_agent_that_was_left_down_is_named(tmp_path):
    (record,) = played(teams.Idle, episodes=1, max_steps=600, difficulty="easy")
    write_replay(tmp_path / "idle.replay", record)
    (run,) = craftworld("diagnose", tmp_path, "--json").json["runs"]
    text = craftworld("diagnose", tmp_path).out
    rows = [line.split()[:3] for line in text.splitlines()]
    assert run["left_down"]
    assert all([name, "1", str(it["turns"])] in rows for name, it in run["left_down"].items())
    assert not any("Count" in line.split() for line in text.splitlines())  # a heading with no unit


def test_an_ablation_has_a_diagnosis_for_each_condition(tmp_path):
    flags = "--drill", "rune_lock", "--conditions", "scrambled", "--out", tmp_path / "run"
    assert craftworld("ablate", "scripted", *SHORT, *flags).status == 0
    outcome = craftworld("diagnose", tmp_path / "run", "--traces", tmp_path / "pages", "--json")
    full, scrambled = outcome.json["runs"]
    assert (full["name"], full["findings"], full["endings"]["won"]["count"]) == ("full", [], 2)
    assert scrambled["settings"]["communication"] == "scrambled"
    assert "heard" not in scrambled["secrets"]
    assert 'src="../trace-' in next((tmp_path / "pages/full").iterdir()).read_text()


def test_a_suite_s_drills_are_taken_together_under_each_condition(tmp_path):
    flags = "--only", "well,warden", "--conditions", "none", "--out", tmp_path
    assert craftworld("drills", "scripted", *SHORT, *flags).status == 0
    full, muted = craftworld("diagnose", tmp_path, "--json").json["runs"]
    assert (full["name"], muted["name"], muted["episodes"]) == ("full", "none", 4)
    assert list(full["drills"]) == ["well", "warden"]
    assert muted["drills"]["well"]["won"]["example"]["episode"] == "well/2000000000"
    assert (full["findings"], [it["drill"] for it in muted["findings"]]) == ([], ["warden"])


def test_a_suite_s_missions_are_kept_apart_and_their_tables_add_up(tmp_path):
    flags = "--episodes", 1, "--jobs", 1, "--out", tmp_path
    assert craftworld("missions", "random", *flags).status == 0
    runs = craftworld("diagnose", tmp_path, "--json").json["runs"]
    assert sorted(it["settings"]["mission"] for it in runs) == ["sextet", "trio"]
    rows = [line.split() for line in craftworld("diagnose", tmp_path).out.splitlines()]
    for run in runs:
        assert ["all", "15", "15.0", "100.0"] in rows
        assert ["all", str(run["turns"]), f"{run['turns']}.0", "100.0"] in rows
    page_path = tmp_path / "trio.html"
    assert craftworld("watch", tmp_path, "--mission", "trio", "--export", page_path).status == 0
    assert "Mission: trio" in page_path.read_text("utf-8")
    assert "no mission 'duo'" in craftworld("watch", tmp_path, "--mission", "duo").refusal


class Pausing:
    def __init__(self, seat, settings, rng):
        pass

    async def act(self, observation, inbox):
        if unpack(observation)["step"] == 7:
            raise Paused("the allowance is spent")
        return Turn("eat")


def test_a_paused_run_is_diagnosed_as_far_as_it_went(tmp_path):
    with pytest.raises(Paused):
        evaluate(Pausing, episodes=1, jobs=1, out=tmp_path)
    (run,) = craftworld("diagnose", tmp_path, "--json").json["runs"]
    assert (run["unfinished"], run["steps"], run["illegal"]["count"]) == (1, 7, 21)
    assert "1 episode (1 unfinished), 7 steps" in craftworld("diagnose", tmp_path).out


def test_replays_of_different_settings_are_never_added_up(silent):
    write_replay(silent / "other.replay", played(teams.Sound, "well", difficulty="easy")[0])
    runs = craftworld("diagnose", silent, "--json").json["runs"]
    assert sorted((it["settings"]["difficulty"], it["episodes"]) for it in runs) == [
        ("easy", 1),
        ("hard", 3),
    ]


def test_a_witness_is_diagnosed_and_traced_though_it_has_no_frames(silent, tmp_path):
    replay = next(silent.rglob("*.replay"))
    write_witness(tmp_path / "witness.replay", read_record(replay))
    found = [
        craftworld("diagnose", path, "--json", "--traces", tmp_path / "pages").json["runs"][0]
        for path in (replay, tmp_path / "witness.replay")
    ]
    assert found[0]["findings"][0]["text"] == found[1]["findings"][0]["text"]
    assert found[1]["findings"][0]["example"]["command"] is None
    assert (tmp_path / "pages/witness.html").exists()


def test_a_file_s_name_stays_text(silent):
    for replay in silent.rglob("*.replay"):
        shutil.move(replay, replay.with_stem(f"[red]\x1b[2J{replay.stem}"))
    outcome = craftworld("diagnose", silent)
    assert "\x1b" not in outcome.out
    assert "[red]" in outcome.out


def test_mistakes_get_one_line(silent, tmp_path):
    assert "no such file" in craftworld("diagnose", tmp_path / "nothing").refusal
    (tmp_path / "empty").mkdir()
    assert "holds no replays" in craftworld("diagnose", tmp_path / "empty").refusal
    (tmp_path / "text").write_text("hello")
    assert "not a craftworld file" in craftworld("diagnose", tmp_path / "text").refusal
    assert "is a file" in craftworld("diagnose", silent, "--traces", tmp_path / "text").refusal
    replay = min(silent.rglob("*.replay"))
    replay.write_bytes(replay.read_bytes()[:200])
    assert f"{replay} is cut off" in craftworld("diagnose", silent).refusal


@pytest.mark.slow
def test_a_browser_follows_a_link_to_its_step(silent, tmp_path, page):  # noqa: F811
    (run,) = craftworld("diagnose", tmp_path, "--traces", tmp_path / "pages", "--json").json["runs"]
    example = run["findings"][0]["example"]
    page.goto(example["trace"])
    page.wait_for_selector(f'body[data-step="{example["step"]}"]')
    assert "rune lock" in page.inner_text("body")
