"""The part of the rule book that tells agents how to work together."""

from craftworld.rules import constants as rule
from craftworld.rules.tasks import Method, Task
from craftworld.settings import Settings
from craftworld.text.reply_form import is_muted
from craftworld.text.scope import Scope
from craftworld.text.wording import amounts, listed

RUNE_ACTIONS = listed(f"rune_{rune}" for rune in rule.RUNES)
CROSSING = (
    "The lanes lie south of the bell, and are crossed from the west. Go north or south, on land or "
    "bridge cells, to the row of the safe lane, and answer by stepping east onto its causeway "
    "cell, which turns that column into bridge"
)


def team_rules(settings: Settings, met: Scope) -> dict[str, list[str]]:
    """Return the lines of each section, by title, for the tasks that the team can have `met`."""

    def tasks(method: Method) -> str:
        return "; ".join(_task(task) for task in met.tasks if task.method == method)

    lock = rule.LOCK_STEPS.at(settings.alpha)
    spots = listed(task.spot for task in met.tasks if task.family == "information")
    soft = listed(task.name for task in met.tasks if task.alone)
    return {
        "Trading, with teammates in view": [
            f"request_GOOD asks for it for {rule.REQUEST_STEPS} steps, or until one give or accept "
            "meets it. give hands 1 to the nearest who asks; gear is exchanged for their worse "
            "piece. Nobody can craft a spare, or gear no better than their own: to equip a "
            "teammate, give yours and craft again. While you have a request, offer_GOOD proposes a "
            "one-for-one swap, which a teammate makes with accept. interact revives a downed "
            f"teammate, for your 1 {rule.REVIVAL_COST}."
        ],
        "Team tasks": [
            "Explore to find them. Each worker must hold what a task needs, and gets what it "
            "gives.",
            "Joint: as many agents as it takes face it from different sides and interact on the "
            f"same step. Too few lock it for {lock} steps, and a try while it is locked starts "
            f"the lock again (but a locked {soft} just cannot be tried). Costs come from the "
            f"workers' packs together. {tasks(Method.SYNC)}.",
            "Handover: one agent interacts with the crank, then another with the task itself "
            f"within the next {rule.HANDOVER_STEPS.at(settings.alpha)} steps, or it locks for "
            f"{lock}. {tasks(Method.HANDOVER)}.",
            "Elites stay near their lair, and are wounded only when as many agents as it takes "
            "strike or shoot on the same step, each hard enough to do damage. "
            f"{tasks(Method.STRIKE)}.",
            f"Secrets: one agent stands ON the task's far spot ({spots}) and plays only "
            f"wait{may_talk(settings)}. Another then interacts with the task, which starts an "
            "attempt. From then on only the waiting agent sees the answer; the other has "
            f"{rule.ANSWER_STEPS.at(settings.alpha)} steps to give it. Each right answer brings a "
            f"new one with a new deadline, {rule.CODE_LENGTH.at(settings.alpha)} in all. During an "
            "attempt, a wrong or late answer, or any action but wait on the spot, costs a try and "
            "all progress, and a new attempt must be started; with no tries left it is sealed for "
            "good.",
            f"- Face it and answer with one of {RUNE_ACTIONS}: {tasks(Method.RUNES)}.",
            f"- Start it at its bell. {CROSSING}: {tasks(Method.CROSSING)}.",
        ],
    }


def may_talk(settings: Settings) -> str:
    """Return the clause that lets a waiting agent talk, or nothing if the team is muted."""
    return "" if is_muted(settings) else "; it may talk"


def _task(task: Task) -> str:
    facts = {
        f"needs {amounts(task.needs)}": task.needs,
        f"costs {amounts(task.cost)}": task.cost,
        f"gives {amounts(task.gives)}": task.gives,
        f"a lone try may give {amounts(task.alone)}": task.alone,
        f"a wrong answer hurts {task.backlash}": task.backlash,
        "lights the floor": task.lights_floor,
        "then serves as bench and furnace": task.then and task.then != task.name,
    }
    return f"{task.name} {', '.join(text for text, applies in facts.items() if applies)}".strip()
