"""The first layer: the sum of the embeddings of an observation's tokens.

It equals a dense layer over one-hot features, at a cost that follows the few that are set.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from craftworld_baselines.rllib.features.tokens import PADDING
from craftworld_baselines.rllib.jit import kernel_for
from craftworld_baselines.rllib.kernels.function import Function
from craftworld_baselines.rllib.kernels.vectors import at_least, load, store, where_positive, zeros

MOST_COUNTS = 2**28  # in the matrix of each row's count of each token: a gigabyte
_STRIP = 128  # the most units that are summed in one pass over a row's tokens


class TokenSum(nn.Module):
    """Maps int16 tokens [..., slots] to [..., width]."""

    def __init__(self, vocabulary: int, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(vocabulary, width) * 0.3)

    def forward(self, tokens: Tensor, relu: bool = False) -> Tensor:
        """Sum the embeddings of each row of `tokens`. With `relu`, negative sums become 0."""
        rows = tokens.flatten(0, -2)
        summed = (_CpuSum.run if rows.is_cpu else portable_sum)(self.table, rows, relu)
        return summed.unflatten(0, tokens.shape[:-1])


def portable_sum(table: Tensor, rows: Tensor, relu: bool = False) -> Tensor:
    """Compute `TokenSum` of `rows` from its `table` in torch, on any device."""
    if len(rows) * len(table) > MOST_COUNTS:
        summed = nn.functional.embedding_bag(rows.long(), table, mode="sum", padding_idx=PADDING)
    else:  # a GPU multiplies faster than it gathers, above all with rows that are aligned
        table = nn.functional.pad(table, (0, 0, 0, -len(table) % 8))
        counts = table.new_zeros(len(rows), len(table))
        summed = counts.scatter_add_(1, rows.long(), (rows != PADDING).to(table.dtype)) @ table
    return summed.relu() if relu else summed


class _CpuSum(Function):
    """`portable_sum` without the sort that torch's backward pass makes on a CPU."""

    @staticmethod
    def forward(context: Any, table: Tensor, rows: Tensor, relu: bool) -> Tensor:
        context.rows, context.shape, context.relu = rows.contiguous().numpy(), table.shape, relu
        summed, floor = torch.empty(len(rows), table.shape[1]), np.float32(0 if relu else -np.inf)
        gather = _gather(math.gcd(table.shape[1], _STRIP))
        gather(table.detach().numpy(), context.rows, floor, summed.numpy())
        context.save_for_backward(summed)
        return summed

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        table = torch.zeros(context.shape)
        slope, summed = gradient.contiguous().numpy(), context.saved_tensors[0].detach().numpy()
        scatter = _scatter(math.gcd(table.shape[1], _STRIP))
        scatter(slope, context.rows, context.relu, summed, table.numpy())
        return table, None, None


@functools.cache
def _gather(strip: int) -> Callable[..., None]:
    @kernel_for(strip)
    def gather(table: np.ndarray, rows: np.ndarray, floor: float, summed: np.ndarray) -> None:
        for row in range(len(rows)):
            for unit in range(0, table.shape[1], strip):
                running = zeros(strip)
                for slot in range(rows.shape[1]):
                    if rows[row, slot] == PADDING:
                        break
                    running += load(table, rows[row, slot], unit, strip)
                store(summed, row, unit, at_least(running, floor))

    return gather


@functools.cache
def _scatter(strip: int) -> Callable[..., None]:
    @kernel_for(strip)
    def scatter(
        gradient: np.ndarray, rows: np.ndarray, relu: bool, summed: np.ndarray, table: np.ndarray
    ) -> None:
        for row in range(len(rows)):
            for unit in range(0, table.shape[1], strip):
                share = load(gradient, row, unit, strip)
                if relu:
                    share = where_positive(share, load(summed, row, unit, strip))
                for slot in range(rows.shape[1]):
                    token = rows[row, slot]
                    if token == PADDING:
                        break
                    store(table, token, unit, load(table, token, unit, strip) + share)

    return scatter
