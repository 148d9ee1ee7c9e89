"""Places a plot's labels so that each plainly belongs to its own point.

A thin line, its leader, joins a label to its point.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

Place = tuple[float, float]

# In the plot's units
_LINE, _RADIUS = 14, 4.5
_POINT_ROOM, _NEAR, _SEARCH_STEP = 7, 16, 5
_CONFUSION_COST = 80  # a label would rather go this much further than mislead in one way
_CANDIDATES = 500  # the nearest free boxes, which are all that are judged
_TRIES = 4  # layouts, of which the least confusing is kept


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

    def nearest(self, x: float, y: float) -> Place:
        """Return the place in the box that is closest to (`x`, `y`)."""
        return np.clip(x, self.left, self.right), np.clip(y, self.top, self.bottom)

    def distance(self, x: float, y: float) -> float:
        """Return how far (`x`, `y`) is from the box."""
        near_x, near_y = self.nearest(x, y)
        return np.hypot(near_x - x, near_y - y)

    def is_crossed(self, start: Place, end: Place) -> bool:
        """Return whether the straight line from `start` to `end` passes through the box."""
        enters: Any = 0.0  # as shares of the line
        leaves: Any = 1.0
        spans = (self.left, self.right), (self.top, self.bottom)
        for first, last, edges in zip(start, end, spans, strict=True):
            length = np.where(last == first, 1e-9, last - first)
            shares = [(edge - first) / length for edge in edges]
            enters = np.maximum(enters, np.minimum(*shares))
            leaves = np.minimum(leaves, np.maximum(*shares))
        return enters < leaves


def place_labels(places: Sequence[Place], widths: Sequence[float], area: Box) -> list[Box]:
    """Return a box within `area` for each point in `places`, as wide as its item of `widths`.

    No box covers another, or a point. If there is no room for them all, the list is empty.
    """
    order, layouts = list(range(len(places))), []
    for _ in range(_TRIES):
        if not (boxes := _layout(order, places, widths, area)):
            break
        faults = {
            index: _confusions(
                box, places[index], places, {key: it for key, it in boxes.items() if key != index}
            )
            for index, box in boxes.items()
        }
        layouts.append((sum(faults.values()), [boxes[index] for index in sorted(boxes)]))
        if not any(faults.values()):
            break
        # Those that were hemmed in choose first next time.
        order.reverse()
        order.sort(key=lambda index: not faults[index])
    return min(layouts, key=lambda it: it[0], default=(0, []))[1]


def _layout(
    order: Sequence[int], places: Sequence[Place], widths: Sequence[float], area: Box
) -> dict[int, Box]:
    """Give each point in `order` its best box, and then let each choose again, knowing the rest."""
    boxes: dict[int, Box] = {}
    for index in (*order, *order):
        boxes.pop(index, None)
        x, y = places[index]
        taken = [*boxes.values(), *(_around(place, _POINT_ROOM) for place in places)]
        free = _free_boxes((x, y), widths[index], area, taken)
        if not np.size(free.left):
            return {}
        # Beside the point reads better than above or below it.
        cost = free.distance(x, y) + abs(free.top + _LINE / 2 - y) / 2
        cost += _CONFUSION_COST * _confusions(free, (x, y), places, boxes)
        boxes[index] = Box(*(float(np.ravel(edge)[np.argmin(cost)]) for edge in free))
    return boxes


def _confusions(box: Box, own: Place, places: Sequence[Place], others: dict[int, Box]) -> int:
    """Count the ways in which a label in `box` could be taken for another point's than `own`.

    `others` holds the other labels, by the index of their point in `places`.
    """
    leader, count = (own, box.nearest(*own)), 0
    for index, other in others.items():
        count += other.is_crossed(*leader)
        count += box.is_crossed(places[index], other.nearest(*places[index]))
    for place in places:
        # Points that lie on top of each other cannot be told apart by any label.
        if np.hypot(place[0] - own[0], place[1] - own[1]) > _POINT_ROOM:
            count += _around(place, _RADIUS).is_crossed(*leader)
            count += box.distance(*place) < np.minimum(box.distance(*own) + 4, _NEAR)
    return count


def _free_boxes(place: Place, width: float, area: Box, taken: Sequence[Box]) -> Box:
    lefts, tops = np.meshgrid(
        np.arange(area.left, area.right - width, _SEARCH_STEP),
        np.arange(area.top, area.bottom - _LINE, _SEARCH_STEP),
    )
    edges: Any = np.reshape([lefts, lefts + width, tops, tops + _LINE], (4, -1))
    boxes = Box(*edges)
    free = np.flatnonzero(~np.any([boxes.overlaps(other) for other in taken], axis=0))
    chosen = free[np.argsort(np.take(boxes.distance(*place), free), kind="stable")[:_CANDIDATES]]
    return Box(*edges[:, chosen])


def _around(place: Place, room: float) -> Box:
    x, y = place
    return Box(x - room, x + room, y - room, y + room)
