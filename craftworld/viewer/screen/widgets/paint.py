"""Small things that every panel draws."""

import contextlib
import functools
from collections.abc import Iterator

import numpy as np
import pygame
from pygame import Rect, Surface

from craftworld.viewer.art import CELL, Image
from craftworld.viewer.atlas import atlas
from craftworld.viewer.screen.widgets.text import TextStyle, render, shorten
from craftworld.viewer.theme import MUTED, PANEL, RAISED, Colour

Point = tuple[float, float]

BODY = TextStyle()
SMALL = TextStyle(11, MUTED)
HEADING = TextStyle(11, MUTED, bold=True)
GAP = 8


@functools.cache
def sprite(index: int, scale: int = 1) -> Surface:
    """Return the atlas's sprite at `index`, `scale` times its size."""
    pixels = np.ascontiguousarray(atlas().sprites[index][..., [2, 1, 0, 3]])
    picture = pygame.image.frombytes(pixels.tobytes(), (CELL, CELL), "BGRA")  # blits quickest
    return pygame.transform.scale_by(picture, scale)


def from_array(pixels: Image) -> Surface:
    """Return RGB `pixels`, shaped [height, width, 3], as a surface."""
    picture = Surface(pixels.shape[1::-1], depth=32)
    pygame.surfarray.blit_array(picture, pixels.swapaxes(0, 1))
    return picture


def to_array(surface: Surface) -> Image:
    """Return a copy of `surface` as RGB pixels, shaped [height, width, 3]."""
    content = bytearray(pygame.image.tobytes(surface, "RGB"))
    return np.frombuffer(content, np.uint8).reshape(surface.height, surface.width, 3)


def write(
    target: Surface, text: str, style: TextStyle = BODY, most: int = 4000, **at: Point
) -> Rect:
    """Draw `text` in `style` on `target` as one line at most `most` pixels wide. Return its box.

    `at` names a point of that box and gives its place, as in `topleft=(4, 8)`.
    """
    picture = render(shorten(text, style, most), style)
    box = picture.get_rect(**at)
    target.blit(picture, box)
    return box


def bar(target: Surface, box: Rect, share: float, colour: Colour, back: Colour = RAISED) -> None:
    """Draw a gauge in `box` on `target`, with `share` of it in `colour` and the rest in `back`."""
    pygame.draw.rect(target, back, box, border_radius=3)
    if share > 0:
        filled = Rect(box.topleft, (max(round(box.width * min(share, 1)), 2), box.height))
        pygame.draw.rect(target, colour, filled, border_radius=3)


@contextlib.contextmanager
def clipped(target: Surface, box: Rect) -> Iterator[Rect]:
    """Keep all drawing on `target` inside `box`."""
    before = target.get_clip()
    target.set_clip(box.clip(before))
    try:
        yield box
    finally:
        target.set_clip(before)


@contextlib.contextmanager
def panel(target: Surface, box: Rect, heading: str = "", hint: str = "") -> Iterator[Rect]:
    """Draw a panel in `box` on `target`, and yield its inside, beyond which nothing will draw.

    `heading` goes at its top left, and `hint` at its top right.
    """
    pygame.draw.rect(target, PANEL, box, border_radius=8)
    inside = box.inflate(-2 * GAP - 4, -2 * GAP)
    if heading:
        used = write(target, heading, HEADING, inside.width, topleft=inside.topleft)
        write(target, hint, SMALL, inside.width - used.width - GAP, topright=inside.topright)
        inside = Rect(inside.left, inside.top + 22, inside.width, inside.height - 22)
    with clipped(target, inside):
        yield inside
