"""Compiled searches over a remembered map. Unseen cells are assumed to be open."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from craftworld.engine.compiler.jit import entry
from craftworld.rules import TILE, TILES
from craftworld.rules.constants import VIEW_COLUMNS, VIEW_ROWS
from craftworld_baselines.scripted.grid import AHEAD, CELLS, LEFT, UP, WIDTH

Array = NDArray[Any]
UNSEEN = TILE["dark"]
FAR = 9999
QUEUE = 6 * CELLS

_AHEAD = np.array(AHEAD)
_COST = np.array([2 if tile.name == "dark" else tile.walkable for tile in TILES], np.int16)


@entry()
def remember(tiles: Array, observation: Array, cell: int) -> None:
    """Copy the visible tiles of `observation` into the map `tiles`, around `cell`."""
    for row in range(VIEW_ROWS):
        for column in range(VIEW_COLUMNS):
            tile = observation[row * VIEW_COLUMNS + column]
            if tile != UNSEEN:
                tiles[cell + (row - UP) * WIDTH + column - LEFT] = tile


@entry()
def flood(
    tiles: Array, tolls: Array, start: int, limit: int, costs: Array, firsts: Array, queue: Array
) -> None:
    """Fill in the cost of reaching each cell within `limit`, and the facing of the first move."""
    for cell in range(CELLS):
        costs[cell] = FAR
    costs[start], queue[0], head, tail, now = 0, start, 0, 1, 0
    while head < tail and now < limit:
        level_end = tail
        for cell in queue[head:level_end]:
            if costs[cell] > now:  # dear cells wait for their turn
                queue[tail] = cell
                tail += 1
                continue
            for facing in range(4):
                near = cell + _AHEAD[facing]
                if costs[near] == FAR and _COST[tiles[near]]:
                    costs[near] = now + _COST[tiles[near]] + tolls[near]
                    firsts[near] = facing if cell == start else firsts[cell]
                    queue[tail] = near
                    tail += 1
        head, now = level_end, now + 1


@entry()
def nearest(
    tiles: Array, taken: Array, costs: Array, wanted: Array, centre: int, radius: int
) -> int:
    """Return the wanted cell, within `radius` of `centre`, that is cheapest to stand by."""
    best, least = 0, FAR
    for row in range(
        max(centre // WIDTH - radius, 1), min(centre // WIDTH + radius + 1, WIDTH - 1)
    ):
        reach = radius - abs(row - centre // WIDTH)
        for column in range(
            max(centre % WIDTH - reach, 1), min(centre % WIDTH + reach + 1, WIDTH - 1)
        ):
            cell = row * WIDTH + column
            if wanted[tiles[cell]] and not taken[cell]:
                for step in _AHEAD:
                    if costs[cell + step] < least and not taken[cell + step]:
                        best, least = cell, costs[cell + step]
    return best
