"""Plays a network in a batch of worlds, as arrays from end to end."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch

from craftworld.rules.scoring import SCORES
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.learning.returns import advantages
from craftworld_baselines.rllib.networks import features
from craftworld_baselines.rllib.networks.network import Network, Outputs

FIGURES = (*SCORES, "episode_steps")
EVALUATION_SEED = 3_000_000_000  # above the protocol's seeds
TRAINING_SEEDS = (2**40, 2**62)  # above both
VectorEnvFactory = Callable[..., Any]  # called as craftworld.vector_env is


class Rollout(NamedTuple):
    batch: dict[str, np.ndarray]
    steps: int  # world steps, not counting the calls that only reset a world
    episodes: np.ndarray  # a row of FIGURES for each one that ended


class Worlds:
    """A vector environment and the memory of the network that plays in it."""

    def __init__(
        self, make_env: VectorEnvFactory, recipe: TrainConfig, count: int, seed: int
    ) -> None:
        self.recipe = recipe
        self.shape = (count, 1, recipe.settings.num_agents)
        self.rng = np.random.default_rng(seed)
        settings = recipe.settings.model_dump()
        self.env = make_env(
            num_worlds=count, observation="bytes", copy=False, threads=1, **settings
        )
        self.observations, self.infos = self.env.reset(seed=seed)
        self.memory = torch.zeros(count, recipe.settings.num_agents, recipe.width)
        self.first = np.ones(count, bool)  # the observation opens an episode
        self.ended = np.zeros(count, bool)  # it closes one, and the next step only resets
        self.ages = np.zeros(count, np.int64)

    def look(self, network: Network) -> tuple[dict[str, np.ndarray], Outputs]:
        """Return the network's inputs for this step and its outputs, changing nothing."""
        rows = features.encode(self.observations, self.recipe.view)
        seen = {name: part.reshape(self.shape + part.shape[1:]) for name, part in rows.items()}
        seen["first"] = self.first[:, None]
        tensors = {name: torch.from_numpy(part) for name, part in seen.items()}
        return seen, network(tensors | {"memory": self.memory})

    def step(self, network: Network, progress: float) -> dict[str, np.ndarray]:
        """Move every seat, and return the record of it, with a time axis of length 1."""
        seen, outputs = self.look(network)
        choices, log_probs = network.choose(outputs, self.rng, progress)
        moves = choices.numpy().reshape(-1, 2)
        self.observations, rewards, terminated, truncated, self.infos = self.env.step(
            moves if self.recipe.settings.signals else moves[:, 0]
        )
        record = seen | {
            "choices": choices.numpy().astype(np.uint8),
            "log_probs": log_probs.numpy(),
            "values": outputs.values.numpy(),
            "rewards": rewards.astype(np.float32).reshape(self.shape),
            "terminated": terminated.reshape(self.shape)[..., 0].copy(),
            "truncated": truncated.reshape(self.shape)[..., 0].copy(),
            "real": ~self.ended[:, None],
        }
        self.memory = outputs.memory
        self.first, self.ended = self.ended, (record["terminated"] | record["truncated"])[:, 0]
        self.ages = np.where(self.first, 0, self.ages + 1)
        return record

    def results(self) -> np.ndarray:
        """Return FIGURES for each world whose episode the last step ended."""
        if not self.ended.any():
            return np.empty((0, len(FIGURES)))
        scores = [self.infos["score"][name][:: self.shape[2]] for name in SCORES]
        return np.stack([*scores, self.ages], -1)[self.ended]


def training_seed(recipe: TrainConfig, runner: int, steps: int) -> int:
    """Return a seed that differs for each run, runner and restart: checkpoints hold no worlds."""
    return int(np.random.default_rng([recipe.seed, runner, steps]).integers(*TRAINING_SEEDS))


@torch.inference_mode()
def collect(worlds: Worlds, network: Network, progress: float) -> Rollout:
    """Play one fragment, and return it ready to learn from, shaped [worlds, time, seats, ...]."""
    recipe = worlds.recipe
    memory = worlds.memory.numpy()
    records, episodes = [], []
    for _ in range(recipe.horizon):
        records.append(worlds.step(network, progress))
        episodes.append(worlds.results())
    batch = {name: np.concatenate([record[name] for record in records], 1) for name in records[0]}

    values = np.concatenate([batch.pop("values"), worlds.look(network)[1].values.numpy()], 1)
    flags = batch.pop("terminated"), batch.pop("truncated")
    gains = advantages(batch.pop("rewards"), values, *flags, recipe.gamma, recipe.td_lambda)
    batch |= {"advantages": gains, "targets": gains + values[:, :-1], "memory": memory}
    return Rollout(batch, int(batch["real"].sum()), np.concatenate(episodes))


@torch.inference_mode()
def evaluate(make_env: VectorEnvFactory, network: Network, episodes: int) -> np.ndarray:
    """Return FIGURES for the first episode of each evaluation world.

    Taking whichever episodes end first would favour short ones.
    """
    worlds = Worlds(make_env, network.recipe, episodes, EVALUATION_SEED)
    figures = np.zeros((episodes, len(FIGURES)))
    playing = np.ones(episodes, bool)
    while playing.any():
        worlds.step(network, progress=1)
        figures[playing & worlds.ended] = worlds.results()[playing[worlds.ended]]
        playing &= ~worlds.ended
    worlds.env.close()
    return figures
