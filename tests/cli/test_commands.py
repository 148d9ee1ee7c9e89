import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from craftworld.cli import COMMANDS
from craftworld.rules import FAMILIES
from tests.cli.running import craftworld
from tests.replay.tampering import set_byte

CHATTY = "tests.evaluation.agents:Chatty"
SMALL = ("--episodes", 3, "--max-steps", 60, "--seed", 5)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ablation")
    return folder, craftworld("ablate", CHATTY, *SMALL, "--out", folder, "--json").json


@pytest.fixture
def ablation(made, tmp_path):
    return shutil.copytree(made[0], tmp_path / "ablation")


def edit_json(path, edit):
    value = json.loads(path.read_text())
    edit(value)
    path.write_text(json.dumps(value))


def test_eval_prints_the_summary_that_it_keeps(tmp_path):
    outcome = craftworld("eval", "random", *SMALL, "--out", tmp_path, "--json")
    assert outcome.out == (tmp_path / "summary.json").read_text()
    summary = outcome.json
    assert (summary["format"], summary["rules"], summary["team"]) == (1, 1, "random")
    assert set(summary["scores"]["coordination"]) == {"mean", "low", "high"}
    assert tuple(summary["families"]) == FAMILIES
    assert [episode["seed"] for episode in summary["episodes"]] == [5, 6, 7]
    assert "episodes: 3/3" in outcome.err


def test_an_agent_s_prints_stay_out_of_the_json(tmp_path):
    (tmp_path / "loud.py").write_text(
        "from tests.evaluation.agents import Chatty\n"
        "print('loading')\n"
        "def loud(*seat): return print('starting') or Chatty(*seat)"
    )
    outcome = craftworld("eval", f"{tmp_path}/loud.py:loud", *SMALL, "--json")
    assert len(outcome.json["episodes"]) == 3
    assert "loading\nstarting" in outcome.err


def test_ablate_writes_a_result_folder_for_each_condition(made):
    folder, ablation = made
    assert (list(ablation["conditions"]), list(ablation["effects"])) == (["full", "none"], ["none"])
    muted = craftworld("eval", CHATTY, *SMALL, "--communication", "none", "--json").json
    assert muted == ablation["conditions"]["none"]
    assert muted == json.loads((folder / "none" / "summary.json").read_text())


def test_tables_show_scores_families_and_the_parse_rate():
    total = craftworld("eval", "random", "--episodes", 3, "--json").json["scores"]["total"]
    for command in ("eval", "ablate"):
        table = craftworld(command, "random", "--episodes", 3).out
        assert "{mean:.1f} [{low:.1f}, {high:.1f}]".format(**total) in table
        table = craftworld(command, CHATTY, *SMALL).out
        assert all(label in table for label in (*FAMILIES[1:], "Parse rate", "98.3%"))


def test_one_episode_claims_no_interval():
    table = craftworld("eval", "random", "--episodes", 1, "--max-steps", 5).out
    assert "[" not in table
    assert "no interval" in table


def test_compare_warns_of_different_games(made, tmp_path):
    craftworld("eval", "random", *SMALL, "--difficulty", "easy", "--out", tmp_path)
    assert "difficulty is 'easy'" in craftworld("compare", tmp_path, made[0] / "none").err
    assert not craftworld("compare", made[0] / "full", made[0] / "none").err


def test_compare_gives_what_an_ablation_does(made, tmp_path):
    folder, ablation = made
    compared = craftworld("compare", folder / "full", folder / "none", "--json").json
    assert compared["differences"] == ablation["effects"]["none"]
    assert "A - B" in craftworld("compare", folder / "full", folder / "none").out
    (_, muted) = craftworld("compare", folder, "--json").json["rows"]
    assert muted["difference_mean"] == -ablation["effects"]["none"]["total"]["mean"]
    craftworld("eval", "random", "--episodes", 3, "--max-steps", 1, "--out", tmp_path)
    assert "same --seed" in craftworld("compare", folder / "full", tmp_path).refusal


@pytest.mark.parametrize(
    "settings",
    [
        (),
        ("--num-agents", 1, "--signals", 0),
        ("--num-agents", 8, "--difficulty", 0.25, "--shared-reward"),
        *(("--communication", mode) for mode in ("scrambled", "delay:2", "drop:0.3", "range:2")),
    ],
)
def test_verify_accepts_what_eval_writes(settings, tmp_path):
    craftworld("eval", CHATTY, "--episodes", 2, "--max-steps", 300, *settings, "--out", tmp_path)
    assert craftworld("verify", tmp_path, "--json").json == {"verified": True, "episodes": 2}


def test_verify_takes_an_ablation_a_condition_or_a_replay(made):
    folder = made[0]
    paths = {folder: 6, folder / "none": 3, folder / "full" / "episodes" / "6.replay": 1}
    for path, episodes in paths.items():
        assert craftworld("verify", path, "--json").json["episodes"] == episodes


def in_summary(edit):
    return lambda folder: edit_json(folder / "none" / "summary.json", edit)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda it: it["episodes"][0]["achievements"].append("win"), "is named 'win'"),
        (lambda it: it["families"].pop("sync"), "bad families"),
    ],
)
def test_compare_refuses_a_damaged_summary(ablation, edit, cause):
    in_summary(edit)(ablation)
    assert cause in craftworld("compare", ablation / "full", ablation / "none").refusal


def copy(source, target):
    return lambda folder: shutil.copy(folder / source, folder / target)


@pytest.mark.parametrize(
    ("alter", "cause"),
    [
        (in_summary(lambda it: it["scores"]["total"].update(high=50)), "scores.total.high is 50"),
        (in_summary(lambda it: it["families"].update(sync=50)), "families.sync is 50"),
        (in_summary(lambda it: it["episodes"][1].update(base=50)), "episodes[1].base is 50"),
        (in_summary(lambda it: it["settings"].update(difficulty="hard")), "difficulty is 'hard'"),
        (in_summary(lambda it: it["episodes"].pop()), "7.replay is not in the summary"),
        (in_summary(lambda it: it["episodes"].append(it["episodes"][0])), "episode 5 is doubled"),
        (lambda it: (it / "none/episodes/6.replay").unlink(), "6.replay is missing"),
        (copy("none/episodes/5.replay", "none/episodes/6.replay"), "episode 5 is doubled"),
        (copy("full/episodes/6.replay", "none/episodes/6.replay"), "communication is 'full'"),
        (
            lambda it: set_byte(it / "full/episodes/7.replay", "actions", 9, lambda a: int(not a)),
            "step 10",
        ),
        (lambda it: (it / "none/summary.json").unlink(), "unfinished"),
        (lambda it: shutil.rmtree(it / "none"), "none is missing"),
        (
            lambda it: edit_json(
                it / "ablation.json", lambda it: it["effects"]["none"]["base"].update(low=50)
            ),
            "effects.none.base.low is 50",
        ),
    ],
)
def test_verify_rejects_an_altered_result(ablation, alter, cause):
    alter(ablation)
    outcome = craftworld("verify", ablation)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert cause in outcome.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("evl random", "did you mean 'eval'"),
        ("eval", "Missing argument"),
        ("eval randm", "did you mean 'random'"),
        ("eval random,random", "2 players for 3 seats"),
        ("eval random --difficulty brutal", "bad difficulty 'brutal'"),
        ("eval random --communication delay:x", "bad communication"),
        ("eval random --max-steps 70000", "bad max_steps"),
        ("eval random --max-steps many", "--max-steps"),
        ("eval random --episodes 0", "bad episodes"),
        ("eval random --seed -1", "bad seed"),
        ("eval random --jobs 0", "--jobs"),
        ("eval random --dificulty hard", "--difficulty"),
        ("eval random --api-base http://localhost", "option 'api_base'"),
        ("eval random --option x", "KEY=VALUE"),
        ("eval random --dry-run", "no prompt"),
        ("eval random --out taken", "is a file"),
        ("eval random --out taken/below", "cannot write"),
        ("eval bad.py:Bad", "unknown action 'fly'"),
        ("ablate random --conditions silent", "bad communication 'silent'"),
        ("ablate random --conditions full", "besides full"),
        ("ablate random --communication none", "--conditions none"),
        ("verify absent", "No such file"),
        ("verify taken", "not a craftworld file"),
        ("verify .", "not a result folder"),
        ("compare taken taken", "not valid JSON"),
        ("eval \x1b[2Jred", r"\x1b"),
    ],
)
def test_a_mistake_gets_one_line(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken").write_text("hello")
    (tmp_path / "bad.py").write_text(
        "from tests.evaluation.agents import always\nBad = always('fly')"
    )
    assert cause in craftworld(*arguments.split()).refusal


@pytest.mark.parametrize("source", ["import absent_module", "1 / 0", "def ("])
def test_a_broken_plug_in_gets_one_line_and_hides_no_other(source, tmp_path, monkeypatch):
    (tmp_path / "broken_plugin.py").write_text(source)
    about = tmp_path / "broken-1.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Name: broken")
    (about / "entry_points.txt").write_text(
        "[craftworld.commands]\nreport = broken_plugin:report\n"
        "[craftworld.teams]\ngreedy = broken_plugin:greedy"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert "cannot load 'report' from broken_plugin" in craftworld("report").refusal
    assert "cannot load 'greedy' from broken_plugin" in craftworld("eval", "greedy").refusal
    shown = craftworld("--help")
    assert "ablate" in shown.out and "warning: cannot load 'report'" in shown.err


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("--difficulty", "hard"), "settings.difficulty is 'medium', not 'hard'"),
        (("--seed", 6), "seed is 5, not 6"),
    ],
)
def test_other_settings_are_refused_and_nothing_is_lost(ablation, change, cause):
    before = {path: path.read_bytes() for path in ablation.rglob("*.*") if path.is_file()}
    assert cause in craftworld("ablate", CHATTY, *SMALL, *change, "--out", ablation).refusal
    assert before == {path: path.read_bytes() for path in before}


STALLING = """
import os, time
from tests.evaluation.agents import Chatty

class Stalling(Chatty):
    episodes = 0

    def act(self, observation, inbox):
        Stalling.episodes += self.seat == self.turns == 0
        if Stalling.episodes > 1 and self.turns == 10 and "STALL" in os.environ:
            open(os.environ["STALL"], "w").close()
            time.sleep(120)
        return super().act(observation, inbox)
"""


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_killed_eval_resumes_to_the_same_summary(jobs, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(STALLING)
    command = ["eval", f"{tmp_path}/mine.py:Stalling", "--episodes", "6", "--max-steps", "40"]
    kept = [*command, "--jobs", str(jobs), "--out", str(tmp_path / "out")]
    with monkeypatch.context() as environment:
        environment.setenv("STALL", str(tmp_path / "stalled"))
        process = subprocess.Popen(
            [sys.executable, "-m", "craftworld", *kept], stderr=subprocess.PIPE
        )
    deadline = time.monotonic() + 300
    while not ((tmp_path / "stalled").exists() and any(tmp_path.glob("out/episodes/*.replay"))):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.1)
    process.kill()
    process.communicate(timeout=60)  # the pipe closes only once every worker has ended too
    assert 0 < len(list((tmp_path / "out" / "episodes").glob("*.replay"))) < 6

    assert craftworld(*kept, "--json").json == craftworld(*command, "--json").json
    assert craftworld("verify", tmp_path / "out").status == 0


def test_help_loads_nothing_heavy():
    code = (
        "import sys; from craftworld.cli import main; main(['--help']);"
        "sys.exit(str({'numba', 'torch', 'ray', 'pygame', 'litellm', 'scipy'} & set(sys.modules)))"
    )
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert shown.stderr.splitlines()[-1] == "set()"
    assert all(name in shown.stdout for name in ("eval", "ablate", "verify", "compare"))


@pytest.mark.parametrize("command", [*COMMANDS, "study maze", "train", "submit", "leaderboard", ""])
def test_help_shows_no_type_beside_a_switch(command):
    shown = craftworld(*command.split(), "--help")
    assert "--help" in shown.out and "<bool>" not in shown.out


@pytest.mark.parametrize(
    "arguments",
    [
        "eval random --out PATH",
        "eval PATH.py:Agent",
        "drills random --out PATH",
        "compare PATH PATH",
        "verify PATH",
        "watch PATH",
        "submit PATH",
    ],
)
def test_a_path_that_is_too_long_gets_one_line(arguments):
    assert craftworld(*arguments.replace("PATH", "p" * 300).split()).refusal.startswith("error: ")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", ["--version", "eval --help", "compare FULL FULL --json"])
def test_output_to_a_full_disk_gets_one_line(arguments, made):
    words = [made[0] / "full" if word == "FULL" else word for word in arguments.split()]
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "craftworld", *words]
        shown = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (shown.returncode, shown.stderr.count("\n")) == (2, 1)
    assert "No space left" in shown.stderr


def test_the_table_shows_illegal_actions_among_the_seats_that_count_them(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from tests.evaluation.agents import Chatty\n"
        "class Mine(Chatty): statistics = {'calls': 8, 'parsed': 8, 'illegal_actions': 2}"
    )
    table = craftworld("eval", f"{tmp_path}/mine.py:Mine,{CHATTY},random", *SMALL).out
    assert re.search(r"Parse rate +98\.5% *\n Illegal actions +25\.0%", table)


@pytest.mark.parametrize("estimated", [0, 1])
def test_the_table_marks_estimated_tokens(estimated, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from tests.evaluation.agents import Chatty\n"
        f"class Mine(Chatty): statistics = dict(input_tokens=5, estimated_calls={estimated})"
    )
    table = craftworld("eval", f"{tmp_path}/mine.py:Mine", "--episodes", 1, "--max-steps", 1).out
    assert ("15 (estimated)" in table) == bool(estimated)
