"""The spaces of the text and chat environments."""

import string
from typing import Any

from gymnasium.spaces import Space, Text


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


class Chats(Space[list[dict[str, str]]]):
    """Holds every list of messages, each with a `role` and a `content`."""

    def contains(self, x: Any) -> bool:
        """Return whether `x` is such a list."""
        return isinstance(x, list) and all(
            isinstance(it, dict) and it.keys() == {"role", "content"} for it in x
        )

    def sample(self, mask: Any = None, probability: Any = None) -> list[dict[str, str]]:
        """Return the empty list, which asks for no reply."""
        return []

    @property
    def is_np_flattenable(self) -> bool:
        """False, as a chat of any length fits no array."""
        return False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Chats)

    def __repr__(self) -> str:
        return "Chats()"
