"""The site's pictures, drawn from the game's own sprites. They need no extra to be installed."""

import struct
import zlib

import numpy as np

from craftworld.replay import Frame
from craftworld.rules import CREATURES, GOOD, TILE
from craftworld.rules.constants import FACINGS
from craftworld.rules.table import ids
from craftworld.viewer.art import CELL, Image
from craftworld.viewer.atlas import atlas
from craftworld.viewer.scene import whole_scene
from craftworld.viewer.terrain import compose, terrain_layers


def icons() -> dict[str, bytes]:
    """Return PNG files by name: one for each family of tasks, and one for each agent."""
    sprites = atlas()
    tiles = {
        "sync": "boulder",
        "handover": "well",
        "construction": "shelter",
        "information": "rune_lock",
    }
    south = list(FACINGS).index("south")
    chosen = {
        **{family: sprites.things[0, TILE[tile], 0] for family, tile in tiles.items()},
        "supply": sprites.goods[GOOD["ration"], 0],
        "combat": sprites.creatures[ids(CREATURES)["brute"]],
        **{f"agent_{seat}": sprites.agents[seat, seat, 0, south] for seat in range(3)},
    }
    return {f"{name}.png": png(sprites.sprites[sprite]) for name, sprite in chosen.items()}


def draw_map(frame: Frame, seat: int, rows: slice, columns: slice) -> Image:
    """Return the tiles at `rows` and `columns` of the floor that `seat` is on in `frame`."""
    scene, sprites = whole_scene(frame, seat), atlas()
    figures = sprites.creatures[scene.occupants]
    for it in scene.figures.values():
        figures[it.row, it.column] = sprites.agents[it.seat, it.role, it.status, it.facing]
    layers = np.dstack([terrain_layers(scene.tiles, scene.floor), figures])
    light = scene.light[rows, columns].repeat(CELL, 0).repeat(CELL, 1)
    return (compose(layers[rows, columns]) * (light / 255)).astype(np.uint8)


def png(image: Image) -> bytes:
    """Return a PNG file of `image`, whose shape is [height, width, 3 or 4]."""
    height, width, channels = image.shape
    colour_type = {3: 2, 4: 6}[channels]
    lines = np.pad(image.reshape(height, -1), ((0, 0), (1, 0)))  # each starts with "no filter"
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, colour_type, 0, 0, 0),
        b"IDAT" + zlib.compress(lines.tobytes()),
        b"IEND",
    )
    framed = (
        struct.pack(">I", len(it) - 4) + it + struct.pack(">I", zlib.crc32(it)) for it in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
