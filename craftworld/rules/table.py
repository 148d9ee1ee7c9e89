"""What the rule tables have in common."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol

from craftworld.settings import PER_MILLE

Amounts = Mapping[str, int]  # good -> how many
NOTHING: Amounts = {}


class Named(Protocol):
    """A row of any table."""

    @property
    def name(self) -> str:
        """The row's name, which is unique in its table."""


def ids(rows: Iterable[Named]) -> dict[str, int]:
    """Map each row's name to its id, which is its place in the table."""
    return {row.name: index for index, row in enumerate(rows)}


class Scaled(NamedTuple):
    """A number that difficulty moves from `loose` (α = 0) to `tight` (α = 1)."""

    loose: int
    tight: int

    def at(self, alpha: float) -> int:
        """Return the number at difficulty `alpha`."""
        return blend(self, round(alpha * PER_MILLE))


def blend(number: Scaled, weight: int) -> int:
    """Return `number` at an α of `weight` thousandths. The engine compiles this too."""
    return (
        number.loose * (PER_MILLE - weight) + number.tight * weight + PER_MILLE // 2
    ) // PER_MILLE
