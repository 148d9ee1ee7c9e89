"""What the window's labels and the page's must both do."""

import itertools
import math


def gap(box, cell):
    x, y = cell[0] + cell[2] / 2, cell[1] + cell[3] / 2
    return math.hypot(
        max(box[0] - x, 0, x - box[0] - box[2]), max(box[1] - y, 0, y - box[1] - box[3])
    )


def overlap(one, other):
    return all(
        one[it] < other[it] + other[it + 2] and other[it] < one[it] + one[it + 2] for it in (0, 1)
    )


def check_placing(placed):
    """`placed(size, cells, ranks)` gives the box, or None, of an 80 by 24 label of each rank.

    The labels take the agents' cells in turn.
    """
    column = [(180, 100 + 32 * it, 32, 32) for it in range(3)]
    row = [(140 + 32 * it, 130, 32, 32) for it in range(3)]
    for cells in (column, row):
        boxes = placed((400, 300), cells, ["signal"] * 3)
        for box, own in zip(boxes, cells, strict=True):
            assert gap(box, own) == min(gap(box, it) for it in cells)
        assert not any(overlap(*pair) for pair in itertools.combinations([*boxes, *cells], 2))

    room_for_one = placed((90, 70), [(30, 36, 32, 32)], ["name", "signal", "secret", "message"])
    assert [bool(it) for it in room_for_one] == [False, False, True, False]
