"""Plays a network in a batch of worlds, and turns what happened into a batch to learn from."""

from typing import NamedTuple

import numpy as np
import torch

from craftworld.rules.drills import DRILL
from craftworld_baselines.rllib.aids.curriculum import Levels, assign, disguised, rallied
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.learning.episodes import EPISODE
from craftworld_baselines.rllib.learning.worlds import VectorEnvFactory, Worlds
from craftworld_baselines.rllib.networks.network import Network

EVALUATION_SEED = 3_000_000_000  # above the protocol's seeds
TRAINING_SEEDS = (2**40, 2**62)  # above both


class Rollout(NamedTuple):
    """One fragment of play: `horizon` steps of each world."""

    batch: dict[str, np.ndarray]
    steps: int  # world steps, not counting the calls that only reset a world
    episodes: np.ndarray  # an EPISODE record for each one that ended


class Sampler:
    """The share of a run's worlds that one `runner` among `runners` plays, made by `make_env`."""

    def __init__(self, make_env: VectorEnvFactory, runner: int = 0, runners: int = 1) -> None:
        self.make_env, self.runner, self.runners = make_env, runner, runners
        self.worlds: Worlds | None = None  # made on first use, as a runner may stay idle

    def sample(self, network: Network, steps: int, levels: Levels) -> Rollout:
        """Set the worlds up for the curriculum's `levels` after `steps`, and play a fragment."""
        config = network.config
        # Shuffled, so that every runner and every minibatch gets each kind of world.
        ranks = np.random.default_rng(0).permutation(config.worlds)
        ranks = ranks[self.runner % self.runners :: self.runners]
        seed = training_seed(config, self.runner, steps)
        assignment = None
        if config.drill_names():
            assignment = assign(config, levels, steps, ranks, np.random.default_rng([seed, 1]))
        if self.worlds is None:
            self.worlds = Worlds(self.make_env, config, len(ranks), seed, assignment)
        elif assignment:
            self.worlds.set_drills(*assignment)
        self.worlds.disguised = disguised(config, ranks)
        if config.rally_share:
            self.worlds.rally(rallied(config, ranks))
        return collect(self.worlds, network, config.progress(steps))


def collect(worlds: Worlds, network: Network, progress: float) -> Rollout:
    """Play one fragment of `worlds` with `network`, and return it ready to learn from.

    Its columns are shaped [worlds, time, seats, ...]. `progress` is as in `Network.choose`.
    """
    config = worlds.config
    memory = torch.as_tensor(worlds.memory).cpu().numpy()
    records, episodes = [], []
    for _ in range(config.horizon):
        records.append(play_step(worlds, network, progress))
        episodes.append(worlds.results())
    batch = {name: np.concatenate([record[name] for record in records], 1) for name in records[0]}

    last = network.look(worlds.observe(), worlds.memory).values.numpy()
    values = np.concatenate([batch.pop("values"), last], 1)
    flags = batch.pop("terminated"), batch.pop("truncated")
    gains = advantages(batch.pop("rewards"), values, *flags, config.gamma, config.td_lambda)
    batch |= {"advantages": gains, "targets": gains + values[:, :-1], "memory": memory}
    return Rollout(batch, int(batch["real"].sum()), np.concatenate(episodes))


def play_step(worlds: Worlds, network: Network, progress: float) -> dict[str, np.ndarray]:
    """Move every seat of `worlds` with `network`, and return the columns of that one step."""
    seen = worlds.observe()
    outputs = network.look(seen, worlds.memory)
    choices, log_probs = network.choose(outputs, seen["legal"], worlds.rng, progress)
    worlds.memory = outputs.memory
    chosen = {"choices": choices.byte(), "log_probs": log_probs, "values": outputs.values}
    return seen | {name: it.numpy() for name, it in chosen.items()} | worlds.step(choices.numpy())


def advantages(
    rewards: np.ndarray,
    values: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    gamma: float,
    td_lambda: float,
) -> np.ndarray:
    """Return generalised advantages; adding `values` to them gives λ-returns.

    `rewards` is [worlds, time, seats], the two flags are [worlds, time], and `values` has one
    more step than `rewards`. With next-step autoreset, the value after an episode's last step is
    that of its final observation: a time limit bootstraps from it, and a real end does not.
    """
    discount = np.float32(gamma) * ~terminated[..., None]
    carry = discount * np.float32(td_lambda) * ~truncated[..., None]
    result = rewards + discount * values[:, 1:] - values[:, :-1]
    for step in reversed(range(rewards.shape[1] - 1)):
        result[:, step] += carry[:, step] * result[:, step + 1]
    return result


def training_seed(config: TrainConfig, runner: int, steps: int) -> int:
    """Return a seed for the worlds of a `runner` that starts after `steps` world steps.

    It differs for each of `config`'s seeds, each runner and each restart: states hold no worlds.
    """
    return int(np.random.default_rng([config.seed, runner, steps]).integers(*TRAINING_SEEDS))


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
        play_step(worlds, network, progress=1)
        episodes[playing & worlds.ended] = worlds.results()[playing[worlds.ended]]
        playing &= ~worlds.ended
    worlds.env.close()
    return episodes
