"""Labels over the map, placed so that none covers another or leaves the frame.

trace/labels.js places them in the same way.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pygame
from pygame import Rect, Surface

from craftworld.viewer import theme
from craftworld.viewer.screen.widgets.paint import sprite
from craftworld.viewer.screen.widgets.text import TextStyle, render
from craftworld.viewer.theme import DARK_INK, Colour

LabelPart = str | int  # printable text, or a sprite

_PADDING = 6
_WAYS = ((0, -1), (0, 1), (1, 0), (-1, 0), (1, -1), (-1, -1), (1, 1), (-1, 1))  # the best first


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


def tag(
    parts: Sequence[LabelPart], colour: Colour, size: int = 12, rim: Colour = DARK_INK
) -> Surface:
    """Return `parts` as one line on a dark plate, with text of this `colour` and `size`."""
    return label((tuple(parts),), TextStyle(size, colour, bold=True), DARK_INK, rim)


class _Wish(NamedTuple):
    rank: str
    picture: Surface
    cell: Rect
    tail: Colour
    below: bool


class Labels:
    """Collects the labels for one picture of the map, which lies in `frame` on `target`.

    None covers the cells of the `agents`.
    """

    def __init__(self, target: Surface, frame: Rect, agents: Sequence[Rect]) -> None:
        self._target, self._frame, self._agents = target, frame.inflate(-8, -8), agents
        self._taken, self._avoided = list(agents), list[Rect]()
        self._wishes: list[_Wish] = []
        self.placed: list[tuple[Surface, Rect]] = []

    def avoid(self, box: Rect) -> None:
        """Keep labels off `box`, unless that would take them far."""
        self._avoided.append(box)

    def pin(self, picture: Surface, box: Rect) -> None:
        """Put `picture` exactly in `box`."""
        self._taken.append(box)
        self.placed.append((picture, box))

    def add(
        self, rank: str, picture: Surface, cell: Rect, tail: Colour, below: bool = False
    ) -> None:
        """Ask for `picture` to stand by `cell`, and to point at it in the colour `tail`.

        `rank` is one of theme.LABEL_RANKS. It prefers to be above, unless `below`.
        """
        self._wishes.append(_Wish(rank, picture, cell, tail, below))

    def finish(self) -> None:
        """Place the labels by rank, and draw them over everything else."""
        for wish in sorted(self._wishes, key=lambda it: theme.LABEL_RANKS.index(it.rank)):
            if box := self._best_place(wish):
                self._point(box, wish.cell, wish.tail)
                self.pin(wish.picture, box)
        self._target.fblits([(picture, box.topleft) for picture, box in self.placed])

    def _best_place(self, wish: _Wish) -> Rect | None:
        best, least = None, theme.MOST_LABEL_COST.get(wish.rank, math.inf)
        for reach, box in self._places(wish):
            if reach >= least:
                break
            if (
                box.collidelist(self._taken) < 0
                and (cost := reach + self._cost(box, wish.cell)) < least
            ):
                best, least = box, cost
        return best

    def _places(self, wish: _Wish) -> Iterator[tuple[int, Rect]]:
        box, cell = wish.picture.get_rect(center=wish.cell.center), wish.cell
        for reach in theme.LABEL_REACH:
            for east, south in _WAYS:
                across = east * ((cell.width + box.width) // 2 + reach)
                down = south * ((cell.height + box.height) // 2 + reach)
                yield reach, box.move(across, -down if wish.below else down).clamp(self._frame)

    def _cost(self, box: Rect, cell: Rect) -> int:
        root, own = _nearest(box, cell), _gap(box, cell)
        faults = {
            "covers": box.collidelist(self._avoided) >= 0,
            "crosses": any(it != cell and it.clipline(root, cell.center) for it in self._taken),
            "misleads": cell in self._agents and any(_gap(box, it) < own for it in self._agents),
        }
        return sum(theme.LABEL_COSTS[name] for name, found in faults.items() if found)

    def _point(self, box: Rect, cell: Rect, colour: Colour) -> None:
        root = _nearest(box.inflate(-16, -16), cell)
        tip = _nearest(cell, Rect(root, (0, 0))).lerp(cell.center, 0.2)
        side = (tip - root).rotate(90).normalize() * 5
        pygame.draw.polygon(self._target, colour, [root - side, root + side, tip])


def _nearest(box: Rect, other: Rect) -> pygame.Vector2:
    """Return the point of `box` that is nearest to the middle of `other`."""
    x, y = other.center
    return pygame.Vector2(min(max(x, box.left), box.right), min(max(y, box.top), box.bottom))


def _gap(box: Rect, cell: Rect) -> float:
    return _nearest(box, cell).distance_to(cell.center)
