"""From tiles to pixels. The trace's terrain.js does the same from the same tables."""

import numpy as np
from numpy.typing import ArrayLike

from craftworld.rules import TILE
from craftworld.viewer.art import BEACH, CELL, VARIANTS, Image, blend
from craftworld.viewer.atlas import Ids, atlas


def terrain_layers(
    tiles: np.ndarray, floor: ArrayLike, top: ArrayLike = 0, left: ArrayLike = 0, phase: int = 0
) -> Ids:
    """Return the surface, edge and thing in each cell of `tiles`, shaped [..., rows, columns].

    `top` and `left` place a map on its `floor`, so that a cell looks the same from everywhere.
    `phase` picks the picture of water and flames.
    """
    sprites = atlas()
    floor, top, left = (np.asarray(it, int)[..., None, None] for it in (floor, top, left))
    rows, columns = np.indices(tiles.shape[-2:])
    rows, columns = rows + top, columns + left
    variants = (rows * rows * 7 + columns * columns * 13 + rows * columns * 5 + rows) % 61
    variants = (variants + phase * sprites.moving[tiles]) % VARIANTS
    around = np.pad(tiles, [(0, 0)] * (tiles.ndim - 2) + [(1, 1)] * 2, mode="edge")
    north, south = around[..., :-2, 1:-1], around[..., 2:, 1:-1]
    east, west = around[..., 1:-1, 2:], around[..., 1:-1, :-2]
    exposed = np.zeros(tiles.shape, int)
    for bit, beside in enumerate((north, south, east, west)):
        exposed |= ~sprites.joins[tiles, beside] << bit | BEACH * (beside == TILE["sand"])
    layers = (
        sprites.surfaces[floor, tiles, variants],
        sprites.edges[floor, tiles, exposed],
        sprites.things[floor, tiles, variants],
    )
    return np.stack(layers, axis=-1)


def compose(layers: Ids) -> Image:
    """Return RGB pictures of sprites stacked in `layers`, shaped [..., rows, columns, layers].

    The first of each stack must be opaque.
    """
    sprites = atlas().sprites
    *batch, rows, columns, depth = layers.shape
    # Few stacks are distinct, so each is blended only once.
    flat = np.ascontiguousarray(layers).reshape(-1, depth)
    keys = flat.view(f"V{flat.itemsize * depth}")[:, 0]
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    stacks = flat[firsts]
    cells = np.ascontiguousarray(sprites[stacks[:, 0], ..., :3])
    for layer in stacks.T[1:]:
        drawn = layer.nonzero()[0]
        cells[drawn] = blend(cells[drawn], sprites[layer[drawn]])
    grid = cells[places].reshape(*batch, rows, columns, CELL, CELL * 3).swapaxes(-3, -2)
    return grid.reshape(*batch, rows * CELL, columns * CELL, 3)
