"""Timing the environments: random actions drawn beforehand; observations, masks and resets."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from craftworld.envs.parallel import CraftWorld
from craftworld.envs.vector import CraftWorldVector
from craftworld.rules import ACTIONS
from craftworld.rules.constants import DAY_LENGTH
from craftworld.settings import Settings

# Plays for a while and returns how many world steps that was. A round lasts whole days, as
# nights cost more and the best round would otherwise be one that missed them.
Round = Callable[[], int]
_DAYS_ALONE = 20  # one day of one world is too short to time


@dataclass(frozen=True)
class Rate:
    """World steps a second. In one world step, every agent acts."""

    cpu: float
    wall: float

    @classmethod
    def of(cls, play: Round) -> "Rate":
        """Time one call of `play`."""
        cpu, wall = time.process_time(), time.perf_counter()
        steps = play()
        cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
        return cls(steps / (cpu or wall), steps / wall)  # Windows counts CPU time in 16 ms ticks


def best_rate(play: Round, rounds: int) -> Rate:
    """Return the best of some rounds, after one that takes the worlds past their first day."""
    play()
    rates = [Rate.of(play) for _ in range(rounds)]
    return Rate(max(rate.cpu for rate in rates), max(rate.wall for rate in rates))


def vector_round(
    settings: Settings, worlds: int, observation: str = "bytes", threads: int = 1
) -> Round:
    """Return a round of a vector environment with so many `worlds` and `threads`."""
    env = CraftWorldVector(worlds, threads, False, observation=observation, **settings.model_dump())
    env.reset(seed=0)
    actions = random_actions(settings, DAY_LENGTH, env.num_envs)

    def play() -> int:
        for moves in actions:
            env.step(moves)
        return len(actions) * worlds

    return play


def parallel_round(settings: Settings, observation: str = "floats") -> Round:
    """Return a round of a parallel environment that gives this kind of `observation`."""
    env = CraftWorld(observation=observation, **settings.model_dump())
    env.reset(seed=0)
    drawn = random_actions(settings, _DAYS_ALONE * DAY_LENGTH, settings.num_agents)
    actions = [dict(zip(env.agents, moves, strict=True)) for moves in drawn]

    def play() -> int:
        for moves in actions:
            env.step(moves)
            if not env.agents:
                env.reset()
        return len(actions)

    return play


def random_actions(settings: Settings, steps: int, rows: int) -> NDArray[Any]:
    """Draw evenly from all actions, masked ones too, and from all signals."""
    random = np.random.default_rng(0)
    if not settings.signals:
        return random.integers(len(ACTIONS), size=(steps, rows))
    return random.integers([len(ACTIONS), settings.signals], size=(steps, rows, 2))


def start_up_seconds() -> float:
    """Return the wall time that a new process takes to play one step and exit."""
    script = (
        "import craftworld; env = craftworld.parallel_env(); env.reset(); "
        "env.step(dict.fromkeys(env.agents, 0))"
    )
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", script], check=True)
    return time.perf_counter() - start
