"""Plays a network in a batch of worlds, and turns what happened into a batch to learn from."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from craftworld_baselines.rllib.aids.curriculum import Levels
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.kernels.products import fixed_weights
from craftworld_baselines.rllib.learning.episodes import EPISODE
from craftworld_baselines.rllib.learning.graphs import Graphs
from craftworld_baselines.rllib.learning.training_env import (
    RESULTS,
    TrainingEnv,
    VectorEnvFactory,
    shuffled_ranks,
    training_seed,
)
from craftworld_baselines.rllib.networks.network import INPUTS, Batch, Network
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
        if len(rollouts) == 1:
            return rollouts[0]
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
            return lane.collect(network.config.progress(steps))

        return Rollout.joined(self.pool.map(play, self.lanes))

    def _new_lanes(self, network: Network, steps: int, levels: Levels) -> list["Lane"]:
        config, threads = network.config, self.pool.threads
        ranks = shuffled_ranks(config)[self.runner % self.runners :: self.runners]
        seed, lanes = training_seed(config, self.runner, steps), []
        count, own_threads = max(min(threads, len(ranks) // LANE_WORLDS), 1), 1
        if network.device.type == "cuda":  # it chooses for all, and the cores share each step
            count, own_threads = 1, threads
            torch.cuda.manual_seed(seed)
        for share in shares(len(ranks), count):
            env = new_env(config, network, self.make_env, ranks[share], own_threads)
            env.follow(steps, levels)
            lanes.append(Lane(env, network, seed + share.start, config.horizon))
        return lanes


class Lane:
    """Worlds that `network` plays, so many `steps` at a time. `seed` starts `env`.

    A step makes one copy to the network's device, and one back.
    """

    def __init__(self, env: TrainingEnv, network: Network, seed: int, steps: int) -> None:
        self.env, self.network = env, network
        self._graphs, self._block = Graphs(network), torch.from_numpy(env.block)
        self._decide = self._graphs.compiled(_decide)
        zeros = functools.partial(torch.zeros, device=network.device)
        worlds, seats, on_gpu = env.num_worlds, env.num_seats, network.device.type == "cuda"
        self.memory = zeros(worlds, seats, *network.memory_shape)
        self._blocks = zeros(steps + 1, len(env.block), dtype=torch.uint8)
        self._columns = {
            name: self._blocks[:, env.places[name]]
            .view(torch.from_numpy(it).dtype)
            .unflatten(1, it.shape)
            .transpose(0, 1)
            for name, it in env.columns.items()
        }
        self._inputs = [
            {name: it[:, step, None] for name, it in self._columns.items() if name in INPUTS}
            for step in range(steps + 1)
        ]
        self._chosen = {
            "choices": zeros(worlds, steps, seats, 2, dtype=torch.uint8),
            "log_probs": zeros(worlds, steps, seats),
            "values": zeros(worlds, steps, seats),
        }
        self._slots = list(zip(*(it.split(1, 1) for it in self._chosen.values()), strict=True))
        self._first_memory = torch.zeros_like(self.memory)
        self._moves = torch.zeros(worlds, 1, seats, 2, dtype=torch.int64, pin_memory=on_gpu)
        self._wait = torch.cuda.current_stream().synchronize if on_gpu else lambda: None
        self.start(seed)

    def start(self, seed: int) -> None:
        """Begin anew, with world i from `seed + i`."""
        self.rng = np.random.default_rng(seed)
        self.env.reset(seed)
        self.memory.zero_()

    def play(self, progress: float) -> dict[str, Tensor]:
        """Play, and return the columns, shaped [worlds, time, ...], which the next play overwrites.

        The environment's have one more entry than there are steps. `progress` is as in `choose`.
        """
        with fixed_weights():
            self._play(progress)
        self._blocks[-1].copy_(self._block)
        return self._columns | self._chosen

    def collect(self, progress: float) -> Rollout:
        """Play one fragment, and return it ready to learn from, which must be before the next."""
        before = self.env.steps
        self._first_memory.copy_(self.memory)
        with fixed_weights():
            self._play(progress)
            batch = self._graphs.run("batch", self._batch)
        return Rollout(batch, self.env.steps - before, self.env.take_episodes())

    def _play(self, progress: float) -> None:
        progress, moves = self._graphs.number("progress", progress), self._moves.numpy()[:, 0]
        for step in range(len(self._slots)):
            self._graphs.run(step, functools.partial(self._choose, step, progress))
            self.env.note_episodes()  # while a GPU works
            self._wait()
            self.env.step(moves)

    @torch.inference_mode()
    def _choose(self, step: int, progress: float) -> None:
        *chosen, memory = self._decide(self.network, self._seen(step), self.rng, progress)
        self._moves.copy_(chosen[0], non_blocking=True)
        for slot, found in zip(self._slots[step], chosen, strict=True):
            slot.copy_(found)
        self.memory.copy_(memory)

    def _seen(self, step: int) -> Batch:
        self._blocks[step].copy_(self._block, non_blocking=True)
        return self._inputs[step] | {"memory": self.memory}

    def _batch(self) -> dict[str, Tensor]:
        config = self.network.config
        with torch.inference_mode():
            last_values = self.network(self._seen(-1)).values
        batch = self._chosen | {
            name: it[:, 1:] if name in RESULTS else it[:, :-1] for name, it in self._columns.items()
        }
        values = torch.cat([batch.pop("values"), last_values], 1)
        flags = batch.pop("terminated"), batch.pop("truncated")
        gains = advantages(batch.pop("rewards"), values, *flags, config.gamma, config.td_lambda)
        batch |= {"advantages": gains, "targets": gains + values[:, :-1]}
        batch["memory"] = self._first_memory
        return {name: it.clone(memory_format=torch.contiguous_format) for name, it in batch.items()}


def _decide(
    network: Network, seen: Batch, rng: np.random.Generator, progress: float
) -> tuple[Tensor, ...]:
    outputs = network(seen)
    return *network.choose(outputs, seen["legal"], rng, progress), outputs.values, outputs.memory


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
    kept: dict[str | None, Lane] | None = None,
) -> np.ndarray:
    """Return EPISODE records of `network`'s play in the evaluation worlds, made by `make_env`.

    It plays `episodes` worlds of the game that its settings name, and as many of each drill that
    is mixed in, at the default level. Once `is_wanted` is false, it stops with useless records.
    Its lanes stay in `kept` for the next call, as a GPU does not free the memory of dropped graphs.
    """
    config = network.config
    mixed_in = dict.fromkeys(config.drill_names() if config.drills else ())
    pool, threads = pool or Pool(), 1
    if network.device.type == "cuda":  # one game after another, as in training
        pool, threads = Pool(), pool.threads

    def first_episodes(game: dict[str, Any]) -> np.ndarray:
        """Those that end first would be the short ones."""
        lanes, name = {} if kept is None else kept, game.get("drill")
        if name in lanes:
            lanes[name].start(EVALUATION_SEED)
        else:
            plain = config.unaided(**game).model_copy(update={"worlds": episodes, "horizon": 4})
            env = new_env(plain, network, make_env, np.arange(episodes), threads)
            lanes[name] = Lane(env, network, EVALUATION_SEED, plain.horizon)
        lane, env = lanes[name], lanes[name].env
        found, playing = np.zeros(episodes, EPISODE), np.ones(episodes, bool)
        while playing.any() and is_wanted():
            env.follow(0, {})  # or it would take the episodes itself
            lane.play(progress=1)
            for episode in env.take_episodes():
                if playing[episode["world"]]:
                    found[episode["world"]], playing[episode["world"]] = episode, False
        if kept is None:
            env.game.close()
        return found

    games = [{}, *({"drill": name, "mission": None} for name in mixed_in)]
    return np.concatenate(pool.map(first_episodes, games))
