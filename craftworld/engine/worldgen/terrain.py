"""The land before anything is put on it: a height map, cut into the floor's bands."""

import numpy as np

from craftworld import rules
from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.rng import below, draw
from craftworld.engine.state import (
    MAP_COLUMNS,
    MAP_ROWS,
    RELIEF_SIDE,
    RELIEF_STEP,
    RIM,
    Floor,
    Record,
)
from craftworld.engine.tables import BEDROCK
from craftworld.rules.constants import SIDE

_BANDS, _MIX = 16, 32
_HEIGHTS = 256
_ROUGHNESS = 96  # how far a height strays from the mean of its coarser neighbours


def _mixes(floor: rules.floors.Floor) -> list[list[int]]:
    return [
        [rules.TILE[tile] for tile, share in mix.items() for _ in range(share)]
        for bands, mix in floor.terrain
        for _ in range(bands)
    ]


_TERRAIN = np.array([_mixes(floor) for floor in rules.FLOORS], np.uint8).reshape(-1, _BANDS * _MIX)
unsigned = np.uint64


@noinline_kernel
def raise_terrain(scratch: Record, floor: Floor) -> None:
    """Fill `floor` with land, drawing on the generator in `scratch`."""
    _raise_relief(scratch)
    for row in range(MAP_ROWS):
        for column in range(MAP_COLUMNS):
            floor.tiles[row, column] = BEDROCK
    for row in range(SIDE):
        for block in range(SIDE // RELIEF_STEP):
            _fill(scratch, floor, row, block)


@kernel
def _raise_relief(scratch: Record) -> None:
    """Draw every other height freely, and those between near their neighbours' mean."""
    relief = scratch.relief
    for row in range(0, RELIEF_SIDE, 2):
        for column in range(0, RELIEF_SIDE, 2):
            relief[row, column] = below(scratch, _HEIGHTS)
    for row in range(RELIEF_SIDE):
        for column in range(RELIEF_SIDE):
            south, east = row & 1, column & 1
            if south or east:
                pair = relief[row - south, column - east] + relief[row + south, column + east]
                height = pair // 2 + below(scratch, _ROUGHNESS) - _ROUGHNESS // 2
                relief[row, column] = min(max(height, 0), _HEIGHTS - 1)


@kernel
def _fill(scratch: Record, floor: Floor, row: int, block: int) -> None:
    """Blend one row of cells between the four heights around it."""
    above, under = scratch.relief[row // RELIEF_STEP], scratch.relief[row // RELIEF_STEP + 1]
    down = row % RELIEF_STEP
    west = above[block] * (RELIEF_STEP - down) + under[block] * down
    east = above[block + 1] * (RELIEF_STEP - down) + under[block + 1] * down
    line, terrain, luck = floor.tiles[RIM + row], _TERRAIN[floor.depth], draw(scratch)
    for across in range(RELIEF_STEP):
        height = (west * (RELIEF_STEP - across) + east * across) // RELIEF_STEP**2
        choice = height * _BANDS // _HEIGHTS * _MIX + (luck >> 8 * across) % _MIX
        line[RIM + block * RELIEF_STEP + across] = terrain[unsigned(choice)]
