"""Token counts that the caps can trust, whatever a server reports."""

from collections.abc import Mapping
from typing import Any, NamedTuple

CHARACTERS_PER_TOKEN = 3.2  # of the game's prompts, with GPT-4's tokenizer; for estimates only
MOST_TOKENS = 10**9  # a larger count for one call is nonsense


class Tokens(NamedTuple):
    """The counts of one call. They have the names of the fields of a `Reply`."""

    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0
    estimated: bool = False


def estimate_tokens(characters: int) -> int:
    """Return the tokens that so many `characters` likely make: at least 1, unless none."""
    return max(round(characters / CHARACTERS_PER_TOKEN), min(characters, 1))


def count_tokens(usage: Any, prompt_length: int, reply_length: int) -> Tokens:
    """Return a call's tokens, estimating each count that is missing or cannot be true.

    Args:
        usage: whatever the server sent as its `usage` object.
        prompt_length: the characters that were sent.
        reply_length: the characters that came back, reasoning included.
    """
    read, written, total = (
        _count(usage, f"{it}_tokens") for it in ("prompt", "completion", "total")
    )
    estimated = not read or (not written and reply_length > 0)
    guess = estimate_tokens(reply_length)
    if not read:
        read = estimate_tokens(prompt_length)
        if total > written:
            read = total - written if written else min(read, max(total - guess, 1))
    if total > read + written:
        written = total - read  # hidden reasoning, which is billed as output
    elif not written and not total > read:
        written = guess
    details = usage.get("prompt_tokens_details") if isinstance(usage, Mapping) else None
    return Tokens(read, written, min(_count(details, "cached_tokens"), read), estimated)


def _count(usage: Any, name: str) -> int:
    """Return a count, or 0 for anything that is not one."""
    value = usage.get(name) if isinstance(usage, Mapping) else None
    if type(value) in (int, float) and 0 <= value <= MOST_TOKENS:  # type: ignore[operator]
        return round(value)  # type: ignore[arg-type]
    return 0
