"""The moments of an episode that are worth a mark on its timeline."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from craftworld.replay.tries import FAILURES, Result, Try, TryFinder
from craftworld.rules import FLOORS, GOODS, TASKS
from craftworld.rules.actions import Outcome
from craftworld.rules.observation import Status, achievement_names

_TRADES: dict[int, str] = {Outcome.GAVE: "gave {}", Outcome.SWAPPED: "swapped for {}"}
_CAUSES = {
    Result.TOO_FEW: "too few",
    Result.TOO_EARLY: "too early",
    Result.SHORT_OF_GOODS: "short of goods",
    Result.NO_KNOWER: "nobody on the spot",
    Result.KNOWER_LEFT: "the knower left",
    Result.WRONG: "wrong answer",
    Result.LATE: "too late",
}
_MISSED_STRIKE = "shrugged off"


class Event(NamedTuple):
    """Something that happened. A joint try gives an equal event for each seat that it concerns."""

    step: int  # the first frame that shows it
    kind: str  # achievement, downed, revived, floor, finished, failed or trade
    seat: int | None  # None for the team's achievements, or if the frames do not say who
    detail: str = ""


class EventFinder:
    """Finds one episode's events as its frames come, as a running game needs."""

    def __init__(self) -> None:
        self._tries = TryFinder()
        self._last: np.ndarray | None = None
        self._count = 0

    def add(self, frames: np.ndarray) -> list[Event]:
        """Return the events in the next `frames`: OBSERVATION records, [frames, agents].

        Steps count from the first frame ever added, and a seat is a column of `frames`.
        """
        before = np.concatenate([frames[:1] if self._last is None else self._last, frames[:-1]])
        tries = self._tries.add(before, frames, self._count)
        events = [event for it in tries for event in _try_events(it)]
        events += _changes(before, frames, self._count)
        self._last, self._count = frames[-1:].copy(), self._count + len(frames)
        return sorted(events, key=lambda event: event.step)


def find_events(chunks: Iterable[np.ndarray]) -> list[Event]:
    """Return the events in `chunks`: consecutive runs of OBSERVATION records, [frames, agents]."""
    finder = EventFinder()
    return [event for chunk in chunks for event in finder.add(chunk)]


def falls_and_revivals(before: np.ndarray, now: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mark who went down and who was revived between OBSERVATION records, [frames, agents].

    An agent can be revived and struck down again in one step, and is then marked in both.
    """
    was_down, is_down = before["status"] == Status.DOWN, now["status"] == Status.DOWN
    struck_again = was_down & is_down & (now["hurt"] > 0) & (now["step"] != before["step"])
    return is_down & ~was_down | struck_again, was_down & ~is_down | struck_again


def _try_events(attempt: Try) -> Iterator[Event]:
    task = TASKS[attempt.task]
    if attempt.result == Result.FINISHED:
        kind, detail = "finished", task.name
    elif attempt.result in FAILURES:
        cause = _MISSED_STRIKE if task.creature else _CAUSES[attempt.result]
        kind, detail = "failed", f"{task.name}: {cause}"
    else:
        return
    for seat in attempt.seats or (None,):
        yield Event(attempt.step, kind, seat, detail)


def _changes(before: np.ndarray, now: np.ndarray, start: int) -> Iterator[Event]:
    for row, seat in np.argwhere(np.isin(now["outcome"], list(_TRADES))).tolist():
        good = now["detail"][row, seat]
        name = GOODS[good].name if good < len(GOODS) else "?"
        yield Event(start + row, "trade", seat, _TRADES[now["outcome"][row, seat]].format(name))
    falls, revivals = falls_and_revivals(before, now)
    for kind, marked in (("revived", revivals), ("downed", falls)):
        for row, seat in np.argwhere(marked).tolist():
            yield Event(start + row, kind, seat)
    for row, seat in np.argwhere(before["floor"] != now["floor"]).tolist():
        yield Event(start + row, "floor", seat, FLOORS[now["floor"][row, seat]].name)
    earned = now["achievements"][:, 0] & ~before["achievements"][:, 0]
    for row in np.flatnonzero(earned.any(axis=1)).tolist():
        for name in achievement_names(earned[row]):
            yield Event(start + row, "achievement", None, name)
