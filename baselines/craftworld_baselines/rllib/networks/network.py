"""What the algorithms' networks share. Tensors are [worlds, time, seats, ...] throughout."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from craftworld.rules import ACTIONS
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.networks.embedding import TokenSum
from craftworld_baselines.rllib.networks.features import vocabulary
from craftworld_baselines.rllib.networks.sampling import ILLEGAL

Arrays = dict[str, np.ndarray]
Batch = Mapping[str, Tensor]  # rollout.py makes the columns


class Outputs(NamedTuple):
    """Logits or Q-values for both parts of a move, and the memory after the last step."""

    actions: Tensor  # illegal ones hold ILLEGAL
    signals: Tensor
    values: Tensor  # what the rest of the episode is worth to each seat
    memory: Tensor


class Network(nn.Module, ABC):
    """An algorithm's mathematics, free of Ray: what it computes, chooses and minimises."""

    def __init__(self, recipe: TrainConfig) -> None:
        super().__init__()
        self.recipe = recipe
        self.choice_sizes = [len(ACTIONS), max(recipe.settings.signals, 1)]

    @abstractmethod
    def forward(self, batch: Batch) -> Outputs: ...

    @abstractmethod
    def choose(
        self, outputs: Outputs, rng: np.random.Generator, progress: float
    ) -> tuple[Tensor, Tensor]:
        """Return (action, signal) pairs and their log-probabilities.

        `progress` runs from 0 to 1 over the schedule, and is 1 outside training.
        """

    @abstractmethod
    def losses(self, outputs: Outputs, batch: Batch) -> dict[str, Tensor]:
        """Return the "loss" to minimise, and other figures worth logging."""

    def split(self, preferences: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """Split a head's output into masked actions and signals."""
        actions, signals = preferences.split(self.choice_sizes, -1)
        return actions.add(1 - batch["legal"].float(), alpha=ILLEGAL), signals


class Trunk(nn.Module):
    """Turns each seat's own observations, and nothing else, into features."""

    def __init__(self, recipe: TrainConfig, normalised: bool = False) -> None:
        super().__init__()
        self.embedding = TokenSum(vocabulary(recipe.view), recipe.width)
        self.norm = nn.LayerNorm(recipe.width) if normalised else nn.Identity()
        self.cell = (Gru if recipe.cell == "gru" else MinGru)(recipe.width)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        seen = self.norm(self.embedding(batch["tokens"])).relu()
        kept = 1 - batch["first"].float()[..., None, None]  # a new episode wipes the memory
        memories = self.cell(seen, kept, batch["memory"])
        return seen + torch.stack(memories, 1), memories[-1]


class Gru(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.step = nn.GRUCell(width, width)

    def forward(self, seen: Tensor, kept: Tensor, memory: Tensor) -> list[Tensor]:
        memories = []
        for now, keep in zip(seen.unbind(1), kept.unbind(1), strict=True):
            memory = self.step(now.flatten(0, 1), (memory * keep).flatten(0, 1)).view_as(memory)
            memories.append(memory)
        return memories


class MinGru(nn.Module):
    """A GRU whose gate reads only the input (arXiv 2410.01201), so that one matrix product
    serves a whole fragment."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.retain = dense(width, width, gain=2)
        self.candidate = dense(width, width)
        self.retain.bias.data = torch.linspace(-1, 4, width)  # spans of 1 to 50 steps

    def forward(self, seen: Tensor, kept: Tensor, memory: Tensor) -> list[Tensor]:
        retained = self.retain(seen).sigmoid()
        written = (1 - retained) * self.candidate(seen)
        memories = []
        for old, new in zip((retained * kept).unbind(1), written.unbind(1), strict=True):
            memory = torch.addcmul(new, old, memory)
            memories.append(memory)
        return memories


def dense(inputs: int, outputs: int, gain: float = 2**0.5) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


def head(inputs: int, hidden: int, outputs: int, gain: float) -> nn.Module:
    return nn.Sequential(dense(inputs, hidden), nn.ReLU(), dense(hidden, outputs, gain))


def chosen(actions: Tensor, signals: Tensor, choices: Tensor) -> Tensor:
    """Add up the entries of `actions` and `signals` that `choices` names."""
    action, signal = choices.long().split(1, -1)
    return (actions.gather(-1, action) + signals.gather(-1, signal)).squeeze(-1)


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    weights = mask.float().expand_as(values)
    return (values * weights).sum() / weights.sum().clamp(min=1)
