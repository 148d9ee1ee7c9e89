"""Search the baselines' learning rate with Ray Tune.

python examples/tune_search.py [STEPS] [FOLDER]
"""

import sys
from pathlib import Path

from ray import tune

from craftworld.rllib import IPPO, start_local


def main(steps: str = "2e6", folder: str = "runs/tune") -> None:
    start_local()  # a plain ray.init() listens on the network and asks cloud metadata services
    config = IPPO.get_default_config().with_recipe(
        difficulty="easy", steps=steps, learning_rate=tune.grid_search([1e-3, 4e-3])
    )
    config.evaluation(evaluation_interval=1).reporting(min_time_s_per_iteration=10)
    run = tune.RunConfig(
        stop={"num_env_steps_sampled_lifetime": float(steps)},
        storage_path=str(Path(folder).resolve()),
        checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=True),
        verbose=0,
    )
    results = tune.Tuner(IPPO, param_space=config, run_config=run).fit()
    for result in results:
        if result.metrics.get("done"):  # neither failed nor interrupted
            rate = result.config["recipe"]["learning_rate"]
            print(f"learning rate {rate}: Total {result.metrics['evaluation']['total']:.1f}%")
    if results.errors:
        sys.exit(f"{results.num_errors} of {len(results)} trials failed: {results.errors[0]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
