"""The PettingZoo environment that shows the standard agent's prompts, and takes replies."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import closing
from typing import Any

from pettingzoo import ParallelEnv

from craftworld.envs.teammates import TeamEnv, team_with
from craftworld.errors import UserError, short
from craftworld.evaluation.players import Context, ExternalPlayer
from craftworld.evaluation.teams.team import Member, Team
from craftworld.settings import PROTOCOL_SEEDS
from craftworld.text.chat import ChatMessage, CutOff, Reply
from craftworld.text.conversation import Answer, Conversation
from craftworld.text.prompt import Prompt, read_template
from craftworld.text.space import AnyText, Chats
from craftworld.text.style import PromptStyle
from craftworld.text.wording import agent_name
from craftworld.turn import Turn

ByAgent = dict[str, Any]
Ask = Callable[[str, list[ChatMessage]], Awaitable[str]]  # given an agent's name and its prompt
_FLAGS = PromptStyle.model_fields.keys() - {"agent"}


class ChatWorld(TeamEnv, ParallelEnv):
    """An agent's observation is the `messages` of its call, or [] where `eval` would make none.

    `craftworld.chat_env` explains the arguments.
    """

    def __init__(
        self,
        teammates: Member | Sequence[Member | None] | None = None,
        options: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> None:
        self._style = PromptStyle.read({it: settings.pop(it) for it in _FLAGS & settings.keys()})
        self._template = read_template(self._style.prompt_file)
        for name in settings.keys() & {"observation", "action"}:
            raise UserError(f"a chat environment has chats in and replies out: leave out {name}")
        super().__init__(settings)
        self.metadata["is_parallelizable"] = True
        caller, seats = ExternalPlayer("chat_env"), self.settings.num_agents
        self._team = _seated(caller, teammates, seats, options)
        players = enumerate(self._team.seated(seats))
        self._seats = {agent_name(seat): seat for seat, player in players if player is caller}
        self.possible_agents = list(self._seats)
        self.agents: list[str] = []
        self.observation_spaces = {name: Chats() for name in self._seats}
        self.action_spaces = {name: AnyText() for name in self._seats}
        self._conversations: dict[str, Conversation] = {}
        self._unasked: dict[str, Turn] = {}  # this step's turns that take no reply

    def observation_space(self, agent: str) -> Chats:
        """Return the space of the prompts of `agent`, a name such as "agent_0"."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> AnyText:
        """Return the space of the replies of `agent`, a name such as "agent_0"."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        """Start the world of `seed`, or else one that is not the protocol's. It reads no option."""
        episode = self._start_episode(seed)
        self._conversations = {
            name: Conversation(
                Prompt(self._template, self._style, self.settings, episode.seats[seat].briefings)
            )
            for name, seat in self._seats.items()
        }
        self.agents = list(self.possible_agents)
        return self._show({})

    def step(
        self, actions: Mapping[str, str]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Play one step. `actions` holds a reply for each agent that was shown a prompt."""
        episode = self._started_episode()
        game = episode.game
        game.refuse_if_done()
        replies = self._checked(actions)
        # Teammates go first, so that a fault of theirs leaves the caller's memories as they were.
        turns = episode.decide(dict.fromkeys(self._seats.values(), Turn("wait")))
        answers = {name: self._conversations[name].answer(it) for name, it in replies.items()}
        for name, seat in self._seats.items():
            turns[seat] = answers[name].turn if name in answers else self._unasked[name]
        episode.step(turns)
        if game.done:
            self.agents = []
        chats, infos = self._show(answers)
        rewards = {name: float(game.rewards[seat]) for name, seat in self._seats.items()}
        ends = (dict.fromkeys(self._seats, flag) for flag in (game.terminated, game.truncated))
        return chats, rewards, next(ends), next(ends), infos

    async def play(self, ask: Ask, seed: int | None = None) -> float:
        """Play the world of `seed` with the replies of `ask`, and return the score in percent.

        That is 100 or 0 in a drill, the mission's score, or the ordinary game's Total.
        """
        if self._style.structured:
            raise UserError("structured needs a schema sent with each call: use `craftworld eval`")
        with closing(self):
            chats, infos = self.reset(seed)
            while self.agents:
                calls = {name: ask(name, chat) for name, chat in chats.items() if chat}
                replies = await asyncio.gather(*calls.values())
                chats, *_, infos = self.step(dict(zip(calls, replies, strict=True)))
        info = infos[self.possible_agents[0]]
        if self.settings.drill:
            return 100.0 * info["success"]
        return info["mission_score"] if self.settings.mission else info["score"]["total"]

    def _show(self, answers: Mapping[str, Answer]) -> tuple[ByAgent, ByAgent]:
        game = self._started_episode().game
        chats, infos, self._unasked = {}, {}, {}
        for name, seat in self._seats.items():
            conversation, answer = self._conversations[name], answers.get(name)
            conversation.see(game.observations[seat], game.inboxes[seat])
            if turn := conversation.unasked_turn():
                self._unasked[name] = turn
            chats[name] = [] if turn or game.done else conversation.messages()
            infos[name] = {
                "seed": game.seed,
                "protocol_world": game.seed in PROTOCOL_SEEDS,
                "schema": conversation.prompt.schema(),
                "legal_actions": conversation.sight.legal_names,
                "action": answer and answer.turn.action,
                "parse_error": answer and answer.parsed.error,
                "legal": answer and answer.legal and not answer.parsed.failure,
                **(game.final_info() if game.done else {}),
            }
        if self.render_mode == "human":
            self.render()
        return chats, infos

    def _checked(self, actions: Any) -> dict[str, Reply]:
        asked = [name for name in self._seats if name not in self._unasked]
        remedy = f"give a dict with a reply for each agent that has a prompt: {asked}"
        if not isinstance(actions, Mapping):
            raise UserError(f"actions cannot be {type(actions).__name__}: {remedy}")
        for name in actions.keys() - self._seats.keys():
            raise UserError(f"{short(name)} is not one of your agents: {remedy}")
        for name in asked:
            if name not in actions:
                raise UserError(f"{name} was given no reply: {remedy}")
            if not isinstance(actions[name], str):
                raise UserError(
                    f"{name}'s reply is {type(actions[name]).__name__}, not a string: "
                    "write it as '<action>north</action>'"
                )
        return {it: Reply(actions[it], cut_off=isinstance(actions[it], CutOff)) for it in asked}


def _seated(
    caller: ExternalPlayer, teammates: Any, seats: int, options: Mapping[str, Any] | None
) -> Team:
    if teammates is None:
        teammates = [None] * seats
    if not isinstance(teammates, list | tuple) or None not in teammates:
        return team_with(caller, teammates, seats, options)
    if len(teammates) != seats:
        raise UserError(
            f"teammates has {len(teammates)} entries for {seats} seats: with None for your own "
            "seats, give one entry for every seat"
        )
    return Team([caller if it is None else it for it in teammates], Context(options=options))
