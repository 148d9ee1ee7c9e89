"""What a vector environment's `render` returns."""

from collections.abc import Callable, Sequence
from typing import Any


class Frames(Sequence[Any]):
    """A frame for each row, as Gymnasium's wrappers expect. The rows of a world share one.

    `draw(world)` is called only when a frame is first read, as a batch may hold thousands.
    """

    def __init__(self, draw: Callable[[int], Any], worlds: int, seats: int) -> None:
        self._draw, self._rows, self._seats = draw, range(worlds * seats), seats
        self._drawn: dict[int, Any] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self[row] for row in self._rows[index])
        world = self._rows[index] // self._seats
        if world not in self._drawn:
            self._drawn[world] = self._draw(world)
        return self._drawn[world]
