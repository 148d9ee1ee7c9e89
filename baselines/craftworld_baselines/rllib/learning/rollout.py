"""Plays a network in a batch of worlds, as arrays from end to end."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch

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
from craftworld_baselines.rllib.learning.returns import advantages
from craftworld_baselines.rllib.networks.network import Network, Outputs

EVALUATION_SEED = 3_000_000_000  # above the protocol's seeds
TRAINING_SEEDS = (2**40, 2**62)  # above both
RALLY_STEPS = 48  # from one rally of a team to its next
RALLY_REACH = (0, 0, 1, 1, 2, 3, 4, 6)  # each rally draws one
GEARED_SHARE = 0.7  # of rallies
VectorEnvFactory = Callable[..., Any]  # called as craftworld.vector_env is
Assignment = tuple[np.ndarray, np.ndarray]  # each world's drill, or ORDINARY, and its level


class Rollout(NamedTuple):
    """One fragment of play: `horizon` steps of each world."""

    batch: dict[str, np.ndarray]
    steps: int  # world steps, not counting the calls that only reset a world
    episodes: np.ndarray  # an EPISODE record for each one that ended


class Worlds:
    """A vector environment, and the memory of the network that plays in it.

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
        self.memory = torch.zeros(count, game.num_agents, config.width)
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

    def look(self, network: Network) -> tuple[dict[str, np.ndarray], Outputs]:
        """Return `network`'s inputs for this step and its outputs. No world moves.

        The network may be on a GPU. The memory stays there, and the other outputs come back.
        """
        config, disguises = self.config, Disguises(self.disguised, self.drills)
        noted = note_tokens(as_records(self.observations), self.notes)
        disguises.lend(noted)
        shown = disguises.observations(self.observations)
        rows = encode(shown, config.view, config.features, noted)
        if shown is not self.observations:
            rows["legal"] = self.infos["action_mask"].astype(np.uint8)
        seen = {name: part.reshape(self.shape + part.shape[1:]) for name, part in rows.items()}
        seen["first"] = disguises.wiped(self.first)[:, None]
        device = next(network.parameters()).device
        tensors = {name: torch.from_numpy(part).to(device) for name, part in seen.items()}
        actions, signals, values, memory = network(tensors | {"memory": self.memory.to(device)})
        return seen, Outputs(actions.cpu(), signals.cpu(), values.cpu(), memory)

    def step(self, network: Network, progress: float) -> dict[str, np.ndarray]:
        """Move every seat with `network`, and return the record, with a time axis of length 1.

        `progress` is as in `Network.choose`.
        """
        seen, outputs = self.look(network)
        if self.config.speaker_loss or self.config.listener_loss:
            seen |= self._secrets()
        legal = torch.from_numpy(seen["legal"])
        choices, log_probs = network.choose(outputs, legal, self.rng, progress)
        moves = choices.numpy().reshape(-1, 2)
        self.observations, rewards, terminated, truncated, self.infos = self.env.step(
            moves if self.config.settings.signals else moves[:, 0]
        )
        seats = self.shape[2]
        rewards = rewards.astype(np.float32).reshape(-1, seats)
        ended = terminated[::seats] | truncated[::seats]
        self.memory, self.first, self.ended = outputs.memory, self.ended, ended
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
        return seen | {
            "choices": choices.numpy().astype(np.uint8),
            "log_probs": log_probs.numpy(),
            "values": outputs.values.numpy(),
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


def training_seed(config: TrainConfig, runner: int, steps: int) -> int:
    """Return a seed for the worlds of a `runner` that starts after `steps` world steps.

    It differs for each of `config`'s seeds, each runner and each restart: states hold no worlds.
    """
    return int(np.random.default_rng([config.seed, runner, steps]).integers(*TRAINING_SEEDS))


@torch.inference_mode()
def collect(worlds: Worlds, network: Network, progress: float) -> Rollout:
    """Play one fragment of `worlds` with `network`, and return it ready to learn from.

    Its columns are shaped [worlds, time, seats, ...]. `progress` is as in `Network.choose`.
    """
    config = worlds.config
    memory = worlds.memory.cpu().numpy()
    records, episodes = [], []
    for _ in range(config.horizon):
        records.append(worlds.step(network, progress))
        episodes.append(worlds.results())
    batch = {name: np.concatenate([record[name] for record in records], 1) for name in records[0]}

    values = np.concatenate([batch.pop("values"), worlds.look(network)[1].values.numpy()], 1)
    flags = batch.pop("terminated"), batch.pop("truncated")
    gains = advantages(batch.pop("rewards"), values, *flags, config.gamma, config.td_lambda)
    batch |= {"advantages": gains, "targets": gains + values[:, :-1], "memory": memory}
    return Rollout(batch, int(batch["real"].sum()), np.concatenate(episodes))


@torch.inference_mode()
def evaluate(make_env: VectorEnvFactory, network: Network, episodes: int) -> np.ndarray:
    """Return EPISODE records of `network`'s play in the evaluation worlds, made by `make_env`.

    It plays `episodes` worlds of the game that its settings name, and as many of each drill that
    is mixed in, at the default level.
    """
    config = network.config
    found = [_first_episodes(Worlds(make_env, config, episodes, EVALUATION_SEED), network)]
    for name in dict.fromkeys(config.drill_names() if config.drills else ()):
        assignment = np.full(episodes, DRILL[name]), np.full(episodes, config.settings.drill_level)
        worlds = Worlds(make_env, config, episodes, EVALUATION_SEED, assignment)
        found.append(_first_episodes(worlds, network))
    return np.concatenate(found)


def _first_episodes(worlds: Worlds, network: Network) -> np.ndarray:
    """Return each world's first episode. Those that end first would be the short ones."""
    episodes = np.zeros(len(worlds.ended), EPISODE)
    playing = np.ones(len(worlds.ended), bool)
    while playing.any():
        worlds.step(network, progress=1)
        episodes[playing & worlds.ended] = worlds.results()[playing[worlds.ended]]
        playing &= ~worlds.ended
    worlds.env.close()
    return episodes
