"""The PettingZoo environment with strings in and out."""

from collections.abc import Mapping
from typing import Any

from craftworld.envs.parallel import ByAgent, CraftWorld
from craftworld.errors import UserError
from craftworld.rules import ACTION
from craftworld.simulation.game import Game
from craftworld.text import describe, instructions, parse_reply
from craftworld.text.parser import Parsed
from craftworld.text.sight import Sight
from craftworld.text.space import AnyText


class TextWorld(CraftWorld):
    """Any string is an action. One that cannot be read is `wait`, and `infos` says why."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        if self._presentation.action != "pair":
            raise UserError(
                "a text environment's actions are strings: leave out the setting action"
            )
        self.observation_spaces: ByAgent = {name: AnyText() for name in self.possible_agents}
        self.action_spaces = {name: AnyText() for name in self.possible_agents}
        self._replies: dict[str, Parsed] = {}
        self._before: Any = None  # the last step's observations, from which a swap's price is read

    def instructions(self, level: str = "coordination") -> str:
        """Return the system prompt for any agent. It grows as the team reaches new floors."""
        observation = self._game.observations[0] if self._game else None
        return instructions(self.settings, observation, level)

    def _play(self, game: Game, actions: Mapping[str, Any]) -> None:
        for name, reply in actions.items():
            if not isinstance(reply, str):
                raise UserError(
                    f"{name}'s reply is {type(reply).__name__}, not a string: "
                    "write it as '<action>north</action>'"
                )
        signals = self.settings.signals
        self._replies = {name: parse_reply(actions[name], signals) for name in self.agents}
        turns = [parsed.turn for parsed in self._replies.values()]
        moves = [(ACTION[str(turn.action)], turn.signal) for turn in turns]
        self._before = game.observations
        game.play(moves, [turn.message for turn in turns])

    def _observations(self, game: Game) -> ByAgent:
        return {
            name: describe(
                game.observations[seat],
                game.inboxes[seat],
                before=self._before[seat] if game.steps else None,
                settings=self.settings,
            )
            for seat, name in enumerate(self.possible_agents)
        }

    def _infos(self, game: Game) -> ByAgent:
        infos = super()._infos(game)
        for seat, (name, info) in enumerate(infos.items()):
            del info["action_mask"]  # a space of strings has no mask to sample with
            info["legal_actions"] = Sight(game.observations[seat]).legal_names
            parsed = self._replies[name] if game.steps else None
            info["action"] = parsed and parsed.turn.action
            info["parse_error"] = parsed and parsed.error
        return infos
