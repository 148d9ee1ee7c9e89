"""A language model as one name of a team."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from craftworld.errors import UserError
from craftworld.evaluation.players import Agent, Context, Player, Seat
from craftworld.evaluation.results.folder import JOURNAL
from craftworld.evaluation.teams.own_agent import source_hash
from craftworld.private import tag
from craftworld.rules.drills import step_limit
from craftworld.text.chat import ChatMessage, Reply
from craftworld.text.prompt import Prompt, read_template
from craftworld.text.style import PromptStyle
from craftworld_llm.agents.agent import LlmAgent
from craftworld_llm.agents.controller import Controller
from craftworld_llm.agents.fingerprint import prompt_hash
from craftworld_llm.agents.scaffold import ScaffoldAgent, load_scaffold
from craftworld_llm.agents.tally import Tally, plain_failure
from craftworld_llm.call_log import ALL_SEATS, CallLog, log_path
from craftworld_llm.earlier import Witness
from craftworld_llm.estimate import Estimator, growth
from craftworld_llm.journal import WORDING, Call
from craftworld_llm.options import ABLATIONS, Limits, Sampling, options_for
from craftworld_llm.provider.client import Client, Request
from craftworld_llm.provider.model import Model, length, split_name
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
    options = frozenset(
        {*PromptStyle.model_fields, *Sampling.model_fields, *Limits.model_fields, "for_model"}
    )
    ablations = tuple(ABLATIONS)

    def __init__(self, argument: str, context: Context) -> None:
        super().__init__(f"llm:{argument}")
        options, limits = _own_options(argument, context), Limits.read(context.options)
        self._style = PromptStyle.read(options)
        self._model = Model.named(argument, Sampling.read(options))
        self._client = context.shared("llm", lambda: Client(context, limits))
        self._client.admit(self._model)
        self._estimator = Estimator(self._model, self._client.folder / JOURNAL)
        self._context, self._concurrency = context, limits.concurrency
        self._template = read_template(self._style.prompt_file)
        self._scaffold = load_scaffold(self._style.agent) if self._style.agent else None
        self.pinned = self._scaffold is None
        self._source = source_hash(self._scaffold) if self._scaffold else {}
        # Its details stay those with which the run began, as its finished episodes hold them.
        self._start = self._client.start
        recorded = translated if self._start.wording == 1 else as_sent
        self._sent_parameters = recorded(*self._model.route, self._model.parameters)
        self._prompt_hash = self._hash()

    async def ask(
        self,
        conversation: str,
        messages: Sequence[ChatMessage],
        schema: Mapping[str, Any] | None = None,
    ) -> Reply:
        """Return the model's reply, as `Chat.ask` describes."""
        reply = (await self.call(Request(conversation, messages, schema))).reply
        self.note_reply(plain_failure(reply))
        return reply

    async def call(self, request: Request) -> Call:
        """Return the journal's line for `request`."""
        return await self._client.ask(self._model, request)

    def oddities(self, call: Call) -> list[str]:
        """Name the statistics that count what is unusual about `call`."""
        found = {
            "system_as_user_calls": call.system_as_user,
            "other_wording_calls": call.wording != self._start.wording,
            "other_model_calls": self._client.is_other_model(call),
        }
        return [name for name, holds in found.items() if holds]

    def note_reply(self, failure: str | None) -> None:
        """Hear the `failure` of a reply, or None if it parsed. If nearly all fail, runs pause."""
        self._client.note_reply(self._model, failure)

    def guess(self, messages: Sequence[ChatMessage]) -> Reply:
        """Return filler with the tokens and the cost that asking `messages` would likely give."""
        return self._estimator.reply(length(messages))

    def agent(self, seat: Seat) -> Agent:
        """Return a fresh agent for `seat`: the standard one, or the user's own."""
        tally = self._tally(seat, seat.index)
        if self._scaffold:
            return ScaffoldAgent(self._scaffold, seat, tally, self._context.warned)
        return LlmAgent(self._prompt(seat), tally)

    def controller(self, seats: Sequence[Seat]) -> Controller:
        """Return one controller for all the `seats` of an episode."""
        if self._style.structured or self._style.macros or self._scaffold:
            raise UserError("one model in all seats cannot use --structured, --macros or --agent")
        unspoken = self._style.model_copy(update={"no_messages": True})
        prompt = Prompt(self._template, unspoken, seats[0].settings, {})
        return Controller(prompt, self._tally(seats[0], ALL_SEATS))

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
            **({"wording": self._start.wording} if self._start.wording > 1 else {}),
            **self._source,
        }

    def preview(self, seats: list[Seat], episodes: int, observation: np.ndarray) -> dict[str, Any]:
        """Return the first seat's prompt for `observation`, and what `episodes` would cost."""
        shown, call = self.typical_call(seats[0], observation)
        calls = len(seats) * episodes * step_limit(seats[0].settings)
        figures = self._estimator.preview(call, self._prompt(seats[0]).system(depth=0), calls)
        return {"prompt": shown, **figures, "calls_at_once": self._concurrency}

    def typical_call(self, seat: Seat, observation: np.ndarray) -> tuple[str, Reply]:
        """Return the prompt of `seat` for its first `observation`, and a guess at a later call."""
        if self._scaffold:
            raise UserError("--dry-run cannot know the prompts of your own --agent")
        prompt = self._prompt(seat)
        first = LlmAgent(prompt, Tally(self, Request("unused", ()))).first_messages(observation)
        return _shown(first), self._estimator.reply(length(first) + growth(prompt))

    def typical_control(self, seats: Sequence[Seat], observations: np.ndarray) -> tuple[str, Reply]:
        """Like `typical_call`, for one controller of all `seats` and their `observations`."""
        controller = self.controller(seats)
        first = controller.first_messages(list(observations))
        characters = length(first) + len(seats) * growth(controller.prompt)
        return _shown(first), self._estimator.reply(characters, len(seats))

    def _prompt(self, seat: Seat) -> Prompt:
        return Prompt(self._template, self._style, seat.settings, seat.briefings)

    def _hash(self) -> str | None:
        if (style := tuple(self._style.departures())) in self._start.prompt_hashes:
            return self._start.prompt_hashes[style]
        return None if self._scaffold else prompt_hash(self._template, self._style)

    def _tally(self, seat: Seat, index: int | str) -> Tally:
        run, start = self._client.folder, self._start
        place = seat.folder or run, seat.episode, index, tag(self._model.label)
        witness = None
        if tuple(self._style.departures()) in start.prompt_hashes or self._context.resume:
            witness = Witness.of(start, run, *place, self._prompt_hash)
        # A condition that was added since the run began has no earlier calls.
        by_place = witness is not None or start.wording == WORDING
        log = CallLog(log_path(*place)) if seat.folder else None
        request = Request(f"{seat.episode}/{index}", (), None, by_place, witness, seat.rehearsal)
        return Tally(self, request, log)


def _own_options(model: str, context: Context) -> dict[str, Any]:
    """Return the options of `model`, and refuse a plain one that cannot be for every model."""
    typed = [it.removeprefix("llm:") for it in context.names if it.startswith("llm:")]
    team = {it: split_name(it)[0] for it in [model, *typed]}
    each = {it: options_for(it, context.options, team) for it in team}
    # A model's own value takes the place of the plain one.
    priced, keyed = (
        [it for it in team if each[it].get(name) is context.options.get(name) is not None]
        for name in ("price", "api_key_env")
    )
    servers = {split_name(it)[1] or each[it].get("api_base") or it.split("/")[0] for it in keyed}
    for flag, count in (("price", len(priced)), ("api-key-env", len(servers))):
        if count > 1:
            raise UserError(
                f"--{flag} would apply to several models: "
                f"say which it is for, with --for-model MODEL:{flag}=VALUE"
            )
    return each[model]


def _shown(messages: Sequence[ChatMessage]) -> str:
    return "\n\n".join(f"===== {it['role']} =====\n{it['content']}" for it in messages)
