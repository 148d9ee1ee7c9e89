"""HyperMARL (arXiv 2412.04233): PPO whose actor and critic are written by hypernetworks.

A hypernetwork reads who the agent is and never what it sees. Here that is its role, since the
seed deals roles and a seat's number means nothing. The recurrent trunk is shared.
"""

import torch
from torch import Tensor, nn

from craftworld.rules import ROLES
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.networks.ippo import Ippo
from craftworld_baselines.rllib.networks.network import Batch, Outputs, Trunk, dense

ROLE_EMBEDDING = 4
HYPER_WIDTH = 16


class HyperMarl(Ippo):
    """One trunk for every seat, and an actor and a critic that are generated for each role."""

    def build(self, config: TrainConfig) -> None:
        """Make the layers that `config` asks for."""
        self.trunk = Trunk(config)
        self.role_embeddings = nn.Parameter(
            nn.init.orthogonal_(torch.empty(len(ROLES), ROLE_EMBEDDING))
        )
        self.actor = HyperHead(config.width, config.width, sum(self.choice_sizes), gain=0.01)
        self.critic = HyperHead(config.width, config.width // 2, 1, gain=1)

    def forward(self, batch: Batch) -> Outputs:
        """Run over the fragment in `batch`, as `Network.forward` describes."""
        features, memory = self.trunk(batch)
        rows, roles = features.flatten(0, 2), batch["roles"].flatten().long()
        if rows.is_cpu:  # sorted by role, the rows need one matrix product for each role
            order = roles.argsort(stable=True)
            counts = roles.bincount(minlength=len(ROLES)).tolist()
            groups, places = rows.index_select(0, order).split(counts), order.argsort()
        else:  # counting them would keep a GPU waiting, so every role's head takes every row
            groups = (rows,) * len(ROLES)
            places = roles * len(rows) + torch.arange(len(rows), device=rows.device)
        preferences, values = (
            head(self.role_embeddings, groups)
            .index_select(0, places)
            .unflatten(0, features.shape[:3])
            for head in (self.actor, self.critic)
        )
        return Outputs(*self.split(preferences), values.squeeze(-1), memory)


class HyperHead(nn.Module):
    """A two-layer head whose weights are a function of the role's embedding."""

    def __init__(self, inputs: int, hidden: int, outputs: int, gain: float) -> None:
        super().__init__()
        self.encoder = nn.Sequential(dense(ROLE_EMBEDDING, HYPER_WIDTH), nn.ReLU())
        self.hidden = GeneratedLayer(inputs, hidden, gain=2**0.5)
        self.output = GeneratedLayer(hidden, outputs, gain)

    def forward(self, embeddings: Tensor, groups: tuple[Tensor, ...]) -> Tensor:
        """Apply each role's head, made from its row of `embeddings`, to its rows in `groups`."""
        codes = nn.functional.normalize(self.encoder(embeddings))
        pairs = zip(codes, groups, strict=True)
        return torch.cat(
            [self.output(code, self.hidden(code, rows).relu()) for code, rows in pairs]
        )


class GeneratedLayer(nn.Module):
    """At first, any code of length 1 generates weights of an ordinary layer's scale."""

    def __init__(self, inputs: int, outputs: int, gain: float) -> None:
        super().__init__()
        ordinary = [dense(inputs, outputs, gain).weight.data for _ in range(HYPER_WIDTH)]
        self.weights = nn.Parameter(torch.stack(ordinary))
        self.biases = nn.Parameter(torch.zeros(HYPER_WIDTH, outputs))

    def forward(self, code: Tensor, rows: Tensor) -> Tensor:
        """Apply to `rows` the layer that a role's `code` generates."""
        weight = torch.tensordot(code, self.weights, dims=1)
        return nn.functional.linear(rows, weight, code @ self.biases)
