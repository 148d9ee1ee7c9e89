"""What a run would cost, worked out with no key and no call."""

import datetime
import functools
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from craftworld.text.chat import Reply
from craftworld.text.prompt import Prompt
from craftworld_llm.journal import read_calls
from craftworld_llm.provider.model import Model
from craftworld_llm.provider.usage import CHARACTERS_PER_TOKEN

# Assumed lengths, in characters, of what the first prompt does not hold yet
_STEP_LINE, _MESSAGE_LINE, _NOTES = 60, 200, 400
_REPLY_TOKENS = 200
_REASONING_TOKENS = {"none": 0, "minimal": 100, "low": 500, "medium": 2000, "high": 6000}
_MOST_REASONING = 12_000  # assumed of any effort above those
_SECONDS_TO_START, _TOKENS_A_SECOND = 1, 50  # assumed of a hosted model


class Habits(NamedTuple):
    """What a model's calls are like, on average."""

    characters_per_token: float
    reply_tokens: float  # for one seat, without reasoning
    reasoning_tokens: float
    seconds: float | None = None
    measured_calls: int = 0  # how many calls these figures come from; 0 if they are assumed


class Estimator:
    """Prices the calls of `model`: by its calls in the file `journal`, or else by assumption."""

    def __init__(self, model: Model, journal: Path) -> None:
        self._model, self._journal = model, journal

    def reply(self, characters: int, seats: int = 1) -> Reply:
        """Return filler of a likely length and price, with no cache discount.

        It stands for the reply for so many `seats`, to a prompt of so many `characters`.
        """
        habits, model = self._habits, self._model
        limits = (model.parameters.get(name) for name in ("max_tokens", "max_completion_tokens"))
        words = round(seats * habits.reply_tokens)
        most = words + round(habits.reasoning_tokens)
        written = min([most, *(limit for limit in limits if isinstance(limit, int))])
        words, read = min(words, written), round(characters / habits.characters_per_token)
        return Reply(
            "x" * round(words * CHARACTERS_PER_TOKEN),
            input_tokens=read,
            output_tokens=written,
            reasoning_tokens=written - words,
            cost=self._price(read, written),
        )

    def preview(self, call: Reply, system: str, calls: int) -> dict[str, Any]:
        """Return figures for one `call`, whose `system` message a cache may serve.

        Its "bill" is for so many `calls`, made one after another.
        """
        habits, (read, written) = self._habits, (call.input_tokens, call.output_tokens)
        cached = self._model.cacheable(round(len(system) / habits.characters_per_token))
        seconds = habits.seconds or _SECONDS_TO_START + written / _TOKENS_A_SECOND
        each = {
            "calls": 1,
            "tokens": read + written,
            "dollars": call.cost,
            "dollars_with_cache": self._price(read, written, cached),
            "hours": seconds / 3600,
        }
        return {
            **self._retirement(),
            "measured_calls": habits.measured_calls,
            "input_tokens_per_call": read,
            "output_tokens_per_call_without_hidden_reasoning": written - call.reasoning_tokens,
            "reasoning_tokens_per_call": call.reasoning_tokens,
            "dollars_per_call": each["dollars"],
            "dollars_per_call_with_cache": each["dollars_with_cache"],
            "seconds_per_call": seconds,
            "bill": {name: figure and calls * figure for name, figure in each.items()},
        }

    def _price(self, read: int, written: int, cached: int = 0) -> float | None:
        model = self._model
        cache_writes = model.cacheable(read) - cached if model.caches_every_prompt else 0
        return model.price(read, written, cached, max(cache_writes, 0))

    def _retirement(self) -> dict[str, str]:
        if not (date := self._model.listing.get("deprecation_date")):
            return {}
        return {"retired_on" if date <= datetime.date.today().isoformat() else "retires_on": date}

    @functools.cached_property
    def _habits(self) -> Habits:
        model = self._model
        rows = [
            (it.prompt_length, it.seconds, it.reply._replace(content=None, thinking=""))
            for it in read_calls(self._journal)
            if it.model == model.name and it.server in ("", model.server) and not it.flaw
        ]
        if not (rows := [row for row in rows if row[2].input_tokens and not row[2].estimated]):
            return Habits(CHARACTERS_PER_TOKEN, _REPLY_TOKENS, _assumed_reasoning(model))
        lengths, seconds, replies = zip(*rows, strict=True)
        read = sum(it.input_tokens for it, length in zip(replies, lengths, strict=True) if length)
        return Habits(
            sum(lengths) / read if read else CHARACTERS_PER_TOKEN,
            fmean(it.output_tokens - it.reasoning_tokens for it in replies),
            fmean(it.reasoning_tokens for it in replies),
            fmean(seconds),
            len(rows),
        )


def growth(prompt: Prompt) -> int:
    """Return the characters that a seat's history, notes and talk add to its first `prompt`."""
    history = prompt.style.history
    later = history * _STEP_LINE + _NOTES * ("notes" in prompt.fields)
    if "message" in prompt.fields:
        later += history * prompt.talk_per_step + (prompt.settings.num_agents - 1) * _MESSAGE_LINE
    return later


def _assumed_reasoning(model: Model) -> int:
    parameters, listing = model.parameters, model.listing
    if isinstance(thinking := parameters.get("thinking"), dict):
        budget = thinking.get("budget_tokens")
        usual = 0 if thinking.get("type") == "disabled" else _REASONING_TOKENS["medium"]
        return budget if isinstance(budget, int) else usual
    unasked = "medium" if listing.get("supports_reasoning") and not model.is_claude else "none"
    effort = parameters.get("reasoning_effort") or listing.get("default_reasoning_effort", unasked)
    return _REASONING_TOKENS.get(str(effort).replace("disable", "none"), _MOST_REASONING)
