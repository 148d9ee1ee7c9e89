"""One model in every seat at once: what a team could do if coordinating cost nothing."""

from collections.abc import Sequence

import numpy as np

from craftworld.rules import ACTION
from craftworld.rules.observation import Status
from craftworld.text.chat import ChatMessage
from craftworld.text.parser import Parsed, parse_reply
from craftworld.text.reply_form import FIELD_HINTS
from craftworld.text.sight import Sight
from craftworld.text.tags import split_tags
from craftworld.text.wording import agent_name
from craftworld.turn import Message, Turn
from craftworld_llm.agent import offered_only, read
from craftworld_llm.memory import AgentMemory
from craftworld_llm.prompt import Prompt
from craftworld_llm.tally import Tally


class Controller:
    """Makes one call a step. It counts as parsed if it names an action for all who are up."""

    def __init__(self, prompt: Prompt, tally: Tally) -> None:
        self.prompt = prompt
        self._tally = tally
        self._names = [agent_name(seat) for seat in range(prompt.settings.num_agents)]
        self._memories = [AgentMemory(prompt.style.history) for _ in self._names]

    async def act(
        self, observations: Sequence[np.ndarray], inboxes: Sequence[tuple[Message, ...]]
    ) -> list[Turn]:
        sights = self._see(observations, inboxes)
        turns = [Turn("wait")] * len(sights)
        up = [seat for seat, sight in enumerate(sights) if sight.record["status"] == Status.UP]
        if not up:
            return turns
        reply = await self._tally.ask(self._messages(sights))
        failure = None
        for seat in up:
            parsed = read(reply, lambda content, seat=seat: self._parse(content, seat))  # type: ignore[misc]
            parsed = offered_only(parsed, self.prompt)
            self._memories[seat].record(parsed)
            self._tally.illegal_actions += not sights[seat].legal[ACTION[str(parsed.turn.action)]]
            turns[seat], failure = parsed.turn, failure or parsed.failure
        self._tally.count(failure)
        return turns

    def first_messages(self, observations: Sequence[np.ndarray]) -> list[ChatMessage]:
        return self._messages(self._see(observations, [()] * len(observations)))

    def statistics(self) -> dict[str, float | None]:
        return self._tally.statistics()

    def _see(
        self, observations: Sequence[np.ndarray], inboxes: Sequence[tuple[Message, ...]]
    ) -> list[Sight]:
        sights = [Sight(observation) for observation in observations]
        for memory, sight, inbox in zip(self._memories, sights, inboxes, strict=True):
            memory.see(sight, inbox)
        return sights

    def _messages(self, sights: Sequence[Sight]) -> list[ChatMessage]:
        views = (f"# {n}\n{m.recall()}" for n, m in zip(self._names, self._memories, strict=True))
        return [
            {"role": "system", "content": self.prompt.system(sights[0].depth, self._form())},
            {"role": "user", "content": "\n\n".join(views)},
        ]

    def _form(self) -> str:
        def tagged(*names: str) -> str:
            offered = (name for name in names if name in self.prompt.fields)
            return "".join(f"<{name}>{FIELD_HINTS[name]}</{name}>" for name in offered)

        lines = [
            "## Your reply",
            "You play every agent at once and see all that each sees, so they need not talk.",
            tagged("reasoning"),
            *(f"<{name}>{tagged('action', 'notes')}</{name}>" for name in self._names),
        ]
        return "\n".join(filter(None, lines))

    def _parse(self, content: str, seat: int) -> Parsed:
        parts = split_tags(content, [*self._names, "message", "notes"])
        own = "".join(part.text for part in parts if part.tag == self._names[seat] and part.closed)
        parsed = parse_reply(own or (content.strip() and "<none>"), signals=0)
        reasoning = "\n".join(part.text.strip() for part in parts if part.tag == "reasoning")
        return parsed._replace(turn=parsed.turn._replace(message="", reasoning=reasoning))
