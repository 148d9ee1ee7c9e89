"""A network of one's own: attention over the teammates' signals, after TarMAC (arXiv 1810.11187).

    craftworld train --config rune-lock --network examples/own_network.py:Attention --out runs/own
    craftworld drills checkpoint:runs/own --network examples/own_network.py:Attention

TarMAC's agents send learned vectors. Here the game's channel carries one signal, so the listener
makes each teammate's key and value from that signal, and from who sent it and from where.
"""

import torch
from torch import nn

from craftworld import Bearing
from craftworld.networks import Head, Ippo, Outputs, Trunk, byte_part, masked_mean
from craftworld.rules import ROLES


class Attention(Ippo):
    """IPPO's choices and losses, with its own layers and one more loss."""

    reads_bytes = True
    capturable = True  # no Python in it depends on a tensor's value, or on `progress`
    defaults = {"key_width": 16, "focus": 0.0}  # noqa: RUF012 (set with --network-setting)

    def build(self, config):
        width, self.key_width = config.width, self.settings["key_width"]
        self.trunk = Trunk(config)  # layers with IPPO's names can take a warm start
        self.sizes = {"signal": self.choice_sizes[1], "role": len(ROLES), "bearing": len(Bearing)}
        self.query = nn.Linear(width, self.key_width)
        self.key = nn.Linear(sum(self.sizes.values()), self.key_width, bias=False)
        self.value = nn.Linear(sum(self.sizes.values()), width, bias=False)
        nn.init.normal_(self.value.weight, std=0.05)  # small, so as not to upset a warm start
        self.actor = Head(width, width, sum(self.choice_sizes), gain=0.01)
        self.critic = Head(width, width // 2, 1, gain=1)

    def forward(self, batch):
        """Tensors are [worlds, time, seats, ...], and a seat reads only its own observation."""
        own = self.trunk.see(batch)
        count, observations = max(self.config.settings.num_agents - 1, 1), batch["observations"]
        one_hots = [
            byte_part(observations, f"teammates.{part}")[..., :count, None]
            == torch.arange(size, device=own.device)
            for part, size in self.sizes.items()
        ]
        mates = torch.cat(one_hots, -1).float()
        scores = (self.key(mates) * self.query(own)[..., None, :]).sum(-1, keepdim=True)
        weights = (scores / self.key_width**0.5).softmax(-2)
        heard = self.value((weights * mates).sum(-2))  # it is linear, so one product serves all

        features, memory = self.trunk.remember(own + heard, batch)
        actions, signals = self.split(self.actor(features))
        spread = -torch.xlogy(weights, weights + 1e-9).sum((-2, -1))
        return Outputs(actions, signals, self.critic(features)[..., 0], memory, {"spread": spread})

    def losses(self, outputs, batch, progress=0):
        """Everything returned is logged, and "loss" is minimised."""
        losses = super().losses(outputs, batch, progress)
        spread = masked_mean(outputs.extras["spread"], batch["acting"])
        loss = losses["loss"] + self.settings["focus"] * spread
        return losses | {"loss": loss, "attention_entropy": spread}
