"""How far an agent is from where a task needs it. Only training's rewards read this."""

from typing import Any

import numpy as np

from craftworld.rules import GOOD, GOODS, TASK, TASKS
from craftworld.rules.constants import CODE_LENGTH, STEPS
from craftworld.rules.observation import Status
from craftworld.rules.tasks import Stage
from craftworld_baselines.rllib.features.vocabulary import PICK_NEEDED
from craftworld_baselines.rllib.jit import inlined

APPROACH = 9  # moves from a post at which nearness to it begins
_CROSSING, _LENGTH = TASK["crossing"], CODE_LENGTH.tight
_STEPS, _PICK, _SWORD = np.array(STEPS), GOOD["pick"], GOOD["sword"]
_SWORD_NEEDED = np.array([bool(task.creature or "sword" in task.needs) for task in TASKS])
_COST = np.array([[task.cost.get(good.name, 0) for good in GOODS] for task in TASKS])
_COSTLY = np.flatnonzero(_COST.any(0))
_SPOT_IS_STOOD_ON = np.array([task.family == "information" for task in TASKS])


@inlined
def nearness_to_post(team: Any, own: Any) -> float:
    """Return 1 if `own` is at a post of a task that its `team` can do now, and less farther off.

    Both are observation records.
    """
    best = 0.0
    for index in range(len(own.tasks)):
        task = own.tasks[index]
        if not task.kind:
            break
        if task.stage == Stage.SEALED or not _is_able(team, own, task):
            continue
        if task.stage == Stage.ACTIVE and task.kind == _CROSSING:
            return 1.0  # crossing leads away from the bell
        if _SPOT_IS_STOOD_ON[task.kind]:
            at_spot = abs(task.spot_south) + abs(task.spot_east)
        else:
            at_spot = _moves_to_face(own, task.spot_south, task.spot_east)
        moves = min(_moves_to_face(own, task.south, task.east), at_spot)
        best = max(best, (moves == 0) / 3 + 2 / 3 * (1 - moves / APPROACH))
    return best


@inlined
def _moves_to_face(own: Any, south: int, east: int) -> int:
    ahead = south == _STEPS[own.facing, 0] and east == _STEPS[own.facing, 1]
    return 0 if ahead else max(abs(south) + abs(east) - 1, 1)


@inlined
def _is_able(team: Any, own: Any, task: Any) -> bool:
    """Return whether `own` has the tools for `task`, and enough of `team` the tools and goods."""
    pick, sword, ready = PICK_NEEDED[task.kind], _SWORD_NEEDED[task.kind], 0
    for seat in range(len(team)):
        mate = team[seat]
        is_there = mate.status != Status.DOWN and mate.floor == own.floor
        ready += is_there and mate.goods[_PICK] >= pick and mate.goods[_SWORD] >= sword
    for good in _COSTLY:
        pooled = 0
        for seat in range(len(team)):
            pooled += team[seat].goods[good]
        if pooled < _COST[task.kind, good]:
            return False
    return ready >= task.agents and own.goods[_PICK] >= pick and own.goods[_SWORD] >= sword


@inlined
def off_lane(team: Any, seat: int) -> int:
    """Return the moves from `seat` of `team` to an open causeway's safe step, or -1 if none is."""
    own, secret = team[seat], 0
    for other in range(len(team)):
        secret = max(secret, team[other].secret)
    for index in range(len(own.tasks) if secret and not own.secret else 0):
        task = own.tasks[index]
        if task.kind == _CROSSING and task.stage == Stage.ACTIVE:
            edge = _LENGTH - task.goal + task.progress - 1  # the last firm column, from the bell's
            return abs(np.int64(task.south) + secret) + abs(np.int64(task.east) + edge)
    return -1
