"""A mission in words: its goal, its tasks, and only the rules that bear on them."""

from collections import Counter

from craftworld.rules import ACTION, ACTION_ROWS, CREATURE, CREATURES, GOOD, GOODS, TASKS
from craftworld.rules import constants as rule
from craftworld.rules.actions import Effect
from craftworld.rules.drills import step_limit
from craftworld.rules.missions import GEAR, MISSION, MISSION_TASKS, MISSIONS
from craftworld.rules.tasks import Method, Task
from craftworld.settings import Settings
from craftworld.text.scope import scope
from craftworld.text.team_rules import CROSSING, RUNE_ACTIONS, may_talk
from craftworld.text.wording import amounts, listed

_COUNTS = Counter(MISSION_TASKS)
_TASKS = [task for task in TASKS if task.name in _COUNTS]
_SPENT = {good for task in _TASKS for good in task.cost}


def mission_goal(settings: Settings) -> str:
    """Return the goal of the mission that `settings` name, its step limit, and how it starts."""
    limit = step_limit(settings)
    return (
        f"You play a mission of the game craftworld, in a team of {settings.num_agents} that "
        f"starts scattered. {MISSIONS[MISSION[str(settings.mission)]].goal} Each counts the same, "
        f"whoever does it, and nothing else scores. You have {limit} steps, 0 to {limit - 1}. "
        f"Everyone has a {amounts(GEAR)}, enough for every task. Nobody needs to eat, drink, "
        "craft or sleep, which wastes many steps."
    )


def mission_goods(settings: Settings) -> list[str]:
    """Return the lines on gathering and passing what tasks cost, and on going down."""
    met = scope(0)
    placed = {action.subject for action in met.actions if action.effect == Effect.PLACE}
    sources = [it for it in met.tiles if _SPENT & set(it.gives) and it.name not in placed]
    by_role = (
        f"a {role} gets "
        + listed(f"{amounts(it.gives)} from {it.name}" for it in sources if it.role == role)
        for role in dict.fromkeys(tile.role for tile in sources)
    )
    others = f"Other roles fail at it {100 * settings.alpha:g}% of the time."
    most = max(GOODS[GOOD[good]].most for good in _SPENT)
    return [
        f"By interact, {'; '.join(by_role)}. {others} You carry at most {most} of each, and "
        f"lose any more. request_GOOD asks for 1 for {rule.REQUEST_STEPS} steps, and a teammate "
        "that sees you hands it over with the action give. "
        f"place_bridge spans water for {amounts(ACTION_ROWS[ACTION['place_bridge']].cost)}.",
        "interact strikes a creature. At 0 health you are down, until a teammate with a "
        f"{rule.REVIVAL_COST} faces you and interacts.",
    ]


def mission_tasks(settings: Settings) -> list[str]:
    """Return the lines that say how each task is done, and what it gives and costs."""

    def tasks(method: Method) -> str:
        return "; ".join(_task(task) for task in _TASKS if task.method == method)

    alpha = settings.alpha
    lock = rule.LOCK_STEPS.at(alpha)
    soft = listed(task.name for task in _TASKS if task.alone)
    sequels = (
        f" A finished {task.name} leaves the task {task.then}, which does not count."
        for task in _TASKS
        if task.then
    )
    several = listed(f"{count} {name} tasks" for name, count in _COUNTS.items() if count > 1)
    spots = listed(task.spot for task in _TASKS if task.family == "information")
    elite = CREATURES[CREATURE[next(task.creature for task in _TASKS if task.creature)]]
    return [
        f"An unfinished task is listed when in view ({rule.VIEW_COLUMNS} by {rule.VIEW_ROWS} "
        f"cells), with how many agents it takes. The meadow has {several}, and one of each other "
        "task. Every agent that takes part, at either end, gets all that it gives. No count "
        f"of finished tasks is shown.{''.join(sequels)}",
        "Joint: the agents that it takes stand next to it, face it, and interact on the same step. "
        f"Too few lock it for {lock} steps, and a try while it is locked starts the lock "
        f"again (a locked {soft} just cannot be tried). A cost comes from the packs of those who "
        "interact, in turn; if together they hold too little, nothing happens. "
        f"{tasks(Method.SYNC)}.",
        "Handover: one agent interacts with the crank, then another with the task itself within "
        f"the next {rule.HANDOVER_STEPS.at(alpha)} steps, or it locks for {lock}. "
        f"{tasks(Method.HANDOVER)}.",
        "Elite: it is wounded only when that many agents strike it on the same step, and each "
        f"one's blow takes {rule.SWORD_DAMAGE[GEAR['sword']] - elite.hide} of its {elite.health} "
        f"health. {tasks(Method.STRIKE)}.",
        f"Secret: one agent stands ON the task's far spot ({spots}) and waits{may_talk(settings)}. "
        "Another then interacts with the task, which starts an attempt. Only the waiting agent "
        f"sees the answer, and the other has {rule.ANSWER_STEPS.at(alpha)} steps to give it. Each "
        f"right answer brings a new one, {rule.CODE_LENGTH.at(alpha)} in all. In an attempt, a "
        "wrong or late answer, or any action but wait on the spot, costs all progress and one of "
        f"its {rule.TRIES.at(alpha)} tries.",
        f"- Face it and answer with one of {RUNE_ACTIONS}: {tasks(Method.RUNES)}.",
        f"- Start it at its bell. {CROSSING}: {tasks(Method.CROSSING)}.",
    ]


def _task(task: Task) -> str:
    facts = {
        f"costs {amounts(task.cost)}": task.cost,
        f"gives {amounts(task.gives)}": task.gives,
        f"a wrong answer hurts {task.backlash}": task.backlash,
    }
    return f"{task.name} {listed(text for text, applies in facts.items() if applies)}"
