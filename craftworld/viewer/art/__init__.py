"""Turning the drawings in this folder's TOML files into RGBA arrays."""

import functools
import random
import tomllib
from collections.abc import Iterable, Mapping
from importlib.resources import files
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

CELL = 16  # pixels along a tile's side
VARIANTS = 16
SIDES = ("north", "south", "east", "west")  # the bits of an edge's mask, lowest first
BEACH = 1 << len(SIDES)  # the next bit is set beside sand, which then fills a shore's corners

Image = NDArray[np.uint8]  # [height, width, channels]
Colour = tuple[int, int, int, int]
Inks = Mapping[str, Colour]  # what each character of a drawing stands for

_RAGGED = np.array([0, 0, 0.4, 1, 1, 0.6, 0, 0, 0, 0.6, 1, 0.6, 0.2, 0, 0, 0])


class Sprite(NamedTuple):
    """An entry of a sheet. Each file's heading explains the fields that it uses."""

    pixels: str = ""
    ramp: str = "stone"
    levels: tuple[str, ...] = ()
    mirror: bool = False
    outline: bool = False
    shadow: bool = False
    align: Literal["top", "middle", "bottom"] = "middle"
    size: int = CELL
    moving: bool = False  # its variants are frames of an animation
    on: str = ""
    edge: str | None = None
    fill: str = "."
    scatter: tuple[str, ...] = ()
    picks: int = 0

    def drawings(self) -> list[np.ndarray]:
        """Return each variant of the sprite as a grid of characters."""
        grids = [_grid(drawing) for drawing in self.pixels.split("\n\n")]
        return [np.hstack([grid, grid[:, ::-1]]) if self.mirror else grid for grid in grids]


class Edge(NamedTuple):
    """The border that a surface has against other surfaces. edges.toml explains the fields."""

    joins: tuple[str, ...]
    north: str = ""
    south: str = ""
    east: str = ""
    west: str = ""
    radius: int = 0
    ragged: bool = False
    face: str = ""


@functools.cache
def sheet(name: str) -> dict[str, Sprite]:
    """Return the sprites in the file `name`.toml.

    A sprite that is `like` an earlier one starts from that one's fields.
    """
    entries = dict(_read(name))
    defaults = Sprite(**entries.pop("defaults"))
    sprites: dict[str, Sprite] = {}
    for key, entry in entries.items():
        fields = {field: value for field, value in entry.items() if field != "like"}
        sprites[key] = (sprites[entry["like"]] if "like" in entry else defaults)._replace(**fields)
    return sprites


@functools.cache
def edges() -> dict[str, Edge]:
    """Return the borders in edges.toml, by name."""
    return {name: Edge(**entry) for name, entry in _read("edges").items()}


def floor_ramps(floor: str) -> Mapping[str, str]:
    """Return which colour ramps the floor named `floor` puts in place of which."""
    return _read("palette")["floors"][floor]


@functools.cache
def inks(ramp: str = "stone") -> Inks:
    """Return the palette, with the digits 1 to 5 standing for `ramp`: a name, or five colours."""
    palette = _read("palette")
    steps = dict(zip("12345", palette["ramps"].get(ramp, ramp).split(), strict=True))
    return {char: _colour(code) for char, code in {**palette["colours"], **steps}.items()}


def colour_in(grid: np.ndarray, colours: Inks) -> Image:
    """Return the picture of a `grid` of characters, each painted as `colours` says."""
    image = np.zeros((*grid.shape, 4), np.uint8)
    for char in set(grid.ravel().tolist()) - {"."}:
        image[grid == char] = colours[char]
    return image


def draw(sprite: Sprite, colours: Inks, variant: int = 0, hat: Sprite | None = None) -> Image:
    """Return one `variant` of `sprite` in `colours`, placed in its cell, outlined and shadowed.

    `hat` is a second sprite that is laid over its top rows.
    """
    drawings = sprite.drawings()
    grid = drawings[variant % len(drawings)]
    if hat:
        worn = hat.drawings()[0]
        grid[: len(worn)] = np.where(worn == ".", grid[: len(worn)], worn)
    size, (height, width) = sprite.size, grid.shape
    spare = size - height
    top = {"top": min(spare, 1), "middle": spare // 2, "bottom": max(spare - 1, 0)}[sprite.align]
    image = place(blank(size), colour_in(grid, colours), (size - width) // 2, top)
    if sprite.outline:
        image = outlined(image)
    if sprite.shadow:
        down, across = np.indices((size, size)) - np.reshape(
            [size - 2.2, size / 2 - 0.5], (2, 1, 1)
        )
        beneath = (down / 2.4) ** 2 + (across / (width / 2 + 1)) ** 2 <= 1
        image[beneath & (image[..., 3] == 0)] = colours["x"]
    return image


def draw_surface(sprite: Sprite, colours: Inks, variant: int) -> Image:
    """Return a cell filled with `sprite` in `colours`. `variant` seeds its scattered details."""
    grid = sprite.drawings()[0] if sprite.pixels else np.full((CELL, CELL), sprite.fill)
    image = colour_in(grid, colours)
    uniform = random.Random(variant).random  # the one method whose results Python keeps stable
    for _ in range(sprite.picks):
        detail = colour_in(_grid(sprite.scatter[int(uniform() * len(sprite.scatter))]), colours)
        top, left = (int(uniform() * (CELL + 1 - extent)) for extent in detail.shape[:2])
        place(image, detail, left, top)
    return image


@functools.cache
def edge_drawing(name: str, mask: int) -> np.ndarray:
    """Return the drawing of the border `name` along the sides whose bits are set in `mask`."""
    edge = edges()[name]
    down, across = np.indices((CELL, CELL))
    gaps = dict(zip(SIDES, (down, CELL - 1 - down, CELL - 1 - across, across), strict=True))
    exposed = [side for bit, side in enumerate(SIDES) if mask >> bit & 1]
    grid = np.full((CELL, CELL), ".")
    face = np.full((CELL, CELL), ".")
    if edge.face:
        drawing = sheet("terrain")[edge.face].drawings()[0]
        face[-len(drawing) :] = drawing
        face[: -len(drawing)] = drawing[0]
    outside = np.zeros((CELL, CELL), bool)
    for side in sorted(exposed, key=lambda it: it in SIDES[:2]):  # north and south lie on top
        upright = side in SIDES[:2]
        depth = gaps[side] - edge.ragged * _RAGGED[across if upright else down]
        for other in set(exposed) & set(SIDES[2:] if upright else SIDES[:2]):
            inset = np.maximum(edge.radius - 1 - gaps[other], 0)
            depth = depth - (edge.radius - np.sqrt(edge.radius**2 - inset**2)) * upright
        bands = np.floor(depth + 0.5).astype(int)
        for index, char in enumerate(getattr(edge, side)):
            grid[bands == index] = face[bands == index] if char == "=" else char
        outside |= bands < 0
    grid[outside] = ":" if mask & BEACH and ":" in edge.north else "_"
    return grid


def outlined(image: Image) -> Image:
    """Surround `image` with a dark line that keeps a little of the colour beside it."""
    padded = np.pad(image, ((1, 1), (1, 1), (0, 0)))
    result, ink = image.copy(), np.array(inks()["k"])
    for beside in (padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]):
        line = (image[..., 3] == 0) & (beside[..., 3] > 0)
        result[line] = (beside[line] + 5 * ink) // 6
    return result


def blank(size: int = CELL) -> Image:
    """Return a clear square, `size` pixels wide."""
    return np.zeros((size, size, 4), np.uint8)


def place(image: Image, detail: Image, left: int, top: int) -> Image:
    """Lay `detail` over `image`, with its corner at `left` and `top`, and return `image`.

    Each pixel that it covers must be opaque in one of the two.
    """
    part = image[top : top + detail.shape[0], left : left + detail.shape[1]]
    part[..., :3] = blend(part[..., :3], detail)
    part[..., 3] = np.maximum(part[..., 3], detail[..., 3])
    return image


def blend(beneath: Image, over: Image) -> Image:
    """Return the RGB pixels `beneath` with the RGBA pixels `over` laid on them."""
    alpha = over[..., 3:].astype(np.uint16)
    return ((over[..., :3] * alpha + beneath * (255 - alpha) + 127) // 255).astype(np.uint8)


def side_by_side(images: Iterable[Image]) -> Image:
    """Join `images` of one height, a pixel apart."""
    return np.hstack([np.pad(image, ((0, 0), (0, 1), (0, 0))) for image in images])[:, :-1]


@functools.cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__name__) / f"{name}.toml").read_text("utf-8"))


def _grid(drawing: str) -> np.ndarray:
    return np.array([list(row) for row in drawing.split()])


def _colour(code: str) -> Colour:
    red, green, blue, alpha = bytes.fromhex(code[1:].ljust(8, "f"))
    return red, green, blue, alpha
