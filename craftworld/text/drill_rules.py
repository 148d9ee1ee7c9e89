"""A drill in words: its goal, how it ends, and only the rules that bear on it."""

from craftworld.rules import CREATURE, CREATURES, TASK, TASKS
from craftworld.rules import constants as rule
from craftworld.rules.creatures import Temper
from craftworld.rules.drills import DRILL, DRILLS, FULL_LEVEL, Drill, is_strict, step_limit
from craftworld.rules.tasks import Method, Task
from craftworld.settings import Settings
from craftworld.text.scope import scope
from craftworld.text.team_rules import CROSSING, RUNE_ACTIONS, may_talk
from craftworld.text.wording import amounts, listed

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


def drill_land() -> str:
    """Return where an agent in any drill or mission can walk, and what can hurt it there."""
    met = scope(0)
    elites = (
        f" A {it.name} stays within {rule.ELITE_LEASH} cells of its lair, and hits an agent beside "
        f"it for {it.damage} every {it.pause} steps."
        for it in met.creatures
        if it.temper == Temper.ELITE
    )
    hostile = (it.name for it in met.creatures if it.temper in (Temper.MELEE, Temper.RANGED))
    return (
        f"You can walk only on {listed(tile.name for tile in met.tiles if tile.walkable)}. "
        f"A {' or '.join(hostile)} may attack you.{''.join(elites)}"
    )


def drill_rules(settings: Settings) -> list[str]:
    """Return the lines that say how to win the drill that `settings` name."""
    drill, task = _rows(settings)
    if task.method == Method.NONE:
        return [_rescue() if drill.starts_down else _swap(), "Ignore any task that is listed."]
    lines = {
        Method.SYNC: _joint,
        Method.HANDOVER: _handover,
        Method.STRIKE: _elite,
        Method.RUNES: _secret,
        Method.CROSSING: _secret,
    }[task.method](task, settings)
    tool = f"It needs a {amounts(task.needs)}, which everyone has. " if task.needs else ""
    near = settings.drill_level <= FULL_LEVEL
    where = "at the start some agent sees it" if near else "explore to find it"
    return [*lines, f"{tool}Only the task {task.name} matters. It is listed when in view; {where}."]


def _rows(settings: Settings) -> tuple[Drill, Task]:
    drill = DRILLS[DRILL[str(settings.drill)]]
    return drill, TASKS[TASK[drill.task]]


def _window(steps: int, settings: Settings) -> str:
    """Easy levels have longer timers than the difficulty's, which the task's line shows."""
    return f"within {steps} steps" if settings.drill_level >= FULL_LEVEL else "by the step shown"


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
    sword = _rows(settings)[0].gear[0]["sword"]
    return [
        f"interact strikes the creature that you face. The {elite.name} is wounded only when as "
        "many agents as it takes strike on the same step. Then each blow of a "
        f"{amounts({'sword': sword})}, which everyone has, takes "
        f"{rule.SWORD_DAMAGE[sword] - elite.hide} of its health, which is {elite.health} when it "
        "is unwounded."
    ]


def _secret(task: Task, settings: Settings) -> list[str]:
    window = _window(rule.ANSWER_STEPS.at(settings.alpha), settings)
    answering = (
        CROSSING
        if task.method == Method.CROSSING
        else f"To answer, face the {task.tile} and play one of {RUNE_ACTIONS}"
    )
    hurts = f" A wrong answer also costs {task.backlash} health." if task.backlash else ""
    return [
        f"One agent stands ON the {task.spot} and waits{may_talk(settings)}. Another faces the "
        f"{task.tile} and interacts, which starts an attempt, or does no harm if nobody waits "
        f"there. Only then is an answer shown, to the waiting agent alone. The other must give it "
        f"{window}. {answering}.",
        "Each right answer brings a new one with a new deadline, until all are given. During an "
        f"attempt, a wrong or late answer, or any action but wait on the {task.spot}, costs a try "
        f"and all progress, and a new attempt must be started.{hurts}",
    ]


def _swap() -> str:
    return (
        "A swap is one for one, in three steps. With any teammate in view, one agent plays "
        "request_GOOD for what it wants, then offer_GOOD for what it pays; then another, with the "
        "asker in view, plays accept. That ends the asker's request and offer, but not any that "
        "the other has made. Nothing shows the count of swaps, so keep it yourselves. Gifts "
        "(give), the smith's swaps, and swaps of goods that came from a teammate do not count."
    )


def _rescue() -> str:
    return (
        f"An agent with a {rule.REVIVAL_COST} revives a downed teammate by standing next to it, "
        "facing it, and playing interact. A downed agent cannot move. eat would use up "
        f"the {rule.REVIVAL_COST}."
    )
