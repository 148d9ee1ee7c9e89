import numpy as np
import pytest

from craftworld.engine.state import WORLD
from craftworld.envs import speed
from craftworld.envs.parallel import CraftWorld
from craftworld.envs.vector import CraftWorldVector
from craftworld.settings import Settings
from tests.cli.running import craftworld

SMALL = "bench", "--worlds", 2, "--threads", 1, "--rounds", 1


def test_json_holds_every_figure():
    report = craftworld(*SMALL, "--difficulty", "hard", "--json").json
    assert report["settings"]["difficulty"] == "hard"
    assert [(case["api"], case["observation"], case["worlds"]) for case in report["cases"]] == [
        ("vector_env", "bytes", 2),
        ("vector_env", "floats", 2),
        ("parallel_env", "bytes", 1),
        ("parallel_env", "floats", 1),
    ]
    for case in report["cases"]:
        assert case["steps_per_cpu_second"] > 0 and case["steps_per_second"] > 0
    assert report["state_bytes"] == WORLD.itemsize <= 96_000
    assert report["start_up_seconds"] > 0


def test_the_table_names_its_settings(monkeypatch):
    monkeypatch.setattr(speed, "start_up_seconds", lambda: 1.26)
    printed = craftworld(*SMALL, "--num-agents", 1, "--signals", 0).out
    assert "agents: 1, difficulty: medium" in printed
    assert printed.count("_env") == 4
    assert "Start-up: 1.3 s" in printed


@pytest.mark.parametrize(
    ("flags", "title"),
    [
        (("--mission", "sextet"), "agents: 6, difficulty: hard, sextet"),
        (("--mission", "trio", "--difficulty", "easy"), "agents: 3, difficulty: easy, trio"),
        (("--drill", "well"), "agents: 3, difficulty: hard, well"),
    ],
)
def test_a_mission_or_a_drill_fills_in_the_flags_left_out(monkeypatch, flags, title):
    monkeypatch.setattr(speed, "start_up_seconds", lambda: 1)
    assert title in craftworld(*SMALL, *flags).out


@pytest.mark.parametrize(
    ("flag", "value"), [("--worlds", 0), ("--worlds", 10**6), ("--threads", 0), ("--rounds", 0)]
)
def test_a_bad_size_is_refused(flag, value):
    assert flag in craftworld("bench", flag, value).refusal


@pytest.mark.parametrize(
    ("kind", "worlds", "make"),
    [
        (CraftWorldVector, 5, lambda settings: speed.vector_round(settings, 5)),
        (CraftWorld, 1, speed.parallel_round),
    ],
)
@pytest.mark.parametrize("game", [{"max_steps": 20}, {"mission": "sextet"}])
def test_a_round_counts_world_steps_and_crosses_episode_ends(monkeypatch, kind, worlds, make, game):
    ends, step = [], kind.step

    def counted(env, actions):
        result = step(env, actions)
        truncated = result[3]
        ends.append(np.any(truncated["agent_0"] if worlds == 1 else truncated))
        return result

    monkeypatch.setattr(kind, "step", counted)
    assert make(Settings.of(**game))() == len(ends) * worlds
    assert sum(ends) > 1
