"""One seat's side of an episode: when a model is asked, what it is sent, and what is played."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from craftworld.rules import ACTION, ACTIONS
from craftworld.rules.observation import Status
from craftworld.text.chat import ChatMessage, Reply
from craftworld.text.macros import Ended, MacroRunner, action_or_macro
from craftworld.text.parser import (
    Parsed,
    action_named,
    failed,
    parse_json_reply,
    parse_tagged_reply,
)
from craftworld.text.prompt import Prompt
from craftworld.text.sight import Sight
from craftworld.turn import Message, Turn


class Answer(NamedTuple):
    """What became of a reply."""

    parsed: Parsed  # its action may be a macro
    turn: Turn  # to play on this step
    legal: bool  # whether that turn's action can work


class Conversation:
    """It makes no call, so the standard agent, `chat_env` and demonstrations all stand on it.

    Call `see` on every step. If `unasked_turn` is then None, send `messages` and give `answer`
    the reply.
    """

    def __init__(self, prompt: Prompt) -> None:
        self.prompt = prompt
        self._memory = prompt.new_memory()
        self._macros = MacroRunner() if prompt.style.macros else None

    def see(self, observation: np.ndarray, inbox: tuple[Message, ...]) -> None:
        """Take in a new step's `observation` and `inbox`."""
        self.sight = Sight(observation)
        self._memory.see(self.sight, inbox)
        if self._macros:
            self._macros.see(self.sight, inbox)

    def unasked_turn(self) -> Turn | None:
        """Return this step's turn if it takes no call, as asleep or in a macro. Ask only once."""
        if action := self._continue_macro():
            return Turn(action)
        return None if self._has_a_choice() else Turn("wait")

    def messages(self) -> list[ChatMessage]:
        """Return this step's prompt."""
        system = self.prompt.system(self.sight.depth, self.sight.achievements)
        return [
            {"role": "system", "content": system},
            {"role": "user", "content": self.prompt.user(self._memory)},
        ]

    def answer(self, reply: Reply, until_talk: bool = False) -> Answer:
        """Read and remember `reply`. If `until_talk`, any talk stops a macro that it starts."""
        parsed = offered_only(read_as_asked(reply, self.prompt), self.prompt)
        self._memory.record(parsed)
        action = str(parsed.turn.action)
        if self._macros and action not in ACTION:
            self._macros.start(action, until_talk=until_talk)
            action = self._continue_macro() or "wait"
        legal = bool(self.sight.legal[ACTION[action]])
        return Answer(parsed, parsed.turn._replace(action=action), legal)

    def adopt(self, turn: Turn) -> None:
        """Remember another player's `turn` as this step's reply."""
        if self._has_a_choice():
            name = turn.action if isinstance(turn.action, str) else ACTIONS[turn.action]
            self._memory.record(offered_only(Parsed(turn._replace(action=name)), self.prompt))

    def _has_a_choice(self) -> bool:
        status = self.sight.record["status"]
        return status == Status.UP or (status == Status.DOWN and self.prompt.can_speak)

    def _continue_macro(self) -> str | None:
        if self._macros and self._macros.macro:
            try:
                return self._macros.next_action()
            except Ended as end:
                self._memory.end_macro(str(end))
        return None


def read_as_asked(reply: Reply, prompt: Prompt) -> Parsed:
    """Read `reply` in the form that `prompt` asks for."""
    parse = parse_json_reply if prompt.style.structured else parse_tagged_reply
    resolve = action_or_macro if prompt.style.macros else action_named
    return read(reply, lambda text, reading: parse(text, prompt.settings.signals, resolve, reading))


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
