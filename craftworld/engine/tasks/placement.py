"""Where agents can start: a drill's some moves from their posts, and a mission's anywhere.

A set of cells is an array with a word for each row and a bit for each column, so that one move of a
breadth-first search is a few shifts.
"""

from enum import IntEnum
from typing import Any

import numpy as np

from craftworld.engine.compiler.intrinsics import lowest_bit
from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.rng import below
from craftworld.engine.state import MAP_ROWS, RIM, Agent, Floor, Record, Task
from craftworld.engine.tables import AGENT, EAST, NOBODY, SOUTH, TILES
from craftworld.rules.constants import FACINGS, SIDE, VIEW_COLUMNS, VIEW_ROWS

_WALKABLE = TILES["walkable"].astype(np.int64)
_FACINGS = len(FACINGS)


class Sight(IntEnum):
    """Whether the task must be in view from where an agent starts."""

    ANY = 0
    SEEN = 1
    HIDDEN = 2


@noinline_kernel
def map_open_cells(scratch: Record, floor: Floor) -> None:
    """Fill `scratch.open` with the cells that an agent can walk onto."""
    for row in range(RIM, RIM + SIDE):
        cells, tiles = 0, floor.tiles[row]
        for column in range(RIM, RIM + SIDE):
            cells |= _WALKABLE[tiles[np.uint64(column)]] << column
        scratch.open[row] = cells
    if floor.lair_row:
        scratch.open[floor.lair_row] &= ~(np.int64(1) << floor.lair_column)


@noinline_kernel
def map_reachable_cells(scratch: Record, row: int, column: int) -> None:
    """Fill `scratch.reached` with the open cells that a walk joins to `row` and `column`."""
    _start_search(scratch, row, column, True)
    grown = True
    while grown:
        grown = False
        for sweep in range(2 * SIDE):  # down the rows, and back up
            line = RIM + min(sweep, 2 * SIDE - 1 - sweep)
            cells, free = scratch.reached[line], scratch.open[line]
            wider = cells | (scratch.reached[line - 1] | scratch.reached[line + 1]) & free
            wider |= (wider << 1 | wider >> 1) & free
            while wider != cells:
                cells, wider, grown = wider, wider | (wider << 1 | wider >> 1) & free, True
            scratch.reached[line] = cells


@noinline_kernel
def place_near_post(
    scratch: Record,
    floor: Floor,
    task: Task,
    agent: Agent,
    row: int,
    column: int,
    stands_on: bool,
    nearest: int,
    farthest: int,
    sight: int,
) -> None:
    """Put an agent that is on no map `nearest` to `farthest` moves from its post.

    The post is the cell at `row` and `column` if the agent `stands_on` it, and otherwise any cell
    beside it. If the land offers no such cell, a farther one is taken, and failing that any.
    """
    _start_search(scratch, row, column, stands_on)
    for moves in range(2 * SIDE):
        if moves >= farthest and _choose_cell(scratch, floor, task, agent, sight):
            break
        _spread(scratch, row, moves + 2, moves < nearest)
    else:
        _start_search(scratch, row, column, stands_on)
        while not _choose_cell(scratch, floor, task, agent, Sight.ANY):
            _spread(scratch, row, SIDE, False)
    floor.occupants[agent.row, agent.column] = AGENT
    agent.facing = below(scratch, _FACINGS)
    for facing in range(_FACINGS):
        if agent.row + SOUTH[facing] == row and agent.column + EAST[facing] == column:
            agent.facing = facing


@kernel
def _start_search(scratch: Record, row: int, column: int, stands_on: bool) -> None:
    for line in range(MAP_ROWS):
        scratch.reached[line] = scratch.too_near[line] = 0
    if stands_on:
        scratch.reached[row] = np.int64(1) << column
        return
    for facing in range(_FACINGS):
        line = row + SOUTH[facing]
        scratch.reached[line] |= np.int64(1) << column + EAST[facing] & scratch.open[line]


@noinline_kernel
def _spread(scratch: Record, middle: int, reach: int, too_near: bool) -> None:
    """Add the cells that are one move farther, in the rows within `reach` of `middle`."""
    above = 0
    for row in range(max(middle - reach, RIM), min(middle + reach + 1, RIM + SIDE)):
        cells = scratch.reached[row]
        if too_near:
            scratch.too_near[row] = cells
        beside = above | scratch.reached[row + 1] | cells << 1 | cells >> 1
        scratch.reached[row], above = cells | beside & scratch.open[row], cells


@noinline_kernel
def _choose_cell(scratch: Record, floor: Floor, task: Task, agent: Agent, sight: int) -> bool:
    """Move the agent to a random free cell of those that qualify, and return whether any does."""
    found = 0
    for row in range(RIM, RIM + SIDE):
        cells = scratch.reached[row] & ~scratch.too_near[row]
        seeing = _seeing(row, task.row, task.column) | _seeing(row, task.spot_row, task.spot_column)
        if sight != Sight.ANY:
            cells &= seeing if sight == Sight.SEEN else ~seeing
        while cells:
            column = lowest_bit(cells)
            cells &= cells - 1
            if floor.occupants[row, column] == NOBODY:
                found += 1
                if below(scratch, found) == 0:
                    agent.row, agent.column = row, column
    return found > 0


@kernel
def _seeing(line: int, row: int, column: int) -> Any:
    """Return the cells of one row from which the given cell is in view."""
    in_range = abs(line - row) <= VIEW_ROWS // 2
    return np.int64((1 << VIEW_COLUMNS) - 1) << column - VIEW_COLUMNS // 2 if in_range else 0
