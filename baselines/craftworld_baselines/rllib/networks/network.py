"""What the algorithms' networks share. Tensors are [worlds, time, seats, ...] throughout."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from craftworld.errors import UserError
from craftworld.rules import ACTIONS
from craftworld.rules.observation import OBSERVATION
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.features.tokens import vocabulary
from craftworld_baselines.rllib.kernels.embedding import TokenSum
from craftworld_baselines.rllib.kernels.fused import MinGruScan, TwoLayers, suits
from craftworld_baselines.rllib.kernels.normalising import Standardise

Arrays = dict[str, np.ndarray]
Batch = Mapping[str, Tensor]  # rollout.py makes the columns
INPUTS = ("tokens", "legal", "roles", "acting", "first", "observations")  # those that play has too


class Outputs(NamedTuple):
    """Logits or Q-values for both parts of a move, and the memory after the last step."""

    actions: Tensor  # not masked: illegal actions have entries too
    signals: Tensor
    values: Tensor  # what the rest of the episode is worth to each seat
    memory: Tensor
    extras: Mapping[str, Tensor] = {}  # for a loss of one's own; each begins with the worlds' axis

    def tensors(self) -> dict[str, Tensor]:
        """Return all of them by name, the extras' with a dot in front."""
        named = dict(zip(self._fields[:-1], self[:-1], strict=True))
        return named | {f".{name}": it for name, it in self.extras.items()}

    @classmethod
    def of(cls, tensors: Mapping[str, Tensor]) -> "Outputs":
        """Return the outputs whose `tensors` these are."""
        extras = {name[1:]: it for name, it in tensors.items() if name.startswith(".")}
        return cls._make([*(tensors[name] for name in cls._fields[:-1]), extras])


class Network(nn.Module, ABC):
    """An algorithm's mathematics, free of Ray: what it computes, chooses and minimises."""

    defaults: ClassVar[Mapping[str, Any]] = {}  # its own settings, which `settings` then holds
    reads_bytes = False  # whether a batch holds the byte `observations` too
    capturable = False  # whether a GPU may replay it as CUDA graphs, as it does ours
    is_shared = False  # several learners average its gradients

    def __init__(self, config: TrainConfig) -> None:
        super().__init__()
        self.config = config
        self.choice_sizes = [len(ACTIONS), max(config.settings.signals, 1)]
        self.vocabulary = vocabulary(config.view, config.features)
        self.settings = {**self.defaults, **config.network_settings}
        self.memory_shape: tuple[int, ...] = (config.width,)  # of one seat; `build` may change it
        self.build(config)

    @property
    def device(self) -> torch.device:
        """Where its weights are."""
        return next(self.parameters()).device

    @abstractmethod
    def build(self, config: TrainConfig) -> None:
        """Make the layers that `config` asks for."""

    @abstractmethod
    def forward(self, batch: Batch) -> Outputs:
        """Run over a fragment: a few steps of some worlds.

        `batch` has the columns of `tokens.encode`, `first` [worlds, time] to mark an episode's
        first observation, and `memory` [worlds, seats, *memory_shape] from before the fragment.
        """

    @abstractmethod
    def choose(
        self, outputs: Outputs, legal: Tensor, rng: np.random.Generator, progress: float
    ) -> tuple[Tensor, Tensor]:
        """Return (action, signal) pairs drawn with `rng`, and their log-probabilities.

        `outputs` are for one step, and `legal` is the action mask. `progress` runs from 0 to 1
        over the schedule, and is 1 outside training. In a CUDA graph it is a tensor.
        """

    @abstractmethod
    def losses(self, outputs: Outputs, batch: Batch, progress: float = 0) -> dict[str, Tensor]:
        """Return the "loss" to minimise, and other figures worth logging.

        `outputs` are this network's for `batch`, which `Lane.collect` made, and `progress` is
        as in `choose`.
        """

    def learned(self) -> dict[str, nn.Parameter]:
        """Return the parameters that training changes, by name."""
        return {name: it for name, it in self.named_parameters() if it.requires_grad}

    def fuse(self) -> Self:
        """Use the faster kernels from now on. They round differently in the last digits."""
        for module in self.modules():
            if isinstance(module, MinGru | Head | Standardise):
                module.fused = True
        return self

    def split(self, preferences: Tensor) -> tuple[Tensor, Tensor]:
        """Split `preferences`, a head's output, into the actions' part and the signals'."""
        return preferences.split(self.choice_sizes, -1)


class Trunk(nn.Module):
    """Turns each seat's own observations, and nothing else, into features of `config.width`.

    If `normalised`, layer normalisation with a learned gain follows the embedding, as PQN needs.
    `config.layer_norm` normalises both the embedding and the features, and learns no gain. Without
    it they grow throughout a long run, until most of the heads' units never fire.
    """

    def __init__(self, config: TrainConfig, normalised: bool = False) -> None:
        super().__init__()
        self.embedding = TokenSum(vocabulary(config.view, config.features), config.width)
        self.norm = nn.LayerNorm(config.width) if normalised else None
        self.inner = Standardise(relu=True) if config.layer_norm else None
        self.outer = Standardise() if config.layer_norm else nn.Identity()
        self.cell = (Gru if config.cell == "gru" else MinGru)(config.width)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return the features for each step of `batch`, and the memory after the last."""
        return self.remember(self.see(batch), batch)

    def see(self, batch: Batch) -> Tensor:
        """Return what each seat makes of each observation in `batch`, with no memory."""
        seen = self.embedding(batch["tokens"], relu=self.norm is None and self.inner is None)
        if self.norm is not None:
            seen = self.norm(seen).relu()
        elif self.inner is not None:
            seen = self.inner(seen)
        return seen

    def remember(self, seen: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """Pass `seen` through the memory, and return what `forward` does."""
        kept = 1 - batch["first"].float()  # a new episode wipes the memory
        features, memory = self.cell(seen, kept, batch["memory"])
        return self.outer(features), memory


class Gru(nn.Module):
    """A GRU with `width` units."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.step = nn.GRUCell(width, width)

    def forward(self, seen: Tensor, kept: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """Run over a fragment, with the arguments and results of `MinGru.forward`."""
        memories = []
        for now, keep in zip(seen.unbind(1), kept[..., None, None].unbind(1), strict=True):
            memory = self.step(now.flatten(0, 1), (memory * keep).flatten(0, 1)).view_as(memory)
            memories.append(memory)
        return seen + torch.stack(memories, 1), memory


class MinGru(nn.Module):
    """A GRU whose gate reads only the input (arXiv 2410.01201), so that one matrix product
    serves a whole fragment."""

    fused = False

    def __init__(self, width: int) -> None:
        super().__init__()
        self.retain = dense(width, width, gain=2)
        self.candidate = dense(width, width)
        self.retain.bias.data = torch.linspace(-1, 4, width)  # spans of 1 to 50 steps

    def forward(self, seen: Tensor, kept: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """Return the inputs `seen` plus each step's memory, and the memory after the last step.

        `memory` is from before the first step. `kept` [worlds, time] is 0 where it is wiped.
        """
        if self.fused and suits(seen, seen.shape[-1]):
            weights = self.retain.weight, self.candidate.weight
            return MinGruScan.run(
                seen, kept, memory, *weights, self.retain.bias, self.candidate.bias
            )
        retained = self.retain(seen).sigmoid()
        written = (1 - retained) * self.candidate(seen)
        retained = retained * kept[..., None, None]
        memories = []
        for old, new in zip(retained.unbind(1), written.unbind(1), strict=True):
            memories.append(memory := torch.addcmul(new, old, memory))
        return seen + torch.stack(memories, 1), memory


class Head(nn.Sequential):
    """Two layers of the given widths. `gain` scales the second's first weights."""

    fused = False

    def __init__(self, inputs: int, hidden: int, outputs: int, gain: float) -> None:
        super().__init__(dense(inputs, hidden), nn.ReLU(), dense(hidden, outputs, gain))

    def forward(self, features: Tensor) -> Tensor:
        """Apply both layers along the last axis of `features`."""
        first, _, top = self
        if not (self.fused and suits(features, first.out_features)):
            return super().forward(features)
        rows = TwoLayers.run(
            features.flatten(0, -2), first.weight, first.bias, top.weight, top.bias
        )
        return rows.unflatten(0, features.shape[:-1])


def dense(inputs: int, outputs: int, gain: float = 2**0.5) -> nn.Linear:
    """Return a linear layer with no bias at first, and orthogonal weights scaled by `gain`."""
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


def byte_part(observations: Tensor, name: str) -> Tensor:
    """Return a part of byte `observations`, by its name in `craftworld.unpack`, as integers.

    A record's field is named as in "teammates.signal". Only parts made of single bytes can be had.
    """
    places, is_signed = _byte_places(name, observations.device)
    part = observations[..., places]
    return (part.view(torch.int8) if is_signed else part).long()


@functools.cache
@torch.inference_mode(False)
def _byte_places(name: str, device: torch.device) -> tuple[Tensor, bool]:
    # Part of two observations whose bytes spell out their own places
    spelt = np.array(divmod(np.arange(OBSERVATION.itemsize), 256), np.uint8).view(OBSERVATION)[:, 0]
    for field in name.split("."):
        spelt = spelt[field]
    if spelt.itemsize != 1 or name == "achievements":
        raise UserError(f"{name} is not made of single bytes: see craftworld.unpack")
    high, low = spelt.view(np.uint8).astype(int)
    return torch.tensor(256 * high + low, device=device), spelt.dtype == np.int8


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """Return the mean of `values` where `mask` holds, or 0 if it holds nowhere."""
    return (values * mean_weights(mask.expand_as(values))).sum()


def mean_weights(mask: Tensor) -> Tensor:
    """Return what to weigh values by, so that their sum is their `masked_mean`."""
    weights = mask.float()
    return weights / weights.sum().clamp(min=1)
