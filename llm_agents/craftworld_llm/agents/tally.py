"""Sends one agent's model calls, logs them, and counts their tokens, cost and parse failures."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from craftworld.evaluation.summary import added
from craftworld.text.chat import ChatMessage, Reply
from craftworld.text.parser import FAILURES
from craftworld_llm.call_log import CallLog
from craftworld_llm.journal import Call


class Caller(Protocol):
    """What a tally needs of its player."""

    async def call(
        self, conversation: str, messages: Sequence[ChatMessage], schema: Mapping[str, Any] | None
    ) -> Call:
        """Like `Chat.ask`, but return the whole line of the journal."""

    def note_reply(self, failure: str | None) -> None:
        """Hear why a reply could not be played, or None if it could."""


class Tally:
    """Counts a reply from the journal like a new one, so a resumed run has the same figures.

    Args:
        caller: makes the calls.
        label: keeps this agent's calls apart from equal ones of other agents.
        log: where to keep each prompt and reply, if anywhere.
    """

    def __init__(self, caller: Caller, label: str, log: CallLog | None = None) -> None:
        self._caller = caller
        self._label = label
        self._log = log
        self._spent: dict[str, float | None] = dict.fromkeys(Reply(None).spending, 0)
        self._failures: Counter[str | None] = Counter()
        self._system_as_user = 0
        self.calls = 0
        self.step = 0  # the agent keeps this up to date, for the log
        self.illegal_actions = 0

    async def ask(
        self, messages: Sequence[ChatMessage], schema: Mapping[str, Any] | None = None
    ) -> Reply:
        """Return the model's reply to `messages`, held to the JSON `schema` if there is one."""
        self.calls += 1
        call = await self._caller.call(f"{self._label}/{self.calls}", messages, schema)
        self._spent = added([self._spent, call.reply.spending])
        self._system_as_user += call.system_as_user
        if self._log:
            self._log.add(self.step, call.as_sent(messages), schema, call.reply)
        return call.reply

    def count(self, failure: str | None) -> None:
        """Count a reply under its `failure`, a key of FAILURES, or as parsed if that is None."""
        self._failures[failure] += 1
        self._caller.note_reply(failure)

    def spending(self) -> dict[str, float | None]:
        """Return the calls, tokens and cost so far."""
        cost = self._spent["cost"]  # its last digits depend on the order in which calls return
        merged = {"system_as_user_calls": self._system_as_user} if self._system_as_user else {}
        return self._spent | {"cost": cost and round(cost, 12)} | merged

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
