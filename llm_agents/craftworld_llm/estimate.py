"""What a run would cost, worked out with no key and no call."""

from collections.abc import Sequence
from typing import Any

from craftworld.rules.constants import DAY_LENGTH
from craftworld.text.chat import ChatMessage, Reply
from craftworld_llm.agents.prompt import Prompt
from craftworld_llm.provider.model import Model
from craftworld_llm.provider.usage import CHARACTERS_PER_TOKEN, estimate_tokens

# Assumed lengths, in characters, of what the first prompt does not hold yet
_STEP_LINE, _MESSAGE_LINE, _NOTES = 60, 200, 400
_REPLY_TOKENS = 200
_SECONDS_TO_START, _TOKENS_A_SECOND = 1, 50  # assumed of a hosted model


def guessed_reply(model: Model, characters: int, seats: int = 1) -> Reply:
    """Return filler of a likely length and price, with no cache discount.

    It stands for the reply of `model` for so many `seats`, to a prompt of so many `characters`.
    """
    limits = (model.parameters.get(name) for name in ("max_tokens", "max_completion_tokens"))
    written = min([seats * _REPLY_TOKENS, *(limit for limit in limits if isinstance(limit, int))])
    read = estimate_tokens(characters)
    filler = "x" * round(written * CHARACTERS_PER_TOKEN)
    return Reply(filler, input_tokens=read, output_tokens=written, cost=model.price(read, written))


def length(messages: Sequence[ChatMessage]) -> int:
    """Return the characters in `messages`."""
    return sum(len(message["content"]) for message in messages)


def growth(prompt: Prompt) -> int:
    """Return the characters that a seat's history, notes and talk add to its first `prompt`."""
    history = prompt.style.history
    later = history * _STEP_LINE + _NOTES * ("notes" in prompt.fields)
    if "message" in prompt.fields:
        later += history * prompt.talk_per_step + (prompt.settings.num_agents - 1) * _MESSAGE_LINE
    return later


def per_call(model: Model, call: Reply, system: str) -> dict[str, Any]:
    """Return figures for one `call` to `model`, whose `system` message a cache may serve."""
    cached = model.cacheable(estimate_tokens(len(system)))
    return {
        "input_tokens_per_call": call.input_tokens,
        "output_tokens_per_call_without_hidden_reasoning": call.output_tokens,
        "dollars_per_call": call.cost,
        "dollars_per_call_with_cache": model.price(call.input_tokens, call.output_tokens, cached),
        "seconds_per_call": _SECONDS_TO_START + call.output_tokens / _TOKENS_A_SECOND,
    }


def by_episode_length(call: Reply, seats: int, max_steps: int) -> dict[str, Any]:
    """Return totals for episodes that last one day, and for those that last `max_steps`.

    `seats` counts the seats of all episodes, each of which makes such a `call` on every step.
    """
    figures: dict[str, Any] = {}
    for steps in sorted({min(DAY_LENGTH, max_steps), max_steps}):
        calls = seats * steps
        tokens = calls * (call.input_tokens + call.output_tokens)
        figures |= {
            f"calls_if_episodes_last_{steps}_steps": calls,
            f"tokens_if_episodes_last_{steps}_steps": tokens,
            f"dollars_if_episodes_last_{steps}_steps": call.cost and calls * call.cost,
        }
    return figures
