"""Sends one agent's model calls, logs them, and counts their tokens, cost and parse failures."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from craftworld.evaluation.results.summary import added
from craftworld.replay.record import Statistics
from craftworld.text.chat import ChatMessage, Reply
from craftworld.text.parser import FAILURES
from craftworld_llm.call_log import CallLog
from craftworld_llm.journal import WORDING, Call
from craftworld_llm.provider.client import Request


class Caller(Protocol):
    """What a tally needs of its player."""

    async def call(self, request: Request) -> Call:
        """Return the journal's line for `request`."""

    def oddities(self, call: Call) -> list[str]:
        """Name the statistics that count what is unusual about `call`."""

    def note_reply(self, failure: str | None) -> None:
        """Hear why a reply could not be played, or None if it could."""


class Tally:
    """Counts a reply from the journal like a new one, so a resumed run has the same figures.

    Args:
        caller: makes the calls.
        request: what its calls share. Each one's number is added to the conversation.
        log: where to keep each prompt and reply, if anywhere.
    """

    def __init__(self, caller: Caller, request: Request, log: CallLog | None = None) -> None:
        self._caller = caller
        self._log = log
        self._request = request
        self._spent: dict[str, float | None] = dict.fromkeys(Reply(None).spending, 0)
        self._failures: Counter[str | None] = Counter()
        self.calls = 0
        self.step = 0  # the agent keeps this up to date, for the log
        self.wording = WORDING  # of the prompt that the latest reply answers
        self.illegal_actions = 0

    async def ask(
        self, messages: Sequence[ChatMessage], schema: Mapping[str, Any] | None = None
    ) -> Reply:
        """Return the model's reply to `messages`, held to the JSON `schema` if there is one."""
        self.calls = number = self.calls + 1
        place = f"{self._request.conversation}/{number}"
        request = self._request._replace(conversation=place, messages=messages, schema=schema)
        call = await self._caller.call(request)
        oddities: Statistics = dict.fromkeys(self._caller.oddities(call), 1)
        self._spent = added([self._spent, call.reply.spending, oddities])
        self.wording = call.wording
        if self._log and call.wording == WORDING:  # or else it answered other words than these
            self._log.add(self.step, number, messages, schema, call)
        return call.reply

    def count(self, failure: str | None) -> None:
        """Count a reply under its `failure`, a key of FAILURES, or as parsed if that is None."""
        self._failures[failure] += 1
        self._caller.note_reply(failure)

    def spending(self) -> dict[str, float | None]:
        """Return the calls, tokens and cost so far."""
        cost = self._spent["cost"]  # its last digits depend on the order in which calls return
        return self._spent | {"cost": cost and round(cost, 12)}

    def statistics(self) -> dict[str, float | None]:
        """Return the spending, and how many replies parsed, failed or named an illegal action."""
        return {
            **self.spending(),
            "parsed": self._failures[None],
            **{f"failed_{name}": self._failures[name] for name in FAILURES},
            "illegal_actions": self.illegal_actions,
        }


def plain_failure(reply: Reply) -> str | None:
    """Return why no parser at all could play `reply`, as a key of FAILURES, or else None."""
    return "cut_off" if reply.cut_off else None if reply.text else "empty"
