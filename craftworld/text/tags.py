"""Cuts a model's reply into its tagged parts. What one tag quotes never counts as another."""

import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

REASONING = "reasoning"
_REASONING_NAMES = ("think", "thinking", "thought", "thoughts", REASONING)
_TAG = re.compile(
    r"""\\?< \s{0,9} (/?) \s{0,9} ([a-z]\w{0,20}) (?:\s\w+=[^<>]{0,80}[^<>/])? \s{0,9} \\?>
    | \[ (/?) (THINK) \]""",
    re.IGNORECASE | re.VERBOSE,
)
_NEGATION = re.compile(
    r"(\b(not|never|cannot|dont|avoid|instead of|rather than)|n['’]t)"  # noqa: RUF001
    r"([\s*_`]+(to|do|go|move|use|play|take|pick|choose|want|going|try|be))*[\s*_`:]*$|~~$",
    re.IGNORECASE,
)


class Segment(NamedTuple):
    """One stretch of a reply: what a tag encloses, or the text between tags."""

    tag: str | None  # None for the text between tags
    text: str
    closed: bool = True


def find_tags(text: str) -> Iterator[tuple[str, bool, re.Match[str]]]:
    """Yield each tag in `text`: its name in lower case, whether it closes, and its match."""
    for tag in _TAG.finditer(text):
        yield (tag[2] or tag[4]).lower(), bool(tag[1] or tag[3]), tag


def split_tags(reply: str, names: Collection[str], thoughts_nest: bool = False) -> list[Segment]:
    """Return the outermost parts of `reply` that reasoning tags or those in `names` enclose.

    An unclosed tag runs to the end. A closing tag that nothing opened makes reasoning of all
    before it. Reasoning ends at its first closing tag, unless `thoughts_nest`. For a reply as a
    server sent it, use `thoughts.split_reply`, which knows every model's markers.
    """
    parts: list[Segment] = []
    opened: str | None = None
    depth = start = 0
    stray: re.Match[str] | None = None
    for name, closes, tag in find_tags(reply):
        if opened is not None:
            if name == opened and (closes or thoughts_nest or _kind(name) != REASONING):
                depth += -1 if closes else 1
            if depth == 0:
                parts.append(Segment(_kind(opened), reply[start : tag.start()]))
                opened, start = None, tag.end()
        elif name in names or name in _REASONING_NAMES:
            if closes:
                parts, stray = [], tag
            else:
                parts.append(Segment(None, reply[start : tag.start()]))
                opened, depth = name, 1
            start = tag.end()
    parts.append(Segment(_kind(opened) if opened else None, reply[start:], closed=opened is None))
    if stray:
        parts.insert(0, Segment(REASONING, reply[: stray.start()]))
    return [part for part in parts if part.tag or part.text.strip()]


def enclosed(parts: Sequence[Segment], tag: str) -> Iterator[tuple[str, bool]]:
    """Yield the text of each closed `tag` in `parts`, and whether a "not" or the like precedes."""
    for before, part in itertools.pairwise([Segment(None, ""), *parts]):
        if part.tag == tag and part.closed:
            negated = before.tag is None and _NEGATION.search(before.text[-80:])
            yield part.text.strip(), bool(negated)


def before_first_tag(text: str) -> str:
    """Return `text` up to its first tag of any name, or all of it if it has none."""
    tag = _TAG.search(text)
    return text[: tag.start()] if tag else text


def _kind(name: str) -> str:
    return REASONING if name in _REASONING_NAMES else name
