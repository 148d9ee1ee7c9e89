"""The rewards that training adds in the ordinary game. They never count towards a score."""

from typing import Any

import numba
import numpy as np

from craftworld.rules import ACHIEVEMENTS, GOOD, GOODS, ROLES, TASK, TASKS
from craftworld.rules.achievements import BASE
from craftworld.rules.actions import Outcome
from craftworld.rules.constants import (
    CODE_LENGTH,
    HEALTH_PER_POINT,
    PLOT_SIDE,
    PLOTS_ACROSS,
    RUNES,
    SIDE,
    STEPS,
)
from craftworld.rules.creatures import CREATURES, Temper
from craftworld.rules.observation import Status
from craftworld.rules.tasks import Stage
from craftworld_baselines.rllib.config import BONUSES, TrainConfig

# A task's bonus, as shares of `task_bonus`
FINISHED, ANSWERED, WRONG, WOUNDED, SWAPPED, LANE = 1.0, 0.4, -0.5, 0.2, 0.5, 0.1
# What an agent's goods are worth, as shares of `pack_bonus`
WORTH = {"wood": 1, "stone": 1, "coal": 2, "iron": 3, "ration": 1, "pick": 10, "sword": 6}
NEAR, FAR = 3, 19  # teammates this many tiles apart are wholly together, or wholly apart
LEAD = 30  # a change in closeness is also paid at once, as this many steps of it
APPROACH = 9  # moves from a post at which nearness to it begins
TOUR = 20  # after this many plots of a floor, all are new again

_WORTH = np.array([WORTH.get(good.name, 0) for good in GOODS], np.float32)
_POINTS = np.array([row.points * (row.family != BASE) for row in ACHIEVEMENTS])
_ALL_POINTS = np.array([row.points for row in ACHIEVEMENTS])
_HEALTH = GOOD['health']
_ROLE_OF = np.array([ROLES.index(good.role or 'smith') for good in GOODS])
_SMITH = ROLES.index('smith')
_ELITE = np.array([row.temper == Temper.ELITE for row in CREATURES])
_CROSSING, _LANES, _LENGTH = TASK["crossing"], len(RUNES), CODE_LENGTH.tight
_MARGIN = (SIDE - PLOTS_ACROSS * PLOT_SIDE) // 2
_MOST_SWAPS = 5
_STEPS, _PICK, _SWORD = np.array(STEPS), GOOD["pick"], GOOD["sword"]
_PICK_NEEDED = np.array([task.needs.get("pick", 0) for task in TASKS])
_SWORD_NEEDED = np.array([bool(task.creature or "sword" in task.needs) for task in TASKS])
_COST = np.array([[task.cost.get(good.name, 0) for good in GOODS] for task in TASKS])
_COSTLY = np.flatnonzero(_COST.any(0))
_SPOT_IS_STOOD_ON = np.array([task.family == "information" for task in TASKS])
_KEPT = np.dtype(
    [
        *(
            (name, np.float32)
            for name in ("points", "pack", "closeness", "post", "all_points", "health", "off_lane", "swaps")
        ),
        *((name, np.int64) for name in ("floor", "plots", "count")),
    ]
)


class Bonuses:
    """Works out the bonuses of `count` worlds under `config`, from their observations."""

    def __init__(self, config: TrainConfig, count: int) -> None:
        self.weights = tuple(float(getattr(config, name)) for name in BONUSES)
        self.kept = np.zeros((count, config.settings.num_agents), _KEPT)

    def __call__(self, rewards: np.ndarray, seen: np.ndarray, first: np.ndarray) -> np.ndarray:
        """Return each seat's bonus for the step that led to the records `seen` [worlds, seats].

        `first` marks the worlds where that step only began an episode.
        """
        bonuses = np.zeros(seen.shape, np.float32)
        _pay(rewards, seen, first, self.kept, self.weights, bonuses)
        return bonuses


@numba.njit
def _pay(rewards: Any, seen: Any, first: Any, kept: Any, weights: Any, bonuses: Any) -> None:
    team_weight, task_weight, pack_weight, closeness_weight, tour_weight, post_weight, withheld = weights
    for world in range(len(seen)):
        team, shared = seen[world], 0.0
        points, all_points = _points(team[0], _POINTS), _points(team[0], _ALL_POINTS)
        finished = wounded = False
        for seat in range(len(team)):
            finished |= team[seat].outcome == Outcome.COMPLETED
        for seat in range(len(team)):
            own, old = team[seat], kept[world, seat]
            if first[world]:
                old.plots = old.count = old.swaps = 0
            pack, closeness, off = _pack(own), _closeness(team, seat), off_lane(team, seat)
            bonus = team_weight * (points - old.points) + pack_weight * (pack - old.pack)
            bonus += closeness_weight * (closeness + LEAD * (closeness - old.closeness))
            bonus += tour_weight * _is_new_plot(own, old)
            post = _nearness_to_post(team, own)
            bonus += post_weight * (post - old.post) * (not finished)
            earned = rewards[world, seat] - (own.goods[_HEALTH] - old.health) / HEALTH_PER_POINT
            bonus -= withheld * max(np.rint(earned) - (all_points - old.all_points), 0)
            old.post, old.all_points, old.health = post, all_points, own.goods[_HEALTH]
            if own.outcome == Outcome.WRONG:
                bonus += task_weight * WRONG
            elif own.outcome == Outcome.SWAPPED and _ROLE_OF[own.detail] + own.role == 1 and old.swaps < 2 * _MOST_SWAPS:
                old.swaps += 1
                bonus += task_weight * SWAPPED
            elif own.outcome == Outcome.MOVED and off >= 0 and old.off_lane >= 0:
                bonus += task_weight * LANE * (old.off_lane - off)
            shared += ANSWERED * (own.outcome == Outcome.ANSWERED)
            wounded |= own.outcome == Outcome.HIT and _ELITE[own.detail]
            old.points, old.pack, old.closeness, old.off_lane = points, pack, closeness, off
            bonuses[world, seat] = bonus
        shared += FINISHED * finished + WOUNDED * wounded
        for seat in range(len(team)):
            bonuses[world, seat] = (
                0 if first[world] else bonuses[world, seat] + task_weight * shared
            )


@numba.njit(inline="always")
def _points(own: Any, worth: Any) -> int:
    points = 0
    for index in range(len(worth)):
        points += worth[index] * (own.achievements[index >> 3] >> (index & 7) & 1)
    return points


@numba.njit(inline="always")
def _pack(own: Any) -> float:
    worth = np.float32(0)
    for good in range(len(_WORTH)):
        worth += _WORTH[good] * own.goods[good]
    return worth


@numba.njit(inline="always")
def _closeness(team: Any, seat: int) -> float:
    """Return how near `seat` is to its teammates, from 0 to 1."""
    own, together = team[seat], 0.0
    for other in range(len(team)):
        mate = team[other]
        if other != seat and mate.floor == own.floor:
            gap = abs(np.int64(mate.row) - own.row) + abs(np.int64(mate.column) - own.column)
            together += (FAR - min(max(gap, NEAR), FAR)) / (FAR - NEAR)
    return together / max(len(team) - 1, 1)


@numba.njit
def _nearness_to_post(team: Any, own: Any) -> float:
    """Return 1 if `own` is at a post of a task that the team can do now, and less farther off."""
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


@numba.njit(inline="always")
def _moves_to_face(own: Any, south: int, east: int) -> int:
    ahead = south == _STEPS[own.facing, 0] and east == _STEPS[own.facing, 1]
    return 0 if ahead else max(abs(south) + abs(east) - 1, 1)


@numba.njit
def _is_able(team: Any, own: Any, task: Any) -> bool:
    """Return whether `own` has the tools for `task`, and enough of `team` the tools and goods."""
    pick, sword, ready = _PICK_NEEDED[task.kind], _SWORD_NEEDED[task.kind], 0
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


@numba.njit(inline="always")
def _is_new_plot(own: Any, old: Any) -> bool:
    row = min(max(np.int64(own.row) - _MARGIN, 0) // PLOT_SIDE, PLOTS_ACROSS - 1)
    column = min(max(np.int64(own.column) - _MARGIN, 0) // PLOT_SIDE, PLOTS_ACROSS - 1)
    plot = 1 << row * PLOTS_ACROSS + column
    if own.floor != old.floor or old.count >= TOUR or not old.count:
        old.floor, old.plots, old.count = own.floor, plot, 1
    if old.plots & plot:
        return False
    old.plots, old.count = old.plots | plot, old.count + 1
    return True


@numba.njit
def off_lane(team: Any, seat: int) -> int:
    """Return how many moves `seat` is from the safe step of an open causeway, or -1 if none is."""
    own, secret = team[seat], 0
    for other in range(len(team)):
        secret = max(secret, team[other].secret)
    for index in range(len(own.tasks) if secret and not own.secret else 0):
        task = own.tasks[index]
        if task.kind == _CROSSING and task.stage == Stage.ACTIVE:
            edge = _LENGTH - task.goal + task.progress - 1  # the last firm column, from the bell's
            return abs(np.int64(task.south) + secret) + abs(np.int64(task.east) + edge)
    return -1


@numba.njit
def lanes_off(seen: Any) -> np.ndarray:
    """Return `off_lane` for each of the records `seen` [worlds, seats]."""
    found = np.empty(seen.shape, np.int64)
    for world, seat in np.ndindex(seen.shape):
        found[world, seat] = off_lane(seen[world], seat)
    return found
