"""What signals mean in a mission. A report is a few in a row, with any silence skipped."""

from typing import NamedTuple

from craftworld.rules.constants import RUNES
from craftworld_baselines.scripted.grid import cell_at, offset
from craftworld_baselines.scripted.missions.meadow import KINDS, STOCK

# A report's first signal. Those from 1 to len(KINDS) announce a task of that kind.
HERE, NOTHING_AT, MORE = range(len(KINDS) + 1, len(KINDS) + 4)
# The signal after MORE. Those from 1 to len(RUNES) are answers.
NEVER_MIND, PACK = len(RUNES) + 1, len(RUNES) + 2
SIGNALS = MORE + 1  # that the code needs, with silence
LENGTH = 3  # of a report that names a place
_BLOCK = 3  # a place names a square this wide, which never straddles two plots
_CORNER = cell_at(1, 1)

BRIEFING = (
    "I read signals, not text. A report is a few signals in a row; silence is skipped. A place is"
    f" two signals: (row + {_BLOCK - 1}) // {_BLOCK}, then the same of the column, each kept from 1"
    f" to {MORE}. Send {HERE} and your place as you move, and I count you into crews. A kind and a"
    " place announce a task: "
    + ", ".join(f"{signal} {kind.name}" for signal, kind in enumerate(KINDS, 1))
    + f". {NOTHING_AT} and a place: nothing is left to do there. {MORE} and then 1 to {len(RUNES)}:"
    f" the answer that the sender sees ({', '.join(RUNES)}; or the lane from the north), sent once."
    f" {MORE}, {PACK} and four signals: its {', '.join(STOCK)}, each plus 1. {MORE}, {NEVER_MIND}"
    " means nothing. I interact as soon as I see enough agents facing a task, and turn a crank once"
    " someone is near its other end. If fewer than three of us report, seats 0 to 2 are a crew, as"
    " are 3 to 5, and each follows its lowest seat."
)


class Report(NamedTuple):
    """A whole report: its first signal, and the rest."""

    topic: int
    rest: tuple[int, ...]

    @property
    def cell(self) -> int:
        """The middle of the place that it names."""
        return cell_at(*(_BLOCK * signal - 1 for signal in self.rest))


def place(cell: int) -> tuple[int, ...]:
    """Return the two signals that say about where `cell` is."""
    return tuple(min(max(way // _BLOCK + 1, 1), MORE) for way in offset(_CORNER, cell))


class Listener:
    """Puts one seat's signals together into reports."""

    def __init__(self) -> None:
        self._heard: list[int] = []

    def hear(self, signal: int) -> Report | None:
        """Take in one step's `signal`, and return the report that it completes, if any."""
        if not 0 < signal < SIGNALS:
            return None
        heard = self._heard = [*self._heard, signal]
        length = LENGTH if heard[0] != MORE else 2 + len(STOCK) * (heard[1:2] == [PACK])
        if len(heard) < length:
            return None
        self._heard = []
        return Report(heard[0], tuple(heard[1:]))
