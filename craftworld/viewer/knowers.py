"""Words that pair the secret that a knower sees with what it sends on seeing it.

What is sent arrives a step later at the earliest, and by then the knower may see the next secret.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from craftworld.printable import one_line
from craftworld.rules import TASKS
from craftworld.rules.constants import RUNES
from craftworld.rules.tasks import Method
from craftworld.viewer.lines import Line

_SILENCE = "sends nothing"
_MOST_QUOTED = 40  # characters. The message's own line has the rest.


class Sighting(NamedTuple):
    """A frame in which a knower sees a secret."""

    step: int
    seat: int
    task: str
    text: str  # such as "sees moon"
    deadline: int  # the step, which tells one secret from an equal one after it


def sight_text(secret: int, is_lane: bool) -> str:
    """Return words such as "sees moon" for a `secret`, as an observation gives it."""
    return f"sees lane {secret}" if is_lane else f"sees {RUNES[secret - 1]}"


def secrets_seen(agents: np.ndarray, start: int) -> Iterator[Sighting]:
    """Yield the sightings in OBSERVATION records shaped [frames, seats], from frame `start` on."""
    secrets = agents["secret"]
    for row, seat in np.argwhere((secrets > 0) & (secrets <= len(RUNES))).tolist():
        tasks = agents["tasks"][row, seat]
        underfoot = (tasks["kind"] > 0) & (tasks["spot_south"] == 0) & (tasks["spot_east"] == 0)
        for task in tasks[underfoot]:
            rule, step = TASKS[task["kind"]], start + row
            text = sight_text(int(secrets[row, seat]), rule.method == Method.CROSSING)
            yield Sighting(step, seat, rule.name, text, step + int(task["timer"]))


def sending_text(signal: int, message: str) -> str:
    """Return words such as "sends 15" for a turn's `signal` and `message`."""
    quoted = one_line(message)
    if len(quoted) > _MOST_QUOTED:
        quoted = quoted[:_MOST_QUOTED].rstrip() + "…"
    parts = [f"sends {signal}"] * bool(signal) + [f"says “{quoted}”"] * bool(message)
    return " and ".join(parts) or _SILENCE


def without_reminders(sightings: Iterable[Sighting], lines: Iterable[Line]) -> Iterator[Line]:
    """Yield the `lines` of these `sightings` that show a new secret, or send something new."""
    last: dict[tuple[int, int], str] = {}
    for seen, line in zip(sightings, lines, strict=True):
        secret, stale = (seen.seat, seen.deadline), (seen.text, f"{seen.text}, {_SILENCE}")
        if secret not in last or line.text not in (last[secret], *stale):
            last[secret] = line.text
            yield line
