"""The one way that an episode starts."""

from craftworld.engine.compiler.intrinsics import clear
from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.rng import CHANNEL_STREAM, PLAY_STREAM, below, shuffle, stream
from craftworld.engine.space import arrive_near
from craftworld.engine.state import World
from craftworld.engine.tables import EFFECTS, FLOORS, GOODS
from craftworld.engine.tasks.drills import start_drill
from craftworld.engine.tasks.missions import start_mission
from craftworld.engine.worldgen.floor import make_floor
from craftworld.rules import ROLES
from craftworld.rules.constants import (
    ANSWER_STEPS,
    CODE_LENGTH,
    FACINGS,
    HANDOVER_STEPS,
    LOCK_STEPS,
    TRIES,
)
from craftworld.rules.drills import FULL_LEVEL
from craftworld.rules.table import blend

_ROLES, _FACINGS = len(ROLES), len(FACINGS)
_scaled = kernel(blend)


@noinline_kernel
def reset(world: World) -> None:
    """Start the episode of `world.seed`: the ordinary game, or its config's drill or mission."""
    for depth in range(len(FLOORS)):
        if world.team.floors_made >> depth & 1:
            clear(world.floors[depth])
    clear(world.team)
    clear(world.channel)
    world.team.drill, world.team.level = world.config.next_drill, world.config.next_level
    world.team.mission, world.team.step_limit = world.config.next_mission, world.config.max_steps
    _set_task_numbers(world)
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
    if world.team.drill:
        start_drill(world)
    elif world.team.mission:
        start_mission(world)


@kernel
def _set_task_numbers(world: World) -> None:
    """Work out the numbers that difficulty scales. A drill's low levels use a share of α."""
    config, alpha = world.config, world.config.alpha
    config.code_length = _scaled(CODE_LENGTH, alpha)
    if world.team.drill:
        alpha = alpha * min(world.team.level, FULL_LEVEL) // FULL_LEVEL
    config.lock_steps, config.tries = _scaled(LOCK_STEPS, alpha), _scaled(TRIES, alpha)
    config.handover_steps = _scaled(HANDOVER_STEPS, alpha)
    config.answer_steps = _scaled(ANSWER_STEPS, alpha)
