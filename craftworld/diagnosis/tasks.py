"""Counting the tasks that a team saw, tried and finished, and how its tries went."""

import numpy as np

from craftworld.diagnosis.counts import EpisodeCounts
from craftworld.diagnosis.history import History, is_of_mission
from craftworld.replay.events import falls_and_revivals
from craftworld.replay.tries import FAILURES, PLOT_LINES, Place, Result, Try
from craftworld.rules import ACTION_ROWS, TASKS
from craftworld.rules.actions import Effect, Outcome
from craftworld.rules.constants import PLOTS_ACROSS
from craftworld.rules.drills import DRILL, DRILLS
from craftworld.rules.missions import MISSION_TASKS
from craftworld.rules.observation import Status

# The supply family has no tasks on the map, so these two stand in for them.
REQUEST, RESCUE = "request", "rescue"
UNANSWERED = "unanswered"
FAMILY_OF = {task.name: task.family for task in TASKS[1:]} | {REQUEST: "supply", RESCUE: "supply"}

_REQUESTED = np.array([row.effect == Effect.REQUEST for row in ACTION_ROWS])


def moment_of(attempt: Try) -> tuple[int, int]:
    """Return the step of a try, and the first seat that it concerns."""
    return attempt.step, attempt.seats[0]


def tasks_that_matter(history: History) -> list[str]:
    """Return the kinds of task that can earn anything in `history`: in a drill, only its own."""
    if history.record.settings.mission:
        return list(dict.fromkeys(MISSION_TASKS))
    name = history.record.settings.drill
    if name is None:
        return list(FAMILY_OF)
    drill = DRILLS[DRILL[name]]
    if drill.task in FAMILY_OF:
        return [drill.task]
    return [RESCUE if drill.starts_down else REQUEST]


def sightings_that_matter(history: History) -> dict[tuple[Place, int], tuple[int, int]]:
    """Return the step and seat that first saw each such task in `history`, by place and kind."""
    matter, in_mission = tasks_that_matter(history), history.record.settings.mission
    return {
        (place, kind): at
        for (place, kind), at in _first_sightings(history.frames).items()
        if (is_of_mission(place, kind) if in_mission else TASKS[kind].name in matter)
    }


def count_tasks(history: History, counts: EpisodeCounts) -> None:
    """Add to `counts` the map's tasks in `history`, and the tries at them."""
    tried = {(it.place, it.task) for it in history.tries}
    finished = {(it.place, it.task) for it in history.tries if it.result == Result.FINISHED}
    for (place, kind), at in sightings_that_matter(history).items():
        name = TASKS[kind].name
        counts.add("seen", name, at=at)
        counts.add("tried" if (place, kind) in tried else "untried", name, at=at)
        counts.add("finished", name, count=(place, kind) in finished)
    for attempt in history.tries:
        name, at = TASKS[attempt.task].name, moment_of(attempt)
        if attempt.result in FAILURES:
            counts.add("failed", name, attempt.result.value, at=at)
        elif attempt.result == Result.FINISHED:
            counts.add("succeeded", name, at=at)
        elif attempt.result == Result.LANDED:
            counts.add("landed", name, at=at)


def count_requests(history: History, counts: EpisodeCounts) -> None:
    """Add to `counts` the requests in `history`. Renewing one that stands is no new request."""
    before, after = history.before, history.after
    filled = after["received"] != 0
    stands = (before["request"] != 0) & ~filled
    asked = _REQUESTED[after["action"]] & (after["outcome"] == Outcome.DONE)
    lapsed = stands & (after["request"] != before["request"])
    posted = asked & (~stands | lapsed) & (after["request"] != 0)
    for topic in ("seen", "tried"):
        _count_marks(counts, posted, topic, REQUEST)
    for topic in ("finished", "succeeded"):
        _count_marks(counts, filled, topic, REQUEST)
    _count_marks(counts, lapsed, "failed", REQUEST, UNANSWERED)


def count_rescues(history: History, counts: EpisodeCounts) -> None:
    """Add to `counts` each time in `history` that an agent was down and a teammate was not."""
    down = history.frames["status"] == Status.DOWN
    falls, revivals = falls_and_revivals(history.before, history.after)
    fallen = np.concatenate([down[:1], falls]) & ~down.all(axis=1, keepdims=True)
    for step, seat in np.argwhere(fallen).tolist():
        counts.add("seen", RESCUE, at=(step, seat))
        if revivals[step:, seat].any():
            revived = step + 1 + int(revivals[step:, seat].argmax())
            for topic in ("tried", "finished", "succeeded"):
                counts.add(topic, RESCUE, at=(revived, seat))
        else:
            counts.add("untried", RESCUE, at=(step, seat))


def _count_marks(counts: EpisodeCounts, marks: np.ndarray, *key: str) -> None:
    """Count the marks among [steps, agents], whose first row is frame 1."""
    for row, seat in np.argwhere(marks)[:1].tolist():
        counts.add(*key, count=int(marks.sum()), at=(row + 1, seat))


def _first_sightings(frames: np.ndarray) -> dict[tuple[Place, int], tuple[int, int]]:
    """Return the step and seat at which each task first came into view, by its place and kind."""
    steps, seats, entries = np.nonzero(frames["tasks"]["kind"])
    floors, rows, columns = (
        frames[name][steps, seats].astype(int) for name in ("floor", "row", "column")
    )
    kinds, south, east = (
        frames["tasks"][name][steps, seats, entries] for name in ("kind", "south", "east")
    )
    plots = PLOT_LINES[rows + south] * PLOTS_ACROSS + PLOT_LINES[columns + east]
    _, firsts = np.unique((floors * PLOTS_ACROSS**2 + plots) * len(TASKS) + kinds, True)
    return {
        ((int(floors[it]), int(plots[it])), int(kinds[it])): (int(steps[it]), int(seats[it]))
        for it in firsts
    }
