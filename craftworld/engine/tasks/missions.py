"""Setting a mission up at the end of a reset, and paying for its tasks at the end of each step."""

import numpy as np

from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.mechanics.inventory import gain_all
from craftworld.engine.rng import MISSION_STREAM, below, stream
from craftworld.engine.space import distance
from craftworld.engine.state import PLOTS, RIM, Agent, Floor, Record, World
from craftworld.engine.tables import AGENT, NOBODY, TILES, bundle, table
from craftworld.engine.tasks.placement import map_open_cells, map_reachable_cells
from craftworld.rules import missions
from craftworld.rules.constants import HEALTH_PER_POINT, SIDE
from craftworld.rules.missions import LAIR_GAP

MISSIONS = table(  # the engine's ids count from 1, as 0 is no mission
    (missions.MISSIONS[0], *missions.MISSIONS),
    steps=lambda mission: mission.steps,
    nearest=lambda mission: mission.nearest,
    farthest=lambda mission: mission.farthest,
)
_GEAR = np.array(bundle(missions.GEAR), np.int32)


@noinline_kernel
def start_mission(world: World) -> None:
    """Turn a freshly reset world into the mission that `world.team` names."""
    team, floor, scratch = world.team, world.floors[0], world.drill_scratch
    team.step_limit = min(team.step_limit, MISSIONS[team.mission].steps)
    for plot in range(PLOTS):
        if floor.tasks[plot].kind:
            team.mission_plots |= 1 << plot
    for seat in range(world.config.agents):
        floor.occupants[world.agents[seat].row, world.agents[seat].column] = NOBODY
    scratch.random = stream(world.seed, MISSION_STREAM)
    map_open_cells(scratch, floor)
    map_reachable_cells(scratch, floor.up_row, floor.up_column)
    # Any clash draws the whole team again, so that no seat's start depends on its turn. The trails
    # between the plots always leave room.
    placed = 0
    while placed < world.config.agents:
        _draw_start(scratch, floor, world.agents[placed])
        placed = placed + 1 if _is_spaced(world, placed) else 0
    for seat in range(world.config.agents):
        floor.occupants[world.agents[seat].row, world.agents[seat].column] = AGENT
        gain_all(world.agents[seat], _GEAR)


@kernel
def _draw_start(scratch: Record, floor: Floor, agent: Agent) -> None:
    while True:
        agent.row, agent.column = RIM + below(scratch, SIDE), RIM + below(scratch, SIDE)
        if (
            scratch.reached[agent.row] >> agent.column & 1
            and TILES[floor.tiles[agent.row, agent.column]].ground
            and distance(agent, floor.lair_row, floor.lair_column) >= LAIR_GAP
        ):
            return


@kernel
def _is_spaced(world: World, seat: int) -> bool:
    mission, agent, spaced = MISSIONS[world.team.mission], world.agents[seat], True
    for earlier in range(seat):
        gap = distance(world.agents[earlier], agent.row, agent.column)
        spaced &= mission.nearest <= gap <= mission.farthest
    return spaced


@kernel
def pay_mission(world: World, finished_before: int) -> None:
    """Replace the game's rewards with a point for each task that this step finished."""
    for seat in range(world.config.agents):
        world.agents[seat].reward = HEALTH_PER_POINT * (world.team.tasks_finished - finished_before)
