"""Where a world step's time goes in training, and how fast a recipe trains on this machine.

    python benchmarks/stages.py [--config curriculum] [--seconds 10] [--worlds N]

The stages are timed on one CPU core. The whole run then takes what the machine has, a GPU too.
"""

import argparse
import time
from collections import Counter
from contextlib import ExitStack
from typing import Any
from unittest import mock

from craftworld.envs.vector import CraftWorldVector
from craftworld_baselines.rllib.learning import updates
from craftworld_baselines.rllib.learning.rollout import Sampler
from craftworld_baselines.rllib.learning.training_env import TrainingEnv
from craftworld_baselines.rllib.networks.ippo import Ippo
from craftworld_baselines.rllib.planning import plan, read_recipe
from craftworld_baselines.rllib.ray_glue.algorithms import running
from craftworld_baselines.rllib.ray_glue.cluster import on_this_machine

# A stage's time leaves out that of the stages within it. Within learning, all is learning's.
STAGES = [
    ("engine", CraftWorldVector, "step"),
    ("engine", CraftWorldVector, "rally"),
    ("tokens", TrainingEnv, "_observe"),
    ("notes and bonuses", TrainingEnv, "step"),
    ("choosing", Ippo, "choose"),
    ("forward", Ippo, "forward"),
    ("Python and copies", Sampler, "sample"),
    ("learning", updates, "backward"),
    ("optimiser", updates, "apply_gradients"),
]


def train(algorithm: Any, seconds: float, clock: Any) -> tuple[int, float]:
    start, before = clock(), algorithm.steps
    while (spent := clock() - start) < seconds:
        algorithm.train()
    return algorithm.steps - before, spent


def stages(values: dict, seconds: float) -> dict[str, float]:
    spent, within = Counter(), ["RLlib and the rest"]

    def timed(name: str, function: Any) -> Any:
        def run(*arguments: Any, **keywords: Any) -> Any:
            within.append("learning" if within[-1] == "learning" else name)
            start, result = time.process_time(), function(*arguments, **keywords)
            taken = time.process_time() - start
            spent[within.pop()] += taken
            spent[within[-1]] -= taken
            return result

        return run

    alone = values | {"threads": 1, "gpus_per_learner": 0.0}
    with running(*plan(alone)) as algorithm, ExitStack() as stack:
        for _ in range(4):  # which compile, up to the first rally
            algorithm.train()
        for name, owner, attribute in STAGES:
            wrapped = timed(name, getattr(owner, attribute))
            stack.enter_context(mock.patch.object(owner, attribute, wrapped))
        steps, whole = train(algorithm, seconds, time.process_time)
    spent[within[0]] += whole
    return {name: 1e6 * it / steps for name, it in {**spent, "all": whole}.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--config", default="curriculum")
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--worlds", type=int)
    given = parser.parse_args()
    values = read_recipe(given.config) | {"drills_first": 0}  # as for most of a run
    values |= {"worlds": given.worlds} if given.worlds else {}
    for name, microseconds in stages(values, given.seconds).items():
        print(f"{name:20}{microseconds:6.1f} µs")
    config, resources = plan(values)
    with running(config, resources := on_this_machine(resources)) as algorithm:
        for _ in range(4):  # which compile, and capture a GPU's graphs
            algorithm.train()
        steps, spent = train(algorithm, given.seconds, time.perf_counter)
    place = "a GPU" if resources.gpus_per_learner else "no GPU"
    print(f"{steps / spent:,.0f} steps a second, with {resources.threads} threads and {place}")


if __name__ == "__main__":
    main()
