"""What was said and what happened, as lines in order of time, and ways to filter them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter
from typing import Self

import numpy as np

from craftworld.replay import Replay
from craftworld.replay.events import EventFinder
from craftworld.rules import TASKS
from craftworld.settings import Settings
from craftworld.turn import Message
from craftworld.viewer import theme
from craftworld.viewer.ending import replay_ending
from craftworld.viewer.heard import signal_text, talk_lines
from craftworld.viewer.lines import Line, event_lines
from craftworld.viewer.words import spaced

MAIN, ALL = "main", "all"  # filters. The others are named after a kind of line or a task.
FILTER_LABELS = {
    **theme.FILTERS,
    **{name: f"Task: {spaced(name)}" for name in sorted(task.name for task in TASKS[1:])},
}

_STEP = attrgetter("step")
_RETRY_STEPS = 4  # the same failure again within fewer is one stop


class Story:
    """An episode's `lines`, kept in order of their steps.

    If its `settings` name a drill or a mission, achievements are left out: they score nothing.
    """

    def __init__(self, lines: Iterable[Line] = (), settings: Settings | None = None) -> None:
        self._left_out = "achievement" if settings and (settings.drill or settings.mission) else ""
        # The meaning of each kind of line that its timeline can mark
        self.legend = {kind: it for kind, it in theme.TIMELINE.items() if kind != self._left_out}
        self.lines = sorted((it for it in lines if it.kind != self._left_out), key=_STEP)
        self._signals: Mapping[int, int] = {}
        self._events: EventFinder | None = None

    @classmethod
    def of(cls, replay: Replay) -> Self:
        """Return the talk, the events and the ending of `replay`."""
        lines = [*talk_lines(replay), *event_lines(replay.events), replay_ending(replay)]
        return cls(lines, replay.record.settings)

    def add(
        self,
        step: int,
        before: np.ndarray,
        now: np.ndarray,
        said: Iterable[Message],
        signals: Mapping[int, int],
    ) -> None:
        """Add `step` of a running game.

        `before` and `now` are OBSERVATION records on either side of the step. `said` holds its
        messages, and `signals` its signals by sender.
        """
        self.lines += [Line(step, "message", (sender,), text) for sender, text in said]
        for seat, signal in signals.items():
            if signal and signal != self._signals.get(seat):
                self.lines.append(Line(step, "signal", (seat,), signal_text(signal)))
        self._signals = signals
        if self._events is None:
            self._events = EventFinder()
            self._events.add(before[None])
        seats = now["seat"].tolist()
        self.lines += event_lines(
            event._replace(step=step, seat=None if event.seat is None else seats[event.seat])
            for event in self._events.add(now[None])
            if event.kind != self._left_out
        )

    def filters(self, chosen: str = MAIN) -> dict[str, str]:
        """Return, by name, the labels of the `chosen` filter and of those that keep any line."""
        counts = Counter(name for line in self.lines for name in (line.kind, line.task))
        return {MAIN: "All but signals", ALL: "Everything"} | {
            name: f"{label} ({counts[name]:,})"
            for name, label in FILTER_LABELS.items()
            if counts[name] or name == chosen
        }

    def filtered(self, name: str) -> "Story":
        """Return the lines that the filter called `name` keeps."""
        if name == MAIN:
            return Story(it for it in self.lines if it.kind != "signal")
        return Story(it for it in self.lines if name in (ALL, it.kind, it.task))

    def stops(self, name: str, last: int) -> list[int]:
        """Return the steps that "next event" visits under the filter `name`, from 0 to `last`.

        Under the main filter these are the timeline's marks, without prompt retries.
        """
        steps, seen = {0, last}, dict[str, int]()
        if name != MAIN:
            return sorted(steps | {line.step for line in self.filtered(name).lines})
        for line in self.lines:
            if line.kind in theme.TIMELINE:
                since = line.step - seen.get(line.text, -_RETRY_STEPS)
                if line.kind != "failed" or since >= _RETRY_STEPS:
                    steps.add(line.step)
                seen[line.text] = line.step
        return sorted(steps)

    def backwards(self, count: int) -> Iterator[tuple[Line, int]]:
        """Yield the first `count` lines from the last, each with how often it comes in a row."""
        while count:
            last, count = count, count - 1
            while count and _repeats(self.lines[count], self.lines[count - 1]):
                count -= 1
            yield self.lines[last - 1], last - count

    def count(self, step: int) -> int:
        """Return how many lines there are up to and including `step`."""
        return bisect_right(self.lines, step, key=_STEP)

    def count_ahead(self, count: int, rows: int) -> int:
        """Return `count` plus the lines that make `rows` more rows, once repeats are folded."""
        for index in range(count, len(self.lines)):
            rows -= index == 0 or not _repeats(self.lines[index], self.lines[index - 1])
            if rows < 0:
                return index
        return len(self.lines)

    def recent(self, step: int, steps: int) -> list[Line]:
        """Return the lines of the last `steps` steps, up to and including `step`."""
        return self.lines[self.count(step - steps) : self.count(step)]

    def latest_secret(self, seat: int, step: int) -> Line | None:
        """Return the line on the secret that `seat` sees at `step`. A live story has none."""
        lines = reversed(self.recent(step, theme.SECRET_STEPS))
        return next((it for it in lines if it.kind == "secret" and it.seats == (seat,)), None)


def _repeats(line: Line, before: Line) -> bool:
    return line[1:] == before[1:] and line.step - before.step <= theme.REPEAT_STEPS
