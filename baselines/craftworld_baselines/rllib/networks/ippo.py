"""Independent PPO (arXiv 2011.09533): each seat's actor and critic see that seat alone."""

import numpy as np
import torch
from torch import Tensor, nn

from craftworld.rules import ROLES
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.networks.network import (
    Batch,
    Head,
    Network,
    Outputs,
    Trunk,
    masked_mean,
    mean_weights,
)
from craftworld_baselines.rllib.networks.sampling import draw, log_prob_and_entropy
from craftworld_baselines.rllib.networks.signalling import listener_loss, speaker_loss


class Ippo(Network):
    """One set of weights for every seat. MAPPO and HyperMARL keep its `choose` and `losses`."""

    def build(self, config: TrainConfig) -> None:
        """Make the layers that `config` asks for."""
        self.trunk = Trunk(config)
        self.actor = Head(config.width, config.width, sum(self.choice_sizes), gain=0.01)
        self.critic = Head(config.width, config.width // 2, 1, gain=1)

    def forward(self, batch: Batch) -> Outputs:
        """Run over the fragment in `batch`, as `Network.forward` describes."""
        features, memory = self.trunk(batch)
        actions, signals = self.split(self.actor(features))
        return Outputs(actions, signals, self.critic(features).squeeze(-1), memory)

    def choose(
        self, outputs: Outputs, legal: Tensor, rng: np.random.Generator, progress: float
    ) -> tuple[Tensor, Tensor]:
        """Sample from the policy. The arguments are as in `Network.choose`."""
        action, action_log_prob = draw(outputs.actions, legal, rng)
        signal, signal_log_prob = draw(outputs.signals, None, rng)
        return torch.stack([action, signal], -1), action_log_prob + signal_log_prob

    def losses(self, outputs: Outputs, batch: Batch, progress: float = 0) -> dict[str, Tensor]:
        """Return PPO's loss and its parts. The arguments are as in `Network.losses`."""
        config = self.config
        # A downed or sleeping seat chooses nothing, but its critic must still learn its prospects.
        real = batch["real"][..., None]
        acting = batch["acting"] & real
        weights = mean_weights(acting).flatten()

        advantages = batch["advantages"] - batch["advantages"].flatten() @ weights
        advantages = advantages / ((advantages.square().flatten() @ weights).sqrt() + 1e-8)
        action, signal = batch["choices"].unbind(-1)
        action_log_prob, entropies = log_prob_and_entropy(outputs.actions, batch["legal"], action)
        signal_log_prob, signal_entropies = log_prob_and_entropy(outputs.signals, None, signal)
        log_ratio = action_log_prob + signal_log_prob - batch["log_probs"]
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - config.clip, 1 + config.clip)
        gains = torch.min(ratio * advantages, clipped * advantages)
        terms = torch.stack([-gains, entropies, signal_entropies, (ratio - 1 - log_ratio).detach()])
        policy_loss, entropy, signal_entropy, kl = (terms.flatten(1) * weights).sum(1).unbind()

        value_loss = masked_mean((outputs.values - batch["targets"]).square(), real) / 2
        final = config.entropy if config.final_entropy is None else config.final_entropy
        entropy_weight = config.entropy + (final - config.entropy) * progress
        bonus = entropy_weight * entropy + config.signal_entropy * signal_entropy
        aids = {}
        if config.speaker_loss:
            loss, aids["signal_information"] = speaker_loss(outputs.signals, batch, acting)
            bonus = bonus - config.speaker_loss * loss
        if config.listener_loss:
            aids["listener_loss"] = listener_loss(outputs.actions, batch, acting)
            bonus = bonus - config.listener_loss * aids["listener_loss"]
        return aids | {
            "loss": policy_loss + config.value_weight * value_loss - bonus,
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "signal_entropy": signal_entropy,
            "kl": kl,
        }


class IppoPerRole(Ippo):
    """A whole network for each role.

    Roles are dealt anew each episode, so a fragment can hold two for one seat. Every network
    therefore reads every seat, and the seat's role picks whose answer counts.
    """

    def build(self, config: TrainConfig) -> None:
        """Make the layers that `config` asks for."""
        self.networks = nn.ModuleList(Ippo(config) for _ in ROLES)

    def forward(self, batch: Batch) -> Outputs:
        """Run over the fragment in `batch`, as `Network.forward` describes."""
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
