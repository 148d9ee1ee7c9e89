"""Labels over the map, placed so that none covers another or leaves the frame."""

import functools
from collections.abc import Sequence

import pygame
from pygame import Rect, Surface

from craftworld.viewer.screen.widgets.paint import sprite
from craftworld.viewer.screen.widgets.text import TextStyle, render
from craftworld.viewer.theme import DARK_INK, Colour

LabelPart = str | int  # printable text, or a sprite

_PADDING = 6
_TRIES = 12  # places tried for a label, before it is left out


@functools.lru_cache(maxsize=512)
def label(
    rows: tuple[tuple[LabelPart, ...], ...], style: TextStyle, fill: Colour, rim: Colour
) -> Surface:
    """Return `rows` of text in `style` and of sprites, on a plate coloured `fill` with a `rim`."""
    lines = [
        [render(it, style) if isinstance(it, str) else sprite(it) for it in row] for row in rows
    ]
    width = max(sum(part.width for part in line) for line in lines) + 2 * _PADDING
    picture = Surface((width, len(lines) * style.height + _PADDING), pygame.SRCALPHA)
    pygame.draw.rect(picture, fill, picture.get_rect(), border_radius=7)
    pygame.draw.rect(picture, rim, picture.get_rect(), 2, border_radius=7)
    for number, line in enumerate(lines):
        left, middle = _PADDING, _PADDING // 2 + (number + 0.5) * style.height
        for part in line:
            left = picture.blit(part, part.get_rect(midleft=(left, middle))).right
    return picture


def tag(parts: Sequence[LabelPart], colour: Colour, size: int = 12) -> Surface:
    """Return `parts` as one line on a dark plate, with text of this `colour` and `size`."""
    return label((tuple(parts),), TextStyle(size, colour, bold=True), DARK_INK, DARK_INK)


class Labels:
    """Collects the labels for one picture of the map, which lies in `frame` on `target`."""

    def __init__(self, target: Surface, frame: Rect) -> None:
        self._target, self._frame = target, frame.inflate(-8, -8)
        self._taken: list[Rect] = []
        self._pictures: list[tuple[Surface, Rect]] = []

    def avoid(self, box: Rect) -> None:
        """Keep later labels off `box`."""
        self._taken.append(box)

    def pin(self, picture: Surface, box: Rect) -> None:
        """Put `picture` exactly in `box`."""
        self._taken.append(box)
        self._pictures.append((picture, box))

    def add(
        self, picture: Surface, cell: Rect, below: bool = False, tail: Colour | None = None
    ) -> None:
        """Put `picture` in the nearest free place by `cell`, or leave it out if there is none.

        It prefers to be above, unless `below`. With a `tail` colour it points at the cell.
        """
        gap = 7 if tail else 1
        over = picture.get_rect(midbottom=(cell.centerx, cell.top - gap))
        under = picture.get_rect(midtop=(cell.centerx, cell.bottom + gap))
        places = [(under, 1), (over, -1)] if below else [(over, -1), (under, 1)]
        free = [found for box, way in places if (found := self._first_free(box, way))]
        if not free:
            return
        box = min(free, key=lambda it: max(it.top - cell.bottom, cell.top - it.bottom) // 24)
        if tail:
            self._point(box, cell, tail)
        self.pin(picture, box)

    def finish(self) -> None:
        """Draw the labels, over everything else."""
        self._target.fblits([(picture, box.topleft) for picture, box in self._pictures])

    def _first_free(self, box: Rect, way: int) -> Rect | None:
        box.centerx = box.clamp(self._frame).centerx
        for _ in range(_TRIES):
            if box.top < self._frame.top or box.bottom > self._frame.bottom:
                return None
            if (hit := box.collidelist(self._taken)) < 0:
                return box
            other = self._taken[hit]
            box = (
                box.move_to(top=other.bottom + 2) if way > 0 else box.move_to(bottom=other.top - 2)
            )
        return None

    def _point(self, box: Rect, cell: Rect, colour: Colour) -> None:
        root = min(max(cell.centerx, box.left + 12), box.right - 12)
        edge, tip = (box.bottom - 2, cell.top) if box.top < cell.top else (box.top + 2, cell.bottom)
        pygame.draw.polygon(
            self._target, colour, [(root - 5, edge), (root + 5, edge), (cell.centerx, tip)]
        )
