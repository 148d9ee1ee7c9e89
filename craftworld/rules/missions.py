"""Missions: one day in which a scattered team finishes as many of the meadow's tasks as it can."""

from typing import Any, NamedTuple

from craftworld.rules.constants import CHASE_RANGE, SIDE
from craftworld.rules.features import FEATURE, FEATURES
from craftworld.rules.floors import FLOORS
from craftworld.rules.table import Amounts, ids
from craftworld.settings import MISSION_AGENTS

_MEADOW = FLOORS[0]
_FEATURES = f"{_MEADOW.arrival} {_MEADOW.near} {_MEADOW.far}".split()
# The names in TASKS of what every meadow holds. The work at a finished forge is not among them.
MISSION_TASKS = tuple(
    task for name in _FEATURES if (task := FEATURES[FEATURE[name]].task) != "none"
)
GEAR: Amounts = {"pick": 2, "sword": 2}  # of stone, for every agent
LAIR_GAP = CHASE_RANGE + 1  # the least rows plus columns from a start to the brute


class Mission(NamedTuple):
    """Any two agents start `nearest` to `farthest` rows plus columns apart."""

    name: str
    agents: int
    steps: int  # the limit
    goal: str
    nearest: int
    farthest: int


def _mission(name: str, steps: int, nearest: int, farthest: int = 2 * SIDE) -> Mission:
    goal = f"Finish as many of the meadow's {len(MISSION_TASKS)} tasks as you can."
    return Mission(name, MISSION_AGENTS[name], steps, goal, nearest, farthest)


MISSIONS = (_mission("trio", 200, 16, 26), _mission("sextet", 100, 12))
MISSION = ids(MISSIONS)


def mission_score(finished: Any) -> Any:
    """Return a count of `finished` tasks, or an array of counts, in percent of a mission's."""
    return 100 * finished / len(MISSION_TASKS)
