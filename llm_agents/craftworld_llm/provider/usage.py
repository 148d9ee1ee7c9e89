"""Token counts that the caps can trust, whatever a server reports."""

from collections.abc import Mapping
from typing import Any, NamedTuple

CHARACTERS_PER_TOKEN = 3.2  # of the game's prompts, with GPT-4's tokenizer; for estimates only
MOST_TOKENS = 10**9  # a larger count for one call is nonsense
_DEAREST_CALL = 10**6  # dollars; a larger cost is nonsense
_CACHE_COUNTS = ("cache_read_input_tokens", "cache_creation_input_tokens")  # Anthropic's names
# Each count's name in a chat completion, and then at Anthropic, Bedrock and Gemini
_READ = ("prompt_tokens", "input_tokens", "inputTokens", "promptTokenCount")
_WRITTEN = ("completion_tokens", "output_tokens", "outputTokens", "candidatesTokenCount")
_TOTAL = ("total_tokens", "totalTokens", "totalTokenCount")


class Tokens(NamedTuple):
    """The counts of one call. They have the names of the fields of a `Reply`."""

    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0
    estimated: bool = False
    reasoning_tokens: int = 0
    cache_write_tokens: int = 0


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
    read, written, total = (_count(usage, *names) for names in (_READ, _WRITTEN, _TOTAL))
    if read and not _count(usage, "prompt_tokens"):  # `input_tokens` leaves out the cache's share
        read += sum(_count(usage, name) for name in _CACHE_COUNTS)
    estimated = not read or (not written and reply_length > 0)
    guess = estimate_tokens(reply_length)
    if not read:
        read = estimate_tokens(prompt_length)
        if total > written:
            read = total - written if written else min(read, max(total - guess, 1))
    hidden = 0
    if total > read + written:
        hidden = total - read - written if written else 0  # reasoning, which is billed as output
        written = total - read
    elif not written and not total > read:
        written = guess
    of_prompt, of_reply = (_field(usage, f"{it}_tokens_details") for it in ("prompt", "completion"))
    if (reasoning := _count(of_reply, "reasoning_tokens")) > written:
        written, estimated = written + reasoning, True  # the server left it out of its counts
    cache = {name: _field(usage, name) for name in _CACHE_COUNTS}
    if not (_fits(of_prompt, read) and _fits(cache, read) and _fits(of_reply, written)):
        return Tokens(read, written, 0, True)
    cached = _count(of_prompt, "cached_tokens")
    stored = _count(of_prompt, "cache_write_tokens") or _count(usage, _CACHE_COUNTS[1])
    return Tokens(read, written, cached, estimated, reasoning or hidden, min(stored, read - cached))


def upstream_cost(usage: Any) -> float | None:
    """Return what a model's maker bills besides a router's own `cost`, or None if it is unknown.

    A router that calls the maker with the user's own key reports only its fee as the cost.
    """
    fee, upstream = _field(usage, "cost"), _field(usage, "cost_details")
    upstream = _field(upstream, "upstream_inference_cost")
    if not is_cost(upstream):
        return None if _field(usage, "is_byok") else 0
    is_apart = _field(usage, "is_byok") or not is_cost(fee) or upstream > 2 * fee
    return upstream if is_apart else 0


def is_cost(value: Any) -> bool:
    """Return whether `value` could be what one call cost, in dollars."""
    return type(value) in (int, float) and 0 < value < _DEAREST_CALL


def _fits(details: Any, whole: int) -> bool:
    """Return whether each count of tokens in `details` could be a part of `whole`."""
    return not isinstance(details, Mapping) or all(
        value is None or (type(value) in (int, float) and 0 <= value <= whole)
        for name, value in details.items()
        if name.endswith("_tokens")
    )


def _field(usage: Any, name: str) -> Any:
    return usage.get(name) if isinstance(usage, Mapping) else None


def _count(usage: Any, *names: str) -> int:
    """Return the first count above 0 under any of `names`, or 0 if there is none."""
    for name in names:
        value = _field(usage, name)
        if type(value) in (int, float) and 0 <= value <= MOST_TOKENS and round(value):
            return round(value)
    return 0
