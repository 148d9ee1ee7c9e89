"""What all coordination tasks share: their timers, and finishing."""

from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.credit import credit, in_crew, report_to_crew
from craftworld.engine.mechanics.inventory import gain_all
from craftworld.engine.space import change_tile, light_up, plot_at
from craftworld.engine.state import MAP_ROWS, Floor, Task, World
from craftworld.engine.tables import TASKS
from craftworld.rules.actions import Outcome
from craftworld.rules.tasks import Stage


@kernel
def mark_busy(world: World, floor: Floor, task: Task) -> None:
    """Have the end of each step look at a task, until it has no timer running."""
    world.team.busy[floor.depth] |= 1 << plot_at(task.row, task.column)


@kernel
def set_timer(world: World, task: Task, stage: int, steps: int) -> None:
    """Put `task` into `stage` for the next `steps` steps."""
    task.stage, task.until = stage, world.team.step + steps


@kernel
def is_timed(task: Task) -> bool:
    """Return whether `task` is in a stage that ends by itself."""
    return task.stage == Stage.LOCKED or task.stage == Stage.ACTIVE


@noinline_kernel
def finish(world: World, floor: Floor, task: Task, crew: int) -> None:
    """Complete `task`: give `crew` its goods and the credit, and change its tile."""
    row = TASKS[task.kind]
    for seat in range(world.config.agents):
        if in_crew(crew, seat):
            gain_all(world.agents[seat], row.gives)
    credit(world, row.deed, crew)
    _count_for_mission(world, floor, task)
    report_to_crew(world, crew, Outcome.COMPLETED, task.kind)
    change_tile(floor, task.row, task.column, row.becomes)
    if row.lights_floor:
        light_up(floor, 0, 0, MAP_ROWS, MAP_ROWS)
    task.stage, task.secret = Stage.DONE, 0
    if row.then:
        task.kind, task.stage, task.agents = row.then, Stage.READY, 2


@kernel
def _count_for_mission(world: World, floor: Floor, task: Task) -> None:
    """Each of the meadow's plots counts once, so the task that takes a site's place does not."""
    team, plot = world.team, plot_at(task.row, task.column)
    if floor.depth == 0 and team.mission_plots >> plot & 1:
        team.mission_plots ^= 1 << plot
        team.finished[team.tasks_finished] = task.kind
        team.tasks_finished += 1
