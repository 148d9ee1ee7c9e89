"""Where things go in the plot of Base against Coordination. The template draws them."""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from craftworld.evaluation.statistics import Interval
from craftworld_leaderboard.results import Result
from craftworld_leaderboard.standings import Row

WIDTH, HEIGHT = 400, 360
LEFT, RIGHT, TOP, BOTTOM = 44, WIDTH - 14, 12, HEIGHT - 42
MOST_ENTRIES = 12  # more could not all be labelled legibly
_TICKS = (0, 1, 5, 10, 25, 50, 75, 100)
# In the plot's units. Labels are set in a fixed-width font, so that their sizes are known here.
_LETTER, _LINE, _POINT_ROOM, _SEARCH_STEP = 7.0, 14, 7, 5
_LONGEST_NAME = 24


class Axis(NamedTuple):
    """A square-root scale, because most teams score little and would share one corner."""

    highest: float  # the greatest percentage to be shown
    start: float  # the coordinate of 0
    end: float  # the coordinate of the last tick

    @property
    def ticks(self) -> tuple[int, ...]:
        """The labelled percentages, up to the first that is at least `highest`."""
        below = sum(tick < max(self.highest, 5) for tick in _TICKS[:-1])
        return _TICKS[: below + 1]

    def at(self, percent: float) -> float:
        """Return the coordinate of `percent`."""
        along = math.sqrt(max(percent, 0) / self.ticks[-1])
        return round(self.start + (self.end - self.start) * along, 1)


class Box(NamedTuple):
    """A rectangle. Its edges may be arrays, which stand for many rectangles."""

    left: float
    right: float
    top: float
    bottom: float

    def overlaps(self, other: "Box") -> bool:
        """Return whether this and `other` share any area."""
        across = (self.left < other.right) & (other.left < self.right)
        return across & (self.top < other.bottom) & (other.top < self.bottom)

    def nearest(self, x: float, y: float) -> tuple[float, float]:
        """Return the place in the box that is closest to (`x`, `y`)."""
        return np.clip(x, self.left, self.right), np.clip(y, self.top, self.bottom)


class Point(NamedTuple):
    """An entry with full communication, or the same entry muted."""

    row: Row
    muted: bool
    base: Interval
    coordination: Interval

    @property
    def label(self) -> str:
        """The entry's name, cut to fit."""
        name = self.row.name
        name = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
        return f"{name}, muted" if self.muted else name


class Plot:
    """The best of `rows`, as many as can be labelled. `boxes[i]` holds the label of `points[i]`."""

    def __init__(self, rows: Sequence[Row]):
        best_first = sorted(rows, key=lambda row: -row.result.headline.mean)
        for count in range(min(len(rows), MOST_ENTRIES), 0, -1):
            self.rows = best_first[:count]
            self.points = [point for row in self.rows for point in _points(row)]
            self.x = Axis(max(it.base.high for it in self.points), LEFT, RIGHT)
            self.y = Axis(max(it.coordination.high for it in self.points), BOTTOM, TOP)
            self.boxes = list(self._place_labels())
            if len(self.boxes) == len(self.points):
                break

    def place(self, point: Point) -> tuple[float, float]:
        """Return the coordinates of `point`."""
        return self.x.at(point.base.mean), self.y.at(point.coordination.mean)

    def _place_labels(self) -> Iterator[Box]:
        """Yield for each point the nearest free box, and stop at one for which there is none."""
        places = [self.place(point) for point in self.points]
        room = _POINT_ROOM
        taken = [Box(x - room, x + room, y - room, y + room) for x, y in places]
        for point, (x, y) in zip(self.points, places, strict=True):
            width = _width(point.label)
            lefts, tops = np.meshgrid(
                np.arange(LEFT + 2, WIDTH - width, _SEARCH_STEP),
                np.arange(0, BOTTOM - _LINE, _SEARCH_STEP),
            )
            boxes = Box(lefts, lefts + width, tops, tops + _LINE)
            near_x, near_y = boxes.nearest(x, y)
            # Beside the point reads better than above or below it.
            distance = np.hypot(near_x - x, near_y - y) + abs(tops + _LINE / 2 - y) / 2
            for other in taken:
                distance[boxes.overlaps(other)] = np.inf
            if not np.isfinite(distance).any():
                return
            taken.append(Box(*(float(np.ravel(edge)[distance.argmin()]) for edge in boxes)))
            yield taken[-1]


def _points(row: Row) -> Iterator[Point]:
    """Yield the entry, and then the entry muted if muting clearly changes its score."""
    yield _point(row, row.result)
    if "none" in row.ablations and row.effect("none", "coordination").clear:
        yield _point(row, row.ablations["none"])


def _point(row: Row, result: Result) -> Point:
    return Point(row, result is not row.result, result.score("base"), result.score("coordination"))


def _width(text: str) -> float:
    return _LETTER * sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)
