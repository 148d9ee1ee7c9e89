"""The space of a text environment's observations and actions."""

import string
from typing import Any

from gymnasium.spaces import Text


class AnyText(Text):
    """Holds every string, as a model may write anything. Its samples are short and ASCII."""

    def __init__(self) -> None:
        super().__init__(max_length=64, min_length=0, charset=string.printable)

    def contains(self, x: Any) -> bool:
        """Return whether `x` is a string."""
        return isinstance(x, str)

    @property
    def is_np_flattenable(self) -> bool:
        """False, as a string of any length fits no array."""
        return False

    def __repr__(self) -> str:
        return "AnyText()"
