"""The standard agent: one call a step, with recent history, notes and messages."""

from collections.abc import Callable

import numpy as np

from craftworld.rules import ACTION, ACTIONS
from craftworld.rules.observation import Status
from craftworld.text.chat import ChatMessage, Reply
from craftworld.text.parser import (
    Parsed,
    action_named,
    failed,
    parse_json_reply,
    parse_tagged_reply,
)
from craftworld.text.sight import Sight
from craftworld.turn import Message, Turn
from craftworld_llm.agents.macros import Ended, MacroRunner, action_or_macro
from craftworld_llm.agents.prompt import Prompt
from craftworld_llm.agents.tally import Tally


class LlmAgent:
    """Plays one seat for one episode, as `prompt` words it. Its calls go through `tally`."""

    def __init__(self, prompt: Prompt, tally: Tally) -> None:
        self._prompt = prompt
        self._tally = tally
        self._memory = prompt.new_memory()
        self._macros = MacroRunner() if prompt.style.macros else None

    async def act(self, observation: np.ndarray, inbox: tuple[Message, ...]) -> Turn:
        """Return the turn for this step's `observation` and `inbox`, asking the model if needed."""
        sight = self._see(observation, inbox)
        if action := self._continue_macro():
            return Turn(action)
        return await self._choose(sight) if self._has_a_choice(sight) else Turn("wait")

    def watch(self, observation: np.ndarray, inbox: tuple[Message, ...], turn: Turn) -> None:
        """Remember another player's `turn` as its own, so that it can take the seat over."""
        if self._has_a_choice(self._see(observation, inbox)):
            name = turn.action if isinstance(turn.action, str) else ACTIONS[turn.action]
            self._memory.record(offered_only(Parsed(turn._replace(action=name)), self._prompt))

    def first_messages(self, observation: np.ndarray) -> list[ChatMessage]:
        """Return the prompt for an episode's first `observation`, and make no call."""
        return self._messages(self._see(observation, ()))

    def statistics(self) -> dict[str, float | None]:
        """Return this seat's calls, tokens, cost and failures so far."""
        return self._tally.statistics()

    async def _choose(self, sight: Sight) -> Turn:
        self._tally.step = sight.step
        reply = await self._tally.ask(self._messages(sight), self._prompt.schema())
        parsed = offered_only(read(reply, self._parse), self._prompt)
        self._tally.count(parsed.failure)
        self._memory.record(parsed)
        action = str(parsed.turn.action)
        if self._macros and action not in ACTION:
            # In wording 1, which a reply from the journal may answer, talk stopped every macro.
            self._macros.start(action, until_talk=self._tally.wording == 1)
            action = self._continue_macro() or "wait"
        self._tally.illegal_actions += not sight.legal[ACTION[action]]
        return parsed.turn._replace(action=action)

    def _see(self, observation: np.ndarray, inbox: tuple[Message, ...]) -> Sight:
        sight = Sight(observation)
        self._memory.see(sight, inbox)
        if self._macros:
            self._macros.see(sight, inbox)
        return sight

    def _has_a_choice(self, sight: Sight) -> bool:
        status = sight.record["status"]
        return status == Status.UP or (status == Status.DOWN and self._prompt.can_speak)

    def _messages(self, sight: Sight) -> list[ChatMessage]:
        return [
            {"role": "system", "content": self._prompt.system(sight.depth, sight.achievements)},
            {"role": "user", "content": self._prompt.user(self._memory)},
        ]

    def _parse(self, content: str, reading: int) -> Parsed:
        parse = parse_json_reply if self._prompt.style.structured else parse_tagged_reply
        resolve = action_or_macro if self._macros else action_named
        return parse(content, self._prompt.settings.signals, resolve, reading)

    def _continue_macro(self) -> str | None:
        if self._macros and self._macros.macro:
            try:
                return self._macros.next_action()
            except Ended as end:
                self._memory.end_macro(str(end))
        return None


def read(reply: Reply, parse: Callable[[str, int], Parsed]) -> Parsed:
    """Give a whole `reply` to `parse`. In one that was cut off, any action may be a draft."""
    if reply.cut_off:
        return failed("cut_off")._replace(turn=Turn("wait", reasoning=reply.reasoning))
    parsed = failed("null") if reply.content is None else parse(reply.content, reply.reading)
    reasoning = f"{reply.thinking}\n{parsed.turn.reasoning}".strip()
    return parsed._replace(turn=parsed.turn._replace(reasoning=reasoning))


def offered_only(parsed: Parsed, prompt: Prompt) -> Parsed:
    """Drop from `parsed` what `prompt` does not offer, in case the model wrote it unasked."""
    turn = parsed.turn
    message = turn.message if "message" in prompt.fields else ""
    notes = turn.notes if "notes" in prompt.fields else ""
    signal = turn.signal if "signal" in prompt.fields else 0
    return parsed._replace(turn=turn._replace(signal=signal, message=message, notes=notes))
