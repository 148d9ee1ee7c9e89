"""The one way that an episode starts."""

from craftworld.engine.compiler.intrinsics import clear
from craftworld.engine.compiler.jit import noinline_kernel
from craftworld.engine.rng import CHANNEL_STREAM, PLAY_STREAM, below, shuffle, stream
from craftworld.engine.space import arrive_near
from craftworld.engine.state import World
from craftworld.engine.tables import EFFECTS, FLOORS, GOODS
from craftworld.engine.worldgen.floor import make_floor
from craftworld.rules import ROLES
from craftworld.rules.constants import FACINGS

_ROLES, _FACINGS = len(ROLES), len(FACINGS)


@noinline_kernel
def reset(world: World) -> None:
    for depth in range(len(FLOORS)):
        if world.team.floors_made >> depth & 1:
            clear(world.floors[depth])
    clear(world.team)
    clear(world.channel)
    world.random = stream(world.seed, PLAY_STREAM)
    world.channel.random = stream(world.seed, CHANNEL_STREAM)
    shuffle(world, world.team.potions, len(EFFECTS))
    make_floor(world, 0)

    surface, first_role = world.floors[0], below(world, _ROLES)
    shuffle(world, world.team.order, world.config.agents)
    for turn in range(world.config.agents):
        seat = world.team.order[turn]
        agent = world.agents[seat]
        clear(agent)
        agent.seat, agent.role = seat, (first_role + turn) % _ROLES
        agent.facing = below(world, _FACINGS)
        for good in range(len(GOODS)):
            agent.goods[good] = GOODS[good].start
        arrive_near(surface, agent, surface.up_row, surface.up_column)
