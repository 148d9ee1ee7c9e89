"""Layer normalisation with no learned gain, as CPU kernels that pass over the units once."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from craftworld_baselines.rllib.jit import kernel_for
from craftworld_baselines.rllib.kernels.function import Function
from craftworld_baselines.rllib.kernels.fused import suits
from craftworld_baselines.rllib.kernels.vectors import at_least, load, store, total, where_positive

_EPSILON = 1e-5  # added to the variance


class Standardise(nn.Module):
    """Gives the units along the last axis mean 0 and variance 1. `relu` adds a ReLU."""

    fused = False

    def __init__(self, relu: bool = False) -> None:
        super().__init__()
        self.relu = relu

    def forward(self, units: Tensor) -> Tensor:
        """Return `units`, standardised."""
        if self.fused and suits(units, units.shape[-1]):
            return _CpuStandardise.run(units.flatten(0, -2), self.relu).view(units.shape)
        scaled = nn.functional.layer_norm(units, units.shape[-1:], eps=_EPSILON)
        return scaled.relu() if self.relu else scaled


class _CpuStandardise(Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, relu: bool) -> Tensor:
        rows, out = rows.contiguous(), torch.empty(rows.shape)
        context.moments, context.relu = np.empty((len(rows), 2), np.float32), relu
        floor = np.float32(0 if relu else -np.inf)
        _forward(rows.shape[1])(rows.detach().numpy(), floor, context.moments, out.numpy())
        context.save_for_backward(rows)
        return out

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        rows, slope = context.saved_tensors[0].detach().numpy(), torch.empty(gradient.shape)
        above = gradient.contiguous().numpy()
        _backward(rows.shape[1])(above, rows, context.relu, context.moments, slope.numpy())
        return slope, None


@functools.cache
def _forward(width: int) -> Callable[..., None]:
    share, epsilon = np.float32(1 / width), np.float32(_EPSILON)

    @kernel_for(width)
    def forward(rows: Any, floor: float, moments: Any, out: Any) -> None:
        for row in range(len(rows)):
            units = load(rows, row, 0, width)
            mean = total(units) * share
            centred = units - mean
            scale = np.float32(1) / np.sqrt(total(centred * centred) * share + epsilon)
            moments[row, 0], moments[row, 1] = mean, scale
            store(out, row, 0, at_least(centred * scale, floor))

    return forward


@functools.cache
def _backward(width: int) -> Callable[..., None]:
    share = np.float32(1 / width)

    @kernel_for(width)
    def backward(gradient: Any, rows: Any, relu: bool, moments: Any, slope: Any) -> None:
        for row in range(len(rows)):
            scale = moments[row, 1]
            scaled = (load(rows, row, 0, width) - moments[row, 0]) * scale
            above = load(gradient, row, 0, width)
            if relu:
                above = where_positive(above, scaled)
            pulled = above - total(above) * share - scaled * (total(above * scaled) * share)
            store(slope, row, 0, pulled * scale)

    return backward
