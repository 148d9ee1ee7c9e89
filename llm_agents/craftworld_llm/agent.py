"""The standard agent: one call a step, with recent history, notes and messages."""

from collections.abc import Callable

import numpy as np

from craftworld.rules import ACTION, ACTIONS
from craftworld.rules.observation import Status
from craftworld.text.chat import ChatMessage, Reply
from craftworld.text.parser import Parsed, action_named, failed, parse_json_reply, parse_reply
from craftworld.text.sight import Sight
from craftworld.turn import Message, Turn
from craftworld_llm.macros import Ended, MacroRunner, action_or_macro
from craftworld_llm.memory import AgentMemory
from craftworld_llm.prompt import Prompt
from craftworld_llm.tally import Tally


class LlmAgent:
    def __init__(self, prompt: Prompt, tally: Tally) -> None:
        self._prompt = prompt
        self._tally = tally
        self._memory = AgentMemory(prompt.style.history)
        self._pilot = MacroRunner() if prompt.style.macros else None

    async def act(self, observation: np.ndarray, inbox: tuple[Message, ...]) -> Turn:
        sight = self._see(observation, inbox)
        if action := self._continue_macro():
            return Turn(action)
        if not self._has_a_choice(sight):
            return Turn("wait")
        reply = await self._tally.ask(self._messages(sight), self._prompt.schema(sight.legal_names))
        parsed = offered_only(read(reply, self._parse), self._prompt)
        self._tally.count(parsed.failure)
        self._memory.record(parsed)
        action = str(parsed.turn.action)
        if self._pilot and action not in ACTION:
            self._pilot.start(action)
            action = self._continue_macro() or "wait"
        self._tally.illegal_actions += not sight.legal[ACTION[action]]
        return parsed.turn._replace(action=action)

    def watch(self, observation: np.ndarray, inbox: tuple[Message, ...], turn: Turn) -> None:
        """Remember another player's turn as its own, so that it can take the seat over."""
        if self._has_a_choice(self._see(observation, inbox)):
            name = turn.action if isinstance(turn.action, str) else ACTIONS[turn.action]
            self._memory.record(offered_only(Parsed(turn._replace(action=name)), self._prompt))

    def first_messages(self, observation: np.ndarray) -> list[ChatMessage]:
        return self._messages(self._see(observation, ()))

    def statistics(self) -> dict[str, float | None]:
        return self._tally.statistics()

    def _see(self, observation: np.ndarray, inbox: tuple[Message, ...]) -> Sight:
        sight = Sight(observation)
        self._memory.see(sight, inbox)
        if self._pilot:
            self._pilot.see(sight, inbox)
        return sight

    def _has_a_choice(self, sight: Sight) -> bool:
        status = sight.record["status"]
        return status == Status.UP or (status == Status.DOWN and self._prompt.can_speak)

    def _messages(self, sight: Sight) -> list[ChatMessage]:
        return [
            {"role": "system", "content": self._prompt.system(sight.depth)},
            {"role": "user", "content": self._memory.recall()},
        ]

    def _parse(self, content: str) -> Parsed:
        parse = parse_json_reply if self._prompt.style.structured else parse_reply
        resolve = action_or_macro if self._pilot else action_named
        return parse(content, self._prompt.settings.signals, resolve)

    def _continue_macro(self) -> str | None:
        if self._pilot and self._pilot.macro:
            try:
                return self._pilot.next_action()
            except Ended as end:
                self._memory.end_macro(str(end))
        return None


def read(reply: Reply, parse: Callable[[str], Parsed]) -> Parsed:
    """Parse a reply that is whole. In one that was cut off, any action may be a passing thought."""
    if reply.cut_off:
        return failed("cut_off")._replace(turn=Turn("wait", reasoning=reply.reasoning))
    parsed = failed("null") if reply.content is None else parse(reply.content)
    reasoning = f"{reply.thinking}\n{parsed.turn.reasoning}".strip()
    return parsed._replace(turn=parsed.turn._replace(reasoning=reasoning))


def offered_only(parsed: Parsed, prompt: Prompt) -> Parsed:
    """Drop what an ablation took away, in case the model wrote it unasked."""
    turn = parsed.turn
    message = turn.message if "message" in prompt.fields else ""
    notes = turn.notes if "notes" in prompt.fields else ""
    return parsed._replace(turn=turn._replace(message=message, notes=notes))
