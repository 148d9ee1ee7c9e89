"""Updates of the tasks that are being worked or timed: after agents act, and as a step ends."""

from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.state import PLOTS, Floor, Task, World
from craftworld.engine.tables import FLOORS, TASKS
from craftworld.engine.tasks.lifecycle import is_timed, set_timer
from craftworld.engine.tasks.secrets import fail_attempt, is_attending, open_attempt
from craftworld.engine.tasks.timed_tasks import settle_sync
from craftworld.rules.tasks import Method, Stage


@kernel
def settle_tasks(world: World) -> None:
    """Judge the joint tries of this step, once all agents have acted."""
    for depth in range(len(FLOORS)):
        if world.team.busy[depth]:
            _settle_floor(world, world.floors[depth])


@noinline_kernel
def _settle_floor(world: World, floor: Floor) -> None:
    for plot in range(PLOTS):
        task = floor.tasks[plot]
        if world.team.busy[floor.depth] >> plot & 1 and task.workers:
            if TASKS[task.kind].method == Method.SYNC:
                settle_sync(world, floor, task)
            else:
                open_attempt(world, floor, task)
            task.workers = 0


@kernel
def time_tasks(world: World) -> None:
    """End the locks, windows and attempts that do not outlast this step."""
    for depth in range(len(FLOORS)):
        if world.team.busy[depth]:
            _time_floor(world, world.floors[depth])


@noinline_kernel
def _time_floor(world: World, floor: Floor) -> None:
    for plot in range(PLOTS):
        if world.team.busy[floor.depth] >> plot & 1:
            _time_task(world, floor, floor.tasks[plot])
            if not is_timed(floor.tasks[plot]):
                world.team.busy[floor.depth] ^= 1 << plot


@kernel
def _time_task(world: World, floor: Floor, task: Task) -> None:
    expired = world.team.step >= task.until
    if task.secret:
        if expired or not is_attending(world.agents[task.partner], floor, task):
            fail_attempt(world, floor, task)
    elif expired and task.stage == Stage.ACTIVE:  # a handover that nobody finished
        set_timer(world, task, Stage.LOCKED, world.config.lock_steps)
    elif expired and task.stage == Stage.LOCKED:
        task.stage = Stage.READY
