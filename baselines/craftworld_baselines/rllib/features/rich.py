"""The tokens that `features="rich"` adds. They too depend on one seat's observation alone.

Trained policies depend on what each token means, so a change here needs a new name for the set.
"""

from typing import Any

import numpy as np

from craftworld.rules import GOOD, TASK
from craftworld.rules.constants import CODE_LENGTH, RUNES, SIDE, STEPS, VIEW_COLUMNS, VIEW_ROWS
from craftworld.rules.goods import TIERS
from craftworld.rules.observation import Bearing, Status
from craftworld.rules.tasks import Stage
from craftworld.settings import MAX_SIGNALS
from craftworld_baselines.rllib.features.vocabulary import PICK_NEEDED, TASKS, starts
from craftworld_baselines.rllib.jit import called, inlined, scratch

_COARSE = 3  # tiles to a unit of the agent's own position
_REACH = 12  # an offset along one axis is cut off at this distance
_OFFSETS = 2 * _REACH + 1
_CLOSE = 3  # a close offset names both axes at once, cut off at this distance
_CLOSE_CELLS = (2 * _CLOSE + 1) ** 2
_END = 2 * _OFFSETS + _CLOSE_CELLS  # the tokens for one end of a task
_CELLS = VIEW_ROWS * VIEW_COLUMNS
_FEW = 8  # small counts are cut off below this
_STAGES = len(Stage)
_STEPS = np.array(STEPS)
_PICK, _SWORD = GOOD["pick"], GOOD["sword"]
_TIERS = len(TIERS) + 1  # none is a tier too
_CROSSING, _LENGTH = TASK["crossing"], CODE_LENGTH.tight
_LANES = len(RUNES) + 2  # and the ground to either side

# Each kind of fact, and how many tokens it has. "The task" is the one with the nearest end,
# among those that are not sealed and for which the agent has the pick.
RICH_BLOCKS = {
    "row": SIDE // _COARSE,
    "column": SIDE // _COARSE,
    "heard": MAX_SIGNALS,  # from any role
    "mate_cell": 2 * _CELLS,  # up or down
    "mate_bearing": 2 * len(Bearing),  # likewise
    "task_kind": len(TASKS),
    "task_stage": _STAGES * 2,  # for two agents or for three
    "task_tile": _END,
    "task_spot": _END,
    "mate_to_tile": _FEW,  # its distance
    "mate_to_spot": _FEW,
    "mates_facing_tile": _FEW,  # how many
    "mates_facing_spot": _FEW,
    "mates_nearer_tile": _FEW,
    "mates_nearer_spot": _FEW,
    "mate_pick": _TIERS * _TIERS,  # beside the agent's own
    "mate_sword": _TIERS * _TIERS,
    "mates_in_view": _FEW,
    # At an open causeway: the agent's lane, with how far ahead the water is, and with each signal
    "lane_water": _LANES * _FEW,
    "lane_heard": _LANES * MAX_SIGNALS,
}
_AT = starts(RICH_BLOCKS)
_SIZE = sum(RICH_BLOCKS.values())


@inlined
def add_rich_tokens(seen: Any, first: int, tokens: np.ndarray, used: int) -> int:
    """Append the rich tokens of `seen`, numbered from `first`, to the `used` ones of `tokens`.

    If the row is too full, they replace its last tokens, which are achievements. Return how many
    it holds then.
    """
    found = scratch(128, np.int64)  # more than an observation can yield
    found[0], found[1] = _AT.row + seen.row // _COARSE, _AT.column + seen.column // _COARSE
    count = _nearest_task(seen, found, _teammates(seen, found, 2))
    used = min(used, len(tokens) - count)
    for slot in range(count):  # the embedding checks no bounds
        tokens[used + slot] = first + min(max(found[slot], 0), _SIZE - 1)
    return used + count


@inlined
def _add(found: np.ndarray, count: int, token: int) -> int:
    found[count] = token
    return count + 1


@inlined
def _teammates(seen: Any, found: np.ndarray, count: int) -> int:
    in_view = 0
    for index in range(len(seen.teammates)):
        mate = seen.teammates[index]
        if mate.bearing == Bearing.ABSENT:
            break
        if mate.signal:
            count = _add(found, count, _AT.heard + mate.signal)
        down = mate.status == Status.DOWN
        if mate.bearing == Bearing.IN_VIEW:
            cell = (mate.south + VIEW_ROWS // 2) * VIEW_COLUMNS + mate.east + VIEW_COLUMNS // 2
            count = _add(found, count, _AT.mate_cell + 2 * cell + down)
            pick, sword = seen.goods[_PICK], seen.goods[_SWORD]
            if mate.pick != pick:
                count = _add(found, count, _AT.mate_pick + mate.pick * _TIERS + pick)
            if mate.sword != sword:
                count = _add(found, count, _AT.mate_sword + mate.sword * _TIERS + sword)
            in_view += 1
        else:
            count = _add(found, count, _AT.mate_bearing + 2 * mate.bearing + down)
    return _add(found, count, _AT.mates_in_view + min(in_view, _FEW - 1))


@inlined
def _nearest_task(seen: Any, found: np.ndarray, count: int) -> int:
    nearest, least = -1, 1000
    for index in range(len(seen.tasks)):
        task = seen.tasks[index]
        if not task.kind:
            break
        distance = min(abs(task.south) + abs(task.east), abs(task.spot_south) + abs(task.spot_east))
        workable = task.stage != Stage.SEALED and seen.goods[_PICK] >= PICK_NEEDED[task.kind]
        if workable and distance < least:
            nearest, least = index, distance
    if nearest < 0:
        return count
    task = seen.tasks[nearest]
    count = _add(found, count, _AT.task_kind + task.kind)
    count = _add(found, count, _AT.task_stage + 2 * task.stage + (task.agents > 2))
    count = _end(seen, found, count, task.south, task.east, 0)
    if task.spot_south != task.south or task.spot_east != task.east:
        count = _end(seen, found, count, task.spot_south, task.spot_east, 1)
    if task.kind == _CROSSING and task.stage == Stage.ACTIVE and not seen.secret:
        count = _causeway(seen, task, found, count)
    return count


@inlined
def _causeway(seen: Any, task: Any, found: np.ndarray, count: int) -> int:
    lane = min(max(-task.south, 0), _LANES - 1)
    water = task.east + _LENGTH - np.int64(task.goal) + np.int64(task.progress)
    count = _add(found, count, _AT.lane_water + lane * _FEW + min(max(water, 0), _FEW - 1))
    for index in range(len(seen.teammates)):
        mate = seen.teammates[index]
        if mate.bearing != Bearing.ABSENT:
            count = _add(found, count, _AT.lane_heard + lane * MAX_SIGNALS + mate.signal)
    return count


@called
def _end(seen: Any, found: np.ndarray, count: int, south: int, east: int, is_spot: int) -> int:
    """Add where one end of the task lies, and how the teammates in view stand to it."""
    start = _AT.task_tile + is_spot * _END
    count = _add(found, count, start + _cut(south, _REACH))
    count = _add(found, count, start + _OFFSETS + _cut(east, _REACH))
    cell = _cut(south, _CLOSE) * (2 * _CLOSE + 1) + _cut(east, _CLOSE)
    count = _add(found, count, start + 2 * _OFFSETS + cell)
    facing, nearer = 0, 0
    for index in range(len(seen.teammates)):
        mate = seen.teammates[index]
        if mate.bearing == Bearing.IN_VIEW:
            rows, columns = south - mate.south, east - mate.east
            distance = abs(rows) + abs(columns)
            count = _add(found, count, _AT.mate_to_tile + is_spot * _FEW + min(distance, _FEW - 1))
            facing += rows == _STEPS[mate.facing, 0] and columns == _STEPS[mate.facing, 1]
            nearer += distance < abs(south) + abs(east)
    count = _add(found, count, _AT.mates_facing_tile + is_spot * _FEW + facing)
    return _add(found, count, _AT.mates_nearer_tile + is_spot * _FEW + nearer)


@inlined
def _cut(offset: int, reach: int) -> int:
    return min(max(offset, -reach), reach) + reach
