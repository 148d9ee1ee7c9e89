"""The ways between plots. Every plot is joined to one nearer the middle, so all can be reached."""

from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.rng import below, draw
from craftworld.engine.state import PLOTS, Floor, Record
from craftworld.engine.tables import FLOORS, TILES
from craftworld.engine.worldgen.plan import MIDDLE
from craftworld.rules.constants import PLOTS_ACROSS


@noinline_kernel
def cut_trails(scratch: Record, floor: Floor) -> None:
    """Clear trails on `floor` between the plots' middles, which `scratch` holds."""
    for plot in range(PLOTS):
        south = _inwards(plot // PLOTS_ACROSS, MIDDLE)
        east = _inwards(plot % PLOTS_ACROSS, MIDDLE)
        # A plot with two inward neighbours joins one or, half the time, both.
        choice = below(scratch, 4) if south and east else 3
        if south and choice != 0:
            _cut(scratch, floor, plot, plot + south * PLOTS_ACROSS)
        if east and choice != 1:
            _cut(scratch, floor, plot, plot + east)


@kernel
def _inwards(place: int, goal: int) -> int:
    return min(max(goal - place, -1), 1)


@noinline_kernel
def _cut(scratch: Record, floor: Floor, plot: int, other: int) -> None:
    """Clear a trail two cells wide. It winds, or between rooms turns once."""
    row, column = scratch.rows[plot], scratch.columns[plot]
    goal_row, goal_column = scratch.rows[other], scratch.columns[other]
    luck, ground = draw(scratch), FLOORS[floor.depth].ground
    while row != goal_row or column != goal_column:
        for cell in range(4):
            line, place = floor.tiles[row + cell // 2], column + cell % 2
            if not TILES[line[place]].walkable:
                line[place] = ground
        if column == goal_column or (row != goal_row and luck & 1):
            row += _inwards(row, goal_row)
        else:
            column += _inwards(column, goal_column)
        if not FLOORS[floor.depth].rooms:
            luck >>= 1
