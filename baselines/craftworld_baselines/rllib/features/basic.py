"""The tokens that every set of features has: the facts that hold in one seat's observation."""

from typing import Any

import numpy as np

from craftworld.rules import ACTION_ROWS, CREATURE, ROLES
from craftworld.rules.actions import Effect
from craftworld.rules.constants import DAY_LENGTH, RUNES, STEPS, VIEW_COLUMNS, VIEW_ROWS
from craftworld.rules.observation import Bearing, Status
from craftworld.rules.tasks import Stage
from craftworld.settings import MAX_AGENTS, MAX_SIGNALS
from craftworld_baselines.rllib.features.vocabulary import (
    ACHIEVEMENTS,
    CREATURES,
    FLOORS,
    GOODS,
    IS_VITAL,
    OUTCOMES,
    TASKS,
    TILES,
    starts,
)
from craftworld_baselines.rllib.jit import inlined, scratch

_REACH = 2  # a place is an offset from the agent, cut off at this distance along each axis
_PLACES = (2 * _REACH + 1) ** 2
_CELLS = VIEW_ROWS * VIEW_COLUMNS
_ROW, _COLUMN = VIEW_ROWS // 2, VIEW_COLUMNS // 2
_TILES, _CREATURES, _ACTIONS = len(TILES), len(CREATURES), len(ACTION_ROWS)
_ROLES, _STAGES, _ACHIEVEMENTS = len(ROLES), len(Stage), len(ACHIEVEMENTS)
_AGENT = CREATURE["agent"]
_BEAT = 4  # a clock that teammates share
_FEW = 8  # small counts are cut off below this

# Each kind of fact, and how many tokens it has
BLOCKS = {
    "padding": 1,
    "tile_ahead": _TILES,
    "occupant_ahead": _CREATURES,
    "tile_beside": len(STEPS) * _TILES,
    "nearest_tile": _TILES * _PLACES,
    "occupant": _CREATURES * _PLACES,
    "seat": MAX_AGENTS,
    "role": _ROLES,
    "status": len(Status),
    "floor": len(FLOORS),
    "facing": len(STEPS),
    "hour": DAY_LENGTH // 10,
    "beat": _BEAT,
    "action": _ACTIONS,
    "outcome": len(OUTCOMES),
    "hurt": 1,
    "kills_needed": _FEW,
    "request": len(GOODS),
    "offer": len(GOODS),
    "secret": len(RUNES) + 1,
    "good": sum(good.most + 1 for good in GOODS),
    "legal": _ACTIONS,
    "mate_bearing": _ROLES * len(Bearing),
    "mate_status": len(Status),
    "mate_signal": _ROLES * MAX_SIGNALS,
    "mate_place": _ROLES * _PLACES,
    "mate_tile_ahead": _TILES,
    "mate_shares_target": 1,
    "mate_request": len(GOODS),
    "mate_offer": len(GOODS),
    "mate_food": _FEW,
    "task_stage": len(TASKS) * _STAGES,
    "task_agents": len(TASKS),
    "task_timer": _FEW,
    "task_progress": _FEW,
    "achievement": _ACHIEVEMENTS,
    # The "full" view alone has these.
    "cell_tile": _CELLS * _TILES,
    "cell_occupant": _CELLS * _CREATURES,
}
_AT = starts(BLOCKS)
NEAR_TOKENS, FULL_TOKENS = _AT.cell_tile, sum(BLOCKS.values())  # the vocabulary, by view

_STEPS = np.array(STEPS)
_PLAIN = np.array([tile.group == "ground" for tile in TILES])
_GOOD_AT = np.cumsum([_AT.good] + [good.most + 1 for good in GOODS[:-1]])
_WORTH_A_TOKEN = np.array(  # actions that are legal only now and then
    [row.effect not in (Effect.WAIT, Effect.MOVE, Effect.REQUEST) for row in ACTION_ROWS]
)
_OUTWARDS = np.array(
    sorted(
        np.ndindex(VIEW_ROWS, VIEW_COLUMNS), key=lambda at: abs(at[0] - _ROW) + abs(at[1] - _COLUMN)
    ),
    np.uint8,
)


@inlined
def write_basic_tokens(seen: Any, full: bool, tokens: np.ndarray) -> int:
    """Write as many of the `tokens` of `seen` as fit, under the `full` view or else the near one.

    Return how many that is.
    """
    found = scratch(1024, np.int16)  # more than an observation can yield
    count = _own_state(seen, found, 0)
    for action in range(_ACTIONS):
        count = _add(
            found, count, _AT.legal + action, seen.legal >> action & _WORTH_A_TOKEN[action]
        )
    count = _teammates(seen, found, count)
    count = _surroundings(seen, found, count)
    count = _tasks(seen, found, count)
    if full:
        count = _every_cell(seen, found, count)
    for byte in range(len(seen.achievements)):
        bits = seen.achievements[byte]
        if bits:  # most are empty
            for earned in range(8 * byte, min(8 * byte + 8, _ACHIEVEMENTS)):
                count = _add(found, count, _AT.achievement + earned, bits >> (earned & 7) & 1)
    count, last = min(count, len(tokens)), (FULL_TOKENS if full else NEAR_TOKENS) - 1
    for slot in range(count):
        tokens[slot] = min(found[slot], last)  # the embedding checks no bounds
    return count


@inlined
def _add(found: np.ndarray, count: int, token: int, holds: int) -> int:
    """Append a token if `holds`, with no branch to mispredict."""
    found[np.uint64(count)] = token
    return count + (holds != 0)


@inlined
def _place(south: int, east: int) -> int:
    row, column = min(max(south, -_REACH), _REACH), min(max(east, -_REACH), _REACH)
    return (row + _REACH) * (2 * _REACH + 1) + column + _REACH


@inlined
def _own_state(seen: Any, found: np.ndarray, count: int) -> int:
    count = _add(found, count, _AT.seat + seen.seat, 1)
    count = _add(found, count, _AT.role + seen.role, 1)
    count = _add(found, count, _AT.facing + seen.facing, 1)
    count = _add(found, count, _AT.hour + seen.hour, 1)
    count = _add(found, count, _AT.beat + seen.step % _BEAT, 1)
    count = _add(found, count, _AT.action + seen.action, 1)
    count = _add(found, count, _AT.outcome + seen.outcome, 1)
    count = _add(found, count, _AT.status + seen.status, seen.status)
    count = _add(found, count, _AT.floor + seen.floor, seen.floor)
    count = _add(found, count, _AT.hurt, seen.hurt)
    kills = min(seen.kills_needed, _FEW - 1)
    count = _add(found, count, _AT.kills_needed + kills, kills)
    count = _add(found, count, _AT.request + seen.request, seen.request)
    count = _add(found, count, _AT.offer + seen.offer, seen.offer)
    count = _add(found, count, _AT.secret + seen.secret, seen.secret)
    for good in range(len(_GOOD_AT)):
        amount = seen.goods[good]
        count = _add(found, count, _GOOD_AT[good] + amount, amount | IS_VITAL[good])
    return count


@inlined
def _teammates(seen: Any, found: np.ndarray, count: int) -> int:
    for index in range(len(seen.teammates)):
        mate = seen.teammates[index]
        if mate.bearing == Bearing.ABSENT:
            break
        count = _add(found, count, _AT.mate_status + mate.status, mate.status)
        signal = mate.role * MAX_SIGNALS + mate.signal
        count = _add(found, count, _AT.mate_signal + signal, mate.signal)
        if mate.bearing != Bearing.IN_VIEW:
            count = _add(found, count, _AT.mate_bearing + mate.bearing * _ROLES + mate.role, 1)
            continue
        place = mate.role * _PLACES + _place(mate.south, mate.east)
        count = _add(found, count, _AT.mate_place + place, 1)
        count = _add(found, count, _AT.mate_request + mate.request, mate.request)
        count = _add(found, count, _AT.mate_offer + mate.offer, mate.offer)
        count = _add(found, count, _AT.mate_food + mate.food, mate.food < _FEW // 2)
        south, east = mate.south + _STEPS[mate.facing, 0], mate.east + _STEPS[mate.facing, 1]
        if abs(south) <= _ROW and abs(east) <= _COLUMN:
            tile = seen.tiles[_ROW + south, _COLUMN + east]
            count = _add(found, count, _AT.mate_tile_ahead + tile, not _PLAIN[tile])
        shared = south == _STEPS[seen.facing, 0] and east == _STEPS[seen.facing, 1]
        count = _add(found, count, _AT.mate_shares_target, shared)
    return count


@inlined
def _surroundings(seen: Any, found: np.ndarray, count: int) -> int:
    met = scratch(256, np.bool_)  # by tile
    met.fill(False)
    for facing in range(len(_STEPS)):
        row, column = _ROW + _STEPS[facing, 0], _COLUMN + _STEPS[facing, 1]
        tile, occupant = seen.tiles[row, column], seen.occupants[row, column]
        count = _add(found, count, _AT.tile_beside + facing * _TILES + tile, not _PLAIN[tile])
        if facing == seen.facing:
            count = _add(found, count, _AT.tile_ahead + tile, 1)
            count = _add(found, count, _AT.occupant_ahead + occupant, occupant)
    for cell in range(_CELLS):
        row, column = _OUTWARDS[cell, 0], _OUTWARDS[cell, 1]
        tile, occupant = seen.tiles[row, column], seen.occupants[row, column]
        place = _place(row - _ROW, column - _COLUMN)
        nearest = ~met[tile] & ~_PLAIN[tile]
        count = _add(found, count, _AT.nearest_tile + tile * _PLACES + place, nearest)
        met[tile] = True
        if occupant > _AGENT:  # teammates who are up have tokens of their own
            count = _add(found, count, _AT.occupant + occupant * _PLACES + place, 1)
    return count


@inlined
def _tasks(seen: Any, found: np.ndarray, count: int) -> int:
    for index in range(len(seen.tasks)):
        task = seen.tasks[index]
        if not task.kind:
            break
        count = _add(found, count, _AT.task_stage + task.kind * _STAGES + task.stage, task.stage)
        count = _add(found, count, _AT.task_agents + task.kind, task.agents > 2)
        count = _add(found, count, _AT.task_timer + min(task.timer, _FEW - 1), task.timer)
        count = _add(found, count, _AT.task_progress + min(task.progress, _FEW - 1), task.progress)
    return count


@inlined
def _every_cell(seen: Any, found: np.ndarray, count: int) -> int:
    for cell in range(_CELLS):
        row, column = _OUTWARDS[cell, 0], _OUTWARDS[cell, 1]
        tile, occupant = seen.tiles[row, column], seen.occupants[row, column]
        count = _add(found, count, _AT.cell_tile + cell * _TILES + tile, not _PLAIN[tile])
        count = _add(found, count, _AT.cell_occupant + cell * _CREATURES + occupant, occupant)
    return count
