"""Blaming what a team left undone on faults, and picking those that are common enough to name.

A fault is counted under ("fault", fault, family), and its chances under ("chances", unit, family).
"""

import statistics
from collections.abc import Mapping, Sequence

from craftworld.diagnosis.counts import EpisodeCounts
from craftworld.diagnosis.deaths import Death
from craftworld.diagnosis.history import History
from craftworld.diagnosis.secrets import HEARD, UNKNOWN
from craftworld.diagnosis.tasks import FAMILY_OF, REQUEST, UNANSWERED, moment_of, tasks_that_matter
from craftworld.replay.tries import FAILURES, Place, Result, Try
from craftworld.rules import TASKS
from craftworld.rules.drills import Ending
from craftworld.rules.observation import Status

TRIED, EPISODES, TURNS = "tried", "episodes", "turns"
# What each fault is a share of, if not of its family's tasks that were tried
UNITS = {
    **dict.fromkeys(
        (UNANSWERED, "untried", "only_illegal", "out_of_time", "starved", "killed"), EPISODES
    ),
    "illegal": TURNS,
}
_COMMON, _COMMON_OF_TURNS = 0.25, 0.1


def is_common(fault: str, count: int, chances: int) -> bool:
    """Return whether a `fault` that came `count` times in `chances` deserves a finding."""
    return count >= chances * (_COMMON_OF_TURNS if UNITS.get(fault) == TURNS else _COMMON)


def count_faults(
    history: History, speech: Mapping[Try, str], deaths: Sequence[Death], counts: EpisodeCounts
) -> None:
    """Add the faults in `history` to `counts`, which holds everything else already.

    `speech` says what the knower did before each answer, and `deaths` lists the episode's deaths.
    """
    tasks = tasks_that_matter(history)
    _blame_tasks(history, tasks, speech, counts)
    lapsed = counts.examples.get(("failed", REQUEST, UNANSWERED))
    if REQUEST in tasks and lapsed and not counts.counts["succeeded", REQUEST]:
        counts.add("fault", UNANSWERED, "supply", at=(lapsed.step, lapsed.seat))
    _blame_idleness(history, tasks, counts)

    counts.add("chances", EPISODES, "")
    all_down = (history.frames["status"][-1] == Status.DOWN).all()
    if all_down or history.ending == Ending.AGENT_DOWN:
        last = deaths[-1]
        counts.add("fault", "killed" if last.of_wounds else "starved", "", at=last[:2])

    counts.add("chances", TURNS, "", count=history.record.actions.size)
    for key, example in list(counts.examples.items()):
        if key[0] == "illegal":
            at = example.step, example.seat
            counts.add("fault", "illegal", "", count=counts.counts[key], at=at)


def _blame_tasks(
    history: History, tasks: list[str], speech: Mapping[Try, str], counts: EpisodeCounts
) -> None:
    """Blame each task that was tried, and never finished, on its most frequent fault."""
    by_task: dict[tuple[Place, int], list[Try]] = {}
    for attempt in history.tries:
        if TASKS[attempt.task].name in tasks:
            by_task.setdefault((attempt.place, attempt.task), []).append(attempt)
    for (_, kind), tries in by_task.items():
        counts.add("chances", TRIED, TASKS[kind].family)
        failures = [it for it in tries if it.result in FAILURES]
        if failures and all(it.result != Result.FINISHED for it in tries):
            # Trying with no knower costs nothing, so it is the fault only if there is no other.
            failures = [it for it in failures if it.result != Result.NO_KNOWER] or failures
            faults = [_fault(history, it, speech.get(it)) for it in failures]
            fault = statistics.mode(faults)
            at = moment_of(failures[faults.index(fault)])
            counts.add("fault", fault, TASKS[kind].family, at=at)


def _fault(history: History, failure: Try, speech: str | None) -> str:
    """An actor that was not told the answer is not to blame for missing it."""
    if speech and history.record.settings.channel.mode in ("none", "noise"):
        return "no_channel"
    return speech if speech and speech not in (HEARD, UNKNOWN) else failure.result.value


def _blame_idleness(history: History, tasks: list[str], counts: EpisodeCounts) -> None:
    """Count an episode for each family that it offered, and blame it if none was tried."""
    record = history.record
    for family in dict.fromkeys(FAMILY_OF[task] for task in tasks):
        own = [task for task in tasks if FAMILY_OF[task] == family]
        sightings = [it for task in own if (it := counts.examples.get(("seen", task)))]
        if not sightings and not record.settings.drill:
            continue
        counts.add("chances", EPISODES, family)
        if not any(counts.counts["tried", task] for task in own):
            examples = counts.examples.items()
            masked = [it for key, it in examples if key[0] == "illegal" and key[3] in own]
            moments = ((it.step, it.seat) for it in masked or sightings)
            first = min(moments, default=(record.steps, 0))
            counts.add("fault", "only_illegal" if masked else "untried", family, at=first)
        elif history.ending == Ending.OUT_OF_TIME and not any(
            key[0] == "failed" and key[1] in own for key in counts.counts
        ):
            counts.add("fault", "out_of_time", family, at=(record.steps, 0))
