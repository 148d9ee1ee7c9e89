"""From a reply to a turn. It forgives spelling, and never guesses."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from craftworld.rules import ACTIONS
from craftworld.rules.constants import FACINGS
from craftworld.settings import MAX_MESSAGE, Settings
from craftworld.text.quoting import quoted, storable
from craftworld.text.tags import REASONING, Segment, before_first_tag, enclosed, split_tags
from craftworld.text.thoughts import READING, split_reply, split_thoughts
from craftworld.turn import Turn

MAX_REPLY = 1_000_000
MAX_NOTES = 1000
DEFAULT_SIGNALS = Settings.of().signals
ALIASES = {
    "noop": "wait",
    "stay": "wait",
    "do_nothing": "wait",
    **{f"{verb}_{facing}": facing for verb in ("move", "go", "walk") for facing in FACINGS},
    **{name.replace("craft_", "make_"): name for name in ACTIONS if name.startswith("craft_")},
    **{name.replace("armour", "armor"): name for name in ACTIONS if "armour" in name},
}
# Why a reply can fail, by the name under which it is counted
FAILURES = {
    "null": "the reply had no content",
    "empty": "the reply was empty",
    "cut_off": "the reply was cut off before its end",
    "too_long": f"the reply was longer than {MAX_REPLY:,} characters",
    "not_json": "the reply was not one JSON object",
    "no_action": "the reply gave no action in the required form, outside its other parts",
    "unknown_action": "{} is not the name of an action",
    "two_actions": "the reply gave more than one action",
    "negated_action": "the reply said not to do its action",
}

_FIELDS = ("action", "message", "signal", "notes")
_DECORATION = re.compile(r"""[\s*_`'"“”‘’\\\[\]-]""")  # noqa: RUF001


class Parsed(NamedTuple):
    """The turn that a reply gives, and what was wrong with the reply."""

    turn: Turn  # its action is `wait` after a failure
    failure: str | None = None  # a key of FAILURES
    error: str | None = None  # the same, in words for the agent
    remarks: tuple[str, ...] = ()  # lesser faults, which cost no action


def squeezed(name: str) -> str:
    """Return `name` without its case, spacing and markdown."""
    return _DECORATION.sub("", name).lower().removesuffix(".")


_ACTION_BY_SPELLING = {
    squeezed(spelling): name for spelling, name in ({a: a for a in ACTIONS} | ALIASES).items()
}


def action_named(text: str) -> str | None:
    """Return the action that `text` spells, or None if it spells none."""
    return _ACTION_BY_SPELLING.get(squeezed(text))


Resolver = Callable[[str], str | None]


def failed(failure: str, about: str = "") -> Parsed:
    """Return a `wait` for `failure`, a key of FAILURES, whose wording may quote `about`."""
    return Parsed(Turn("wait"), failure, FAILURES[failure].format(quoted(about[:60])))


def parse_reply(
    reply: str, signals: int = DEFAULT_SIGNALS, resolve: Resolver = action_named
) -> Parsed:
    """Read `<action>NAME</action>`, and any <message>, <signal>, <notes> and <reasoning>.

    A model's thoughts become the turn's reasoning, and nothing in them is played or sent.

    Args:
        reply: what the model wrote.
        signals: how many symbols the channel has, silence included.
        resolve: gives the action that a text names, or None if it names none.
    """
    return parse_tagged_reply(reply, signals, resolve)


def parse_tagged_reply(
    reply: str, signals: int, resolve: Resolver = action_named, reading: int = READING
) -> Parsed:
    """Like `parse_reply`, under the `reading` of a journalled reply."""
    if len(reply) > MAX_REPLY:
        return failed("too_long")
    if not reply.strip():
        return failed("empty")
    return _assembled(split_reply(reply, _FIELDS, reading), signals, resolve, reading)


def parse_json_reply(
    reply: str, signals: int, resolve: Resolver = action_named, reading: int = READING
) -> Parsed:
    """Read a JSON object whose keys are the tags of `parse_tagged_reply`, with its arguments."""
    if len(reply) > MAX_REPLY:
        return failed("too_long")
    if not reply.strip():
        return failed("empty")
    thoughts: list[Segment] = []
    pairs = _json_pairs(reply)
    if pairs is None:
        parts = split_reply(reply, (), reading)
        thoughts = [part for part in parts if part.tag]
        pairs = _json_pairs("".join(part.text for part in parts if not part.tag))
    if pairs is None:
        return failed("not_json")
    fields = [Segment(key, str(value)) for key, value in pairs if isinstance(value, str | int)]
    return _assembled(thoughts + fields, signals, resolve, reading)


def _json_pairs(text: str) -> tuple[tuple[str, Any], ...] | None:
    """Return an object's pairs, so that a key given twice shows."""
    bare = text.strip().removeprefix("```json").strip("`")
    try:
        value = json.loads(bare, object_pairs_hook=tuple, strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, tuple) else None


def _assembled(parts: list[Segment], signals: int, resolve: Resolver, reading: int) -> Parsed:
    def joined(*tags: str | None) -> str:
        return "\n".join(filter(None, (_text(part, reading) for part in parts if part.tag in tags)))

    signal, message, notes = joined("signal"), joined("message"), joined("notes")
    remarks = [
        f"your {name} ran past {most} characters, and the rest was lost"
        for name, text, most in (("message", message, MAX_MESSAGE), ("notes", notes, MAX_NOTES))
        if len(text) > most
    ]
    symbols = {str(number): number for number in range(signals)} | {"": 0, "0": 0}
    symbol = symbols.get(signal.strip("*` "))
    if symbol is None:
        remarks.append(f"{quoted(signal[:20])} is not a signal, so none was sent")
    chosen = _action(parts, resolve)
    turn = Turn(
        chosen.turn.action,
        symbol or 0,
        message[:MAX_MESSAGE],
        notes[:MAX_NOTES],
        joined(REASONING, None),
    )
    return chosen._replace(turn=turn, remarks=tuple(remarks))


def _text(part: Segment, reading: int) -> str:
    # An unclosed message must not carry the private notes after it to the team.
    text = part.text if part.closed or part.tag == REASONING else before_first_tag(part.text)
    if part.tag == "message":
        _, text = split_thoughts(text, ["notes"], reading, whole_reply=False)
        text = "".join(
            piece.text for piece in split_tags(text, ["notes"], reading < 3) if not piece.tag
        )
    return storable(text).strip()


def _action(parts: list[Segment], resolve: Resolver) -> Parsed:
    names = set()
    for text, negated in enclosed(parts, "action"):
        if negated:
            return failed("negated_action")
        if (name := resolve(text)) is None:
            return failed("unknown_action", text)
        names.add(name)
    if not names:
        return failed("no_action")
    if len(names) > 1 or any(part.tag == "action" and not part.closed for part in parts):
        return failed("two_actions")
    return Parsed(Turn(names.pop()))
