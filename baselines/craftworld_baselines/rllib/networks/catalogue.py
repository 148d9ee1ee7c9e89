"""Which network each algorithm trains."""

import torch

from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.networks.hypermarl import HyperMarl
from craftworld_baselines.rllib.networks.ippo import Ippo, IppoPerRole
from craftworld_baselines.rllib.networks.mappo import Mappo
from craftworld_baselines.rllib.networks.network import Network
from craftworld_baselines.rllib.networks.pqn_vdn import PqnVdn

NETWORKS = {"ippo": Ippo, "mappo": Mappo, "hypermarl": HyperMarl, "pqn-vdn": PqnVdn}


def new_network(config: TrainConfig) -> Network:
    """Return an untrained network, whose weights depend on `config` alone."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.seed)
        return (IppoPerRole if config.per_role else NETWORKS[config.algorithm])(config)
