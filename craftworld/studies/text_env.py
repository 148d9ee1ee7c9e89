"""What the studies' PettingZoo environments share: strings in and out, and their seeds."""

import random
from typing import Any

from pettingzoo import ParallelEnv

from craftworld.errors import UserError
from craftworld.settings import MAX_SEED, PROTOCOL_SEEDS, checked_seed
from craftworld.text.space import AnyText

Infos = dict[str, dict[str, Any]]


class StudyEnv(ParallelEnv):
    """An environment of `seats` agents, each of which observes its news since its last reply.

    One with nothing to do on a step has `infos[agent]["acts"]` False and observes "". Its action is
    ignored and may be left out. All agents stay to the end, and are rewarded then. `render_mode` is
    "ansi" or None.
    """

    def __init__(self, seats: int, render_mode: str | None) -> None:
        if render_mode not in (None, "ansi"):
            raise UserError(f"bad render_mode {render_mode!r}: use 'ansi' or None")
        self.render_mode = render_mode
        self.possible_agents = [f"agent_{seat}" for seat in range(seats)]
        self.agents: list[str] = []
        self.observation_spaces = {agent: AnyText() for agent in self.possible_agents}
        self.action_spaces = {agent: AnyText() for agent in self.possible_agents}
        self._seeds = random.Random()

    def observation_space(self, agent: str) -> AnyText:
        """Return the space of what `agent` observes, which is any string."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> AnyText:
        """Return the space of what `agent` may reply, which is any string."""
        return self.action_spaces[agent]

    def _acting(self) -> list[int]:
        raise NotImplementedError

    def _listen(self, seat: int) -> str:
        raise NotImplementedError

    def _check(self, actions: dict[str, str]) -> None:
        if not self.agents:
            raise UserError("no episode is under way: call reset")
        if unknown := actions.keys() - self.agents:
            raise UserError(f"unknown agent {unknown.pop()!r}: use {', '.join(self.agents)}")
        for agent in (self.agents[seat] for seat in self._acting()):
            if not isinstance(actions.get(agent), str):
                raise UserError(f"{agent} acts on this step: give it a string")

    def _observe(self) -> tuple[dict[str, str], Infos]:
        observations = dict.fromkeys(self.agents, "")
        observations |= {self.agents[seat]: self._listen(seat) for seat in self._acting()}
        acting = [self.agents[seat] for seat in self._acting()]
        return observations, {agent: {"acts": agent in acting} for agent in self.agents}

    def _step_result(
        self, reward: float = 0.0, terminated: bool = False, truncated: bool = False
    ) -> tuple[dict[str, Any], ...]:
        observations, infos = self._observe()
        by_agent = (dict.fromkeys(self.agents, it) for it in (reward, terminated, truncated))
        return observations, *by_agent, infos

    def _final_result(
        self, reward: float, ending: dict[str, Any], truncated: bool = False
    ) -> tuple[dict[str, Any], ...]:
        *step, infos = self._step_result(reward, not truncated, truncated)
        self.agents = []
        return *step, {agent: info | ending for agent, info in infos.items()}

    def _next_seed(self, seed: int | None) -> int:
        if seed is None:
            return self._seeds.randrange(2 * PROTOCOL_SEEDS[-1], MAX_SEED)
        self._seeds.seed(checked_seed(seed))
        return checked_seed(seed)
