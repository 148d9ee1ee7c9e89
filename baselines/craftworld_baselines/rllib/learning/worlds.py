"""The game as a network meets it: a batch of worlds, as tokens and rewards, with the aids on."""

from collections.abc import Callable
from typing import Any

import numpy as np

from craftworld.rules.drills import DRILL, DRILLS
from craftworld.rules.observation import as_records
from craftworld.rules.scoring import SCORES
from craftworld_baselines.rllib.aids.bonuses import Bonuses
from craftworld_baselines.rllib.aids.curriculum import ORDINARY
from craftworld_baselines.rllib.aids.disguise import Disguises
from craftworld_baselines.rllib.aids.shaping import DrillRewards
from craftworld_baselines.rllib.config import BONUSES, TrainConfig
from craftworld_baselines.rllib.features.notes import blank_notes, note_tokens
from craftworld_baselines.rllib.features.tokens import encode
from craftworld_baselines.rllib.learning.episodes import EPISODE

RALLY_STEPS = 48  # from one rally of a team to its next
RALLY_REACH = (0, 0, 1, 1, 2, 3, 4, 6)  # each rally draws one
GEARED_SHARE = 0.7  # of rallies
VectorEnvFactory = Callable[..., Any]  # called as craftworld.vector_env is
Assignment = tuple[np.ndarray, np.ndarray]  # each world's drill, or ORDINARY, and its level


class Worlds:
    """A vector environment, with the `memory` and the `rng` of the network that plays in it.

    `make_env` makes `count` worlds under `config`, and `seed` seeds them and the moves. They start
    with the drills of `assignment`, or else with the game that the settings name.
    """

    def __init__(
        self,
        make_env: VectorEnvFactory,
        config: TrainConfig,
        count: int,
        seed: int,
        assignment: Assignment | None = None,
    ) -> None:
        self.config, game = config, config.settings
        self.shape = (count, 1, game.num_agents)
        self.rng = np.random.default_rng(seed)
        self.env = make_env(
            num_worlds=count, observation="bytes", copy=False, threads=1, **game.model_dump()
        )
        self.next_drills = np.full(count, DRILL.get(game.drill or "", ORDINARY))
        self.next_levels = np.full(count, game.drill_level)
        if assignment:
            self.set_drills(*assignment)
        self.drills, self.levels = self.next_drills, self.next_levels
        self.drill_rewards = DrillRewards(config, count) if config.drill_names() else None
        self.observations, self.infos = self.env.reset(seed=seed)
        self.bonuses = None
        if any(getattr(config, name) for name in BONUSES):
            self.bonuses = Bonuses(config, count)
            self.bonuses.skip_to(self._records(), self.drills)
        self.memory: Any = np.zeros((count, game.num_agents, config.width), np.float32)
        self.first = np.ones(count, bool)  # the observation opens an episode
        self.ended = np.zeros(count, bool)  # it closes one, and the next step only resets
        self.ages = np.zeros(count, np.int64)
        self.returns = np.zeros(count)
        self.notes = blank_notes(count * game.num_agents, config.features)
        self.disguised = np.zeros(count, bool)  # whenever it plays a drill
        self.rallied = np.zeros(count, bool)  # at some time in this episode
        self.told = np.zeros(self.shape, np.uint8)  # the secret that a teammate saw a step ago

    def set_drills(self, drills: np.ndarray, levels: np.ndarray) -> None:
        """Give each world its entry of `drills` and `levels`, from its next episode on."""
        changed = (drills != self.next_drills) | (levels != self.next_levels)
        for drill, level in set(
            zip(drills[changed].tolist(), levels[changed].tolist(), strict=True)
        ):
            name = None if drill == ORDINARY else DRILLS[drill].name
            self.env.set_drills((drills == drill) & (levels == level), name, level)
        self.next_drills, self.next_levels = drills, levels

    def rally(self, worlds: np.ndarray) -> None:
        """Move the teams to a task in those of `worlds`, a boolean for each, whose turn it is.

        Call it between fragments only. Then no return spans a rally, and none is counted on.
        """
        turn = (self.ages + RALLY_STEPS // 2) % RALLY_STEPS < self.config.horizon
        due = worlds & turn & (self.drills == ORDINARY) & ~self.ended
        if due.any():
            reach, geared = self.rng.choice(RALLY_REACH), self.rng.random() < GEARED_SHARE
            self.observations, self.infos = self.env.rally(due, reach, geared)
            self.rallied |= due
            if self.bonuses:
                self.bonuses.skip_to(self._records(), self.drills)

    def observe(self) -> dict[str, np.ndarray]:
        """Return a network's inputs for this step, with a time axis of length 1. No world moves."""
        config, disguises = self.config, Disguises(self.disguised, self.drills)
        noted = note_tokens(as_records(self.observations), self.notes)
        disguises.lend(noted)
        shown = disguises.observations(self.observations)
        rows = encode(shown, config.view, config.features, noted)
        if shown is not self.observations:
            rows["legal"] = self.infos["action_mask"].astype(np.uint8)
        seen = {name: part.reshape(self.shape + part.shape[1:]) for name, part in rows.items()}
        return seen | {"first": disguises.wiped(self.first)[:, None]}

    def step(self, choices: np.ndarray) -> dict[str, np.ndarray]:
        """Play each seat's (action, signal) in `choices`, and return the columns to learn from."""
        secrets = self._secrets() if self.config.speaker_loss or self.config.listener_loss else {}
        moves = choices.reshape(-1, 2)
        self.observations, rewards, terminated, truncated, self.infos = self.env.step(
            moves if self.config.settings.signals else moves[:, 0]
        )
        seats = self.shape[2]
        rewards = rewards.astype(np.float32).reshape(-1, seats)
        ended = terminated[::seats] | truncated[::seats]
        self.first, self.ended = self.ended, ended
        self.ages = np.where(self.first, 0, self.ages + 1)
        self.returns = np.where(self.first, 0, self.returns + rewards.mean(1))
        self.drills = np.where(self.first, self.next_drills, self.drills)
        self.levels = np.where(self.first, self.next_levels, self.levels)
        self.rallied &= ~self.first
        for reshape in (self.bonuses, self.drill_rewards):
            if reshape:
                rewards = reshape(rewards, self._records(), self.drills, self.first)
        # Every end of a drill is final. If its time limit bootstrapped while a win did not, then
        # beside the ordinary game's large values, failing would pay better than winning.
        final = terminated[::seats] | (ended & (self.drills != ORDINARY))
        return secrets | {
            "rewards": rewards[:, None],
            "terminated": final[:, None],
            "truncated": (ended & ~final)[:, None],
            "real": ~self.first[:, None],
        }

    def results(self) -> np.ndarray:
        """Return an EPISODE record for each world whose episode the last step ended."""
        worlds = np.flatnonzero(self.ended)
        episodes, rows = np.zeros(len(worlds), EPISODE), worlds * self.shape[2]
        if len(worlds):
            for name in SCORES:
                episodes[name] = self.infos["score"][name][rows]
            episodes["episode_steps"], episodes["return"] = self.ages[worlds], self.returns[worlds]
            episodes["drill"], episodes["level"] = self.drills[worlds], self.levels[worlds]
            episodes["rallied"] = self.rallied[worlds]
            episodes["achievements"] = self.infos["achievements"][rows]
            if "success" in self.infos:
                episodes["success"] = self.infos["success"][rows] & self.infos["_success"][rows]
        return episodes

    def _records(self) -> np.ndarray:
        return as_records(self.observations).reshape(-1, self.shape[2])

    def _secrets(self) -> dict[str, np.ndarray]:
        """Return what the signalling losses read. No network has these as input."""
        secrets = self._records()["secret"][:, None].copy()
        told = self.told * ~self.first[:, None, None]
        self.told = secrets.max(-1, keepdims=True) * (secrets == 0)
        return {"secrets": secrets, "told": told}
