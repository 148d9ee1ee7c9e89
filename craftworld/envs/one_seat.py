"""One seat as a Gymnasium environment, `craftworld:CraftWorld-v1`. Teammates fill the others."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium

from craftworld.envs.presentation import METADATA
from craftworld.envs.teammates import TeamEnv, team_with
from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.players import ExternalPlayer
from craftworld.evaluation.teams.team import Member
from craftworld.turn import Turn

SEAT = 0  # no seat is favoured, and the seed deals the roles


class OneSeat(TeamEnv, gymnasium.Env):
    """The caller plays `agent_0`. The episode is the team's, so it goes on while that seat is down.

    `teammates` is a TEAM for the other seats: one name for all of them, or one for each.
    `options` are theirs, as in `craftworld.evaluate`.
    """

    metadata = METADATA

    def __init__(
        self,
        teammates: Member | Sequence[Member] = "scripted",
        options: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(settings)
        self.observation_space = self._presentation.observation_space()
        self.action_space = self._presentation.action_space()
        self._team = team_with(
            ExternalPlayer("gymnasium"), teammates, self.settings.num_agents, options
        )

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """Start the world of `seed`, or of one derived from the last. `options` are ignored."""
        super().reset(seed=self._start_episode(seed).seed)
        return self._show()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play `action` for the caller's seat, while the teammates choose theirs."""
        episode = self._started_episode()
        game = episode.game
        game.refuse_if_done()
        turn = Turn(*self._presentation.split_action(action, self.settings, f"agent_{SEAT}"))
        episode.step(episode.decide({SEAT: turn}))
        observation, info = self._show()
        return observation, float(game.rewards[SEAT]), game.terminated, game.truncated, info

    def _show(self) -> tuple[Any, dict[str, Any]]:
        game = self._started_episode().game
        if self.render_mode == "human":
            self.render()
        info = {"action_mask": self._presentation.sample_mask(game.masks[SEAT].copy())}
        if game.done:
            info.update(game.final_info())
        return self._presentation.encode_each(game.observations[[SEAT]])[0], info

    def __getstate__(self) -> dict[str, Any]:
        # An episode's running hash cannot be copied, so a copy plays its record again.
        so_far = self._episode and (self._episode.record(), self._episode.agents)
        return {**self.__dict__, "_episode": so_far}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if state["_episode"]:
            record, agents = state["_episode"]
            self._episode = Episode(self._team, self.settings, record.seed)
            self._episode.agents = agents
            for step in range(record.steps):
                self._episode.step(record.turns(step))
