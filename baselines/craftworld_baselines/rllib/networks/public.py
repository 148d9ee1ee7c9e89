"""What `craftworld.networks` offers, for a network or a loss of one's own."""

from craftworld_baselines.rllib.kernels.embedding import TokenSum
from craftworld_baselines.rllib.networks.ippo import Ippo
from craftworld_baselines.rllib.networks.mappo import Mappo
from craftworld_baselines.rllib.networks.network import (
    Head,
    MinGru,
    Network,
    Outputs,
    Trunk,
    byte_part,
    masked_mean,
)
from craftworld_baselines.rllib.networks.pqn_vdn import PqnVdn
from craftworld_baselines.rllib.networks.signalling import listener_loss, speaker_loss

__all__ = [
    "Head",
    "Ippo",
    "Mappo",
    "MinGru",
    "Network",
    "Outputs",
    "PqnVdn",
    "TokenSum",
    "Trunk",
    "byte_part",
    "listener_loss",
    "masked_mean",
    "speaker_loss",
]
