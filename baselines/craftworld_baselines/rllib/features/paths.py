"""Shortest walks within one seat's view, for the tokens that show the way to a goal.

A set of cells is two integers: the bits of the upper five rows, and of the lower four. Each row has
a spare bit, so that a shift does not wrap round.
"""

from typing import Any

import numpy as np

from craftworld.rules.constants import VIEW_COLUMNS, VIEW_ROWS
from craftworld_baselines.rllib.features.vocabulary import TILES
from craftworld_baselines.rllib.jit import called, inlined

_ROW, _COLUMN = VIEW_ROWS // 2, VIEW_COLUMNS // 2
_WIDTH, _UPPER = VIEW_COLUMNS + 1, _ROW + 1
_LAST = _ROW * _WIDTH  # the first bit of the upper part's last row, which is the seat's own
_SPAN = VIEW_ROWS + VIEW_COLUMNS - 1  # no two cells are this many rows plus columns apart
_WALKABLE = np.array([tile.walkable for tile in TILES] + [False] * (256 - len(TILES)), np.int64)


def _cells(chosen: np.ndarray) -> np.ndarray:
    """Return the sets of the cells that are `chosen`, which is shaped [..., rows, columns]."""
    rows, columns = np.indices((VIEW_ROWS, VIEW_COLUMNS))
    bits = chosen << rows % _UPPER * _WIDTH + columns
    return np.stack([it.sum((-2, -1)) for it in np.split(bits, [_UPPER], -2)], -1)


_PLACES = np.indices((VIEW_ROWS, VIEW_COLUMNS))
_GAPS = abs(_PLACES[..., None, None] - _PLACES[:, None, None]).sum(0)
_RINGS = _cells(_GAPS[:, :, None] == np.arange(_SPAN)[:, None, None])  # by cell and distance
_EDGE = _cells(np.pad(np.zeros((VIEW_ROWS - 2, VIEW_COLUMNS - 2), bool), 1, constant_values=True))


@inlined
def open_cells(seen: Any) -> tuple[int, int]:
    """Return the set of cells in `seen` that can be walked on. Creatures move, so none blocks."""
    upper = lower = 0
    for row in range(VIEW_ROWS):
        bits = 0
        for column in range(VIEW_COLUMNS):
            bits |= _WALKABLE[seen.tiles[row, column]] << column
        if row < _UPPER:
            upper |= bits << row * _WIDTH
        else:
            lower |= bits << (row - _UPPER) * _WIDTH
    return upper, lower


@called
def first_moves(ground: tuple[int, int], south: int, east: int) -> int:
    """Return a bit for each facing that begins a shortest walk to the cell so far south and east.

    `ground` is from `open_cells`. The walk may end on a cell that blocks, as a task's does. If the
    view shows no way, the walk leads to its edge, past which the ground is taken to be open.
    """
    if not (south or east):
        return 0
    rings = _RINGS[min(max(south, -_ROW), _ROW) + _ROW, min(max(east, -_COLUMN), _COLUMN) + _COLUMN]
    is_in_view = abs(south) <= _ROW and abs(east) <= _COLUMN
    moves = _flood(ground, rings[:1], -1, -1) if is_in_view else 0
    return moves or _flood(ground, rings, ground[0] & _EDGE[0], ground[1] & _EDGE[1])


@inlined
def _flood(ground: tuple[int, int], rings: Any, upper_ends: int, lower_ends: int) -> Any:
    """Spread from the ends, each as late as its ring is far, to a cell beside the seat."""
    upper, lower = np.int64(0), np.int64(0)
    for turn in range(VIEW_ROWS * VIEW_COLUMNS):
        before = upper + lower  # which grows with each cell
        above = upper << 1 | upper >> 1 | upper << _WIDTH | upper >> _WIDTH
        below = lower << 1 | lower >> 1 | lower << _WIDTH | lower >> _WIDTH | upper >> _LAST
        upper |= (above | (lower & (1 << _WIDTH) - 1) << _LAST) & ground[0]
        lower |= below & ground[1]
        if turn < len(rings):
            upper, lower = upper | rings[turn, 0] & upper_ends, lower | rings[turn, 1] & lower_ends
        elif before == upper + lower:
            break
        own = upper >> _LAST + _COLUMN - 1  # from the cell to the west
        north, south = upper >> _LAST - _WIDTH + _COLUMN & 1, lower >> _COLUMN & 1
        moves = north | south << 1 | own & 4 | (own & 1) << 3
        if moves:
            return moves
    return 0
