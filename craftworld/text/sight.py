"""A byte observation, read into places and table rows."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from craftworld.errors import UserError
from craftworld.rules import ACTIONS, CREATURES, FLOORS, GOOD, TILES
from craftworld.rules.constants import FACINGS, STEPS, VIEW_COLUMNS, VIEW_ROWS
from craftworld.rules.creatures import Creature
from craftworld.rules.observation import Bearing, achievement_names, action_mask, as_records
from craftworld.rules.tiles import Tile


class Place(NamedTuple):
    """A cell of a floor."""

    x: int  # grows to the east
    y: int  # grows to the south

    def __str__(self) -> str:
        return f"({self.x},{self.y})"


class Sight:
    """What one agent sees. `record` holds the named fields of its byte `observation`."""

    def __init__(self, observation: ArrayLike) -> None:
        self.observation = np.array(observation)
        records = as_records(self.observation)
        if records.ndim:
            raise UserError(f"expected one agent's observation, not {records.size} of them")
        self.record: Any = records[()]
        self.step = int(self.record["step"])
        self.floor = int(self.record["floor"])
        self.place = Place(int(self.record["column"]), int(self.record["row"]))
        self.facing = FACINGS[self.record["facing"]]
        self.neighbours = {way: self.at(*step) for way, step in zip(FACINGS, STEPS, strict=True)}
        self.ahead = self.neighbours[self.facing]
        self.legal = action_mask(self.observation).astype(bool)

    def at(self, south: int, east: int) -> Place:
        """Return the place so many cells `south` and `east` of the agent."""
        return Place(self.place.x + int(east), self.place.y + int(south))

    def has(self, good: str) -> int:
        """Return how much of `good` the agent holds; for gear, its level."""
        return int(self.record["goods"][GOOD[good]])

    def distance(self, place: Place) -> int:
        """Return the moves to `place`, if nothing were in the way."""
        return abs(place.x - self.place.x) + abs(place.y - self.place.y)

    @cached_property
    def tiles(self) -> dict[Place, Tile]:
        """Every cell in view, row by row from the north-west."""
        return {place: TILES[index] for place, index in self._cells("tiles")}

    @cached_property
    def occupants(self) -> dict[Place, Creature]:
        """Whoever else is in view, agents included."""
        cells = self._cells("occupants")
        return {place: CREATURES[index] for place, index in cells if index and place != self.place}

    @cached_property
    def teammates(self) -> list[Any]:
        """Each teammate's record, in view or not, by seat."""
        present = (mate for mate in self.record["teammates"] if mate["bearing"] != Bearing.ABSENT)
        return sorted(present, key=lambda mate: mate["seat"])

    @property
    def tasks(self) -> list[Any]:
        """The record of each unfinished task in view."""
        return [task for task in self.record["tasks"] if task["kind"]]

    @property
    def legal_names(self) -> list[str]:
        """The names of the actions that are legal now."""
        return [name for name, legal in zip(ACTIONS, self.legal, strict=True) if legal]

    @cached_property
    def achievements(self) -> list[str]:
        """The names of the team's achievements so far."""
        return achievement_names(self.record["achievements"])

    @property
    def depth(self) -> int:
        """The deepest floor that the team has reached."""
        reached = (
            i for i, floor in enumerate(FLOORS) if f"reach_{floor.name}" in self.achievements
        )
        return max([self.floor, *reached])

    def _cells(self, layer: str) -> list[tuple[Place, int]]:
        return [
            (self.at(row - VIEW_ROWS // 2, column - VIEW_COLUMNS // 2), index)
            for row, indices in enumerate(self.record[layer].tolist())
            for column, index in enumerate(indices)
        ]
