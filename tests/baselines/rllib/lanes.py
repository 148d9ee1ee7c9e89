import numpy as np

import craftworld
from craftworld_baselines.rllib.aids.curriculum import starting_levels
from craftworld_baselines.rllib.learning.rollout import Lane, new_env
from craftworld_baselines.rllib.networks.catalogue import new_network


def lane_of(config, ranks, seed=0, network=None, make_env=craftworld.vector_env, steps=None):
    """Return a network, and a lane of the worlds with these `ranks`, or of so many."""
    network = network or new_network(config)
    env = new_env(
        config, network, make_env, np.arange(ranks) if np.isscalar(ranks) else np.array(ranks)
    )
    env.follow(0, starting_levels(config, {}))
    return network, Lane(env, network, seed, steps or config.horizon)


def observations_of(lane):
    """Return the true byte observations of a lane's last step."""
    records = lane.env._played.records
    return records.view(np.uint8).reshape(len(records), -1)
