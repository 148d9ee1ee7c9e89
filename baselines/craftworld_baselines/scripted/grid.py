"""Cells of a remembered map, as single integers. The map has a rim, as wide as a view reaches."""

from craftworld.rules.constants import PLOT_SIDE, PLOTS_ACROSS, SIDE, STEPS, VIEW_COLUMNS, VIEW_ROWS

RIM = 8
WIDTH = SIDE + 2 * RIM
CELLS = WIDTH * WIDTH
UP, LEFT = VIEW_ROWS // 2, VIEW_COLUMNS // 2
AHEAD = tuple(south * WIDTH + east for south, east in STEPS)  # by facing
AROUND = (-WIDTH, 1 - WIDTH, 1, WIDTH + 1, WIDTH, WIDTH - 1, -1, -WIDTH - 1)  # clockwise


def cell_at(row: int, column: int) -> int:
    """Return the cell at an observation's `row` and `column`."""
    return (row + RIM) * WIDTH + column + RIM


def offset(origin: int, cell: int) -> tuple[int, int]:
    """Return how far south and east `cell` is from `origin`."""
    return cell // WIDTH - origin // WIDTH, cell % WIDTH - origin % WIDTH


def gap(one: int, other: int) -> int:
    """Return the moves between the cells `one` and `other`, were nothing in the way."""
    return abs(one // WIDTH - other // WIDTH) + abs(one % WIDTH - other % WIDTH)


def in_view(viewer: int, cell: int) -> bool:
    """Return whether `cell` is in the window of an agent on the cell `viewer`."""
    south, east = offset(viewer, cell)
    return abs(south) <= UP and abs(east) <= LEFT


_MIDDLES = [1 + PLOT_SIDE // 2 + PLOT_SIDE * line for line in range(PLOTS_ACROSS)]
PLOT_MIDDLES = tuple(cell_at(row, column) for row in _MIDDLES for column in _MIDDLES)
