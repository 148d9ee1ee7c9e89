"""PQN-VDN (arXiv 2407.04811): Q(λ) on fresh experience, steadied by layer normalisation alone.

There is no replay buffer and no target network. The team's Q-value is the sum of the seats', and
a seat's is the sum of its action's and its signal's, so each part can be maximised by itself.
"""

import numpy as np
import torch
from torch import Tensor, nn

from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.networks.network import (
    Batch,
    Network,
    Outputs,
    Trunk,
    dense,
    masked_mean,
)
from craftworld_baselines.rllib.networks.sampling import ILLEGAL, draw, masked


class PqnVdn(Network):
    """One Q-network for every seat."""

    def build(self, config: TrainConfig) -> None:
        """Make the layers that `config` asks for."""
        self.trunk = Trunk(config, normalised=True)
        self.hidden = nn.Sequential(
            dense(config.width, config.width), nn.LayerNorm(config.width), nn.ReLU()
        )
        # What all moves have in common is learned once, from every step, and not once a move.
        self.common = dense(config.width, 1, gain=0.01)
        self.moves = dense(config.width, sum(self.choice_sizes), gain=0.3)

    def forward(self, batch: Batch) -> Outputs:
        """Run over the fragment in `batch`, as `Network.forward` describes."""
        features, memory = self.trunk(batch)
        hidden = self.hidden(features)
        actions, signals = self.split(self.moves(hidden))
        signals = signals - signals.mean(-1, keepdim=True) + self.common(hidden)
        values = masked(actions, batch["legal"]).amax(-1) + signals.amax(-1)
        return Outputs(actions, signals, values, memory)

    def choose(
        self, outputs: Outputs, legal: Tensor, rng: np.random.Generator, progress: float
    ) -> tuple[Tensor, Tensor]:
        """Choose ε-greedily. The arguments are as in `Network.choose`."""
        left, final = 1 - progress / self.config.exploration, self.config.final_epsilon
        epsilon = final + (1 - final) * left * (left > 0)
        q_values = masked(outputs.actions, legal), outputs.signals
        parts = [_epsilon_greedy(part, epsilon, rng) for part in q_values]
        return torch.stack(parts, -1), torch.zeros_like(outputs.values)  # no loss reads the latter

    def losses(self, outputs: Outputs, batch: Batch, progress: float = 0) -> dict[str, Tensor]:
        """Return the team's squared error. The arguments are as in `Network.losses`."""
        # λ-returns are linear in rewards and values, so the seats' targets add up to the team's.
        action, signal = batch["choices"].long().split(1, -1)
        q_values = outputs.actions.gather(-1, action) + outputs.signals.gather(-1, signal)
        team_q = q_values.squeeze(-1).sum(-1)
        errors = team_q - batch["targets"].sum(-1)
        return {
            "loss": masked_mean(errors**2, batch["real"]) / 2,
            "team_q": masked_mean(team_q, batch["real"]),
        }


def _epsilon_greedy(q_values: Tensor, epsilon: float, rng: np.random.Generator) -> Tensor:
    if not q_values.is_cpu:
        legal = (q_values > ILLEGAL / 2).byte()
        exploring = torch.rand_like(q_values[..., 0]) < epsilon
        return draw(torch.zeros_like(q_values), legal, rng)[0].where(exploring, q_values.argmax(-1))
    choices = torch.from_numpy(q_values.numpy().argmax(-1))
    exploring = torch.from_numpy(rng.random(choices.shape) < epsilon)
    legal = (q_values[exploring] > ILLEGAL / 2).byte()
    choices[exploring] = draw(torch.zeros(legal.shape), legal, rng)[0]
    return choices
