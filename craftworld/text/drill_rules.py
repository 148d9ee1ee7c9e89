"""A drill in words: its goal, how it ends, and only the rules that bear on it."""

from craftworld.rules import CREATURE, CREATURES, TASK, TASKS
from craftworld.rules import constants as rule
from craftworld.rules.drills import DRILL, DRILLS, FULL_LEVEL, Drill, is_strict, step_limit
from craftworld.rules.tasks import Method, Task
from craftworld.settings import Settings
from craftworld.text.team_rules import RUNE_ANSWERS

_LOCKING = (Method.SYNC, Method.HANDOVER)
_SECRET = (Method.RUNES, Method.CROSSING)


def drill_goal(settings: Settings) -> str:
    """Return the goal of the drill that `settings` name, its step limit, and how it is lost."""
    drill, task = _rows(settings)
    losses = [f"{'another' if drill.starts_down else 'an'} agent's health reaches 0"]
    if task.method in _LOCKING and is_strict(settings):
        losses.insert(0, "a failed try locks the task")
    elif task.method in _SECRET:
        losses.insert(0, "the task has no tries left")
    limit = step_limit(settings)
    return (
        f"You play a short drill of the game craftworld, in a team of {settings.num_agents}. "
        f"{drill.goal} Nothing else scores. You have {limit} steps, 0 to {limit - 1}. The drill "
        f"is lost at once if {' or '.join(losses)}."
    )


def drill_rules(settings: Settings) -> list[str]:
    """Return the lines that say how to win the drill that `settings` name."""
    drill, task = _rows(settings)
    if drill.starts_down:
        return [_rescue()]
    lines = {
        Method.NONE: _swap,
        Method.SYNC: _joint,
        Method.HANDOVER: _handover,
        Method.STRIKE: _elite,
        Method.RUNES: _secret,
        Method.CROSSING: _secret,
    }[task.method](task, settings)
    if task.method:
        where = "The task is near" if settings.drill_level <= FULL_LEVEL else "Explore to find it"
        lines.append(f"{where}. Once it is in your view, its place and state are listed.")
    return lines


def _rows(settings: Settings) -> tuple[Drill, Task]:
    drill = DRILLS[DRILL[str(settings.drill)]]
    return drill, TASKS[TASK[drill.task]]


def _window(steps: int, settings: Settings) -> str:
    """Easy levels have longer timers than the difficulty's, which the task's line shows."""
    return f"within {steps} steps" if settings.drill_level >= FULL_LEVEL else "while it is OPEN"


def _joint(task: Task, settings: Settings) -> list[str]:
    text = (
        f"As many agents as the {task.name} takes, or more, each stand next to it, face it, and "
        "interact on the same step. If too few interact, it locks."
    )
    if not is_strict(settings):
        again = "it cannot be tried" if task.alone else "a try starts the lock again"
        text += f" While it is locked {again}."
    if task.cost:
        text += " Its cost comes from the packs of those who interact, together."
    return [text]


def _handover(task: Task, settings: Settings) -> list[str]:
    window = _window(rule.HANDOVER_STEPS.at(settings.alpha), settings)
    return [
        f"One agent faces the {task.spot} and interacts. On a later step, {window}, another must "
        f"face the {task.name} and interact, or it locks."
    ]


def _elite(task: Task, settings: Settings) -> list[str]:
    elite = CREATURES[CREATURE[task.creature]]
    return [
        f"interact strikes the creature that you face. The {elite.name} is wounded only when as "
        f"many agents as it takes strike on the same step. It has {elite.health} health, takes "
        f"{elite.hide} less from each blow, stays near its lair, and hits an agent beside it for "
        f"{elite.damage} every {elite.pause} steps."
    ]


def _secret(task: Task, settings: Settings) -> list[str]:
    window = _window(rule.ANSWER_STEPS.at(settings.alpha), settings)
    answering = (
        "The causeway lies south of the bell, and is crossed from the west. Go north or south on "
        "firm cells to the row of the safe lane, and answer by stepping east"
        if task.method == Method.CROSSING
        else RUNE_ANSWERS
    )
    hurts = f" A wrong answer also costs {task.backlash} health." if task.backlash else ""
    return [
        f"One agent stands ON the {task.spot} and plays only wait; it may talk. Another then faces "
        f"the {task.tile} and interacts, which opens the task. Only the waiting agent sees the "
        f"answer, and the other must give it {window}. {answering}.",
        "Each right answer brings a new one, until all are given. A wrong or late answer, or any "
        f"action but wait on the {task.spot}, costs a try and all progress, and the task must be "
        f"opened again.{hurts}",
    ]


def _swap(task: Task, settings: Settings) -> list[str]:
    return [
        "A swap is one for one, between agents in view of each other, and takes three steps: one "
        "agent plays request_GOOD for the good that it wants, then offer_GOOD for the good that "
        "it pays with; then the other plays accept. A swap ends the request and the offer, so "
        "each swap needs new ones. give is a gift and does not count, nor does a swap of goods "
        "that came from a teammate."
    ]


def _rescue() -> str:
    return (
        f"An agent with a {rule.REVIVAL_COST} revives a downed teammate by standing next to it, "
        "facing it, and playing interact. A downed agent can only wait and talk. eat would use up "
        f"the {rule.REVIVAL_COST}."
    )
