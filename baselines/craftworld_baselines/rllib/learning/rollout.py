"""Plays a network in a batch of worlds, and turns what happened into a batch to learn from."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from craftworld_baselines.rllib.aids.curriculum import Levels
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.kernels.products import fixed_weights
from craftworld_baselines.rllib.learning.episodes import EPISODE
from craftworld_baselines.rllib.learning.training_env import (
    RESULTS,
    TrainingEnv,
    VectorEnvFactory,
    shuffled_ranks,
    training_seed,
)
from craftworld_baselines.rllib.networks.network import INPUTS, Network
from craftworld_baselines.rllib.pool import Pool, shares

EVALUATION_SEED = 3_000_000_000  # above the protocol's seeds
LANE_WORLDS = 64  # the fewest that are worth a thread, as Python's part of a step is not shared


class Rollout(NamedTuple):
    """One fragment of play: `horizon` steps of each world."""

    batch: dict[str, Tensor]  # its columns are shaped [worlds, time, seats, ...]
    steps: int  # world steps, not counting the calls that only reset a world
    episodes: np.ndarray  # an EPISODE record for each one that ended

    @classmethod
    def joined(cls, rollouts: list["Rollout"]) -> "Rollout":
        """Return one fragment with the worlds of all these `rollouts`."""
        batches, steps, episodes = zip(*rollouts, strict=True)
        batch = {name: torch.cat([it[name] for it in batches]) for name in batches[0]}
        return cls(batch, sum(steps), np.concatenate(episodes))


class Sampler:
    """The share of a run's worlds that one `runner` among `runners` plays, on so many `threads`.

    `make_env` makes the game. The worlds are cut into lanes, which play side by side.
    """

    def __init__(
        self, make_env: VectorEnvFactory, threads: int = 1, runner: int = 0, runners: int = 1
    ) -> None:
        self.make_env, self.runner, self.runners = make_env, runner, runners
        self.pool = Pool(threads)
        self.lanes: list[Lane] = []  # made on first use, as a runner may stay idle

    def sample(self, network: Network, steps: int, levels: Levels) -> Rollout:
        """Set the worlds up for the curriculum's `levels` after `steps`, and play a fragment."""
        self.lanes = self.lanes or self._new_lanes(network, steps, levels)

        def play(lane: Lane) -> Rollout:
            lane.env.follow(steps, levels)
            return lane.collect(network, network.config.progress(steps))

        return Rollout.joined(self.pool.map(play, self.lanes))

    def _new_lanes(self, network: Network, steps: int, levels: Levels) -> list["Lane"]:
        config, threads = network.config, self.pool.threads
        ranks = shuffled_ranks(config)[self.runner % self.runners :: self.runners]
        # Beside a GPU two lanes take turns: the cores play one while the GPU chooses for the other.
        on_cpu = network.device.type == "cpu"
        count = max(min(threads if on_cpu else min(threads, 2), len(ranks) // LANE_WORLDS), 1)
        seed, lanes = training_seed(config, self.runner, steps), []
        for share in shares(len(ranks), count):
            own_threads = 1 if on_cpu else threads // count
            env = new_env(config, network, self.make_env, ranks[share], own_threads)
            env.follow(steps, levels)
            lanes.append(Lane(env, network, seed + share.start))
        return lanes


class Lane:
    """Worlds that one thread plays, with the memory of a `network`. `seed` starts `env`."""

    def __init__(self, env: TrainingEnv, network: Network, seed: int) -> None:
        self.env, self.rng = env, np.random.default_rng(seed)
        env.reset(seed)
        shape = env.num_worlds, env.num_seats, *network.memory_shape
        self.memory = torch.zeros(shape, device=network.device)

    def play(self, network: Network, progress: float, steps: int) -> dict[str, Tensor]:
        """Play so many `steps`, and return the columns, each shaped [worlds, time, ...].

        A step makes one copy to the network's device, and one back. The environment's columns have
        one more entry than there are steps. `progress` is as in `Network.choose`.
        """
        env, block = self.env, torch.from_numpy(self.env.block)
        blocks = torch.empty(steps + 1, len(block), dtype=torch.uint8, device=network.device)
        columns = {
            name: blocks[:, env.places[name]]
            .view(torch.from_numpy(it).dtype)
            .unflatten(1, it.shape)
            .transpose(0, 1)
            for name, it in env.columns.items()
        }
        inputs = {name: columns[name].split(1, 1) for name in INPUTS if name in columns}
        played = []
        blocks[0].copy_(block, non_blocking=True)
        with torch.inference_mode(), fixed_weights():
            for step in range(steps):
                seen = {name: it[step] for name, it in inputs.items()}
                outputs = network(seen | {"memory": self.memory})
                choices, log_probs = network.choose(outputs, seen["legal"], self.rng, progress)
                self.memory = outputs.memory
                played.append((choices, log_probs, outputs.values))
                env.step(choices.cpu().numpy()[:, 0])
                blocks[step + 1].copy_(block, non_blocking=True)
        choices, log_probs, values = (torch.cat(it, 1) for it in zip(*played, strict=True))
        return columns | {"choices": choices.byte(), "log_probs": log_probs, "values": values}

    def collect(self, network: Network, progress: float) -> Rollout:
        """Play one fragment with `network`, and return it ready to learn from."""
        config, memory, before = network.config, self.memory.clone(), self.env.steps
        played = self.play(network, progress, config.horizon)
        with torch.inference_mode():
            last = {name: played[name][:, -1:] for name in INPUTS if name in played}
            last_values = network(last | {"memory": self.memory}).values
        batch = played | {
            name: played[name][:, 1:] if name in RESULTS else played[name][:, :-1]
            for name in self.env.columns
        }
        values = torch.cat([batch.pop("values"), last_values], 1)
        flags = batch.pop("terminated"), batch.pop("truncated")
        gains = advantages(batch.pop("rewards"), values, *flags, config.gamma, config.td_lambda)
        batch |= {"advantages": gains, "targets": gains + values[:, :-1], "memory": memory}
        return Rollout(batch, self.env.steps - before, self.env.take_episodes())


def advantages(
    rewards: Tensor,
    values: Tensor,
    terminated: Tensor,
    truncated: Tensor,
    gamma: float,
    td_lambda: float,
) -> Tensor:
    """Return generalised advantages; adding `values` to them gives λ-returns.

    `rewards` is [worlds, time, seats], the two flags are [worlds, time], and `values` has one
    more step than `rewards`. With next-step autoreset, the value after an episode's last step is
    that of its final observation: a time limit bootstraps from it, and a real end does not.
    """
    discount = gamma * ~terminated[..., None]
    carries = (discount * td_lambda * ~truncated[..., None]).unbind(1)
    result = rewards + discount * values[:, 1:] - values[:, :-1]
    steps = result.unbind(1)
    for step in reversed(range(len(steps) - 1)):
        steps[step].addcmul_(carries[step], steps[step + 1])
    return result


def new_env(
    config: TrainConfig,
    network: Network,
    make_env: VectorEnvFactory,
    ranks: np.ndarray,
    threads: int = 1,
) -> TrainingEnv:
    """Return the worlds of these `ranks` under `config`, with the columns that `network` reads."""

    def allocate(size: int) -> np.ndarray:
        is_pinned = network.device.type == "cuda"  # so that a copy need not wait
        return torch.zeros(size, dtype=torch.uint8, pin_memory=is_pinned).numpy()

    return TrainingEnv(config, threads, False, ranks, network.reads_bytes, make_env, allocate)


def evaluate(
    make_env: VectorEnvFactory,
    network: Network,
    episodes: int,
    pool: Pool | None = None,
    is_wanted: Callable[[], bool] = lambda: True,
) -> np.ndarray:
    """Return EPISODE records of `network`'s play in the evaluation worlds, made by `make_env`.

    It plays `episodes` worlds of the game that its settings name, and as many of each drill that
    is mixed in, at the default level. Once `is_wanted` is false, it stops with useless records.
    """
    config = network.config
    mixed_in = dict.fromkeys(config.drill_names() if config.drills else ())

    def first_episodes(game: dict[str, Any]) -> np.ndarray:
        """Those that end first would be the short ones."""
        # With so long a horizon, it leaves every episode for `take_episodes`.
        plain = config.unaided(**game).model_copy(update={"worlds": episodes, "horizon": 2**62})
        env = new_env(plain, network, make_env, np.arange(episodes))
        lane = Lane(env, network, EVALUATION_SEED)
        found, playing = np.zeros(episodes, EPISODE), np.ones(episodes, bool)
        while playing.any() and is_wanted():
            lane.play(network, progress=1, steps=4)
            for episode in env.take_episodes():
                if playing[episode["world"]]:
                    found[episode["world"]], playing[episode["world"]] = episode, False
        env.game.close()
        return found

    games = [{}, *({"drill": name, "mission": None} for name in mixed_in)]
    return np.concatenate((pool or Pool()).map(first_episodes, games))
