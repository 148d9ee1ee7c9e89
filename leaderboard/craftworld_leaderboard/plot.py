"""Where things go in the plot of Base against Coordination. The template draws them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from craftworld.evaluation.summary import Scores
from craftworld_leaderboard.standings import Row

WIDTH, HEIGHT = 480, 400
LEFT, RIGHT, TOP, BOTTOM = 52, WIDTH - 16, 14, HEIGHT - 46
_TICKS = (0, 1, 5, 10, 25, 50, 75, 100)
_LETTER, _LINE, _GAP, _RADIUS = 7.2, 13, 9, 5  # sizes of labels and points, in the plot's units
_LONGEST_LABEL = 26
_MOST_LABELS = 15


class Axis(NamedTuple):
    """A square-root scale, because most teams score little and would share one corner."""

    highest: float
    start: float
    end: float

    @property
    def ticks(self) -> tuple[int, ...]:
        below = sum(tick < max(self.highest, 5) for tick in _TICKS[:-1])
        return _TICKS[: below + 1]

    def at(self, percent: float) -> float:
        along = math.sqrt(max(percent, 0) / self.ticks[-1])
        return round(self.start + (self.end - self.start) * along, 1)


class Box(NamedTuple):
    left: float
    right: float
    top: float
    bottom: float

    def overlaps(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


class Label(NamedTuple):
    text: str
    track: str
    box: Box


class Plot:
    def __init__(self, rows: Sequence[Row]):
        self.rows = sorted(rows, key=lambda row: -row.run.scores.total.mean)
        muted = [row.ablations["none"] for row in rows if "none" in row.ablations]
        scores = [run.scores for run in (*(row.run for row in rows), *muted)]
        self.x = Axis(max(it.base.high for it in scores), LEFT, RIGHT)
        self.y = Axis(max(it.coordination.high for it in scores), BOTTOM, TOP)
        places = map(self.place, scores)
        self._taken = [Box(x - _RADIUS, x + _RADIUS, y - _RADIUS, y + _RADIUS) for x, y in places]
        self.labels: list[Label] = []
        for row in self.rows[:_MOST_LABELS]:
            self._label(row)

    def place(self, scores: Scores) -> tuple[float, float]:
        return self.x.at(scores.base.mean), self.y.at(scores.coordination.mean)

    def _label(self, row: Row) -> None:
        """Put the name at the first free place beside its point, if there is one."""
        text = row.name if len(row.name) <= _LONGEST_LABEL else row.name[: _LONGEST_LABEL - 1] + "…"
        x, y = self.place(row.run.scores)
        width = len(text) * _LETTER
        for top in (y - _LINE - _RADIUS / 2, y + _RADIUS / 2, y - _LINE / 2):
            for left in (x + _GAP, x - _GAP - width):
                box = Box(left, left + width, top, top + _LINE)
                inside = left >= LEFT and box.right <= WIDTH and top >= 0 and box.bottom <= BOTTOM
                if inside and not any(map(box.overlaps, self._taken)):
                    self._taken.append(box)
                    self.labels.append(Label(text, row.track, box))
                    return
