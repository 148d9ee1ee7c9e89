"""One step of one world, in the order that things happen."""

from typing import Any

from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.credit import credit, report, seat_bit
from craftworld.engine.masks import why_masked
from craftworld.engine.mechanics.channel import transmit
from craftworld.engine.mechanics.creatures import run_floors, settle_strikes
from craftworld.engine.mechanics.interaction import interact
from craftworld.engine.mechanics.movement import walk
from craftworld.engine.mechanics.recipes import follow_recipe
from craftworld.engine.mechanics.survival import fall_asleep, update_vitals
from craftworld.engine.mechanics.trade import expire_requests, trade
from craftworld.engine.rng import shuffle
from craftworld.engine.space import ahead, task_at
from craftworld.engine.state import Agent, World
from craftworld.engine.tables import ACTIONS, HEALTH, WAIT
from craftworld.engine.tasks.drills import judge_drill
from craftworld.engine.tasks.missions import pay_mission
from craftworld.engine.tasks.secrets import judge_answer
from craftworld.engine.tasks.task_updates import settle_tasks, time_tasks
from craftworld.rules.achievements import Deed
from craftworld.rules.actions import Effect, Outcome
from craftworld.rules.constants import DAY_LENGTH, NIGHTFALL
from craftworld.rules.drills import Ending
from craftworld.rules.missions import MISSION_TASKS
from craftworld.rules.observation import Status

_MISSION_TASKS = len(MISSION_TASKS)


@noinline_kernel
def step(world: World, inputs: Any) -> None:
    """Play one step. `inputs` holds an action and a signal for each seat."""
    agents, count, finished = world.agents, world.config.agents, world.team.tasks_finished
    world.team.step += 1
    shuffle(world, world.team.order, count)  # conflicts go by this order, never by seat
    transmit(world, inputs)
    for seat in range(count):
        _choose(agents[seat], inputs[seat, 0])

    for turn in range(count):
        _act(world, agents[world.team.order[turn]])
    for turn in range(count):
        agent = agents[world.team.order[turn]]
        if agent.outcome == Outcome.SHRUGGED_OFF:  # as every strike is, until it is settled
            settle_strikes(world, world.floors[agent.floor])
    settle_tasks(world)
    trade(world)
    walk(world)

    _pass_time(world)
    run_floors(world)
    for seat in range(count):
        agent = agents[seat]
        if agent.status != Status.DOWN:
            update_vitals(world, agent)
        expire_requests(agent)
        agent.reward += agent.goods[HEALTH]
    time_tasks(world)
    if world.team.drill:
        judge_drill(world)
    elif world.team.mission:
        pay_mission(world, finished)


@kernel
def _choose(agent: Agent, action: int) -> None:
    agent.action, agent.hurt, agent.received = action, 0, 0
    agent.reward = -agent.goods[HEALTH]  # the step's end adds what is left of it
    if agent.legal >> action & 1:
        agent.doing = action
        report(agent, Outcome.NONE, 0)
    else:
        agent.doing = WAIT
        report(agent, why_masked(agent, action), 0)


@kernel
def _act(world: World, agent: Agent) -> None:
    """Carry out any action but a move or a trade, which need everyone's choice."""
    floor, action = world.floors[agent.floor], ACTIONS[agent.doing]
    if action.effect == Effect.INTERACT:
        interact(world, floor, agent)
    elif action.effect == Effect.SLEEP:
        fall_asleep(agent)
    elif action.effect == Effect.ANSWER:
        row, column = ahead(agent)
        judge_answer(world, floor, task_at(floor, row, column), agent, action.subject + 1)
    elif Effect.MAKE <= action.effect <= Effect.QUAFF:
        follow_recipe(world, floor, agent)


@kernel
def _pass_time(world: World) -> None:
    hour = world.team.step % DAY_LENGTH
    world.team.night = hour >= NIGHTFALL
    if hour == 0:
        survivors = 0
        for seat in range(world.config.agents):
            agent = world.agents[seat]
            if agent.floor == 0 and agent.status != Status.DOWN:
                survivors |= seat_bit(agent)
        if survivors:
            credit(world, Deed.DAWN, survivors)


@kernel
def is_terminal(world: World) -> bool:
    """Return whether the boss has fallen, all are down, or a drill or a mission is settled."""
    if world.team.ending:
        return world.team.ending != Ending.OUT_OF_TIME
    standing = 0
    for seat in range(world.config.agents):
        standing += world.agents[seat].status != Status.DOWN
    return world.team.won != 0 or standing == 0 or world.team.tasks_finished == _MISSION_TASKS
