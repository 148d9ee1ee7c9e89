"""Makes text from users and models safe to show.

These functions deal with the same characters: those that can move a cursor, reorder a line or break
an encoder. A terminal has them spelled out, and a picture, which has little room, drops them.
"""

import sys
import unicodedata
from contextlib import suppress

_CONTROLS, _FORMATTING, _LINE_BREAKS = ("Cc", "Cs"), ("Cf",), ("Zl", "Zp")
_UNSAFE = (*_CONTROLS, *_FORMATTING, *_LINE_BREAKS)
_MOST_MARKS = 3  # combining marks on one letter: more would spill into other lines


def escaped(text: object) -> str:
    """Return `text` on one line for a terminal or a log, with unsafe characters spelled out."""
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in _UNSAFE else char for char in str(text)
    )


def complain(line: str) -> None:
    """Print one `line` on stderr, with anything that could steer a terminal spelled out."""
    with suppress(OSError):  # there is nowhere left to say so
        print(escaped(line), file=sys.stderr)


def printable(text: str) -> str:
    """Return `text` for drawing: line feeds stay, and other unsafe characters do not."""
    if text.replace("\n", "").isprintable() and text.isascii():
        return text
    kept, marks = [], 0
    for char in "\n".join(text.replace("\t", " ").splitlines()):
        category = unicodedata.category(char)
        marks = marks + 1 if category[0] == "M" else marks * (category in _FORMATTING)
        if category in _CONTROLS and char != "\n":
            kept.append("\N{REPLACEMENT CHARACTER}")
        elif category not in _FORMATTING and marks <= _MOST_MARKS:
            kept.append(char)
    return "".join(kept)


def one_line(text: str) -> str:
    """Return `text` for drawing on one line, with each run of white space as one space."""
    return " ".join(printable(text).split())


def not_a_formula(value: object) -> object:
    """Put an apostrophe before a `value` that a spreadsheet would run as a formula."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + value
    return value
