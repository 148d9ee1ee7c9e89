"""Tasks of timing: sync, construction and handover."""

from typing import Any

from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.credit import CREW_SIZE, credit, in_crew, report, report_to_crew, seat_bit
from craftworld.engine.mechanics.inventory import gain_all, spend
from craftworld.engine.mechanics.survival import fumbles
from craftworld.engine.state import Agent, Floor, Task, World
from craftworld.engine.tables import BUNDLE, FORAGER, TASKS
from craftworld.engine.tasks.lifecycle import finish, set_timer
from craftworld.rules.achievements import Deed
from craftworld.rules.actions import Outcome
from craftworld.rules.tasks import Stage


@noinline_kernel
def settle_sync(world: World, floor: Floor, task: Task) -> None:
    """Judge this step's tries at a sync task or a site."""
    row, crew = TASKS[task.kind], task.workers
    if task.stage == Stage.LOCKED:
        # Starting the lock again is what keeps repetition from replacing timing.
        set_timer(world, task, Stage.LOCKED, world.config.lock_steps)
        report_to_crew(world, crew, Outcome.TOO_EARLY, task.kind)
    elif CREW_SIZE[crew] < task.agents:
        set_timer(world, task, Stage.LOCKED, world.config.lock_steps)
        report_to_crew(world, crew, Outcome.TOO_FEW, task.kind)
        for seat in range(world.config.agents):
            agent = world.agents[seat]
            if row.soft and in_crew(crew, seat) and not fumbles(world, agent, FORAGER):
                gain_all(agent, row.alone)
    elif _pool_covers(world, crew, row.cost):
        _pay_from_pool(world, crew, row.cost)
        if row.counts_trio and CREW_SIZE[crew] >= 3:
            credit(world, Deed.TRIO, crew)
        finish(world, floor, task, crew)
    else:
        report_to_crew(world, crew, Outcome.POOL_SHORT, task.kind)


@kernel
def _pool_covers(world: World, crew: int, cost: Any) -> bool:
    for line in range(BUNDLE):
        owed = cost[line, 1]
        for seat in range(world.config.agents):
            if in_crew(crew, seat):
                owed -= world.agents[seat].goods[cost[line, 0]]
        if owed > 0:
            return False
    return True


@kernel
def _pay_from_pool(world: World, crew: int, cost: Any) -> None:
    """The crew pays in turns, a unit at a time."""
    for line in range(BUNDLE):
        good, owed, turn = cost[line, 0], cost[line, 1], 0
        while owed > 0:
            agent = world.agents[world.team.order[turn % world.config.agents]]
            if in_crew(crew, agent.seat) and agent.goods[good] > 0:
                spend(agent, good, 1)
                owed -= 1
            turn += 1


@noinline_kernel
def work_handover(world: World, floor: Floor, task: Task, agent: Agent, at_crank: bool) -> None:
    """Have `agent` open the window of `task` if it is `at_crank`, or else finish within it."""
    if at_crank and task.stage == Stage.READY:
        task.partner = agent.seat
        set_timer(world, task, Stage.ACTIVE, world.config.handover_steps)
        report(agent, Outcome.STARTED, task.kind)
    elif not at_crank and task.stage == Stage.ACTIVE:
        starter = world.agents[task.partner]
        outcome, detail = starter.outcome, starter.detail
        finish(world, floor, task, seat_bit(agent) | seat_bit(starter))
        if starter.doing:  # it has moved on, and is told about its own action
            report(starter, outcome, detail)
    else:
        report(agent, Outcome.CONTESTED, 0)
