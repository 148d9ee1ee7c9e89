"""Information tasks: only the knower sees the answer that the actor must give.

The knower is the agent on the task's marked spot, and the actor is the one at its tile.
An attempt opens when the actor interacts while the knower waits on the marked spot. Each answer is
drawn afresh, and shows only during the attempt. A wrong answer, a late one, or any legal action but
`wait` from the knower ends the attempt and costs a try. So a knower can neither gesture, nor redraw
until an agreed answer comes up: the channel is the only way.
"""

from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.credit import report, report_to_crew, seat_bit
from craftworld.engine.mechanics.survival import wound
from craftworld.engine.rng import below
from craftworld.engine.space import agent_at, arrive_near
from craftworld.engine.state import Agent, Floor, Task, World
from craftworld.engine.tables import AGENT, BRIDGE, CAUSEWAY, NOBODY, TASKS, WAIT
from craftworld.engine.tasks.lifecycle import finish, set_timer
from craftworld.rules.actions import Outcome
from craftworld.rules.constants import CODE_LENGTH, RUNES
from craftworld.rules.observation import Status
from craftworld.rules.tasks import Method, Stage

ANSWERS = len(RUNES)
CAUSEWAY_LENGTH = CODE_LENGTH.tight  # in columns: one for each answer of the longest code


@kernel
def is_attending(agent: Agent, floor: Floor, task: Task) -> bool:
    """Return whether `agent` is a knower: up, on the spot of `task`, and waiting in this step."""
    on_spot = agent.row == task.spot_row and agent.column == task.spot_column
    waiting = agent.status == Status.UP and agent.doing == WAIT
    return on_spot and waiting and agent.floor == floor.depth


@noinline_kernel
def open_attempt(world: World, floor: Floor, task: Task) -> None:
    """Show the first secret of `task` to its knower, or tell its workers that there is none."""
    knower = agent_at(world, floor.depth, task.spot_row, task.spot_column)
    if knower >= 0 and is_attending(world.agents[knower], floor, task):
        task.partner = knower
        _draw_secret(world, task)
        report_to_crew(world, task.workers, Outcome.STARTED, task.kind)
    else:
        report_to_crew(world, task.workers, Outcome.NO_KNOWER, task.kind)


@kernel
def _draw_secret(world: World, task: Task) -> None:
    task.secret = 1 + below(world, ANSWERS)
    set_timer(world, task, Stage.ACTIVE, world.config.answer_steps)


@noinline_kernel
def judge_answer(world: World, floor: Floor, task: Task, agent: Agent, choice: int) -> bool:
    """Judge the rune or lane `choice`, counted from 1, that `agent` gives at `task`.

    Return whether it was right. An answer counts only against a secret that showed in the last
    observation, and only while the knower still waits on its spot.
    """
    # A secret is drawn `answer_steps` before its deadline, and nobody has seen it in that step.
    drawn_this_step = task.until == world.team.step + world.config.answer_steps
    if task.stage != Stage.ACTIVE or drawn_this_step:
        report(agent, Outcome.CONTESTED, 0)
        return False
    knower = world.agents[task.partner]
    if not is_attending(knower, floor, task):
        report(agent, Outcome.NO_KNOWER, task.kind)  # task_updates.py then fails the attempt
        return False
    if choice != task.secret:
        report(agent, Outcome.WRONG, task.kind)
        fail_attempt(world, floor, task)
        wound(world, agent, TASKS[task.kind].backlash)
        return False
    task.progress += 1
    lay_causeway(floor, task)
    if task.progress == task.goal:
        finish(world, floor, task, seat_bit(agent) | seat_bit(knower))
    else:
        _draw_secret(world, task)
        report(agent, Outcome.ANSWERED, task.kind)
    return True


@noinline_kernel
def fail_attempt(world: World, floor: Floor, task: Task) -> None:
    """End the attempt at `task`. It loses its progress and a try, and with none left is sealed."""
    task.progress, task.secret = 0, 0
    task.tries -= 1
    task.stage = Stage.READY if task.tries else Stage.SEALED
    lay_causeway(floor, task)
    for turn in range(world.config.agents):
        agent = world.agents[world.team.order[turn]]
        if agent.floor == floor.depth and floor.tiles[agent.row, agent.column] == CAUSEWAY:
            _wash_ashore(floor, task, agent)


@kernel
def _wash_ashore(floor: Floor, task: Task, agent: Agent) -> None:
    occupant = floor.occupants[agent.row, agent.column]
    floor.occupants[agent.row, agent.column] = NOBODY
    arrive_near(floor, agent, agent.row, task.column - 1)
    if occupant != AGENT:
        floor.occupants[agent.row, agent.column] = occupant


@noinline_kernel
def lay_causeway(floor: Floor, task: Task) -> None:
    """Redraw the causeway of `task`. For any other kind of task, do nothing.

    Its lanes run east, in the rows south of the task's tile. The columns that were passed are
    firm, and so are those that a short code leaves out.
    """
    if TASKS[task.kind].method != Method.CROSSING:
        return
    firm = CAUSEWAY_LENGTH - task.goal + task.progress
    for lane in range(1, ANSWERS + 1):
        for along in range(CAUSEWAY_LENGTH):
            floor.tiles[task.row + lane, task.column + along] = BRIDGE if along < firm else CAUSEWAY
