"""A byte observation as plain Python values, which are much quicker to reason over."""

import struct
from typing import Any, NamedTuple

import numpy as np

from craftworld.rules import ACHIEVEMENTS, ACTION, GOOD, GOODS, TASKS
from craftworld.rules.constants import VIEW_COLUMNS, VIEW_ROWS
from craftworld.rules.creatures import CREATURE
from craftworld.rules.observation import (
    ACHIEVEMENT_BYTES,
    OBSERVATION,
    TASK_IN_VIEW,
    TEAMMATE,
    Bearing,
    Status,
)
from craftworld.rules.tasks import Task
from craftworld_baselines.scripted.grid import AHEAD, LEFT, UP, WIDTH, cell_at

_FIELDS: Any = OBSERVATION.fields
_AT = {name: place for name, (_, place) in _FIELDS.items()}
_WINDOW = VIEW_ROWS * VIEW_COLUMNS
_WINDOW_OFFSETS = [
    (i // VIEW_COLUMNS - UP) * WIDTH + i % VIEW_COLUMNS - LEFT for i in range(_WINDOW)
]
_NOT_CREATURES = bytes(range(CREATURE["downed_agent"] + 1))
_ACHIEVEMENT = {row.name: index for index, row in enumerate(ACHIEVEMENTS)}
_TEAMMATE, _TASK = (
    struct.Struct("".join(layout[name].char for name in layout.names or ()))
    for layout in (TEAMMATE, TASK_IN_VIEW)
)


class Mate(NamedTuple):
    """A teammate, as seen in this step."""

    bearing: int
    seat: int
    role: int
    status: int
    signal: int
    cell: int  # 0 when out of view, as is all that follows
    facing: int
    request: int
    offer: int
    health: int
    food: int
    pick: int
    sword: int
    armour: int

    @property
    def ahead(self) -> int:
        """The cell that it faces, or 0 if it is out of view."""
        return self.cell + AHEAD[self.facing] if self.cell else 0

    @property
    def down(self) -> bool:
        """Whether it needs reviving."""
        return self.status == Status.DOWN


class Job(NamedTuple):
    """A task, as last seen."""

    rule: Task
    stage: int
    agents: int
    timer: int
    progress: int
    goal: int
    tries: int
    cell: int
    spot: int

    @property
    def key(self) -> tuple[str, int]:
        """An elite moves about, but a floor has only one."""
        return self.rule.name, 0 if self.rule.creature else self.cell


class Percept:
    """What `observation` shows in a team of `seats`. `percept["wood"]` is an amount held."""

    def __init__(self, observation: np.ndarray, seats: int) -> None:
        data = observation.tobytes()
        self.step, self.legal = (
            struct.unpack_from("<H", data, _AT["step"])[0],
            _word(data, "legal", 8),
        )
        self.achievements = _word(data, "achievements", ACHIEVEMENT_BYTES)
        self.goods = data[_AT["goods"] : _AT["goods"] + len(GOODS)]
        self.seat, self.role = data[_AT["seat"]], data[_AT["role"]]
        self.status, self.facing = data[_AT["status"]], data[_AT["facing"]]
        self.floor, self.dark = data[_AT["floor"]], data[_AT["dark"]]
        self.kills_needed, self.stations = data[_AT["kills_needed"]], data[_AT["stations"]]
        self.outcome, self.hurt = data[_AT["outcome"]], data[_AT["hurt"]]
        self.request, self.offer = data[_AT["request"]], data[_AT["offer"]]
        self.received, self.secret = data[_AT["received"]], data[_AT["secret"]]
        self.cell = cell_at(data[_AT["row"]], data[_AT["column"]])
        self.ahead = self.cell + AHEAD[self.facing]
        self.tiles = data[_AT["tiles"] : _AT["tiles"] + _WINDOW]
        self.mates = [self._mate(data, place) for place in range(seats - 1)]
        self.jobs = self._jobs(data)
        self.creatures = self._creatures(data[_AT["occupants"] : _AT["occupants"] + _WINDOW])

    def __getitem__(self, good: str) -> int:
        return self.goods[GOOD[good]]

    def can(self, action: str) -> bool:
        """Return whether the action named `action` is legal."""
        return self.legal >> ACTION[action] & 1 == 1

    def earned(self, achievement: str) -> bool:
        """Return whether the team has the achievement of this name."""
        return self.achievements >> _ACHIEVEMENT[achievement] & 1 == 1

    def _mate(self, data: bytes, place: int) -> Mate:
        values = _TEAMMATE.unpack_from(data, _AT["teammates"] + place * _TEAMMATE.size)
        cell = self.cell + values[5] * WIDTH + values[6] if values[0] == Bearing.IN_VIEW else 0
        return Mate._make((*values[:5], cell, *values[7:]))

    def _jobs(self, data: bytes) -> list[Job]:
        jobs, start = [], _AT["tasks"]
        for place in range(start, start + _FIELDS["tasks"][0].itemsize, _TASK.size):
            if not data[place]:
                break
            kind, *state, south, east, spot_south, spot_east = _TASK.unpack_from(data, place)
            ends = self.cell + south * WIDTH + east, self.cell + spot_south * WIDTH + spot_east
            jobs.append(Job._make((TASKS[kind], *state, *ends)))
        return jobs

    def _creatures(self, occupants: bytes) -> dict[int, int]:
        """Return the kind of each creature, by cell."""
        found, place = {}, -1
        for kind in occupants.translate(None, _NOT_CREATURES):
            place = occupants.index(kind, place + 1)
            found[self.cell + _WINDOW_OFFSETS[place]] = kind
        return found


def _word(data: bytes, name: str, size: int) -> int:
    return int.from_bytes(data[_AT[name] : _AT[name] + size], "little")
