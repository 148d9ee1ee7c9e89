"""What a study would cost, worked out with no key and no call."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple

from craftworld.evaluation.players import Player
from craftworld.replay.record import Statistics
from craftworld.studies.speakers import Script
from craftworld.text.chat import ChatMessage, Reply

_BILLED = ("calls", "input_tokens", "output_tokens", "cost")


class Forecast(NamedTuple):
    """What a study is likely to cost. `low` and `high` hold each condition's bill in all."""

    prompt: str  # the first of the first condition that has one
    low: dict[str, Statistics]
    high: dict[str, Statistics]
    assumptions: str


def bill(spending: Statistics, times: int) -> Statistics:
    """Return the calls, tokens and cost in `spending`, each multiplied by `times`."""
    counts = (spending.get(name, 0) for name in _BILLED)
    return {name: count and times * count for name, count in zip(_BILLED, counts, strict=True)}


class DryRunPlayer(Player):
    """Stands in for `player` in a dry run. It says what `script` would, or nothing without one."""

    def __init__(self, player: Player, script: Script | None) -> None:
        super().__init__(player.name)
        self.track, self._script = player.track, script
        self._guess = getattr(player, "guess", lambda messages: Reply(""))

    async def ask(self, conversation: str, messages: Sequence[ChatMessage], _: Any = None) -> Reply:
        """Answer `messages` with filler as long as a model's reply, and then the script's words.

        The `conversation` label seeds the script.
        """
        guess = self._guess(messages)
        words = self._script(messages, random.Random(conversation)) if self._script else ""
        return guess._replace(content=f"{guess.content}\n{words}")
