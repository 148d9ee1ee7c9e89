"""The moments of an episode that are worth a mark on its timeline."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from craftworld.rules import CREATURES, FLOORS, GOODS, TASKS
from craftworld.rules.actions import Outcome
from craftworld.rules.observation import Status, achievement_names
from craftworld.rules.table import Named

# For each outcome: the event's kind, its wording, and the table that its `detail` indexes
_OUTCOMES: dict[int, tuple[str, str, tuple[Named, ...]]] = {
    Outcome.COMPLETED: ("finished", "{}", TASKS),
    Outcome.GAVE: ("trade", "gave {}", GOODS),
    Outcome.SWAPPED: ("trade", "swapped for {}", GOODS),
    Outcome.TOO_FEW: ("failed", "{}: too few", TASKS),
    Outcome.TOO_EARLY: ("failed", "{}: too early", TASKS),
    Outcome.POOL_SHORT: ("failed", "{}: short of goods", TASKS),
    Outcome.NO_KNOWER: ("failed", "{}: nobody on the spot", TASKS),
    Outcome.WRONG: ("failed", "{}: wrong answer", TASKS),
    Outcome.SHRUGGED_OFF: ("failed", "{}: shrugged off", CREATURES),
}


class Event(NamedTuple):
    step: int  # the first frame that shows it
    kind: str  # achievement, downed, revived, floor, finished, failed or trade
    seat: int | None  # None for the team's achievements
    detail: str = ""


def find_events(chunks: Iterable[np.ndarray]) -> list[Event]:
    """Return the events in consecutive runs of OBSERVATION records, each [frames, agents]."""
    events: list[Event] = []
    start, last = 0, None
    for now in chunks:
        before = np.concatenate([now[:1] if last is None else last, now[:-1]])
        events += _changes(before, now, start)
        start, last = start + len(now), now[-1:]
    return sorted(events, key=lambda event: event.step)


def _changes(before: np.ndarray, now: np.ndarray, start: int) -> Iterator[Event]:
    for row, seat in np.argwhere(np.isin(now["outcome"], list(_OUTCOMES))).tolist():
        kind, wording, table = _OUTCOMES[now["outcome"][row, seat]]
        detail = now["detail"][row, seat]
        name = table[detail].name if detail < len(table) else "?"
        yield Event(start + row, kind, seat, wording.format(name))
    was_down, is_down = before["status"] == Status.DOWN, now["status"] == Status.DOWN
    for row, seat in np.argwhere(was_down != is_down).tolist():
        yield Event(start + row, "downed" if is_down[row, seat] else "revived", seat)
    for row, seat in np.argwhere(before["floor"] != now["floor"]).tolist():
        yield Event(start + row, "floor", seat, FLOORS[now["floor"][row, seat]].name)
    earned = now["achievements"][:, 0] & ~before["achievements"][:, 0]
    for row in np.flatnonzero(earned.any(axis=1)).tolist():
        for name in achievement_names(earned[row]):
            yield Event(start + row, "achievement", None, name)
