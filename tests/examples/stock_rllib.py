"""Prints whether stock RLlib's default model trains on each kind of observation.

test_trainers.py runs this in a network namespace.
"""

from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv
from ray.tune.registry import register_env

import craftworld
from craftworld.rllib import start_local

start_local(cpus=0)
register_env("game", lambda settings: ParallelPettingZooEnv(craftworld.parallel_env(**settings)))
for kind in ("floats", "bytes", "dict", "pixels"):
    config = (
        PPOConfig()
        .environment("game", env_config={"observation": kind})
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .env_runners(num_env_runners=0)
        .training(train_batch_size_per_learner=4, minibatch_size=4, num_epochs=1)
    )
    try:
        config.build_algo().train()
    except Exception as error:
        print(f"{kind} fails: {error!r:.200}")
    else:
        print(f"{kind} trains")
