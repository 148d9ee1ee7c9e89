"""Scoring a route that was agreed in free text, in whatever convention the speakers chose."""

import itertools
import json
from collections.abc import Sequence
from typing import NamedTuple

from craftworld.studies.cells import STEPS, Cell, beside, moved
from craftworld.studies.maze.grid import Maze
from craftworld.studies.words import tagged

Move = Cell | str  # a pair of numbers as the speakers wrote it, or a key of STEPS

ORIGINS = ("top left", "top right", "bottom left", "bottom right")
_AS_JSON = str.maketrans("()'", '[]"', "`")
_SYNONYMS = {"up": "north", "down": "south", "right": "east", "left": "west"}


class Convention(NamedTuple):
    """One way to name the cells of a grid and the directions on it."""

    origin: str
    column_first: bool
    base: int

    def cell(self, written: Cell, size: int) -> Cell:
        """Return the cell that the pair `written` means, in a maze with sides of `size`."""
        corner_row = size - 1 if "bottom" in self.origin else 0
        corner_column = size - 1 if "right" in self.origin else 0
        offset = written[0] - self.base, written[1] - self.base
        return moved((corner_row, corner_column), self._turned(offset))

    def step(self, direction: str) -> Cell:
        """Return the change of row and column that `direction`, a key of STEPS, means."""
        return self._turned(STEPS[direction])

    def _turned(self, offset: Cell) -> Cell:
        down, across = offset[::-1] if self.column_first else offset
        if "bottom" in self.origin:
            down = -down
        if "right" in self.origin:
            across = -across
        return down, across

    def __str__(self) -> str:
        axes = "(column, row)" if self.column_first else "(row, column)"
        return f"{axes} from {self.base} at the {self.origin}"


CONVENTIONS = tuple(
    itertools.starmap(Convention, itertools.product(ORIGINS, (False, True), (0, 1)))
)


class Reading(NamedTuple):
    """The legal part of a route, from the start, under one convention."""

    path: list[Cell]
    convention: Convention | None


def direction_named(word: str) -> str | None:
    """Return the key of STEPS that `word` means, or None if it is no direction."""
    word = word.strip().lower()
    return word if word in STEPS else _SYNONYMS.get(word)


def parse_route(answer: str) -> list[Move] | None:
    """Return the route in a grader's `answer`, or None if it holds no well-formed one."""
    try:
        written = json.loads(tagged(answer, "route")[-1].translate(_AS_JSON))
    except (IndexError, ValueError, RecursionError):
        return None
    if not isinstance(written, list):
        return None
    moves = [move for move in map(_move, written) if move is not None]
    return moves if len(moves) == len(written) else None


def best_reading(maze: Maze, route: Sequence[Move]) -> Reading:
    """Walk `route` through `maze` under every convention that fits, and keep the best walk."""
    readings = [
        Reading(walk(maze, route, convention), convention)
        for convention in CONVENTIONS
        if route and _begins_at_start(maze, route[0], convention)
    ]
    return max(
        readings,
        key=lambda reading: (maze.outcome(reading.path[-1]), len(reading.path)),
        default=Reading([maze.start], None),
    )


def walk(maze: Maze, route: Sequence[Move], convention: Convention) -> list[Cell]:
    """Return the cells of `maze` that `route` visits when read by `convention`.

    The walk ends at the goal or at the first illegal move.
    """
    path = [maze.start]
    for move in route:
        here = path[-1]
        if isinstance(move, str):
            there = moved(here, convention.step(move))
        else:
            there = convention.cell(move, maze.size)
        if there == here:  # speakers often restate where they stand
            continue
        if here == maze.goal or there not in beside(here) or not maze.is_open(there):
            break
        path.append(there)
    return path


def _begins_at_start(maze: Maze, first: Move, convention: Convention) -> bool:
    # A convention that puts the route elsewhere would score 0 and hide a walk the wrong way.
    if isinstance(first, str):
        return True
    return convention.cell(first, maze.size) in (maze.start, *beside(maze.start))


def _move(written: object) -> Move | None:
    match written:
        case str(word):
            return direction_named(word)
        case [int(first), int(second)]:
            return first, second
    return None
