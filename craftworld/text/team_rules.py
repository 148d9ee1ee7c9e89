"""The part of the rule book that tells agents how to work together."""

from craftworld.rules import constants as rule
from craftworld.rules.tasks import Method, Task
from craftworld.settings import Settings
from craftworld.text.scope import Scope
from craftworld.text.version import since
from craftworld.text.wording import amounts, listed

RUNE_ACTIONS = listed(f"rune_{rune}" for rune in rule.RUNES)


def team_rules(settings: Settings, met: Scope) -> dict[str, list[str]]:
    """Return the lines of each section, by title, for the tasks that the team can have `met`."""

    def tasks(method: Method) -> str:
        return "; ".join(_task(task) for task in met.tasks if task.method == method)

    lock = rule.LOCK_STEPS.at(settings.alpha)
    spots = listed(task.spot for task in met.tasks if task.family == "information")
    soft = listed(task.name for task in met.tasks if task.alone)
    request_ends = since(2, ", or until one give or accept meets it")
    no_spares = since(
        2,
        " Nobody can craft a spare, or gear no better than their own: to equip a teammate, give "
        "yours and craft again.",
    )
    soft_lock = since(2, f" (but a locked {soft} just cannot be tried)")
    starts = since(2, "starts an attempt. From then on only the", "opens it. Only the")
    deadline = since(2, " with a new deadline")
    again = since(2, "a new attempt must be started", "the task must be opened again")
    during = since(2, "During an attempt, a", "A")
    return {
        "Trading, with teammates in view": [
            f"request_GOOD asks for it for {rule.REQUEST_STEPS} steps{request_ends}. give hands 1 "
            "to the nearest who asks; gear is exchanged for their worse piece."
            f"{no_spares} While you have a request, offer_GOOD proposes a one-for-one swap, which "
            "a teammate makes with accept. interact revives a downed teammate, for your 1 "
            f"{rule.REVIVAL_COST}."
        ],
        "Team tasks": [
            "Explore to find them. Each worker must hold what a task needs, and gets what it "
            "gives.",
            "Joint: as many agents as it takes face it from different sides and interact on the "
            f"same step. Too few lock it for {lock} steps, and a try while it is locked starts "
            f"the lock again{soft_lock}. Costs come from the workers' packs together. "
            f"{tasks(Method.SYNC)}.",
            "Handover: one agent interacts with the crank, then another with the task itself "
            f"within the next {rule.HANDOVER_STEPS.at(settings.alpha)} steps, or it locks for "
            f"{lock}. {tasks(Method.HANDOVER)}.",
            "Elites stay near their lair, and are wounded only when as many agents as it takes "
            f"strike or shoot on the same step. {tasks(Method.STRIKE)}.",
            f"Secrets: one agent stands ON the task's far spot ({spots}) and plays only wait; it "
            f"may talk. Another then interacts with the task, which {starts} waiting "
            f"agent sees the answer; the other has {rule.ANSWER_STEPS.at(settings.alpha)} steps "
            f"to give it. Each right answer brings a new one{deadline}, "
            f"{rule.CODE_LENGTH.at(settings.alpha)} in all. {during} wrong or late answer, or any "
            f"action but wait on the spot, costs a try and all progress, and {again}; "
            "with no tries left it is sealed for good.",
            f"- Face it and answer with {since(2, 'one of ')}{RUNE_ACTIONS}: "
            f"{tasks(Method.RUNES)}.",
            f"- {since(2, 'Start', 'Open')} it at its bell, then cross the causeway from the west: "
            "go north or south on firm cells to the safe lane, and answer by stepping east: "
            f"{tasks(Method.CROSSING)}.",
        ],
    }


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
