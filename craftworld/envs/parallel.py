"""The PettingZoo environments."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from craftworld.envs.presentation import METADATA, read_settings
from craftworld.errors import UserError
from craftworld.simulation.game import Game
from craftworld.simulation.seeds import seed_after

ByAgent = dict[str, Any]
_MAPPING = dict, Mapping  # a test for the first is much the quicker


class CraftWorld(ParallelEnv):
    """All seats of one world. Subclasses may change what is observed and how moves are read."""

    def __init__(self, **settings: Any) -> None:
        self.settings, self._presentation = read_settings(settings)
        self.metadata = {**METADATA, "is_parallelizable": True}
        self.render_mode = self._presentation.render_mode
        self.possible_agents = [f"agent_{seat}" for seat in range(self.settings.num_agents)]
        self.agents: list[str] = []
        self.observation_spaces = {
            name: self._presentation.observation_space() for name in self.possible_agents
        }
        self.action_spaces = {
            name: self._presentation.action_space() for name in self.possible_agents
        }
        self.state_space = self._presentation.state_space()
        self._seats = tuple(enumerate(self.possible_agents))
        self._for_all = {flag: dict.fromkeys(self.possible_agents, flag) for flag in (False, True)}
        self._game: Game | None = None

    def observation_space(self, agent: str) -> Any:
        """Return the space of what `agent`, a name such as "agent_0", observes."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        """Return the space of the moves of `agent`, a name such as "agent_0"."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        """Start the world of `seed`, or of one derived from the last. `options` are ignored."""
        if seed is None:
            seed = seed_after(self._game.seed if self._game else None)
        self._game = game = Game(self.settings, seed)
        self.agents = list(self.possible_agents)
        if self.render_mode == "human":
            self.render()
        return self._observations(game), self._infos(game)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Play one step. `actions` holds a move for every agent, by name, even one that is down."""
        game = self._started_game()
        game.refuse_if_done()
        if not isinstance(actions, _MAPPING) or actions.keys() != self.action_spaces.keys():
            raise self._wrong_agents(actions)
        self._play(game, actions)
        if game.done:
            self.agents = []
        if self.render_mode == "human":
            self.render()
        return (
            self._observations(game),
            self._by_agent(game.rewards.tolist()),
            self._for_all[game.terminated].copy(),
            self._for_all[game.truncated].copy(),
            self._infos(game),
        )

    def state(self) -> np.ndarray:
        """Return all seats' observations joined, for centralised critics."""
        return self._presentation.states(self._started_game().observations)[0]

    def render(self) -> Any:
        """Draw the world in the environment's render mode."""
        game = self._started_game()
        return self._presentation.render(game.world, game.observations, game.inboxes)

    def close(self) -> None:
        """Close the window, if one is open."""
        self._presentation.close()

    def _play(self, game: Game, actions: Mapping[str, Any]) -> None:
        split = self._presentation.split_action
        game.play([split(actions[name], self.settings, name) for name in self.agents])

    def _observations(self, game: Game) -> ByAgent:
        return self._by_agent(self._presentation.encode_each(game.observations))

    def _infos(self, game: Game) -> ByAgent:
        infos, masks, sample_mask = {}, game.masks, self._presentation.sample_mask
        for seat, name in self._seats:
            infos[name] = {"action_mask": sample_mask(masks[seat])}
        if game.done:
            for info in infos.values():
                info.update(game.final_info())
        return infos

    def _by_agent(self, rows: Any) -> ByAgent:
        named = {}
        for seat, name in self._seats:  # quicker than `zip`, or a comprehension
            named[name] = rows[seat]
        return named

    def _started_game(self) -> Game:
        if self._game is None:
            raise UserError("the episode has not started: call reset() first")
        return self._game

    def _wrong_agents(self, actions: Any) -> UserError:
        remedy = f"give one for each of {', '.join(self.possible_agents)}"
        if not isinstance(actions, Mapping):
            return UserError(f"actions must be a dict, not {type(actions).__name__}: {remedy}")
        if unknown := [name for name in actions if name not in self.possible_agents]:
            return UserError(f"an action was given for the unknown agent {unknown[0]!r}: {remedy}")
        missing = next(name for name in self.possible_agents if name not in actions)
        return UserError(f"{missing} was given no action: {remedy}")


class AecEnv(parallel_to_aec_wrapper):
    """The AEC form. It refuses a bad action at once, rather than when the last seat has moved."""

    def last(self, observe: bool = True) -> tuple[Any, ...]:
        """Return the selected agent's reward, flags and info, and if `observe` its observation."""
        self.env._started_game()
        return super().last(observe)

    def observe(self, agent: str) -> Any:
        """Return what the agent of this name sees."""
        self.env._started_game()
        return super().observe(agent)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        """Iterate over the agents whose turn it is, for at most `max_iter` turns."""
        self.env._started_game()
        return super().agent_iter(max_iter)

    def step(self, action: Any) -> None:
        """Take `action` for the selected agent. The world moves once every seat has given one."""
        game = self.env._started_game()
        if not self.agents:
            game.refuse_if_done()
        name = self.agent_selection
        if not (self.terminations[name] or self.truncations[name]):
            self.env._presentation.split_action(action, self.env.settings, name)
        super().step(copy.copy(action))  # it is held until then, and the caller may reuse an array
