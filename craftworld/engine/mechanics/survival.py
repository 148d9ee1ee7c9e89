"""Vitals, sleep, going down and being revived."""

from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.credit import credit, report, seat_bit
from craftworld.engine.mechanics.inventory import gain, has_room, spend
from craftworld.engine.rng import happens
from craftworld.engine.state import Agent, World
from craftworld.engine.tables import (
    AGENT,
    ANYONE,
    BY_SHELTER,
    DOWNED_AGENT,
    DRINK,
    ENERGY,
    FOOD,
    GOODS,
    HEALTH,
    MANA,
    REVIVAL_GOOD,
)
from craftworld.rules import constants as rule
from craftworld.rules.achievements import Deed
from craftworld.rules.actions import Outcome
from craftworld.rules.observation import Status


@kernel
def update_vitals(world: World, agent: Agent) -> None:
    """Let one step pass for an agent that is not down."""
    agent.hunger += 1
    if agent.hunger >= rule.HUNGER_STEPS:
        agent.hunger = 0
        spend(agent, FOOD, 1)
    agent.thirst += 1
    if agent.thirst >= rule.THIRST_STEPS:
        agent.thirst = 0
        spend(agent, DRINK, 1)
    agent.meditation += 1
    if agent.meditation >= rule.MANA_STEPS:
        agent.meditation = 0
        gain(agent, MANA, 1)
    if agent.status == Status.ASLEEP:
        _rest(world, agent)
    else:
        _tire(agent, 1)
    _recover(world, agent)


@kernel
def _tire(agent: Agent, steps: int) -> None:
    agent.fatigue += steps
    if agent.fatigue >= rule.FATIGUE_STEPS:
        agent.fatigue -= rule.FATIGUE_STEPS
        spend(agent, ENERGY, 1)


@kernel
def _rest(world: World, agent: Agent) -> None:
    agent.fatigue -= 1
    if agent.fatigue <= -rule.REST_STEPS:
        agent.fatigue = 0
        gain(agent, ENERGY, 1)
    if not has_room(agent, ENERGY):
        agent.status = Status.UP
        credit(world, Deed.WAKE, seat_bit(agent))


@kernel
def _recover(world: World, agent: Agent) -> None:
    asleep = agent.status == Status.ASLEEP
    if (
        agent.goods[FOOD] == 0
        or agent.goods[DRINK] == 0
        or (agent.goods[ENERGY] == 0 and not asleep)
    ):
        agent.recovery = min(agent.recovery, 0) - 1
        if agent.recovery <= -rule.STARVE_STEPS:
            agent.recovery = 0
            lose_health(world, agent, 1)
        return
    agent.recovery += (2 if asleep else 1) * (2 if agent.stations & BY_SHELTER else 1)
    if agent.recovery >= rule.HEAL_STEPS:
        agent.recovery = 0
        gain(agent, HEALTH, 1)


@kernel
def fall_asleep(agent: Agent) -> None:
    """Put `agent` to sleep until it is rested or hurt."""
    agent.status, agent.fatigue = Status.ASLEEP, 0
    report(agent, Outcome.DONE, 0)


@noinline_kernel
def fumbles(world: World, agent: Agent, role: int) -> bool:
    """Roll for a piece of work: another role's fails with chance α, and that is tiring."""
    if role == ANYONE or role == agent.role or not happens(world, world.config.alpha):
        return False
    _tire(agent, rule.OFF_ROLE_FATIGUE)
    report(agent, Outcome.FUMBLED, 0)
    return True


@noinline_kernel
def lose_health(world: World, agent: Agent, amount: int) -> None:
    """Take `amount` of health from `agent`, which goes down at 0."""
    spend(agent, HEALTH, amount)
    if agent.goods[HEALTH] == 0:
        agent.status, agent.request, agent.offer = Status.DOWN, 0, 0
        world.floors[agent.floor].occupants[agent.row, agent.column] = DOWNED_AGENT


@noinline_kernel
def wound(world: World, agent: Agent, damage: int) -> None:
    """Hurt an agent that is not down, which wakes it."""
    agent.status = Status.UP
    agent.hurt += min(damage, GOODS[HEALTH].most)
    lose_health(world, agent, damage)


@noinline_kernel
def revive(world: World, agent: Agent, patient: Agent) -> None:
    """Have `agent` spend a ration to bring the downed `patient` back up."""
    spend(agent, REVIVAL_GOOD, 1)
    patient.status, patient.recovery = Status.UP, 0
    patient.goods[HEALTH] = rule.REVIVED_HEALTH
    for vital in (FOOD, DRINK, ENERGY):
        patient.goods[vital] = max(patient.goods[vital], rule.REVIVED_VITALS)
    world.floors[patient.floor].occupants[patient.row, patient.column] = AGENT
    report(agent, Outcome.REVIVED, patient.seat)
    credit(world, Deed.REVIVE, seat_bit(agent))
