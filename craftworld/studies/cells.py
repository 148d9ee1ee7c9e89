"""Geometry that the maze and the building site share."""

from collections import deque
from collections.abc import Callable, Iterable

Cell = tuple[int, int]  # row and column, from the top left

STEPS = {"north": (-1, 0), "south": (1, 0), "east": (0, 1), "west": (0, -1)}


def moved(cell: Cell, step: Cell) -> Cell:
    """Return the cell that lies `step`, in rows and columns, away from `cell`."""
    return cell[0] + step[0], cell[1] + step[1]


def beside(cell: Cell) -> list[Cell]:
    """Return the four cells that share a side with `cell`."""
    return [moved(cell, step) for step in STEPS.values()]


def around(cell: Cell) -> list[Cell]:
    """Return the eight cells that share a side or a corner with `cell`."""
    return [near for near in rectangle(cell[0] - 1, cell[1] - 1, 3, 3) if near != cell]


def rectangle(top: int, left: int, height: int, width: int) -> list[Cell]:
    """Return `height` rows of `width` cells, row by row from the corner (`top`, `left`)."""
    return [(top + row, left + column) for row in range(height) for column in range(width)]


def distances(
    sources: Iterable[Cell],
    passable: Callable[[Cell], bool],
    neighbours: Callable[[Cell], list[Cell]] = beside,
) -> dict[Cell, int]:
    """Return every cell that can be reached from `sources`, with the fewest steps to it.

    A step goes to one of the `neighbours` of a cell, if `passable` allows that one.
    """
    found = dict.fromkeys(sources, 0)
    frontier = deque(found)
    while frontier:
        cell = frontier.popleft()
        for near in neighbours(cell):
            if near not in found and passable(near):
                found[near] = found[cell] + 1
                frontier.append(near)
    return found
