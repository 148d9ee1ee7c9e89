"""The rewards that training adds in the ordinary game. They never count towards a score."""

from typing import Any

import numpy as np

from craftworld.rules import ACHIEVEMENTS, CREATURES, FLOORS, GOOD, GOODS, ROLES, TASKS
from craftworld.rules.actions import Outcome
from craftworld.rules.constants import HEALTH_PER_POINT
from craftworld.rules.creatures import Temper
from craftworld.rules.observation import ACHIEVEMENT_BYTES
from craftworld_baselines.rllib.aids.posts import nearness_to_post, off_lane
from craftworld_baselines.rllib.config import BONUSES, TrainConfig
from craftworld_baselines.rllib.features.goals import CREW
from craftworld_baselines.rllib.features.plots import PLOTS, STALE, visited_plot
from craftworld_baselines.rllib.jit import inlined, kernel

# Shares of `task_bonus`. Each can be earned only so often, so that none is worth farming.
FINISHED, ANSWERED, WOUNDED = 1.0, 0.4, 0.2  # for the whole team
WRONG, SWAPPED, LANE = -0.5, 0.5, 0.1  # for the agent
PAID_SWAPS = 10  # in an episode
# What an agent's goods are worth, as multiples of `pack_bonus`. Gear counts for each level.
WORTH = {"wood": 1, "stone": 1, "coal": 2, "iron": 3, "ration": 1, "pick": 10, "sword": 6}
NEAR, FAR = 3, 19  # teammates this many moves apart are wholly together, or wholly apart
LEAD = 30  # a change in closeness is also paid at once, as this many steps of it

_WORTH = np.array([WORTH.get(good.name, 0) for good in GOODS])
_HEALTH = GOOD["health"]
_IS_ELITE = np.array([row.temper == Temper.ELITE for row in CREATURES])
_SWAPS_WITH = {"forager": "miner", "miner": "forager"}
_IS_WANTED = np.array([[_SWAPS_WITH.get(role) == good.role for good in GOODS] for role in ROLES])
_FIGURES = ("points", "health", "pack", "closeness", "post", "off_lane", "swaps")
BONUS_STATE = np.dtype(
    [
        *((name, np.float32) for name in _FIGURES),
        ("visited", np.int32, (len(FLOORS), PLOTS)),
        ("answers", np.uint8, (len(FLOORS), len(TASKS))),  # the most in a row; seat 0 keeps them
    ]
)


def _by_byte(points: list[int]) -> np.ndarray:
    """Return the sum of `points` for each value of each byte of an observation's achievements."""
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
    return np.pad(points, (0, 8 * ACHIEVEMENT_BYTES - len(points))).reshape(-1, 8) @ bits.T


_POINTS = _by_byte([row.points for row in ACHIEVEMENTS])


def bonus_weights(config: TrainConfig) -> np.ndarray:
    """Return the bonuses' settings, as `add_bonuses` takes them."""
    return np.array([tuple(getattr(config, it) for it in BONUSES)], [(it, float) for it in BONUSES])


@kernel
def add_bonuses(rewards: Any, team: Any, first: bool, kept: Any, settings: Any) -> None:
    """Add the bonuses to the `rewards` of one world, which plays no drill.

    `team` holds its observation records after the step, and `first` is whether the step only began
    an episode. `kept` is a BONUS_STATE record for each seat, zeros at first.
    """
    weights = settings[0]
    if first:
        kept[0].answers.fill(0)
    shared, finished = _team_progress(team, kept[0].answers)
    for seat in range(len(team)):
        own, old = team[seat], kept[seat]
        if first:
            old.swaps = 0
            old.visited.fill(0)
        bonus = _for_points(own, old, rewards[seat], weights)
        bonus += weights.task_bonus * (shared + _own_progress(team, seat, old))
        bonus += weights.crew_bonus * _crew_finished(team, seat)
        bonus += weights.tour_bonus * _visits_stale_plot(own, old.visited)
        pack, closeness, post = _pack(own), _closeness(team, seat), nearness_to_post(team, own)
        bonus += weights.pack_bonus * (pack - old.pack)
        bonus += weights.closeness_bonus * (closeness + LEAD * (closeness - old.closeness))
        bonus += weights.post_bonus * (post - old.post) * (not finished)
        old.pack, old.closeness, old.post = pack, closeness, post
        rewards[seat] += bonus * (not first)


@inlined
def _for_points(own: Any, old: Any, reward: float, weights: Any) -> float:
    """Return the team's bonus, less the part of `reward` that is withheld as a repeat."""
    points = 0
    for byte in range(ACHIEVEMENT_BYTES):
        points += _POINTS[byte, own.achievements[byte]]
    earned = np.rint(reward - (own.goods[_HEALTH] - old.health) / HEALTH_PER_POINT)
    bonus = weights.team_bonus * (points - old.points)
    bonus -= weights.repeat_penalty * max(earned - (points - old.points), 0)
    old.points, old.health = points, own.goods[_HEALTH]
    return bonus


@inlined
def _team_progress(team: Any, answers: Any) -> tuple[float, bool]:
    """Return the share of `task_bonus` that every agent gets, and whether a task was finished."""
    finished = answered = wounded = False
    for seat in range(len(team)):
        own = team[seat]
        finished |= _finished_task(own)
        answered |= own.outcome == Outcome.ANSWERED and _is_new_best(own, answers)
        wounded |= own.outcome == Outcome.HIT and _IS_ELITE[own.detail]
    return FINISHED * finished + ANSWERED * answered + WOUNDED * wounded, finished


@inlined
def _finished_task(own: Any) -> bool:
    is_kill = own.outcome == Outcome.DEFEATED
    return own.outcome == Outcome.COMPLETED or (is_kill and _IS_ELITE[own.detail])


@inlined
def _is_new_best(own: Any, answers: Any) -> bool:
    """Were every right answer paid, a team would gain by throwing away its spare tries."""
    for index in range(len(own.tasks)):
        task = own.tasks[index]
        if task.kind == own.detail and task.progress > answers[own.floor, task.kind]:
            answers[own.floor, task.kind] = task.progress
            return True
    return False


@inlined
def _own_progress(team: Any, seat: int, old: Any) -> float:
    own, before, old.off_lane = team[seat], old.off_lane, off_lane(team, seat)
    if own.outcome == Outcome.SWAPPED and _IS_WANTED[own.role, own.detail]:
        old.swaps += 1
        return SWAPPED * (old.swaps <= PAID_SWAPS)
    if own.outcome == Outcome.MOVED and min(before, old.off_lane) >= 0:
        return LANE * (before - old.off_lane)
    return WRONG * (own.outcome == Outcome.WRONG)


@inlined
def _pack(own: Any) -> int:
    worth = 0
    for good in range(len(_WORTH)):
        worth += _WORTH[good] * own.goods[good]
    return worth


@inlined
def _crew_finished(team: Any, seat: int) -> bool:
    finished = False
    for other in range(len(team)):
        finished |= other // CREW == seat // CREW and _finished_task(team[other])
    return finished


@inlined
def _closeness(team: Any, seat: int) -> float:
    """Return how near `seat` is to its teammates, from 0 to 1."""
    own, together = team[seat], 0.0
    for other in range(len(team)):
        mate = team[other]
        if other != seat and mate.floor == own.floor:
            gap = abs(np.int64(mate.row) - own.row) + abs(np.int64(mate.column) - own.column)
            together += (FAR - min(max(gap, NEAR), FAR)) / (FAR - NEAR)
    return together / max(len(team) - 1, 1)


@inlined
def _visits_stale_plot(own: Any, visited: Any) -> bool:
    """Return whether `own` visits a plot that is new or stale, and note its step in `visited`."""
    plot = visited_plot(np.int64(own.row), np.int64(own.column))
    if plot < 0:
        return False
    last, visited[own.floor, plot] = visited[own.floor, plot], own.step + 1
    return not last or own.step + 1 - last >= STALE
