"""Mazes, and the half maps that each agent gets."""

import random
from dataclasses import dataclass
from functools import cached_property

from craftworld.errors import UserError
from craftworld.studies.cells import Cell, distances, rectangle

START, GOAL, OPEN, WALL, HIDDEN = "S", "G", ".", "#", "?"
MAX_SIZE = 20
_LAYOUTS_TRIED = 2000


@dataclass(frozen=True)
class Maze:
    """A square maze. `hidden` holds the cells that each half of its map leaves out."""

    size: int
    walls: frozenset[Cell]
    start: Cell
    goal: Cell
    hidden: tuple[frozenset[Cell], frozenset[Cell]] = (frozenset(), frozenset())

    def is_open(self, cell: Cell) -> bool:
        """Whether `cell` lies in the maze and is not a wall."""
        return min(cell) >= 0 and max(cell) < self.size and cell not in self.walls

    @cached_property
    def steps_to_goal(self) -> dict[Cell, int]:
        """The fewest steps to the goal from each cell that has a way there."""
        return distances([self.goal], self.is_open)

    def outcome(self, last: Cell) -> float:
        """Return the share of the way to the goal that a walk ending on `last` made good."""
        whole = self.steps_to_goal[self.start]
        return (whole - self.steps_to_goal[last]) / whole

    def drawn(self, half: int | None = None) -> str:
        """Return the whole map as text, or only what `half` 0 or 1 of it shows."""
        marks = dict.fromkeys(self.walls, WALL) | {self.start: START, self.goal: GOAL}
        if half is not None:
            marks |= dict.fromkeys(self.hidden[half], HIDDEN)
        span = range(self.size)
        return "\n".join(" ".join(marks.get((row, col), OPEN) for col in span) for row in span)


@dataclass(frozen=True)
class MazeShape:
    """The kind of maze to draw. The defaults are the published ones.

    `size` is the cells along a side and `walls` the share that are walls. The shortest path has
    `min_path` to `max_path` steps.
    """

    size: int = 6
    walls: float = 0.3
    min_path: int = 7
    max_path: int = 9

    def __post_init__(self) -> None:
        if not 3 <= self.size <= MAX_SIZE:
            raise UserError(f"bad size {self.size!r}: use 3 to {MAX_SIZE}")
        if not 0 <= self.walls <= 0.6:
            raise UserError(f"bad walls {self.walls!r}: use a share from 0 to 0.6")
        if not 1 <= self.min_path <= self.max_path:
            raise UserError(
                f"bad path length {self.min_path} to {self.max_path}: "
                "the least must be 1 or more, and no more than the most"
            )

    def maze(self, seed: int) -> Maze:
        """Return the maze of this shape that `seed` gives."""
        rng = random.Random(f"maze {seed}")
        cells = rectangle(0, 0, self.size, self.size)
        for _ in range(_LAYOUTS_TRIED):
            goal, *walls = rng.sample(cells, 1 + round(self.walls * len(cells)))
            steps = Maze(self.size, frozenset(walls), goal, goal).steps_to_goal
            if starts := [cell for cell in steps if self.min_path <= steps[cell] <= self.max_path]:
                start = rng.choice(starts)
                rest = [cell for cell in cells if cell not in (start, goal)]
                rng.shuffle(rest)
                hidden = frozenset(rest[::2]), frozenset(rest[1::2])
                return Maze(self.size, frozenset(walls), start, goal, hidden)
        raise UserError(
            f"found no {self.size}×{self.size} maze with {self.walls:.0%} walls and a shortest "
            f"path of {self.min_path} to {self.max_path} steps: ask for a shorter path"
        )
