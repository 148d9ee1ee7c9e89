"""World steps of training per CPU-second: the baselines, a bare torch loop, and stock RLlib.

    python benchmarks/training.py [--seconds 3] [--rounds 5]

The routes take turns in one process, so that a busy machine slows all alike. Ray's own processes
count against the routes that need them.
"""

import argparse
import statistics
import time
from collections.abc import Callable

import psutil
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv
from ray.tune.registry import register_env

import craftworld
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.learning import updates
from craftworld_baselines.rllib.learning.rollout import Sampler
from craftworld_baselines.rllib.networks.catalogue import new_network
from craftworld_baselines.rllib.ray_glue.algorithms import ALGORITHMS
from craftworld_baselines.rllib.ray_glue.cluster import start_local

CONFIG = TrainConfig.of(algorithm="ippo", difficulty="hard", steps=10**9)
BARE, STOCK = "ippo, bare torch loop", "stock RLlib PPO"
Iteration = Callable[[], int]  # trains a little, and returns the world steps that it took


def baseline(name: str) -> Iteration:
    config = ALGORITHMS[name].get_default_config()
    algorithm = config.with_recipe(difficulty="hard", steps=CONFIG.steps).build_algo()

    def iterate() -> int:
        before = algorithm.steps
        algorithm.train()
        return algorithm.steps - before

    return iterate


def bare_loop() -> Iteration:
    """The same network, sampling and gradient steps as ippo, with no RLlib."""
    network, sampler = new_network(CONFIG).fuse(), Sampler(craftworld.vector_env)
    updater = updates.Updater(network, updates.new_optimizer(network), sampler.pool)

    def iterate() -> int:
        rollout = sampler.sample(network, 0, {})
        updater.update(rollout.batch, 0)
        return rollout.steps

    return iterate


def stock() -> Iteration:
    """RLlib's PettingZoo route, with a recurrent network as wide and batches as large."""
    register_env(
        "hard", lambda _: ParallelPettingZooEnv(craftworld.parallel_env(difficulty="hard"))
    )
    batch = CONFIG.worlds * CONFIG.horizon
    model = DefaultModelConfig(
        fcnet_hiddens=[CONFIG.width],
        use_lstm=True,
        lstm_cell_size=CONFIG.width,
        max_seq_len=CONFIG.horizon,
        vf_share_layers=True,
    )
    algorithm = (
        PPOConfig()
        .environment("hard")
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .env_runners(num_env_runners=0, num_envs_per_env_runner=8)
        .rl_module(model_config=model)
        .training(
            train_batch_size_per_learner=batch,
            minibatch_size=batch // CONFIG.minibatches * CONFIG.settings.num_agents,
            num_epochs=CONFIG.epochs,
        )
        .build_algo()
    )
    return lambda: int(algorithm.train()["env_runners"]["num_env_steps_sampled"])


def cpu_seconds(with_ray: bool) -> float:
    children = psutil.Process().children(recursive=True) if with_ray else []
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in children)


def rate(iterate: Iteration, seconds: float, with_ray: bool) -> float:
    start, until, steps = cpu_seconds(with_ray), time.process_time() + seconds, 0
    while time.process_time() < until:
        steps += iterate()
    return steps / (cpu_seconds(with_ray) - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=3, help="CPU time of each turn")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    start_local(cpus=0)
    routes = {BARE: bare_loop(), **{name: baseline(name) for name in ALGORITHMS}, STOCK: stock()}
    for iterate in routes.values():
        iterate()  # compiles
    rates: dict[str, list[float]] = {name: [] for name in routes}
    for _ in range(arguments.rounds):
        for name, iterate in routes.items():
            rates[name].append(rate(iterate, arguments.seconds, with_ray=name != BARE))

    medians = {name: statistics.median(each) for name, each in rates.items()}
    print(f"{'route':24}{'steps/CPU-s':>12}{'range':>18}{'CPU-hours for 1e9':>20}")
    for name, median in medians.items():
        spread = f"{min(rates[name]):,.0f} to {max(rates[name]):,.0f}"
        print(f"{name:24}{median:12,.0f}{spread:>18}{1e9 / median / 3600:20.1f}")
    of_bare, of_stock = medians["ippo"] / medians[BARE], medians["ippo"] / medians[STOCK]
    print(f"ippo runs at {of_bare:.0%} of the bare loop, and {of_stock:.0f} times the stock route")


if __name__ == "__main__":
    main()
