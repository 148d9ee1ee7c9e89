"""What a user's own agent may do without spoiling the run."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import craftworld
from craftworld.errors import UserError
from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.results.checking import verified
from craftworld.evaluation.results.summary import summarise
from craftworld.evaluation.teams.team import RandomAgent, Team
from craftworld.replay import find_replays, read_record
from craftworld.replay.simulate import make_replay
from craftworld.settings import Settings
from tests.cli.running import craftworld as command
from tests.evaluation.agents import AsyncChatty, always

TINY = {"episodes": 2, "max_steps": 2, "jobs": 1}
CELL = """
import functools, random
LIMITS = {"patience": 3}
def helper(): return "wait"
class Base:
    def __init__(self, seat, settings, rng, bias=0): pass
class Agent(Base):
    words = {"north", "south", "east"}
    def act(self, observation, inbox, spare=1):
        return helper() if LIMITS["patience"] > 2 and random else "north"
team = functools.partial(Agent, bias=1)
"""


POLICY = """
import numpy as np, craftworld
class Policy:
    def __init__(self): self.action = int(open("weights.txt").read())
    def initial_memory(self, rows): return None
    def act(self, seen, memory, rng): return np.full(len(seen), self.action), memory
"""


@pytest.mark.parametrize(
    "line",
    [
        "eval mine.py:Policy",
        "drills mine.py:Policy --only well --conditions none",
        "crossplay mine.py:Policy random",
        "study solo-gap mine.py:Policy",
    ],
)
def test_a_repeated_command_plays_new_weights_unless_it_is_resumed(
    tmp_path, monkeypatch, caplog, line
):
    def played(weights, *flags, source=POLICY):
        Path("mine.py").write_text(source)
        Path("weights.txt").write_text(str(weights))
        small = "--episodes", 2, "--max-steps", 2, "--jobs", 1, "--out", "out"
        assert command(*line.split(), *small, *flags).status == 0
        records = map(read_record, find_replays(Path("out")))
        return {int(it.actions[0, 0]) for it in records if it.team[0] != "random"}

    monkeypatch.chdir(tmp_path)
    assert [played(1), played(2)] == [{1}, {2}] and "reused" not in caplog.text
    assert played(3, "--resume") == {2} and "reused" in caplog.text
    Path("mine.py").write_text(f"{POLICY}# edited")
    small = "--episodes", 2, "--max-steps", 2, "--out", "out", "--resume"
    assert "file was edited" in command(*line.split(), *small).refusal
    assert played(4, source=f"{POLICY}# edited") == {4}
    assert not Path("out/before-extension").exists()


def test_the_earlier_result_stays_whole_until_the_new_one_is(tmp_path):
    class Crashes(RandomAgent):
        episodes_left = 9

        def __init__(self, *seat):
            super().__init__(*seat)
            Crashes.episodes_left -= seat[0] == 0
            assert Crashes.episodes_left >= 0

    first = craftworld.evaluate(Crashes, out=tmp_path, **TINY)
    for _ in range(2):
        Crashes.episodes_left = 1
        with pytest.raises(AssertionError):
            craftworld.evaluate(Crashes, out=tmp_path, **TINY)
        assert verified(tmp_path / "before-extension") == first
    Crashes.episodes_left = 1
    assert craftworld.evaluate(Crashes, out=tmp_path, resume=True, **TINY) == first


@pytest.mark.slow
def test_a_class_in_main_plays_in_workers_and_resumes_in_another_process(tmp_path):
    code = CELL + (
        "import craftworld, sys\n"
        "craftworld.evaluate(Agent, episodes=3, max_steps=2, jobs=2, out=sys.argv[1])"
    )
    (tmp_path / "script.py").write_text(code)
    for out, how in (("a", ["script.py"]), ("b", ["-c", code]), ("b", ["-c", code])):
        subprocess.run([sys.executable, *how, out], cwd=tmp_path, check=True)


def test_sys_exit_is_an_error_wherever_an_agent_calls_it(tmp_path):
    class Leaves(RandomAgent):
        def act(self, observation, inbox):
            sys.exit()

    class LeavesLater(RandomAgent):
        async def act(self, observation, inbox):
            await asyncio.sleep(0)
            sys.exit(0)

    class LeavesInATask(RandomAgent):
        async def act(self, observation, inbox):
            await asyncio.gather(LeavesLater.act(self, observation, inbox))

    others = (lambda *seat: LeavesInATask(*seat), lambda *seat: sys.exit("bye"))
    for team in (Leaves, LeavesLater, LeavesInATask, *others):
        with pytest.raises(UserError, match=r"called sys\.exit"):
            craftworld.evaluate(team, **TINY)
    (tmp_path / "script.py").write_text("import sys\nsys.exit()")
    assert "SystemExit" in command("eval", f"{tmp_path}/script.py:Agent").refusal


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_an_agent_may_change_the_working_directory(tmp_path, monkeypatch, jobs):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "inner").mkdir()
    (tmp_path / "first.py").write_text(
        "import os\nfrom tests.evaluation.agents import Chatty\nos.chdir('inner')"
    )
    (tmp_path / "second.py").write_text("from tests.evaluation.agents import Chatty")
    team, small = "first.py:Chatty,second.py:Chatty,random", ("--episodes", 3, "--max-steps", 2)
    assert command("ablate", team, *small, "--jobs", jobs, "--out", "out").status == 0
    assert len(verified(tmp_path / "out").conditions) == 2
    assert not list((tmp_path / "inner").iterdir())


def test_a_subprocess_s_output_goes_to_stderr(tmp_path, capfd):
    (tmp_path / "loud.py").write_text(
        "import os\nfrom tests.evaluation.agents import Chatty\n"
        "def loud(*seat): return os.system('echo child') or Chatty(*seat)"
    )
    assert (
        command("eval", f"{tmp_path}/loud.py:loud", "--episodes", 1, "--max-steps", 1).status == 0
    )
    os.write(1, b"after")
    shown = capfd.readouterr()
    assert (shown.out, shown.err.split()) == ("after", ["child"] * 3)


def counting(counts):
    return type("Counting", (RandomAgent,), {"statistics": counts})


VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)
NAMES = st.sampled_from(["calls", "parsed", "parse_rate", "cost", "\ud800", "k" * 600_000, 3])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.dictionaries(NAMES, VALUES | st.just(10**18)) | VALUES | st.lists(VALUES, max_size=2))
def test_any_statistics_leave_a_readable_replay_and_a_true_rate(counts):
    record = Episode(Team.parse(counting(lambda _: counts)), Settings.of(max_steps=1), 1).play()
    summary = summarise([make_replay(record).record])
    assert 0 <= summary.statistics.get("parse_rate", 0) <= 1
    json.dumps(summary.to_json(), allow_nan=False)


def test_bad_statistics_get_one_warning_and_good_ones_are_kept(caplog):
    given = {"calls": np.int64(1), "parsed": 5, "loss": float("nan"), "mean": np.array(0.5)}
    counts = craftworld.evaluate(counting(given), **TINY).statistics
    assert counts == {"calls": 6, "parsed": None, "loss": None, "mean": 3.0}
    assert craftworld.evaluate(counting(lambda _: 1 / 0), **TINY).statistics == {}
    assert len(caplog.messages) == 3
    assert "ZeroDivisionError" in caplog.messages[2]


@pytest.mark.slow
def test_a_tensor_of_one_number_is_an_action():
    torch = pytest.importorskip("torch")
    turn = craftworld.Turn(torch.tensor([0.0, 1, 2, 9]).argmax(), torch.tensor(2))
    record = Episode(Team.parse(always(turn)), Settings.of(max_steps=1), 1).play()
    assert record.turns(0)[0] == craftworld.Turn(3, 2)
    for bad in (torch.tensor(1.0), torch.tensor(True)):
        with pytest.raises(UserError, match="bad action"):
            craftworld.evaluate(always(bad), **TINY)


def test_jobs_never_start_more_workers_than_cores(monkeypatch):
    asked = []

    def in_this_process(n_jobs, **_):
        asked.append(n_jobs)
        return lambda calls: (function(*arguments) for function, arguments, _ in calls)

    monkeypatch.setattr(joblib, "cpu_count", lambda: 3)
    monkeypatch.setattr(joblib, "Parallel", in_this_process)
    for team in ("random", AsyncChatty):
        assert len(craftworld.evaluate(team, episodes=9, max_steps=1, jobs=10**8).episodes) == 9
    assert asked == [3]


@pytest.mark.parametrize("counts", [{"cost": -3}, {"calls": -1}, {"input_tokens": 0.5}])
def test_impossible_spending_is_unknown(counts):
    assert craftworld.evaluate(counting(counts), **TINY).statistics == dict.fromkeys(counts)


class Reports(RandomAgent):
    rate = 0

    def statistics(self):
        return {"rate": self.rate, "process": os.getpid()}


@pytest.mark.slow
@pytest.mark.parametrize("rate", [0, 1])
def test_workers_play_only_the_agent_that_was_given(monkeypatch, rate):
    monkeypatch.setattr(Reports, "rate", rate)
    summary = craftworld.evaluate(Reports, episodes=3, max_steps=2, jobs=2, num_agents=1)
    assert summary.statistics["rate"] == 3 * rate
    assert len({it.statistics["process"] for it in summary.episodes}) > 1


def test_an_agent_from_a_program_stays_in_its_process_unless_jobs_are_asked_for(monkeypatch):
    monkeypatch.setattr("craftworld.evaluation.play.schedule._WORTH_PROCESSES", 0)
    summary = craftworld.evaluate(Reports, episodes=3, max_steps=2, num_agents=1)
    assert {it.statistics["process"] for it in summary.episodes} == {os.getpid()}


def test_running_out_of_memory_is_one_line(tmp_path):
    (tmp_path / "big.py").write_text("def agent(*seat): raise MemoryError")
    assert "out of memory" in command("eval", f"{tmp_path}/big.py:agent").refusal
