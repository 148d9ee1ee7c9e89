"""One seat's line to its model, and the figures that stand beside its score."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from craftworld.evaluation.summary import added
from craftworld.text.chat import Chat, ChatMessage, Reply
from craftworld.text.parser import FAILURES


class Tally:
    """Counts a reply from the journal like a new one, so a resumed run has the same figures."""

    def __init__(self, chat: Chat, label: str) -> None:
        self._chat = chat
        self._label = label
        self._calls = 0
        self._spent: dict[str, float | None] = dict.fromkeys(Reply(None).spending, 0)
        self._failures: Counter[str | None] = Counter()
        self.illegal_actions = 0

    async def ask(
        self, messages: Sequence[ChatMessage], schema: Mapping[str, Any] | None = None
    ) -> Reply:
        self._calls += 1
        reply = await self._chat.ask(f"{self._label}/{self._calls}", messages, schema)
        self._spent = added([self._spent, reply.spending])
        return reply

    def count(self, failure: str | None) -> None:
        self._failures[failure] += 1

    def spending(self) -> dict[str, float | None]:
        cost = self._spent["cost"]  # its last digits depend on the order in which calls return
        return self._spent | {"cost": cost and round(cost, 12)}

    def statistics(self) -> dict[str, float | None]:
        return {
            **self.spending(),
            "parsed": self._failures[None],
            **{f"failed_{name}": self._failures[name] for name in FAILURES},
            "illegal_actions": self.illegal_actions,
        }
