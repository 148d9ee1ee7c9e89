"""A mission's tasks as a spectator knows them: who has seen each, and when it was finished."""

from bisect import bisect_right
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple, Self

from craftworld.replay import Frame, Replay
from craftworld.replay.tries import Place, place_of
from craftworld.rules import TASKS
from craftworld.rules.missions import MISSION_TASKS
from craftworld.rules.tasks import Stage

# A board may begin after a site has given way to another task.
_SITES = {task.then: task.name for task in TASKS if task.then and task.name in MISSION_TASKS}


class Standing(NamedTuple):
    """One task at one step."""

    name: str
    row: int
    column: int
    seen_by: tuple[int, ...]  # seats
    finished: bool


@dataclass
class Entry:
    """One task, through a whole episode."""

    name: str
    path: list[tuple[int, int, int]]  # the step, row and column of each move, as an elite roams
    seen: dict[int, int] = field(default_factory=dict)  # by seat, the first step
    finished: int | None = None  # the step

    def at(self, step: int) -> Standing:
        """Return how the task stood at `step`."""
        _, row, column = self.path[max(bisect_right(self.path, step, key=itemgetter(0)) - 1, 0)]
        seen_by = tuple(seat for seat in sorted(self.seen) if self.seen[seat] <= step)
        finished = self.finished is not None and self.finished <= step
        return Standing(self.name, row, column, seen_by, finished)


class Board:
    """Follows the meadow's tasks through the frames that it is given, in order."""

    def __init__(self) -> None:
        self._entries: dict[Place, Entry] = {}

    @classmethod
    def of(cls, replay: Replay) -> Self:
        """Return the board of `replay`, which is empty unless that is a mission."""
        board = cls()
        for frame in replay.frames() if replay.record.settings.mission else ():
            board.add(frame)
        return board

    @property
    def entries(self) -> list[Entry]:
        """Every task, in the order of the rules' table."""
        order = [task.name for task in TASKS]
        return sorted(self._entries.values(), key=lambda it: order.index(it.name))

    def add(self, frame: Frame) -> None:
        """Take in the next `frame` of a mission."""
        tasks = frame.floors[0]["tasks"] if 0 in frame.floors else ()
        for task in (it for it in tasks if it["kind"]):
            name, cell = TASKS[task["kind"]].name, (int(task["row"]), int(task["column"]))
            entry = Entry(_SITES.get(name, name), [(frame.step, *cell)])
            entry = self._entries.setdefault(place_of(0, *cell), entry)
            if cell != entry.path[-1][1:]:
                entry.path.append((frame.step, *cell))
            if entry.finished is None and (task["stage"] == Stage.DONE or name != entry.name):
                entry.finished = frame.step
        for seat, agent in enumerate(frame.agents):
            floor, row, column = (int(agent[it]) for it in ("floor", "row", "column"))
            for task in agent["tasks"][agent["tasks"]["kind"] > 0]:
                place = place_of(floor, row + int(task["south"]), column + int(task["east"]))
                if (seen := self._entries.get(place)) and seen.finished is None:
                    seen.seen.setdefault(seat, frame.step)

    def at(self, step: int) -> list[Standing]:
        """Return how each task stood at `step`."""
        return [it.at(step) for it in self.entries]

    def count(self, step: int) -> int:
        """Return how many tasks were finished by `step`."""
        return sum(it.finished for it in self.at(step))
