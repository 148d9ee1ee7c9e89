"""Reading the tags in a player's reply, and passing its words on as words."""

import re

from craftworld.text.chat import Reply
from craftworld.text.quoting import quoted, storable
from craftworld.text.tags import enclosed, split_tags

DONE, WAIT = "<done/>", "<wait/>"
MAX_REPLY = 20_000
_TAGS = ("build", "message", "move", "route", "fault")


def tagged(reply: str, tag: str) -> list[str]:
    """Return the text of each `tag` in `reply` that is not reasoning, quoted or negated."""
    return [text for text, negated in enclosed(split_tags(reply, _TAGS), tag) if not negated]


def aloud(reply: str) -> str:
    """Return what `reply` says without its thoughts, cut to the longest that a study reads."""
    return shortened(Reply(reply).text)


def shortened(text: str) -> str:
    """Return `text` cut to the longest that a study reads, and fit to be stored."""
    return storable(text[:MAX_REPLY])


def ends_with(reply: str, mark: str) -> bool:
    """Whether `reply` ends with `mark`, which is DONE or WAIT. A mere mention does nothing."""
    word = mark.strip("</>")
    return bool(re.search(rf"<{word} ?/?>(</{word}>)?$", reply.rstrip(" \t\r\n*`.").lower()))


def untagged(reply: str, tag: str) -> str:
    """Return `reply` without its reasoning and without what each `tag` encloses."""
    return "".join(part.text for part in split_tags(reply, [tag]) if part.tag is None).strip()


def quoted_lines(text: str) -> str:
    """Quote a player's `text` line by line, so that a map in it keeps its shape."""
    return "\n".join(map(quoted, text.splitlines() or [""]))
