"""A language model as one name of a team."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from craftworld.errors import UserError
from craftworld.evaluation.own_agent import source_hash
from craftworld.evaluation.players import Agent, Context, Player, Seat
from craftworld.text.chat import ChatMessage, Reply
from craftworld_llm.agent import LlmAgent
from craftworld_llm.client import Client
from craftworld_llm.controller import Controller
from craftworld_llm.estimate import estimate, growth, guessed_reply, length
from craftworld_llm.model import Model
from craftworld_llm.options import ABLATIONS, Limits, PromptStyle, Sampling
from craftworld_llm.prompt import Prompt, prompt_hash, read_template
from craftworld_llm.scaffold import ScaffoldAgent, load_scaffold
from craftworld_llm.tally import Tally


class LlmPlayer(Player):
    """Plays seats of the game, and is a `Chat` for protocols that write their own prompts."""

    track = "llm"
    concurrent = True
    options = frozenset({*PromptStyle.model_fields, *Sampling.model_fields, *Limits.model_fields})
    ablations = tuple(ABLATIONS)

    def __init__(self, argument: str, context: Context) -> None:
        super().__init__(f"llm:{argument}")
        sampling, limits = Sampling.read(context.options), Limits.read(context.options)
        self._style = PromptStyle.read(context.options)
        self._template = read_template(self._style.prompt_file)
        self._scaffold = load_scaffold(self._style.agent) if self._style.agent else None
        self._source = source_hash(self._scaffold) if self._scaffold else {}
        self._model = Model.named(argument, sampling.api_base, sampling.parameters)
        self._sent_parameters = self._model.sent_parameters()
        self._client = context.shared("llm", lambda: Client(context.out, limits))

    async def ask(
        self,
        conversation: str,
        messages: Sequence[ChatMessage],
        schema: Mapping[str, Any] | None = None,
    ) -> Reply:
        return await self._client.ask(self._model, conversation, messages, schema)

    def guess(self, messages: Sequence[ChatMessage]) -> Reply:
        """Return filler with the tokens and the cost that `ask` would likely give."""
        return guessed_reply(self._model, length(messages))

    def agent(self, seat: Seat) -> Agent:
        tally = Tally(self, f"{seat.episode}/{seat.index}")
        if self._scaffold:
            return ScaffoldAgent(self._scaffold, seat, tally)
        return LlmAgent(self._prompt(seat), tally)

    def controller(self, seats: Sequence[Seat]) -> Controller:
        """Return one mind for all the seats of an episode."""
        if self._style.structured or self._style.macros or self._scaffold:
            raise UserError("one model in all seats cannot use --structured, --macros or --agent")
        unspoken = self._style.model_copy(update={"no_messages": True})
        prompt = Prompt(self._template, unspoken, seats[0].settings, {})
        return Controller(prompt, Tally(self, f"{seats[0].episode}/all"))

    def without(self, part: str) -> Self:
        lesser = copy.copy(self)
        lesser._style = PromptStyle.read(self._style.model_dump() | ABLATIONS[part])
        if lesser._style == self._style:
            raise UserError(f"{self.name} has no {part} to leave out: drop that flag or condition")
        return lesser

    def details(self) -> dict[str, Any]:
        return {
            "model": self._model.name,
            "parameters": self._sent_parameters,
            "prompt_hash": None if self._scaffold else prompt_hash(self._template, self._style),
            "nonstandard": self._style.departures(),
            **self._source,
        }

    def preview(self, seats: list[Seat], episodes: int, observation: np.ndarray) -> dict[str, Any]:
        shown, call = self.typical_call(seats[0], observation)
        return {"prompt": shown} | estimate(
            call, len(seats) * episodes, seats[0].settings.max_steps
        )

    def typical_call(self, seat: Seat, observation: np.ndarray) -> tuple[str, Reply]:
        """Return an agent's first prompt, and a guess at each later call."""
        if self._scaffold:
            raise UserError("--dry-run cannot know the prompts of your own --agent")
        prompt = self._prompt(seat)
        first = LlmAgent(prompt, Tally(self, "unused")).first_messages(observation)
        return _shown(first), guessed_reply(self._model, length(first) + growth(prompt))

    def typical_control(self, seats: Sequence[Seat], observations: np.ndarray) -> tuple[str, Reply]:
        """Return the same for the controller of all seats."""
        controller = self.controller(seats)
        first = controller.first_messages(list(observations))
        characters = length(first) + len(seats) * growth(controller.prompt)
        return _shown(first), guessed_reply(self._model, characters, len(seats))

    def _prompt(self, seat: Seat) -> Prompt:
        return Prompt(self._template, self._style, seat.settings, seat.briefings)


def _shown(messages: Sequence[ChatMessage]) -> str:
    return "\n\n".join(f"===== {it['role']} =====\n{it['content']}" for it in messages)
