"""Walking, and taking the stairs."""

from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.credit import credit, in_crew, report, seat_bit
from craftworld.engine.mechanics.inventory import gain
from craftworld.engine.space import ahead, arrive_near, is_free, task_at
from craftworld.engine.state import Agent, World
from craftworld.engine.tables import ACTIONS, AGENT, CAUSEWAY, FLOORS, NOBODY, POINTS
from craftworld.engine.tasks.secrets import judge_answer
from craftworld.engine.worldgen.floor import make_floor
from craftworld.rules.actions import Effect, Outcome
from craftworld.rules.observation import Status
from craftworld.rules.tasks import Stage


@kernel
def walk(world: World) -> None:
    """All agents move at once: they can follow one another, or change places."""
    walkers = 0
    for seat in range(world.config.agents):
        agent = world.agents[seat]
        action = ACTIONS[agent.doing]
        if action.effect == Effect.MOVE:
            agent.facing = action.subject
            report(agent, Outcome.TURNED, 0)
            walkers |= seat_bit(agent)
    while walkers:
        held_up = walkers
        for turn in range(world.config.agents):
            agent = world.agents[world.team.order[turn]]
            if in_crew(walkers, agent.seat) and _try_step(world, agent):
                walkers ^= seat_bit(agent)
        if walkers == held_up:
            if walkers & (walkers - 1):
                _change_places(world, walkers)
            return


@kernel
def _try_step(world: World, agent: Agent) -> bool:
    """Return False only if a teammate is in the way, who may yet move on."""
    floor = world.floors[agent.floor]
    row, column = ahead(agent)
    if is_free(floor, row, column):
        report(agent, Outcome.MOVED, 0)
    elif floor.tiles[row, column] != CAUSEWAY or not _test_causeway(world, agent):
        return floor.occupants[row, column] != AGENT
    floor.occupants[agent.row, agent.column] = NOBODY
    floor.occupants[row, column] = AGENT
    agent.row, agent.column = row, column
    return True


@noinline_kernel
def _test_causeway(world: World, agent: Agent) -> bool:
    floor = world.floors[agent.floor]
    row, column = ahead(agent)
    task = task_at(floor, row, column)
    return task.stage == Stage.ACTIVE and judge_answer(world, floor, task, agent, row - task.row)


@noinline_kernel
def _change_places(world: World, walkers: int) -> None:
    for seat in range(world.config.agents):
        for other_seat in range(seat):
            one, other = world.agents[seat], world.agents[other_seat]
            both_walk = in_crew(walkers, seat) and in_crew(walkers, other_seat)
            if both_walk and _faces(one, other) and _faces(other, one):
                one.row, other.row = other.row, one.row
                one.column, other.column = other.column, one.column
                report(one, Outcome.MOVED, 0)
                report(other, Outcome.MOVED, 0)
                walkers ^= seat_bit(one) | seat_bit(other)


@kernel
def _faces(agent: Agent, other: Agent) -> bool:
    row, column = ahead(agent)
    is_ahead = agent.floor == other.floor and row == other.row and column == other.column
    return is_ahead and other.status == Status.UP


@noinline_kernel
def climb(world: World, agent: Agent, downwards: bool) -> None:
    """Move `agent` one floor, `downwards` or up, making that floor if it is new."""
    depth = agent.floor + (1 if downwards else -1)
    floor = world.floors[depth]
    make_floor(world, depth)
    world.floors[agent.floor].occupants[agent.row, agent.column] = NOBODY
    if downwards:
        arrive_near(floor, agent, floor.up_row, floor.up_column)
    else:
        arrive_near(floor, agent, floor.down_row, floor.down_column)
    if depth > agent.deepest:
        agent.deepest = depth
        gain(agent, POINTS, 1)
        credit(world, FLOORS[depth].deed, seat_bit(agent))
    report(agent, Outcome.CLIMBED, 0)
