"""Where a mission's tasks and turns went. Each task has one fate, and each turn one use."""

from collections import Counter

import numpy as np

from craftworld.diagnosis.counts import EpisodeCounts
from craftworld.diagnosis.faults import TASKS_HELD
from craftworld.diagnosis.history import History
from craftworld.diagnosis.tasks import moment_of, sightings_that_matter
from craftworld.replay.tries import Result
from craftworld.rules import ACTION, CREATURES, TASKS, TILES
from craftworld.rules.actions import Outcome
from craftworld.rules.constants import ELITE_LEASH
from craftworld.rules.missions import MISSION_TASKS
from craftworld.rules.observation import Status
from craftworld.rules.tasks import Stage

FATES = ("finished", "tried", "seen", "never_found")
USES = ("walking", "waiting", "working", "down", "other")
_AT_HAND = ELITE_LEASH + 1  # cells from a task, so that waiting out of an elite's reach counts

_COUNTED = np.array([task.name in MISSION_TASKS for task in TASKS])
_SPENT = {good for task in TASKS if task.name in MISSION_TASKS for good in task.cost}
_SOURCES = [index for index, tile in enumerate(TILES) if _SPENT & set(tile.gives)]
_ELITES = [index for index, row in enumerate(CREATURES) if row.name in MISSION_TASKS]
_BLOWS = (Outcome.HIT, Outcome.DEFEATED, Outcome.SHRUGGED_OFF)
_WORK = (
    *(Outcome.STARTED, Outcome.ANSWERED, Outcome.COMPLETED, Outcome.TOO_FEW, Outcome.TOO_EARLY),
    *(Outcome.POOL_SHORT, Outcome.WRONG, Outcome.FUMBLED, Outcome.GAVE, Outcome.SWAPPED),
)


def count_fates(history: History, counts: EpisodeCounts) -> None:
    """Add to `counts` how far the team got with each task of the mission in `history`."""
    unfound = Counter(MISSION_TASKS)
    for (place, kind), at in sightings_that_matter(history).items():
        name, fate = TASKS[kind].name, "seen"
        if tries := [it for it in history.tries if it.place == place]:
            won = [it for it in tries if it.result == Result.FINISHED]
            fate, at = ("finished", moment_of(won[0])) if won else ("tried", moment_of(tries[0]))
        counts.add("fate", fate, name, at=at)
        counts.add("fault", "left_untried", "", count=fate == "seen", at=at)
        unfound[name] -= 1
    end = history.record.steps, 0
    for name, count in unfound.items():
        counts.add("fate", "never_found", name, count=count, at=end)
    counts.add("fault", "never_found", "", count=unfound.total(), at=end)
    counts.add("chances", TASKS_HELD, "", count=len(MISSION_TASKS))


def count_uses(history: History, counts: EpisodeCounts) -> None:
    """Add to `counts` what each agent did with each step of the mission in `history`."""
    before, after = history.before, history.after
    outcome, detail, tasks = after["outcome"], after["detail"], before["tasks"]
    ends = [
        np.maximum(abs(tasks[f"{end}south"]), abs(tasks[f"{end}east"])) for end in ("", "spot_")
    ]
    open_tasks = _COUNTED[tasks["kind"]] & (tasks["stage"] != Stage.SEALED)
    at_hand = (open_tasks & (np.minimum(*ends) <= _AT_HAND)).any(axis=-1)
    under_way = (open_tasks & (tasks["stage"] == Stage.ACTIVE)).any(axis=-1)
    # The engine plays an illegal action as `wait`.
    still = (after["action"] == ACTION["wait"]) | (before["legal"] >> after["action"] & 1 == 0)
    still &= before["status"] == Status.UP
    # A try with no knower costs nothing, and is how an actor finds out whether one has come.
    waiting = still & at_hand | (outcome == Outcome.NO_KNOWER)

    working = np.isin(outcome, _WORK) | still & under_way
    working |= np.isin(outcome, _BLOWS) & np.isin(detail, _ELITES)
    working |= (outcome == Outcome.HARVESTED) & np.isin(detail, _SOURCES)
    walking = np.isin(outcome, (Outcome.MOVED, Outcome.TURNED))
    down = before["status"] == Status.DOWN
    marks = {"down": down, "working": working, "walking": walking, "waiting": waiting}
    uses = np.select(list(marks.values()), list(marks), "other")
    for use in USES:
        for step, seat in np.argwhere(uses == use)[:1].tolist():
            counts.add("use", use, count=int((uses == use).sum()), at=(step + 1, seat))
    if wait := counts.examples.get(("use", "waiting")):
        count = counts.counts["use", "waiting"]
        counts.add("fault", "waiting", "", count=count, at=(wait.step, wait.seat))
