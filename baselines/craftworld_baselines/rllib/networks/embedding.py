"""The first layer: the sum of the embeddings of an observation's tokens.

It equals a dense layer over one-hot features, at a cost that follows the few that are set.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn

from craftworld_baselines.rllib.networks.features import PADDING


class TokenSum(nn.Module):
    """Maps int16 tokens [..., slots] to [..., width]."""

    def __init__(self, vocabulary: int, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(vocabulary, width) * 0.3)

    def forward(self, tokens: Tensor, relu: bool = False) -> Tensor:
        """Sum the embeddings of each row of `tokens`. With `relu`, negative sums become 0."""
        rows = tokens.flatten(0, -2)
        summed = (_CpuSum.apply if rows.is_cpu else portable_sum)(self.table, rows, relu)
        return summed.unflatten(0, tokens.shape[:-1])


def portable_sum(table: Tensor, rows: Tensor, relu: bool = False) -> Tensor:
    """Compute `TokenSum` of `rows` from its `table` in torch, on any device."""
    summed = nn.functional.embedding_bag(rows.long(), table, mode="sum", padding_idx=PADDING)
    return summed.relu() if relu else summed


class _CpuSum(torch.autograd.Function):
    """`portable_sum` without the sort that torch's backward pass makes on a CPU."""

    @staticmethod
    def forward(context: Any, table: Tensor, rows: Tensor, relu: bool) -> Tensor:
        context.rows, context.shape = rows.contiguous().numpy(), table.shape
        context.floor = np.float32(0 if relu else -np.inf)
        summed = torch.empty(len(rows), table.shape[1])
        _gather(table.shape[1])(table.detach().numpy(), context.rows, context.floor, summed.numpy())
        context.save_for_backward(summed)
        return summed

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        table = torch.zeros(context.shape)
        slope, summed = gradient.contiguous().numpy(), context.saved_tensors[0].detach().numpy()
        _scatter(table.shape[1])(slope, context.rows, context.floor, summed, table.numpy())
        return table, None, None


# With the width a constant, and a scratch row that nothing else can alias, the compiler keeps
# the row in vector registers.


@functools.cache
def _gather(width: int) -> Callable[..., None]:
    @numba.njit
    def gather(table: np.ndarray, rows: np.ndarray, floor: float, summed: np.ndarray) -> None:
        total = np.empty(width, np.float32)
        for row in range(len(rows)):
            for unit in range(width):
                total[unit] = 0
            for slot in range(rows.shape[1]):
                token = np.uint16(rows[row, slot])
                if token == PADDING:
                    break
                for unit in range(width):
                    total[unit] += table[token, unit]
            for unit in range(width):
                summed[row, unit] = floor if total[unit] < floor else total[unit]

    return gather


@functools.cache
def _scatter(width: int) -> Callable[..., None]:
    @numba.njit
    def scatter(
        gradient: np.ndarray, rows: np.ndarray, floor: float, summed: np.ndarray, table: np.ndarray
    ) -> None:
        share = np.empty(width, np.float32)
        for row in range(len(rows)):
            for unit in range(width):
                share[unit] = gradient[row, unit] * np.float32(summed[row, unit] > floor)
            for slot in range(rows.shape[1]):
                token = np.uint16(rows[row, slot])
                if token == PADDING:
                    break
                for unit in range(width):
                    table[token, unit] += share[unit]

    return scatter
