"""MAPPO (arXiv 2103.01955): PPO whose critic, used only in training, sees the whole team."""

import torch

from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.networks.ippo import Ippo
from craftworld_baselines.rllib.networks.network import Batch, Head, Outputs, Trunk


class Mappo(Ippo):
    """The critic reads a seat's features beside the mean of all seats', so its size does not
    depend on the number of seats, nor its answer on their order."""

    def build(self, config: TrainConfig) -> None:
        """Make the layers that `config` asks for."""
        self.trunk = Trunk(config)
        self.actor = Head(config.width, config.width, sum(self.choice_sizes), gain=0.01)
        self.critic = Head(2 * config.width, config.width // 2, 1, gain=1)

    def forward(self, batch: Batch) -> Outputs:
        """Run over the fragment in `batch`, as `Network.forward` describes."""
        features, memory = self.trunk(batch)
        actions, signals = self.split(self.actor(features))
        team = features.mean(2, keepdim=True).expand_as(features)
        values = self.critic(torch.cat([features, team], -1)).squeeze(-1)
        return Outputs(actions, signals, values, memory)
