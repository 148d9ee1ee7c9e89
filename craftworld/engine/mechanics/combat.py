"""Strikes and their damage. A creature takes all of a step's strikes together."""

from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.credit import CREW_SIZE, credit, in_crew, report, report_to_crew, seat_bit
from craftworld.engine.mechanics.inventory import gain_all
from craftworld.engine.mechanics.spawning import call_wave, remove
from craftworld.engine.mechanics.survival import wound
from craftworld.engine.space import stations_in_reach, task_at
from craftworld.engine.state import SLOTS, Agent, Creature, Floor, World
from craftworld.engine.tables import (
    ARMOUR,
    ARMOUR_PERCENT,
    BOSS,
    BY_SHELTER,
    CREATURES,
    DOWNED_AGENT,
    EAST,
    ENCHANTMENT,
    FLOORS,
    FOCUS,
    PHYSICAL,
    SOUTH,
    STRENGTH,
    SWORD,
    SWORD_DAMAGE,
    TILES,
    TOUGHNESS,
    WARD,
)
from craftworld.engine.tasks.lifecycle import finish
from craftworld.rules.achievements import Deed
from craftworld.rules.actions import Outcome
from craftworld.rules.constants import SHOT_RANGE, TOUGHNESS_PERCENT, WARD_PERCENT
from craftworld.rules.creatures import Temper


@kernel
def _reduced(damage: int, percent: int) -> int:
    return (damage * (100 - percent) + 50) // 100


@noinline_kernel
def swing(floor: Floor, agent: Agent, row: int, column: int) -> None:
    """Have `agent` strike the creature at `row` and `column`.

    An enchanted sword adds half its damage again, in its element.
    """
    resists = CREATURES[floor.occupants[row, column]].resists
    power = SWORD_DAMAGE[agent.goods[SWORD]] + agent.goods[STRENGTH]
    damage = _reduced(power, resists[PHYSICAL])
    if agent.goods[ENCHANTMENT] and agent.goods[SWORD]:
        damage += _reduced(power // 2, resists[agent.goods[ENCHANTMENT]])
    _strike(floor, agent, row, column, damage)


@noinline_kernel
def shoot(floor: Floor, agent: Agent, element: int, power: int) -> None:
    """Hit the first creature ahead. Shots pass teammates by."""
    report(agent, Outcome.MISSED, 0)
    for reach in range(1, SHOT_RANGE + 1):
        row = agent.row + reach * SOUTH[agent.facing]
        column = agent.column + reach * EAST[agent.facing]
        kind = floor.occupants[row, column]
        if kind > DOWNED_AGENT:
            damage = _reduced(power + agent.goods[FOCUS], CREATURES[kind].resists[element])
            _strike(floor, agent, row, column, damage)
            return
        if TILES[floor.tiles[row, column]].stops_shots:
            return


@noinline_kernel
def _strike(floor: Floor, agent: Agent, row: int, column: int, damage: int) -> None:
    for slot in range(SLOTS):
        creature = floor.creatures[slot]
        if creature.kind and creature.row == row and creature.column == column:
            report(agent, Outcome.SHRUGGED_OFF, creature.kind)
            if damage > CREATURES[creature.kind].hide:
                creature.wounds += damage - CREATURES[creature.kind].hide
                creature.strikers |= seat_bit(agent)


@noinline_kernel
def take_strikes(world: World, floor: Floor, creature: Creature) -> None:
    """Apply this step's strikes to `creature`. An elite ignores them if too few agents struck."""
    crew, wounds, kind = creature.strikers, creature.wounds, creature.kind
    creature.strikers, creature.wounds = 0, 0
    is_elite = CREATURES[kind].temper == Temper.ELITE
    if is_elite and CREW_SIZE[crew] < task_at(floor, creature.row, creature.column).agents:
        return
    before = creature.health
    creature.health -= wounds
    if creature.health <= 0:
        _defeat(world, floor, creature, crew)
        report_to_crew(world, crew, Outcome.DEFEATED, kind)
        return
    report_to_crew(world, crew, Outcome.HIT, kind)
    if is_elite:
        _update_elite(world, floor, creature, before)


@kernel
def _update_elite(world: World, floor: Floor, elite: Creature, health_before: int) -> None:
    row = CREATURES[elite.kind]
    task_at(floor, elite.row, elite.column).progress = (
        100 * (row.health - elite.health) // row.health
    )
    parts = row.waves + 1
    if parts * (row.health - elite.health) // row.health > (
        parts * (row.health - health_before) // row.health
    ):
        call_wave(world, floor, elite)


@kernel
def _defeat(world: World, floor: Floor, creature: Creature, crew: int) -> None:
    row = CREATURES[creature.kind]
    credit(world, row.deed, crew)
    if row.temper == Temper.ELITE:
        finish(world, floor, task_at(floor, creature.row, creature.column), crew)
        world.team.won |= creature.kind == BOSS
    elif row.temper == Temper.PASSIVE:
        for turn in range(world.config.agents):
            if in_crew(crew, world.team.order[turn]):
                gain_all(world.agents[world.team.order[turn]], row.gives)
                break
    elif floor.kills < FLOORS[floor.depth].kills:
        floor.kills += 1
        if floor.kills == FLOORS[floor.depth].kills:
            credit(world, Deed.CLEAR_FLOOR, crew)
    remove(floor, creature)


@noinline_kernel
def attack(world: World, creature: Creature, agent: Agent) -> None:
    """A creature hurts an agent, by at least 1, unless the agent is beside a shelter."""
    row = CREATURES[creature.kind]
    creature.pause = row.pause
    stations = stations_in_reach(world.floors[agent.floor], agent)  # it may have just moved
    if stations & BY_SHELTER and row.temper != Temper.ELITE:
        return
    if row.element == PHYSICAL:
        damage = _reduced(row.damage, ARMOUR_PERCENT[agent.goods[ARMOUR]])
    else:
        damage = _reduced(row.damage, WARD_PERCENT * agent.goods[WARD])
    wound(world, agent, max(_reduced(damage, TOUGHNESS_PERCENT * agent.goods[TOUGHNESS]), 1))
