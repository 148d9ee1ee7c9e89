"""Blaming each failure on one fault, and picking the faults that are common enough to name.

A fault is counted under ("fault", fault, family), and its chances under ("chances", unit, family).
"""

from collections.abc import Mapping, Sequence

from craftworld.diagnosis.counts import EpisodeCounts
from craftworld.diagnosis.deaths import Death
from craftworld.diagnosis.history import History
from craftworld.diagnosis.secrets import HEARD, UNKNOWN
from craftworld.diagnosis.tasks import FAMILY_OF, REQUEST, RESCUE, UNANSWERED, moment_of
from craftworld.replay.tries import FAILURES, Result, Try
from craftworld.rules import TASKS
from craftworld.rules.drills import DRILL, DRILLS, Ending
from craftworld.rules.observation import Status

TRIES, REQUESTS, EPISODES, TURNS = "tries", "requests", "episodes", "turns"
# What each fault is a share of, if not of its family's tries
UNITS = {
    UNANSWERED: REQUESTS,
    **dict.fromkeys(("untried", "out_of_time", "starved", "killed"), EPISODES),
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
    tasks = _tasks_that_matter(history)
    _blame_tries(history, tasks, speech, counts)
    if REQUEST in tasks:
        lapsed = "failed", REQUEST, UNANSWERED
        chances = counts.counts[lapsed] + counts.counts["succeeded", REQUEST]
        counts.add("chances", REQUESTS, "supply", count=chances)
        _copy(counts, lapsed, UNANSWERED, "supply")
    _blame_idleness(history, tasks, counts)

    counts.add("chances", EPISODES, "")
    all_down = (history.frames["status"][-1] == Status.DOWN).all()
    if all_down or history.ending == Ending.AGENT_DOWN:
        last = deaths[-1]
        counts.add("fault", "killed" if last.of_wounds else "starved", "", at=last[:2])

    counts.add("chances", TURNS, "", count=history.record.actions.size)
    for key in [key for key in counts.counts if key[0] == "illegal"]:
        _copy(counts, key, "illegal", "")


def _tasks_that_matter(history: History) -> list[str]:
    """In a drill, the tasks that happen to lie around its own earn nothing."""
    name = history.record.settings.drill
    if name is None:
        return list(FAMILY_OF)
    drill = DRILLS[DRILL[name]]
    if drill.task in FAMILY_OF:
        return [drill.task]
    return [RESCUE if drill.starts_down else REQUEST]


def _blame_tries(
    history: History, tasks: list[str], speech: Mapping[Try, str], counts: EpisodeCounts
) -> None:
    closed = history.record.settings.channel.mode in ("none", "noise")
    for attempt in history.tries:
        task = TASKS[attempt.task]
        if task.name not in tasks or attempt.result in (Result.STARTED, Result.ANSWERED):
            continue
        counts.add("chances", TRIES, task.family)
        if attempt.result not in FAILURES:
            continue
        # An actor that was not told the answer is not to blame for missing it.
        fault = attempt.result.value
        if attempt in speech and closed:
            fault = "no_channel"
        elif speech.get(attempt, HEARD) not in (HEARD, UNKNOWN):
            fault = speech[attempt]
        counts.add("fault", fault, task.family, at=moment_of(attempt))


def _blame_idleness(history: History, tasks: list[str], counts: EpisodeCounts) -> None:
    """Count an episode for each family that it offered, and blame it if none was tried."""
    record = history.record
    if record.settings.drill and not record.complete:
        return
    for family in dict.fromkeys(FAMILY_OF[task] for task in tasks):
        own = [task for task in tasks if FAMILY_OF[task] == family]
        sightings = [it for task in own if (it := counts.examples.get(("seen", task)))]
        if not sightings and not record.settings.drill:
            continue
        counts.add("chances", EPISODES, family)
        if not any(counts.counts["tried", task] for task in own):
            first = min(((it.step, it.seat) for it in sightings), default=(record.steps, 0))
            counts.add("fault", "untried", family, at=first)
        elif history.ending == Ending.OUT_OF_TIME and not any(
            key[0] == "failed" and key[1] in own for key in counts.counts
        ):
            counts.add("fault", "out_of_time", family, at=(record.steps, 0))


def _copy(counts: EpisodeCounts, key: tuple[str, ...], fault: str, family: str) -> None:
    if example := counts.examples.get(key):
        at = example.step, example.seat
        counts.add("fault", fault, family, count=counts.counts[key], at=at)
