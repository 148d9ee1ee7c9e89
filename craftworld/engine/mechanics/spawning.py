"""How creatures come and go, and how plants grow, near agents."""

from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.rng import below, happens
from craftworld.engine.space import change_tile
from craftworld.engine.state import (
    FIRST_MELEE,
    FIRST_PASSIVE,
    FIRST_RANGED,
    RIM,
    SLOTS,
    Agent,
    Creature,
    Floor,
    World,
)
from craftworld.engine.tables import CREATURES, FLOORS, NOBODY, STAYS, TILES
from craftworld.rules import constants as rule

_PLACES_TRIED = 4
_WAVE_SPREAD = 4


@kernel
def is_open_ground(floor: Floor, row: int, column: int) -> bool:
    """Return whether a creature can step onto the cell at `row` and `column`."""
    return TILES[floor.tiles[row, column]].ground != 0 and floor.occupants[row, column] == NOBODY


@kernel
def add(floor: Floor, slot: int, kind: int, row: int, column: int) -> None:
    """Put a new creature of `kind` into `slot`, at `row` and `column`."""
    creature = floor.creatures[slot]
    creature.kind, creature.row, creature.column = kind, row, column
    creature.health, creature.pause = CREATURES[kind].health, CREATURES[kind].pause
    floor.occupants[row, column] = kind


@kernel
def remove(floor: Floor, creature: Creature) -> None:
    """Take `creature` off `floor`, which frees its slot."""
    floor.occupants[creature.row, creature.column] = NOBODY
    creature.kind = NOBODY


@kernel
def populate(world: World, floor: Floor, agent: Agent) -> None:
    """Perhaps bring creatures to just outside an agent's view."""
    row = FLOORS[floor.depth]
    danger = max(row.danger, row.night_danger * world.team.night)
    if happens(world, rule.GAME_CHANCE):
        slot = FIRST_PASSIVE + below(world, FIRST_MELEE - FIRST_PASSIVE)
        _spawn(world, floor, slot, agent, rule.SPAWN_NEAREST, rule.SPAWN_FARTHEST)
    if happens(world, danger):
        slot = FIRST_MELEE + below(world, SLOTS - FIRST_MELEE)
        _spawn(world, floor, slot, agent, rule.SPAWN_NEAREST, rule.SPAWN_FARTHEST)


@noinline_kernel
def call_wave(world: World, floor: Floor, caller: Creature) -> None:
    """Fill the floor's empty slots for hostile creatures, near the elite `caller`."""
    for slot in range(FIRST_MELEE, SLOTS):
        _spawn(world, floor, slot, caller, 2, _WAVE_SPREAD)


@noinline_kernel
def _spawn(world: World, floor: Floor, slot: int, near: Agent, clear: int, spread: int) -> None:
    """Fill an empty slot within `spread` of `near`, and at least `clear` from every agent."""
    if floor.creatures[slot].kind:
        return
    for _ in range(_PLACES_TRIED):
        row = near.row - spread + below(world, 2 * spread + 1)
        column = near.column - spread + below(world, 2 * spread + 1)
        on_map = min(row, column) >= RIM and max(row, column) < RIM + rule.SIDE
        if (
            on_map
            and is_open_ground(floor, row, column)
            and _is_clear(world, floor, row, column, clear)
        ):
            add(floor, slot, _kind_for(floor, slot), row, column)
            return


@kernel
def _kind_for(floor: Floor, slot: int) -> int:
    row = FLOORS[floor.depth]
    if slot < FIRST_MELEE:
        return row.passive
    return row.melee if slot < FIRST_RANGED else row.ranged


@kernel
def _is_clear(world: World, floor: Floor, row: int, column: int, clear: int) -> bool:
    for seat in range(world.config.agents):
        agent = world.agents[seat]
        gap = max(abs(agent.row - row), abs(agent.column - column))
        if agent.floor == floor.depth and gap < clear:
            return False
    return True


@kernel
def grow(world: World, floor: Floor, agent: Agent) -> None:
    """Let one random cell of an agent's view grow, if it can."""
    cell = below(world, rule.VIEW_ROWS * rule.VIEW_COLUMNS)
    row = agent.row - rule.VIEW_ROWS // 2 + cell // rule.VIEW_COLUMNS
    column = agent.column - rule.VIEW_COLUMNS // 2 + cell % rule.VIEW_COLUMNS
    grown = TILES[floor.tiles[row, column]].grows_into
    if grown != STAYS and floor.occupants[row, column] == NOBODY:
        change_tile(floor, row, column, grown)
