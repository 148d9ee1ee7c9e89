"""What creatures do."""

from craftworld.engine.compiler.jit import kernel
from craftworld.engine.mechanics.combat import attack, take_strikes
from craftworld.engine.mechanics.spawning import grow, is_open_ground, populate, remove
from craftworld.engine.rng import draw
from craftworld.engine.space import distance, task_at
from craftworld.engine.state import SLOTS, Agent, Creature, Floor, World
from craftworld.engine.tables import CREATURES, EAST, NOBODY, SOUTH, TILES
from craftworld.rules.constants import CHASE_RANGE, DESPAWN_RANGE, ELITE_LEASH, SHOT_RANGE
from craftworld.rules.creatures import Temper
from craftworld.rules.observation import Status

_FAR = 1 << 10


@kernel
def run_floors(world: World) -> None:
    """Move and spawn creatures, and grow plants, on each floor with an agent that is not down."""
    done = 0
    for turn in range(world.config.agents):
        agent = world.agents[world.team.order[turn]]
        if agent.status == Status.DOWN:
            continue
        floor = world.floors[agent.floor]
        grow(world, floor, agent)
        if not done >> agent.floor & 1:
            done |= 1 << agent.floor
            for slot in range(SLOTS):
                if floor.creatures[slot].kind:
                    _act(world, floor, floor.creatures[slot])
            populate(world, floor, agent)


@kernel
def settle_strikes(world: World, floor: Floor) -> None:
    """Have every creature on `floor` that was struck in this step take its strikes."""
    for slot in range(SLOTS):
        if floor.creatures[slot].strikers:
            take_strikes(world, floor, floor.creatures[slot])


@kernel
def _act(world: World, floor: Floor, creature: Creature) -> None:
    temper = CREATURES[creature.kind].temper
    seat, gap = _nearest_agent(world, floor, creature)
    if temper != Temper.ELITE and gap > DESPAWN_RANGE:
        remove(floor, creature)
        return
    creature.pause = max(creature.pause - 1, 0)
    prey, luck = world.agents[seat], draw(world)
    if temper == Temper.PASSIVE or gap > CHASE_RANGE:
        if luck & 3 == 0:
            _step(floor, creature, SOUTH[luck >> 2 & 3], EAST[luck >> 2 & 3])
    elif gap == 1 or (temper == Temper.RANGED and _has_shot(floor, creature, prey, gap)):
        if creature.pause == 0:
            attack(world, creature, prey)
    elif luck & 3:  # slower than an agent, so that flight is possible
        _chase(floor, creature, prey, luck & 4 == 0)


@kernel
def _nearest_agent(world: World, floor: Floor, creature: Creature) -> tuple[int, int]:
    nearest, least = 0, _FAR
    for turn in range(world.config.agents):
        agent = world.agents[world.team.order[turn]]
        gap = distance(agent, creature.row, creature.column)
        if agent.floor == floor.depth and agent.status != Status.DOWN and gap < least:
            nearest, least = agent.seat, gap
    return nearest, least


@kernel
def _towards(creature: Creature, prey: Agent) -> tuple[int, int]:
    return min(max(prey.row - creature.row, -1), 1), min(max(prey.column - creature.column, -1), 1)


@kernel
def _has_shot(floor: Floor, creature: Creature, prey: Agent, gap: int) -> bool:
    south, east = _towards(creature, prey)
    if gap > SHOT_RANGE or (south != 0 and east != 0):
        return False
    stopped = False
    for reach in range(1, gap):
        tile = floor.tiles[creature.row + reach * south, creature.column + reach * east]
        stopped |= TILES[tile].stops_shots != 0
    return not stopped


@kernel
def _chase(floor: Floor, creature: Creature, prey: Agent, rows_first: bool) -> None:
    south, east = _towards(creature, prey)
    for by_row in (rows_first, not rows_first):
        if _step(floor, creature, south if by_row else 0, 0 if by_row else east):
            return


@kernel
def _step(floor: Floor, creature: Creature, south: int, east: int) -> bool:
    row, column = creature.row + south, creature.column + east
    if not is_open_ground(floor, row, column):
        return False
    if CREATURES[creature.kind].temper == Temper.ELITE:
        if max(abs(row - floor.lair_row), abs(column - floor.lair_column)) > ELITE_LEASH:
            return False
        lair = task_at(floor, row, column)
        lair.row, lair.column, lair.spot_row, lair.spot_column = row, column, row, column
    floor.occupants[creature.row, creature.column] = NOBODY
    floor.occupants[row, column] = creature.kind
    creature.row, creature.column = row, column
    return True
