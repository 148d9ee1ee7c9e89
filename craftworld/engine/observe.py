"""Writing what one agent knows into its observation. Nothing here changes the world."""

from typing import Any

import numpy as np

from craftworld.engine.compiler.intrinsics import clear, copy_visible, lowest_bit
from craftworld.engine.compiler.jit import kernel
from craftworld.engine.mechanics.channel import arriving
from craftworld.engine.space import PLOT_LINE, in_view, is_dark, sees
from craftworld.engine.state import RIM, Agent, Floor, Record, Task, World
from craftworld.engine.tables import ARMOUR, FLOORS, FOOD, GOODS, HEALTH, PICK, SWORD
from craftworld.engine.tasks.lifecycle import is_timed
from craftworld.rules.constants import (
    DARK_SIGHT,
    DAY_LENGTH,
    PLOTS_ACROSS,
    VIEW_COLUMNS,
    VIEW_ROWS,
)
from craftworld.rules.observation import ACHIEVEMENT_BYTES, Bearing, Status
from craftworld.rules.tasks import Stage

_UP, _LEFT = VIEW_ROWS // 2, VIEW_COLUMNS // 2
_NEAR_COLUMNS = ((1 << 2 * DARK_SIGHT + 1) - 1) << _LEFT - DARK_SIGHT
_NEAR = np.array([_NEAR_COLUMNS * (abs(row - _UP) <= DARK_SIGHT) for row in range(VIEW_ROWS)])
_COMPASS = np.array(  # by the signs of south and east
    [
        [Bearing.NORTH_WEST, Bearing.NORTH, Bearing.NORTH_EAST],
        [Bearing.WEST, Bearing.IN_VIEW, Bearing.EAST],
        [Bearing.SOUTH_WEST, Bearing.SOUTH, Bearing.SOUTH_EAST],
    ],
    np.uint8,
)
unsigned = np.uint64  # unsigned indices spare numba its negative-index check


@kernel
def observe(world: World, floor: Floor, agent: Agent, out: Record) -> None:
    """Write all that `agent`, which is on `floor`, knows into the OBSERVATION record `out`."""
    clear(out)
    _observe_window(world, floor, agent, out)
    _observe_self(world, floor, agent, out)
    _observe_teammates(world, floor, agent, out)
    _observe_tasks(world, floor, agent, out)


@kernel
def _observe_window(world: World, floor: Floor, agent: Agent, out: Record) -> None:
    top, left = agent.row - _UP, agent.column - _LEFT
    dark = is_dark(world, agent.floor)
    out.dark = dark
    for row in range(VIEW_ROWS):
        line = unsigned(top + row)
        visible = floor.light[line] >> left | _NEAR[row] if dark else -1
        copy_visible(out.tiles[row], floor.tiles[line], left, visible)
        copy_visible(out.occupants[row], floor.occupants[line], left, visible)


@kernel
def _observe_self(world: World, floor: Floor, agent: Agent, out: Record) -> None:
    out.step, out.hour = world.team.step, world.team.step % DAY_LENGTH // 10
    out.seat, out.role, out.status = agent.seat, agent.role, agent.status
    out.floor, out.row, out.column = agent.floor, agent.row - RIM, agent.column - RIM
    out.facing, out.stations, out.legal = agent.facing, agent.stations, agent.legal
    out.kills_needed = FLOORS[agent.floor].kills - floor.kills
    out.action, out.outcome, out.detail = agent.action, agent.outcome, agent.detail
    out.hurt, out.received = agent.hurt, agent.received
    out.request, out.offer = agent.request, agent.offer
    for good in range(len(GOODS)):
        out.goods[good] = agent.goods[good]
    for byte in range(ACHIEVEMENT_BYTES):
        out.achievements[byte] = world.team.achievements[byte]


@kernel
def _observe_teammates(world: World, floor: Floor, agent: Agent, out: Record) -> None:
    sent, seat = arriving(world), agent.seat
    for place in range(world.config.agents - 1):
        seat = seat + 1 if seat + 1 < world.config.agents else 0
        other, entry = world.agents[unsigned(seat)], out.teammates[place]
        entry.seat, entry.role = seat, other.role
        entry.signal = sent.signal[seat] * (sent.reach[seat] >> agent.seat & 1)
        if sees(agent, other):
            _describe_teammate(agent, other, entry)
            occupant = floor.occupants[unsigned(other.row), unsigned(other.column)]
            out.occupants[unsigned(_UP + entry.south), unsigned(_LEFT + entry.east)] = occupant
        else:
            entry.bearing = _bearing(agent, other)
            entry.status = Status.DOWN if other.status == Status.DOWN else Status.UP


@kernel
def _describe_teammate(agent: Agent, other: Agent, entry: Record) -> None:
    entry.bearing, entry.status, entry.facing = Bearing.IN_VIEW, other.status, other.facing
    entry.south, entry.east = other.row - agent.row, other.column - agent.column
    entry.request, entry.offer = other.request, other.offer
    goods = other.goods
    entry.health, entry.food = goods[HEALTH], goods[FOOD]
    entry.pick, entry.sword, entry.armour = goods[PICK], goods[SWORD], goods[ARMOUR]


@kernel
def _bearing(agent: Agent, other: Agent) -> int:
    """A direction counts only if the teammate is past that edge of the view."""
    if other.floor != agent.floor:
        return Bearing.ABOVE.value if other.floor < agent.floor else Bearing.BELOW.value
    south, east = other.row - agent.row, other.column - agent.column
    return _COMPASS[1 + (south > _UP) - (south < -_UP), 1 + (east > _LEFT) - (east < -_LEFT)]


@kernel
def _observe_tasks(world: World, floor: Floor, agent: Agent, out: Record) -> None:
    """A view overlaps up to two rows of plots, and three columns."""
    top, bottom = PLOT_LINE[agent.row - _UP], PLOT_LINE[agent.row + _UP]
    left, right = PLOT_LINE[agent.column - _LEFT], PLOT_LINE[agent.column + _LEFT]
    shown = 0  # a bit for each plot. Which are shown is unpredictable, so no branch decides it.
    for plot_row in (top, bottom):
        for plot_column in (left, (left + right) >> 1, right):
            plot = plot_row * PLOTS_ACROSS + plot_column
            shown |= _shows(agent, floor.tasks[unsigned(plot)]) << plot
    count = 0
    while shown:
        task = floor.tasks[unsigned(lowest_bit(shown))]
        _describe_task(world, agent, task, out.tasks[unsigned(count)])
        if task.secret and task.partner == agent.seat:
            out.secret = task.secret
        shown &= shown - 1
        count += 1


@kernel
def _shows(agent: Agent, task: Task) -> Any:
    seen = in_view(agent, task.row, task.column) | in_view(agent, task.spot_row, task.spot_column)
    return np.int64(seen & (task.kind != 0) & (task.stage != Stage.DONE))


@kernel
def _describe_task(world: World, agent: Agent, task: Task, entry: Record) -> None:
    entry.kind, entry.stage, entry.agents = task.kind, task.stage, task.agents
    entry.timer = task.until - world.team.step if is_timed(task) else 0
    entry.progress, entry.goal, entry.tries = task.progress, task.goal, task.tries
    entry.south, entry.east = task.row - agent.row, task.column - agent.column
    entry.spot_south, entry.spot_east = task.spot_row - agent.row, task.spot_column - agent.column
