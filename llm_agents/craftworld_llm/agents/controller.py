"""One model in every seat at once: what a team could do if coordinating cost nothing."""

import functools
from collections.abc import Sequence

import numpy as np

from craftworld.rules import ACTION
from craftworld.rules.observation import Status
from craftworld.text.chat import ChatMessage
from craftworld.text.conversation import offered_only, read
from craftworld.text.parser import Parsed, parse_tagged_reply
from craftworld.text.prompt import Prompt
from craftworld.text.reply_form import FIELD_HINTS
from craftworld.text.sight import Sight
from craftworld.text.thoughts import split_reply
from craftworld.text.wording import agent_name
from craftworld.turn import Message, Turn
from craftworld_llm.agents.tally import Tally


class Controller:
    """Makes one call a step. It counts as parsed if it names an action for all who are up."""

    def __init__(self, prompt: Prompt, tally: Tally) -> None:
        self.prompt = prompt
        self._tally = tally
        self._names = [agent_name(seat) for seat in range(prompt.settings.num_agents)]
        self._memories = [prompt.new_memory() for _ in self._names]

    async def act(
        self, observations: Sequence[np.ndarray], inboxes: Sequence[tuple[Message, ...]]
    ) -> list[Turn]:
        """Return a turn for each seat, given each one's observation and inbox."""
        return await self._choose(self._see(observations, inboxes))

    async def _choose(self, sights: Sequence[Sight]) -> list[Turn]:
        turns = [Turn("wait")] * len(sights)
        up = [seat for seat, sight in enumerate(sights) if sight.record["status"] == Status.UP]
        if not up:
            return turns
        self._tally.step = sights[0].step
        reply = await self._tally.ask(self._messages(sights))
        failure = None
        for seat in up:
            parsed = read(reply, functools.partial(self._parse, seat))
            parsed = offered_only(parsed, self.prompt)
            self._memories[seat].record(parsed)
            self._tally.illegal_actions += not sights[seat].legal[ACTION[str(parsed.turn.action)]]
            turns[seat], failure = parsed.turn, failure or parsed.failure
        self._tally.count(failure)
        return turns

    def first_messages(self, observations: Sequence[np.ndarray]) -> list[ChatMessage]:
        """Return the prompt for an episode's first `observations`, and make no call."""
        return self._messages(self._see(observations, [()] * len(observations)))

    def statistics(self) -> dict[str, float | None]:
        """Return the calls, tokens, cost and failures so far."""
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
        system = self.prompt.system(sights[0].depth, sights[0].achievements, self._form())
        return [
            {"role": "system", "content": system},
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

    def _parse(self, seat: int, content: str, reading: int) -> Parsed:
        parts = split_reply(content, [*self._names, "message", "notes"], reading=reading)
        own = "".join(part.text for part in parts if part.tag == self._names[seat] and part.closed)
        parsed = parse_tagged_reply(
            own or (content.strip() and "<none>"), signals=0, reading=reading
        )
        reasoning = "\n".join(part.text.strip() for part in parts if part.tag == "reasoning")
        return parsed._replace(turn=parsed.turn._replace(message="", reasoning=reasoning))
