"""A plot's labels, which must not seem to belong to another point."""

import numpy as np
import pytest

from craftworld_leaderboard.website.labels import Box, place_labels
from craftworld_leaderboard.website.plot import BOTTOM, LEFT, RIGHT, TOP, WIDTH, Axis

# Base and Coordination on a real board: a strong team, and learned ones crowded in a corner
CROWDED = [
    *((96.2, 90.7), (95.1, 60.5), (21.9, 5.0), (21.7, 4.1), (21.1, 4.8), (20.5, 3.7)),
    *((17.1, 0.8), (13.7, 0.4), (10.6, 2.0), (2.1, 1.1), (2.2, 0.3)),
]


def test_on_a_crowded_board_no_leader_runs_through_another_label():
    x, y = Axis(100, LEFT, RIGHT), Axis(100, BOTTOM, TOP)
    places = [(x.at(base), y.at(coordination)) for base, coordination in CROWDED]
    widths = [7 * letters for letters in (13, 20, 14, 21, 16, 23, 17, 21, 19, 26, 6)]
    boxes = place_labels(places, widths, Box(LEFT, WIDTH, 0, BOTTOM))
    assert [box.right - box.left for box in boxes] == widths
    for place, box in zip(places, boxes, strict=True):
        leader = np.linspace(place, box.nearest(*place), 200)
        for other in set(boxes) - {box}:
            assert not other.overlaps(Box(*leader.T[[0, 0, 1, 1]])).any()


@pytest.mark.parametrize(
    ("start", "end", "crossed"),
    [
        ((0, 15), (30, 15), True),
        ((15, 30), (15, 0), True),
        ((0, 0), (12, 12), True),
        ((0, 0), (9, 9), False),
        ((0, 15), (15, 0), False),
        ((5, 0), (5, 30), False),
    ],
)
def test_a_line_crosses_a_box_only_if_some_of_it_is_inside(start, end, crossed):
    assert Box(10, 20, 10, 20).is_crossed(start, end) == crossed
