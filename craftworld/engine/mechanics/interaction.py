"""The `interact` action, whose effect depends on what lies ahead."""

from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.credit import credit, report, seat_bit
from craftworld.engine.mechanics.combat import swing
from craftworld.engine.mechanics.inventory import gain, gain_all, has_room_for_any, holds_all
from craftworld.engine.mechanics.movement import climb
from craftworld.engine.mechanics.survival import fumbles, revive
from craftworld.engine.rng import below
from craftworld.engine.space import agent_at, ahead, change_tile, task_at
from craftworld.engine.state import Agent, Floor, Task, World
from craftworld.engine.tables import (
    DOWNED_AGENT,
    EFFECTS,
    FIRST_POTION,
    FLOORS,
    GROUND,
    PICK,
    REVIVAL_GOOD,
    TASKS,
    TILES,
)
from craftworld.engine.tasks.lifecycle import mark_busy
from craftworld.engine.tasks.timed_tasks import work_handover
from craftworld.rules.actions import Outcome
from craftworld.rules.tasks import Method, Stage
from craftworld.rules.tiles import Use


@kernel
def obstacle(floor: Floor, agent: Agent) -> Outcome:
    """Return why `interact` would do nothing now, or Outcome.NONE if it would do something."""
    row, column = ahead(agent)
    occupant, tile = floor.occupants[row, column], TILES[floor.tiles[row, column]]
    if occupant == DOWNED_AGENT:
        return Outcome.NONE if agent.goods[REVIVAL_GOOD] else Outcome.LACKS_GOODS
    if occupant > DOWNED_AGENT:
        return Outcome.NONE
    if tile.use == Use.NONE or (
        tile.use == Use.DESCEND and floor.kills < FLOORS[floor.depth].kills
    ):
        return Outcome.NO_TARGET
    if tile.use == Use.TASK:
        return _task_obstacle(task_at(floor, row, column), agent, row, column)
    if agent.goods[PICK] < tile.pick:
        return Outcome.LACKS_GOODS
    # What leaves bare ground can be cleared away even with a full pack.
    if (
        tile.use == Use.HARVEST
        and tile.becomes != GROUND
        and not has_room_for_any(agent, tile.gives)
    ):
        return Outcome.NO_GAIN
    return Outcome.NONE


@noinline_kernel
def _task_obstacle(task: Task, agent: Agent, row: int, column: int) -> Outcome:
    kind = TASKS[task.kind]
    if kind.method == Method.HANDOVER and row == task.row and column == task.column:
        workable = task.stage == Stage.ACTIVE and task.partner != agent.seat
    elif kind.method == Method.SYNC and not kind.soft:
        workable = task.stage == Stage.READY or task.stage == Stage.LOCKED
    else:
        workable = task.stage == Stage.READY
    if not workable:
        return Outcome.NO_TARGET
    return Outcome.NONE if holds_all(agent, kind.needs) else Outcome.LACKS_GOODS


@noinline_kernel
def interact(world: World, floor: Floor, agent: Agent) -> None:
    """Have `agent` revive, strike, work, climb or harvest what lies ahead of it."""
    row, column = ahead(agent)
    occupant, use = floor.occupants[row, column], TILES[floor.tiles[row, column]].use
    if obstacle(floor, agent) != Outcome.NONE:
        report(agent, Outcome.CONTESTED, 0)
    elif occupant == DOWNED_AGENT:
        revive(world, agent, world.agents[agent_at(world, floor.depth, row, column)])
    elif occupant > DOWNED_AGENT:
        swing(floor, agent, row, column)
    elif use == Use.TASK:
        _work_task(world, floor, agent, row, column)
    elif use == Use.DESCEND or use == Use.ASCEND:
        climb(world, agent, use == Use.DESCEND)
    else:
        _harvest(world, floor, agent, row, column)


@kernel
def _work_task(world: World, floor: Floor, agent: Agent, row: int, column: int) -> None:
    task = task_at(floor, row, column)
    mark_busy(world, floor, task)
    if TASKS[task.kind].method == Method.HANDOVER:
        work_handover(world, floor, task, agent, row != task.row or column != task.column)
    else:
        task.workers |= seat_bit(agent)  # judged once everyone has acted


@kernel
def _harvest(world: World, floor: Floor, agent: Agent, row: int, column: int) -> None:
    kind = floor.tiles[row, column]
    tile = TILES[kind]
    if fumbles(world, agent, tile.role):
        return
    gain_all(agent, tile.gives)
    if tile.use == Use.CHEST:
        gain_all(agent, FLOORS[floor.depth].chest)
        gain(agent, FIRST_POTION + below(world, len(EFFECTS)), 1)
    change_tile(floor, row, column, tile.becomes)
    credit(world, tile.deed, seat_bit(agent))
    report(agent, Outcome.HARVESTED, kind)
