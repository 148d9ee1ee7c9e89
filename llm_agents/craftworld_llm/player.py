"""A language model as one name of a team."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from craftworld.errors import UserError
from craftworld.evaluation.own_agent import source_hash
from craftworld.evaluation.players import Agent, Context, Player, Seat
from craftworld.rules.drills import step_limit
from craftworld.text.chat import ChatMessage, Reply
from craftworld_llm.agents.agent import LlmAgent
from craftworld_llm.agents.controller import Controller
from craftworld_llm.agents.prompt import Prompt, prompt_hash, read_template
from craftworld_llm.agents.scaffold import ScaffoldAgent, load_scaffold
from craftworld_llm.agents.tally import Tally, plain_failure
from craftworld_llm.call_log import CallLog, log_path
from craftworld_llm.estimate import by_episode_length, growth, guessed_reply, length, per_call
from craftworld_llm.journal import Call
from craftworld_llm.options import ABLATIONS, Limits, PromptStyle, Sampling
from craftworld_llm.provider.client import Client
from craftworld_llm.provider.model import Model
from craftworld_llm.provider.parameters import as_sent, translated


class LlmPlayer(Player):
    """Plays seats of the game, and is a `Chat` for protocols that write their own prompts.

    Args:
        argument: MODEL or MODEL@URL.
        context: the run's folder and options.
    """

    track = "llm"
    concurrent = True
    journalled = True
    options = frozenset({*PromptStyle.model_fields, *Sampling.model_fields, *Limits.model_fields})
    ablations = tuple(ABLATIONS)

    def __init__(self, argument: str, context: Context) -> None:
        super().__init__(f"llm:{argument}")
        sampling, limits = Sampling.read(context.options), Limits.read(context.options)
        self._style = PromptStyle.read(context.options)
        self._client = context.shared("llm", lambda: Client(context, limits))
        self._out, self._concurrency = context.out, limits.concurrency
        self._warned = context.warned
        self._wording = self._client.wording
        self.extendable = self._wording > 1  # wording 1 names the step limit
        self._template = read_template(self._style.prompt_file, self._wording)
        self._scaffold = load_scaffold(self._style.agent) if self._style.agent else None
        self._source = source_hash(self._scaffold) if self._scaffold else {}
        self._model = Model.named(argument, sampling.api_base, sampling.parameters, limits.price)
        # A run resumes only if its details stay as the release that began it recorded them.
        recorded = translated if self._wording == 1 else as_sent
        self._sent_parameters = recorded(*self._model.route, self._model.parameters)
        self._prompt_hash = self._hash()

    async def ask(
        self,
        conversation: str,
        messages: Sequence[ChatMessage],
        schema: Mapping[str, Any] | None = None,
    ) -> Reply:
        """Return the model's reply, as `Chat.ask` describes."""
        reply = (await self.call(conversation, messages, schema)).reply
        self.note_reply(plain_failure(reply))
        return reply

    async def call(
        self, conversation: str, messages: Sequence[ChatMessage], schema: Mapping[str, Any] | None
    ) -> Call:
        """Like `ask`, but return the whole line of the journal."""
        return await self._client.ask(self._model, conversation, messages, schema)

    def note_reply(self, failure: str | None) -> None:
        """Hear the `failure` of a reply, or None if it parsed. If nearly all fail, runs pause."""
        self._client.note_reply(self._model, failure)

    def guess(self, messages: Sequence[ChatMessage]) -> Reply:
        """Return filler with the tokens and the cost that asking `messages` would likely give."""
        return guessed_reply(self._model, length(messages))

    def agent(self, seat: Seat) -> Agent:
        """Return a fresh agent for `seat`: the standard one, or the user's own."""
        log = None
        if self._out:
            log = CallLog(log_path(self._out, seat.episode, seat.index, self._prompt_hash))
        tally = Tally(self, f"{seat.episode}/{seat.index}", log)
        if self._scaffold:
            return ScaffoldAgent(self._scaffold, seat, tally, self._wording, self._warned)
        return LlmAgent(self._prompt(seat), tally)

    def controller(self, seats: Sequence[Seat]) -> Controller:
        """Return one controller for all the `seats` of an episode."""
        if self._style.structured or self._style.macros or self._scaffold:
            raise UserError("one model in all seats cannot use --structured, --macros or --agent")
        unspoken = self._style.model_copy(update={"no_messages": True})
        prompt = Prompt(self._template, unspoken, seats[0].settings, {}, self._wording)
        return Controller(prompt, Tally(self, f"{seats[0].episode}/all"))

    def without(self, part: str) -> Self:
        """Return this player with `part`, one of its `ablations`, left out of the prompt."""
        lesser = copy.copy(self)
        lesser._style = PromptStyle.read(self._style.model_dump() | ABLATIONS[part])
        if lesser._style == self._style:
            raise UserError(f"{self.name} has no {part} to leave out: drop that flag or condition")
        lesser._prompt_hash = lesser._hash()
        return lesser

    def details(self) -> dict[str, Any]:
        """Return the model, its parameters and what identifies its prompts, for the results."""
        return {
            "model": self._model.name,
            "parameters": self._sent_parameters,
            "prompt_hash": self._prompt_hash,
            "nonstandard": self._style.departures(),
            **({"wording": self._wording} if self._wording > 1 else {}),
            **self._source,
        }

    def preview(self, seats: list[Seat], episodes: int, observation: np.ndarray) -> dict[str, Any]:
        """Return the first seat's prompt for `observation`, and what `episodes` would cost."""
        shown, call = self.typical_call(seats[0], observation)
        return {
            "prompt": shown,
            **per_call(self._model, call, self._prompt(seats[0]).system(depth=0)),
            "calls_at_once": self._concurrency,
            **by_episode_length(call, len(seats) * episodes, step_limit(seats[0].settings)),
        }

    def typical_call(self, seat: Seat, observation: np.ndarray) -> tuple[str, Reply]:
        """Return the prompt of `seat` for its first `observation`, and a guess at a later call."""
        if self._scaffold:
            raise UserError("--dry-run cannot know the prompts of your own --agent")
        prompt = self._prompt(seat)
        first = LlmAgent(prompt, Tally(self, "unused")).first_messages(observation)
        return _shown(first), guessed_reply(self._model, length(first) + growth(prompt))

    def typical_control(self, seats: Sequence[Seat], observations: np.ndarray) -> tuple[str, Reply]:
        """Like `typical_call`, for one controller of all `seats` and their `observations`."""
        controller = self.controller(seats)
        first = controller.first_messages(list(observations))
        characters = length(first) + len(seats) * growth(controller.prompt)
        return _shown(first), guessed_reply(self._model, characters, len(seats))

    def _prompt(self, seat: Seat) -> Prompt:
        return Prompt(self._template, self._style, seat.settings, seat.briefings, self._wording)

    def _hash(self) -> str | None:
        return None if self._scaffold else prompt_hash(self._template, self._style, self._wording)


def _shown(messages: Sequence[ChatMessage]) -> str:
    return "\n\n".join(f"===== {it['role']} =====\n{it['content']}" for it in messages)
