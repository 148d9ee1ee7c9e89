"""The rewards that training gives in drills: for the win, for progress and for wrong answers."""

from typing import Any

import numpy as np

from craftworld.rules import ACTION, GOOD, TASK
from craftworld.rules.actions import Outcome
from craftworld.rules.constants import CODE_LENGTH, RUNES
from craftworld.rules.drills import DRILL, DRILLS
from craftworld.rules.tasks import Stage
from craftworld.settings import MAX_AGENTS
from craftworld_baselines.rllib.aids.posts import off_lane
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.jit import inlined, kernel

# Shares of `shaping`
OPENING_SHARE = 0.2  # for the first attempt, window or offer that can be accepted
LANE_SHARE = 0.05  # for an agent's move towards a causeway's safe step; one away costs as much
_TASK_OF = np.array([TASK[drill.task] for drill in DRILLS])
_SWAP, _ACCEPT, _CROSSING = DRILL["swap"], ACTION["accept"], TASK["crossing"]
_SWAPS, _LANES, _LENGTH = DRILLS[_SWAP].times, len(RUNES), CODE_LENGTH.tight
_WANTED = np.array([GOOD["stone"], GOOD["wood"], -1])  # from a swap, by forager, miner and smith
SHAPING_STATE = np.dtype([("best", float), ("opened", bool), ("off_lanes", int, (MAX_AGENTS,))])


def shaping_weights(config: TrainConfig) -> np.ndarray:
    """Return the drills' settings, as `shape` takes them."""
    return np.array([config.drill_reward, config.wrong_answer_penalty, config.shaping], float)


@kernel
def shape(rewards: Any, team: Any, drill: int, first: bool, old: Any, weights: Any) -> None:
    """Reshape the `rewards` of one world, which plays `drill`. `old` is its SHAPING_STATE record.

    `team` and `first` are as for `add_bonuses`. Progress is the share of the runes answered, of the
    causeway crossed, of the elite's health taken, or of the swaps made. Only an episode's new best
    is paid, so failing and starting again earns nothing.
    """
    win, penalty, shaping = weights[0], weights[1], weights[2]
    progress = _progress(team, drill, first, old)
    for seat in range(len(team)):
        outcome, before, off = team[seat].outcome, old.off_lanes[seat], off_lane(team, seat)
        nearer = (before - off) * (outcome == Outcome.MOVED and min(before, off) >= 0)
        old.off_lanes[seat] = off
        reward = win * rewards[seat] - penalty * (outcome == Outcome.WRONG)
        rewards[seat] = reward + shaping * (progress + LANE_SHARE * nearer)


@inlined
def _progress(team: Any, drill: int, first: bool, old: Any) -> float:
    """Return the share of `shaping` that the team has just earned."""
    if first:
        old.best, old.opened = 0, False
    task, before = _TASK_OF[drill], old.best
    started = swapped = False
    for seat in range(len(team)):
        own = team[seat]
        if drill == _SWAP:
            started |= own.legal >> _ACCEPT & 1 == 1
            swapped |= own.outcome == Outcome.SWAPPED and own.detail == _WANTED[own.role]
        else:
            started |= own.outcome == Outcome.STARTED and own.detail == task
        for index in range(len(own.tasks)):
            if task and own.tasks[index].kind == task:
                old.best = max(old.best, _share_done(own.tasks[index]))
    opening, old.opened = started and not old.opened, old.opened or started
    old.best = min(old.best + swapped / _SWAPS, 1)
    gained = (old.best - before) * (not first)  # a low level's elite starts out wounded
    return OPENING_SHARE * opening + (1 - OPENING_SHARE) * gained


@inlined
def _share_done(task: Any) -> float:
    """Return how far on `task` is, as the agent who sees it knows."""
    if task.kind != _CROSSING:
        return task.progress / max(task.goal, 1)
    # A causeway's lanes run east, below its bell. Steps along them count even where the ground is
    # firm, as at a low level the only answer is at the far end.
    on_lane = task.stage == Stage.ACTIVE and -_LANES <= task.south < 0 and task.east > -_LENGTH
    return on_lane * max(2 - task.east, 0) / (_LENGTH + 1)
