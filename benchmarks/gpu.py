"""World steps of training per second of the clock, with the work placed on a GPU in several ways.

    python benchmarks/gpu.py [--config RECIPE] [--seconds 10] [--runners 8]

Without a recipe it trains `ippo` on hard with the `large` preset. It needs a GPU, and a core for
each runner.
"""

import argparse
import time
from pathlib import Path

from craftworld_baselines.rllib.planning import plan, read_config
from craftworld_baselines.rllib.ray_glue.algorithms import running
from craftworld_baselines.rllib.ray_glue.cluster import start_local

LARGE = {"algorithm": "ippo", "difficulty": "hard", "preset": "large", "steps": 10**9}


def placements(runners: int) -> dict[str, dict]:
    learner, share = {"gpus_per_learner": 1}, int(100 / runners) / 100
    return {
        "learning on the GPU": learner,
        "playing on it too": learner | {"gpus_per_runner": 1},
        f"{runners} runners on CPUs": learner | {"env_runners": runners},
        f"{runners} runners on the GPU": learner
        | {"env_runners": runners, "gpus_per_runner": share},
    }


def rate(values: dict, seconds: float) -> float:
    with running(*plan(values)) as algorithm:
        algorithm.train()  # compiles
        start, before = time.monotonic(), algorithm.steps
        while time.monotonic() - start < seconds:
            algorithm.train()
        return (algorithm.steps - before) / (time.monotonic() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--config", type=Path)
    parser.add_argument("--seconds", type=float, default=10, help="time for each placement")
    parser.add_argument("--runners", type=int, default=8)
    arguments = parser.parse_args()

    recipe = read_config(arguments.config) if arguments.config else LARGE
    start_local(arguments.runners)
    print(f"{'placement':24}{'steps/s':>10}{'hours for 1e9':>16}")
    for name, resources in placements(arguments.runners).items():
        steps = rate(recipe | resources, arguments.seconds)
        print(f"{name:24}{steps:10,.0f}{1e9 / steps / 3600:16.1f}", flush=True)


if __name__ == "__main__":
    main()
