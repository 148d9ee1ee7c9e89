"""The one exception that stands for a user's mistake, and the wording of such mistakes."""

import difflib
import re
import reprlib
from collections.abc import Iterable
from typing import NamedTuple

from pydantic import ValidationError

_short = reprlib.Repr()
_short.maxstring = 80


class UserError(ValueError):
    """Bad input. Its text is one line that names the cause and the remedy."""

    status = 2  # with which a command exits


class Fault(NamedTuple):
    """One thing that is wrong with a setting or a document."""

    place: str  # the field's path, such as "settings.signals"; empty for the whole
    cause: str
    kind: str  # pydantic's error type, such as "missing"

    @property
    def field(self) -> str:
        """The outermost field of `place`."""
        return self.place.partition(".")[0]

    def __str__(self) -> str:
        return f"bad {self.place}: {self.cause}" if self.place else self.cause


def first_fault(error: ValidationError) -> Fault:
    """Return the first fault in a pydantic error, worded to follow "bad NAME: "."""
    fault = error.errors()[0]
    place = ".".join(str(key)[:40] for key in fault["loc"])
    cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if fault["type"] != "value_error":  # pydantic's own sentences begin with a capital
        cause = cause[:1].lower() + cause[1:]
    return Fault(place, cause, fault["type"])


def suggestion(typed: object, known: Iterable[str]) -> str:
    """Return the remedy for a name that is not among `known`."""
    names = list(known)
    close = difflib.get_close_matches(str(typed), names, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(names)}"


def short(value: object) -> str:
    """Return a repr of `value` that fits in one error line. An array's own has many."""
    return re.sub(r"\n\s*", " ", _short.repr(value))
