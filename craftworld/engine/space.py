"""Places on a floor: what lies ahead, what is in sight, and what is lit."""

import numpy as np

from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.state import MAP_ROWS, RIM, Agent, Floor, Task, World
from craftworld.engine.tables import AGENT, EAST, FLOORS, GROUND, NOBODY, SOUTH, STAYS, TILES
from craftworld.rules.constants import PLOT_SIDE, PLOTS_ACROSS, SIDE, VIEW_COLUMNS, VIEW_ROWS

FIRST_PLOT = RIM + (SIDE - PLOTS_ACROSS * PLOT_SIDE) // 2
# The row or column of plots that a row or column of cells is in, or nearest to
PLOT_LINE = np.clip((np.arange(MAP_ROWS) - FIRST_PLOT) // PLOT_SIDE, 0, PLOTS_ACROSS - 1)
_STATIONS_OF = TILES["stations"].astype(np.uint8)


@kernel
def ahead(agent: Agent) -> tuple[int, int]:
    """Return the row and column of the cell that `agent` faces."""
    return agent.row + SOUTH[agent.facing], agent.column + EAST[agent.facing]


@kernel
def plot_at(row: int, column: int) -> int:
    """Return the plot that holds the cell at `row` and `column`, or is nearest to it."""
    return PLOT_LINE[row] * PLOTS_ACROSS + PLOT_LINE[column]


@kernel
def task_at(floor: Floor, row: int, column: int) -> Task:
    """Return the task record of the plot at `row` and `column`. Its `kind` is 0 if it has none."""
    return floor.tasks[plot_at(row, column)]


@kernel
def distance(body: Agent, row: int, column: int) -> int:
    """Return the moves between an agent or creature and a cell, were nothing in the way."""
    return abs(body.row - row) + abs(body.column - column)


@kernel
def in_view(agent: Agent, row: int, column: int) -> bool:
    """Return whether the cell at `row` and `column` lies in the window of `agent`, lit or not."""
    south, east = row - agent.row, column - agent.column
    return (abs(south) <= VIEW_ROWS // 2) & (abs(east) <= VIEW_COLUMNS // 2)  # `and` would branch


@kernel
def sees(agent: Agent, other: Agent) -> bool:
    """Teammates show even in the dark."""
    return agent.floor == other.floor and in_view(agent, other.row, other.column)


@kernel
def is_dark(world: World, depth: int) -> bool:
    """Return whether sight is short now on the floor at `depth`."""
    return FLOORS[depth].dark != 0 or (world.team.night != 0 and FLOORS[depth].night_danger > 0)


@kernel
def is_free(floor: Floor, row: int, column: int) -> bool:
    """Return whether an agent can step onto the cell at `row` and `column`."""
    return TILES[floor.tiles[row, column]].walkable != 0 and floor.occupants[row, column] == NOBODY


@kernel
def stations_in_reach(floor: Floor, agent: Agent) -> int:
    """Return a bit for each kind of station in the eight cells around `agent`."""
    stations = 0
    for south in range(-1, 2):
        line = floor.tiles[np.uint64(agent.row + south)]
        for east in range(-1, 2):
            stations |= _STATIONS_OF[line[np.uint64(agent.column + east)]]
    return stations


@kernel
def change_tile(floor: Floor, row: int, column: int, becomes: int) -> None:
    """Turn a cell into `becomes`: a tile's id, GROUND for the floor's own, or STAYS."""
    if becomes != STAYS:
        floor.tiles[row, column] = FLOORS[floor.depth].ground if becomes == GROUND else becomes


@noinline_kernel
def light_up(floor: Floor, top: int, left: int, rows: int, columns: int) -> None:
    """Light a rectangle of `rows` by `columns` cells, from `top` and `left`."""
    lit = ((np.int64(1) << columns) - 1) << left  # as plain Python, 1 would take their width
    for row in range(top, top + rows):
        floor.light[row] |= lit


@noinline_kernel
def arrive_near(floor: Floor, agent: Agent, row: int, column: int) -> None:
    """Put an agent that is on no map onto the free cell nearest to the given one."""
    for reach in range(2 * SIDE):
        for new_row in range(max(row - reach, RIM), min(row + reach + 1, RIM + SIDE)):
            aside = reach - abs(new_row - row)
            for new_column in (column - aside, column + aside):
                if RIM <= new_column < RIM + SIDE and is_free(floor, new_row, new_column):
                    agent.floor, agent.row, agent.column = floor.depth, new_row, new_column
                    floor.occupants[new_row, new_column] = AGENT
                    return


@noinline_kernel
def agent_at(world: World, depth: int, row: int, column: int) -> int:
    """Return the seat of the agent on a cell, or -1."""
    for seat in range(world.config.agents):
        agent = world.agents[seat]
        if agent.floor == depth and agent.row == row and agent.column == column:
            return seat
    return -1
