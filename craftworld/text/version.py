"""Which version of the game's wording is in use.

A journal finds a paid call by its exact prompt, so a run must keep the wording that it began with.
Version 1 is release 1.0's. The version is a context variable, so that it also reaches a user's own
agent that calls `describe` or `instructions`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

LATEST_WORDING = 2
_version = ContextVar("wording", default=LATEST_WORDING)


def wording_version() -> int:
    """Return the version in use: the latest, unless inside `use_wording`."""
    return _version.get()


@contextmanager
def use_wording(version: int) -> Iterator[None]:
    """Word all text as `version` did, inside the block and in the current task alone."""
    token = _version.set(version)
    try:
        yield
    finally:
        _version.reset(token)


def since(version: int, text: str, before: str = "") -> str:
    """Return `text` under wording `version` or later, and `before` under an earlier one."""
    return text if wording_version() >= version else before
