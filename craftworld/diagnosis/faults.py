"""Blaming what a team left undone on faults, and picking those that are common enough to name.

A fault is counted under ("fault", fault, family), and its chances under ("chances", unit, family).
"""

import statistics
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from craftworld.diagnosis.counts import EpisodeCounts
from craftworld.diagnosis.deaths import Death
from craftworld.diagnosis.history import History
from craftworld.diagnosis.secrets import HEARD, UNKNOWN
from craftworld.diagnosis.tasks import FAMILY_OF, REQUEST, UNANSWERED, moment_of
from craftworld.replay.tries import FAILURES, Place, Result, Try
from craftworld.rules import TASKS
from craftworld.rules.observation import Status
from craftworld.settings import SHUFFLED

TRIED, EPISODES, TURNS, TASKS_HELD = "tried", "episodes", "turns", "tasks"
# What each fault is a share of, if not of its family's tasks that were tried
UNITS = {
    **dict.fromkeys((UNANSWERED, "untried", "only_illegal", "starved", "killed"), EPISODES),
    "left_down": EPISODES,
    **dict.fromkeys(("illegal", "waiting"), TURNS),
    **dict.fromkeys(("never_found", "left_untried"), TASKS_HELD),
}
COMMON, _COMMON_IF_ILLEGAL = 0.25, 0.1
MOSTLY = 0.5


class Blame(NamedTuple):
    """A fault, with a step and a seat that show it."""

    fault: str
    at: tuple[int, int]


def is_common(fault: str, count: int, chances: int) -> bool:
    """Return whether a `fault` that came `count` times in `chances` deserves a finding."""
    return count >= chances * (_COMMON_IF_ILLEGAL if fault == "illegal" else COMMON)


def count_faults(
    history: History, speech: Mapping[Try, str], deaths: Sequence[Death], counts: EpisodeCounts
) -> None:
    """Add the faults in `history`, which is no drill, to `counts`, which holds all else already.

    `speech` says what the knower did before each answer, and `deaths` lists the episode's deaths.
    """
    _count_unfinished_tasks(history, speech, counts)
    lapsed = counts.examples.get(("failed", REQUEST, UNANSWERED))
    if lapsed and not counts.counts["succeeded", REQUEST]:
        counts.add("fault", UNANSWERED, "supply", at=(lapsed.step, lapsed.seat))
    if not history.record.settings.mission:  # which has no time for every family
        _count_untried_families(history, counts)

    counts.add("chances", EPISODES, "")
    if left := [(it.step, it.seat) for key, it in counts.examples.items() if key[0] == "left_down"]:
        counts.add("fault", "left_down", "", at=min(left))
    if (history.frames["status"][-1] == Status.DOWN).all():
        fault, at = blame_death(deaths[-1])
        counts.add("fault", fault, "", at=at)


def count_illegal_fault(history: History, counts: EpisodeCounts) -> None:
    """Add to `counts` its illegal actions, as one fault."""
    counts.add("chances", TURNS, "", count=history.record.actions.size)
    for key, example in list(counts.examples.items()):
        if key[0] == "illegal":
            at = example.step, example.seat
            counts.add("fault", "illegal", "", count=counts.counts[key], at=at)


def blame_death(death: Death) -> Blame:
    """Return the fault of an episode that `death` ended."""
    return Blame("killed" if death.of_wounds else "starved", (death.step, death.seat))


def blame_failures(history: History, failures: list[Try], speech: Mapping[Try, str]) -> Blame:
    """Return the most frequent fault among `failures`."""
    # Trying with no knower costs nothing, so it is the fault only if there is no other.
    failures = [it for it in failures if it.result != Result.NO_KNOWER] or failures
    faults = [_fault(history, it, speech.get(it)) for it in failures]
    fault = statistics.mode(faults)
    return Blame(fault, moment_of(failures[faults.index(fault)]))


def blame_idleness(history: History, tasks: list[str], counts: EpisodeCounts) -> Blame:
    """Return the fault of a team that tried none of these kinds of task."""
    masked = [it for key, it in counts.examples.items() if key[0] == "illegal" and key[3] in tasks]
    sightings = [it for task in tasks if (it := counts.examples.get(("seen", task)))]
    moments = ((it.step, it.seat) for it in masked or sightings)
    first = min(moments, default=(history.record.steps, 0))
    return Blame("only_illegal" if masked else "untried", first)


def _fault(history: History, failure: Try, speech: str | None) -> str:
    """An actor that was not told the answer is not to blame for missing it."""
    if speech and history.record.settings.channel.mode in ("none", "noise", SHUFFLED):
        return "no_channel"
    return speech if speech and speech not in (HEARD, UNKNOWN) else failure.result.value


def _count_unfinished_tasks(
    history: History, speech: Mapping[Try, str], counts: EpisodeCounts
) -> None:
    """Blame each task that was tried, and never finished, on its most frequent fault."""
    by_task: dict[tuple[Place, int], list[Try]] = {}
    for attempt in history.tries:
        by_task.setdefault((attempt.place, attempt.task), []).append(attempt)
    for (_, kind), tries in by_task.items():
        counts.add("chances", TRIED, TASKS[kind].family)
        failures = [it for it in tries if it.result in FAILURES]
        if failures and all(it.result != Result.FINISHED for it in tries):
            fault, at = blame_failures(history, failures, speech)
            counts.add("fault", fault, TASKS[kind].family, at=at)


def _count_untried_families(history: History, counts: EpisodeCounts) -> None:
    """Count an episode for each family that it offered, and blame it if none was tried."""
    for family in dict.fromkeys(FAMILY_OF.values()):
        own = [task for task in FAMILY_OF if FAMILY_OF[task] == family]
        if any(counts.counts["seen", task] for task in own):
            counts.add("chances", EPISODES, family)
            if not any(counts.counts["tried", task] for task in own):
                fault, at = blame_idleness(history, own, counts)
                counts.add("fault", fault, family, at=at)
