"""Independent PPO (arXiv 2011.09533): each seat's actor and critic see that seat alone."""

import numpy as np
import torch
from torch import Tensor, nn

from craftworld.rules import ROLES
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.networks.network import (
    Batch,
    Network,
    Outputs,
    Trunk,
    chosen,
    head,
    masked_mean,
)
from craftworld_baselines.rllib.networks.sampling import draw


class Ppo(Network):
    """The clipped policy-gradient rule, which MAPPO and HyperMARL share."""

    def choose(
        self, outputs: Outputs, rng: np.random.Generator, progress: float
    ) -> tuple[Tensor, Tensor]:
        action, action_log_prob = draw(outputs.actions, rng)
        signal, signal_log_prob = draw(outputs.signals, rng)
        return torch.stack([action, signal], -1), action_log_prob + signal_log_prob

    def losses(self, outputs: Outputs, batch: Batch) -> dict[str, Tensor]:
        recipe = self.recipe
        # A downed or sleeping seat chooses nothing, but its critic must still learn its prospects.
        real = batch["real"][..., None]
        acting = batch["acting"] & real

        advantages = batch["advantages"] - masked_mean(batch["advantages"], acting)
        advantages = advantages / (masked_mean(advantages**2, acting).sqrt() + 1e-8)
        actions, signals = outputs.actions.log_softmax(-1), outputs.signals.log_softmax(-1)
        log_ratio = chosen(actions, signals, batch["choices"]) - batch["log_probs"]
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - recipe.clip, 1 + recipe.clip)
        policy_loss = -masked_mean(torch.min(ratio * advantages, clipped * advantages), acting)

        value_loss = masked_mean((outputs.values - batch["targets"]) ** 2, real) / 2
        entropy = masked_mean(-(outputs.actions.softmax(-1) * actions).sum(-1), acting)
        signal_entropy = masked_mean(-(outputs.signals.softmax(-1) * signals).sum(-1), acting)
        bonus = recipe.entropy * entropy + recipe.signal_entropy * signal_entropy
        return {
            "loss": policy_loss + recipe.value_weight * value_loss - bonus,
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "signal_entropy": signal_entropy,
            "kl": masked_mean(ratio - 1 - log_ratio, acting),
        }


class Ippo(Ppo):
    """One set of weights for every seat."""

    def __init__(self, recipe: TrainConfig) -> None:
        super().__init__(recipe)
        self.trunk = Trunk(recipe)
        self.actor = head(recipe.width, recipe.width, sum(self.choice_sizes), gain=0.01)
        self.critic = head(recipe.width, recipe.width // 2, 1, gain=1)

    def forward(self, batch: Batch) -> Outputs:
        features, memory = self.trunk(batch)
        actions, signals = self.split(self.actor(features), batch)
        return Outputs(actions, signals, self.critic(features).squeeze(-1), memory)


class IppoPerRole(Ppo):
    """A whole network for each role.

    Roles are dealt anew each episode, so a fragment can hold two for one seat. Every network
    therefore reads every seat, and the seat's role picks whose answer counts.
    """

    def __init__(self, recipe: TrainConfig) -> None:
        super().__init__(recipe)
        self.networks = nn.ModuleList(Ippo(recipe) for _ in ROLES)

    def forward(self, batch: Batch) -> Outputs:
        picked = self.networks[0](batch)
        for role in range(1, len(ROLES)):
            outputs, mine = self.networks[role](batch), batch["roles"] == role
            picked = Outputs(
                outputs.actions.where(mine[..., None], picked.actions),
                outputs.signals.where(mine[..., None], picked.signals),
                outputs.values.where(mine, picked.values),
                outputs.memory.where(mine[:, -1, :, None], picked.memory),
            )
        return picked
