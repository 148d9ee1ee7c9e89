"""Base classes and layers for a network or a loss of your own. They need torch, but not Ray."""

from typing import Any

from craftworld.extras import from_trainer, require_extra

require_extra("train", "torch")
_offered = from_trainer("networks")
__all__ = _offered.__all__


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_offered, name)
