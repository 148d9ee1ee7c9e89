"""Where things go in the plot of Base against Coordination, and in a curve. Templates draw them."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from craftworld.evaluation.results.statistics import Interval
from craftworld_leaderboard.curves import Curve
from craftworld_leaderboard.results import Result
from craftworld_leaderboard.standings import Row
from craftworld_leaderboard.website.labels import Box, place_labels

WIDTH, HEIGHT = 400, 460
LEFT, RIGHT, TOP, BOTTOM = 44, WIDTH - 14, 12, HEIGHT - 42
_LABEL_AREA = Box(LEFT + 2, WIDTH, 0, BOTTOM)
MOST_ENTRIES = 12  # more could not all be labelled legibly
_TICKS = (0, 1, 5, 10, 25, 50, 75, 100)
# In the plot's units. Labels are set in a fixed-width font, so that their sizes are known here.
_LETTER = 7.0
_LONGEST_NAME, _ENDING = 26, 8
CURVE_HEIGHT = 220
# Entries of like scores lie in a clump, so each has a colour, unlike those of its neighbours.
_COLOURS = (
    *("#80de7c", "#ffa05c", "#70b8ff", "#ff8fc7", "#f5e663", "#5fe0d8"),
    *("#d0a0ff", "#ff7b72", "#e8e8f2", "#b8c95a", "#9aa5ff", "#d9b38c"),
)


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


class Point(NamedTuple):
    """An entry with full communication, or the same entry muted."""

    row: Row
    muted: bool
    base: Interval
    coordination: Interval

    @property
    def label(self) -> str:
        """The entry's name. A long one loses its middle, as related names differ at their ends."""
        name = self.row.name
        if len(name) > _LONGEST_NAME:
            name = f"{name[: _LONGEST_NAME - _ENDING - 1]}…{name[-_ENDING:]}"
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
            places = [self.place(point) for point in self.points]
            widths = [_width(point.label) + _LETTER for point in self.points]
            self.boxes = place_labels(places, widths, _LABEL_AREA)
            if self.boxes:
                break

    def place(self, point: Point) -> tuple[float, float]:
        """Return the coordinates of `point`."""
        return self.x.at(point.base.mean), self.y.at(point.coordination.mean)


class CurvePlot:
    """The scales of a learning `curve`, which shares its percents with the curves `beside` it."""

    def __init__(self, curve: Curve, beside: Iterable[Curve]):
        steps = [step for line in curve.lines for step, _ in line]
        self.first, self.last = min(steps), max(steps)
        top = max(value for it in (curve, *beside) for line in it.lines for _, value in line)
        spacing = next(it for it in (1, 2, 5, 10, 20) if top <= 5 * it)
        self.ticks = range(0, 6 * spacing, spacing)

    def x(self, steps: int) -> float:
        """Return the coordinate of `steps`."""
        along = (steps - self.first) / max(self.last - self.first, 1)
        return round(LEFT + (RIGHT - LEFT) * along, 1)

    def y(self, percent: float) -> float:
        """Return the coordinate of `percent`."""
        bottom = CURVE_HEIGHT - 24
        return round(bottom - (bottom - TOP) * percent / self.ticks[-1], 1)


def colour(place: int) -> str:
    """Return the colour of the entry or line at this `place` in its plot."""
    return _COLOURS[place % len(_COLOURS)]


def _points(row: Row) -> Iterator[Point]:
    """Yield the entry, and then the entry muted if muting clearly changes its score."""
    yield _point(row, row.result)
    if "none" in row.ablations and row.effect("none", "coordination").significant:
        yield _point(row, row.ablations["none"])


def _point(row: Row, result: Result) -> Point:
    return Point(row, result is not row.result, result.score("base"), result.score("coordination"))


def _width(text: str) -> float:
    return _LETTER * sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)
