"""Rallies: moving the team of a running episode to a task. They are edits, and no part of play."""

from typing import Any

from numpy.typing import NDArray

from craftworld.engine.compiler.jit import entry, kernel
from craftworld.engine.mechanics.inventory import gain, gain_all
from craftworld.engine.rng import below
from craftworld.engine.space import arrive_near
from craftworld.engine.state import PLOTS, RIM, Agent, Floor, Phase, Task, World
from craftworld.engine.tables import BUNDLE, CREATURES, EAST, NOBODY, SOUTH, SWORD, TASKS
from craftworld.rules.constants import SIDE
from craftworld.rules.goods import TIERS
from craftworld.rules.observation import Status
from craftworld.rules.tasks import Method, Stage

_BEST_SWORD = len(TIERS)


@entry()
def rally_worlds(worlds: NDArray[Any], chosen: NDArray[Any], reach: int, geared: bool) -> None:
    """Rally each of the `chosen` worlds that can be, as `CraftWorldVector.rally` describes."""
    for index in range(len(chosen)):
        world = worlds[chosen[index]]
        floor = world.floors[world.agents[0].floor]
        plot = _ready_plot(world, floor) if _can_move(world, floor) else -1
        if plot >= 0:
            _move(world, floor, floor.tasks[plot], reach)
            for seat in range(world.config.agents * geared):
                _equip(world.agents[seat], floor.tasks[plot])


@kernel
def _can_move(world: World, floor: Floor) -> bool:
    able = world.phase == Phase.RUNNING and not world.team.drill
    for seat in range(world.config.agents):
        agent = world.agents[seat]
        able &= agent.status == Status.UP and agent.floor == floor.depth
    for plot in range(PLOTS):
        able &= floor.tasks[plot].stage != Stage.ACTIVE
    return able


@kernel
def _ready_plot(world: World, floor: Floor) -> int:
    """Return the plot of a random task that is ready, or -1."""
    chosen, found = -1, 0
    for plot in range(PLOTS):
        if floor.tasks[plot].kind and floor.tasks[plot].stage == Stage.READY:
            found += 1
            if below(world, found) == 0:
                chosen = plot
    return chosen


@kernel
def _move(world: World, floor: Floor, task: Task, reach: int) -> None:
    for seat in range(world.config.agents):
        floor.occupants[world.agents[seat].row, world.agents[seat].column] = NOBODY
    at_spot = below(world, world.config.agents)
    for turn in range(world.config.agents):
        agent = world.agents[(at_spot + turn) % world.config.agents]
        row, column = (task.row, task.column) if turn else (task.spot_row, task.spot_column)
        arrive_near(floor, agent, _near(world, row, reach), _near(world, column, reach))
        for facing in range(len(SOUTH)):
            if agent.row + SOUTH[facing] == row and agent.column + EAST[facing] == column:
                agent.facing = facing


@kernel
def _near(world: World, line: int, reach: int) -> int:
    return min(max(line - reach + below(world, 2 * reach + 1), RIM), RIM + SIDE - 1)


@kernel
def _equip(agent: Agent, task: Task) -> None:
    """Give `agent` the tools for `task`, and its share of the cost."""
    row = TASKS[task.kind]
    gain_all(agent, row.needs)
    if row.method == Method.STRIKE:
        gain(agent, SWORD, min(CREATURES[row.creature].hide + 1, _BEST_SWORD))
    for line in range(BUNDLE):
        good, share = row.cost[line, 0], (row.cost[line, 1] + task.agents - 1) // task.agents
        if share > agent.goods[good]:
            gain(agent, good, share - agent.goods[good])
