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

    def forward(self, tokens: Tensor) -> Tensor:
        rows = tokens.flatten(0, -2)
        summed = _CpuSum.apply(self.table, rows) if rows.is_cpu else portable_sum(self.table, rows)
        return summed.unflatten(0, tokens.shape[:-1])


def portable_sum(table: Tensor, rows: Tensor) -> Tensor:
    return nn.functional.embedding_bag(rows.long(), table, mode="sum", padding_idx=PADDING)


class _CpuSum(torch.autograd.Function):
    """`portable_sum` without the sort that torch's backward pass makes on a CPU."""

    @staticmethod
    def forward(context: Any, table: Tensor, rows: Tensor) -> Tensor:
        context.rows, context.shape = rows.contiguous().numpy(), table.shape
        summed = torch.empty(len(rows), table.shape[1])
        _gather(table.shape[1])(table.detach().numpy(), context.rows, summed.numpy())
        return summed

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        table = torch.zeros(context.shape)
        _scatter(table.shape[1])(gradient.contiguous().numpy(), context.rows, table.numpy())
        return table, None


# With the width a constant, and a scratch row that nothing else can alias, the compiler keeps
# the row in vector registers.


@functools.cache
def _gather(width: int) -> Callable[..., None]:
    @numba.njit
    def gather(table: np.ndarray, rows: np.ndarray, summed: np.ndarray) -> None:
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
                summed[row, unit] = total[unit]

    return gather


@functools.cache
def _scatter(width: int) -> Callable[..., None]:
    @numba.njit
    def scatter(gradient: np.ndarray, rows: np.ndarray, table: np.ndarray) -> None:
        share = np.empty(width, np.float32)
        for row in range(len(rows)):
            for unit in range(width):
                share[unit] = gradient[row, unit]
            for slot in range(rows.shape[1]):
                token = np.uint16(rows[row, slot])
                if token == PADDING:
                    break
                for unit in range(width):
                    table[token, unit] += share[unit]

    return scatter
