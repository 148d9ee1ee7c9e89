"""One entry of the event list, and the entries for an episode's events."""

from collections.abc import Iterable
from typing import NamedTuple

from craftworld.replay import Event
from craftworld.viewer.words import event_text

_JOINT = ("finished", "failed")  # every agent that took part reports these


class Line(NamedTuple):
    """Something that was said or that happened."""

    step: int  # the first frame that shows it
    kind: str  # a key of theme.KIND_COLOURS
    seats: tuple[int, ...]
    text: str  # for talk, what teammates heard, which is empty if nothing arrived
    task: str = ""  # the name of the task that a joint success or failure is about
    sent: str = ""  # for talk, what was sent, if that is not what was heard
    note: str = ""  # for talk, what the channel did to it
    missed_by: tuple[int, ...] = ()  # for talk, the teammates that it did not reach


def event_lines(events: Iterable[Event]) -> list[Line]:
    """Return a line for each of `events`, but only one for what several agents did together."""
    lines: dict[object, Line] = {}
    for event in events:
        joint = event.kind in _JOINT
        key = event._replace(seat=None) if joint else event
        task = event.detail.partition(":")[0] if joint else ""
        line = lines.get(key) or Line(event.step, event.kind, (), event_text(event), task)
        lines[key] = line if event.seat is None else line._replace(seats=(*line.seats, event.seat))
    return list(lines.values())
