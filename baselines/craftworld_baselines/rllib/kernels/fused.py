"""The memory and the heads, as CPU kernels for training.

torch passes over a whole minibatch for each operation, and waits for memory more than it computes.
These take a few dozen rows through a whole layer while they are in the cache. Each has a plain
torch twin, which GPUs and trained policies use, and tests hold the two equal in value and gradient.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from craftworld_baselines.rllib.jit import kernel
from craftworld_baselines.rllib.kernels.function import Function
from craftworld_baselines.rllib.kernels.products import (
    NO_FLOOR,
    add_up,
    apply,
    layer,
    matrix,
    multiply,
    prepared,
)
from craftworld_baselines.rllib.kernels.vectors import (
    LANES,
    exp,
    load,
    store,
    where_positive,
    zeros,
)

WIDEST = 256  # past this the weights outgrow the cache, and torch's products are faster
_BLOCK = 48  # rows that go through a layer together


def suits(inputs: Tensor, width: int) -> bool:
    """Return whether the kernels can take `inputs` through a layer of `width`, and gain by it."""
    fits = width % LANES == 0 and inputs.shape[-1] % LANES == 0 and width <= WIDEST
    return fits and inputs.is_cpu and torch.get_num_threads() == 1


def _rows(tensor: Tensor) -> np.ndarray:
    """Return `tensor` as a matrix that keeps its last axis."""
    return tensor.detach().contiguous().numpy().reshape(-1, tensor.shape[-1])


class MinGruScan(Function):
    """`MinGru` over a fragment. `gates` are retain's and candidate's weights, then their biases."""

    @staticmethod
    def forward(
        context: Any, seen: Tensor, kept: Tensor, memory: Tensor, *gates: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return `seen` plus each step's memory, and the last memory. See `MinGru.forward`."""
        _, steps, seats, _ = seen.shape
        block = steps * seats * max(_BLOCK // (steps * seats), 1)  # whole worlds
        rows, features = _rows(seen), torch.empty(seen.shape)
        learning = not torch.is_inference_mode_enabled()
        both = matrix(len(rows) if learning else block, 2 * rows.shape[1])
        last = memory.clone(memory_format=torch.contiguous_format)
        _scan(
            rows,
            prepared(gates[:2], gates[2:]),
            block,
            _rows(kept),
            seats,
            both,
            _rows(last),
            _rows(features),
        )
        context.save_for_backward(seen, kept, *gates[:2])
        context.gates, context.block = both, block
        context.mark_non_differentiable(last)
        return features, last

    @staticmethod
    def backward(context: Any, gradient: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        """Return the inputs' gradients, given the features' `gradient`."""
        seen, kept, *weights = context.saved_tensors
        weight = torch.cat(weights)
        slopes = torch.empty(seen.shape), torch.zeros(weight.shape), torch.zeros(len(weight))
        scratch = matrix(context.block, len(weight))
        saved = _rows(seen), layer(weight), _rows(kept), seen.shape[2], context.gates
        _scan_back(_rows(gradient), *saved, scratch, *map(_rows, slopes))
        return slopes[0], None, None, *slopes[1].chunk(2), *slopes[2].chunk(2)


@kernel
def _scan(
    seen: Any, weights: Any, block: int, kept: Any, seats: int, gates: Any, memory: Any, out: Any
) -> None:
    """Leave in `gates` the share retained, and the old memory's excess over the candidate."""
    width, steps = seen.shape[1], kept.shape[1]
    for first in range(0, len(seen), block):
        inputs, both = seen[first : first + block], gates[first % len(gates) :]
        apply(inputs, weights, NO_FLOOR, both)
        for start in range(0, len(inputs), steps * seats):
            world = (first + start) // (steps * seats)
            for seat in range(seats):
                for unit in range(0, width, LANES):
                    held = load(memory, world * seats + seat, unit, LANES)
                    for step in range(steps):
                        row = start + step * seats + seat
                        retain = 1 / (1 + exp(0 - load(both, row, unit, LANES)))
                        candidate = load(both, row, width + unit, LANES)
                        excess = kept[world, step] * held - candidate
                        held = candidate + retain * excess
                        store(both, row, unit, retain)
                        store(both, row, width + unit, excess)
                        store(out, first + row, unit, load(inputs, row, unit, LANES) + held)
                    store(memory, world * seats + seat, unit, held)


@kernel
def _scan_back(
    gradient: Any,
    seen: Any,
    weights: Any,
    kept: Any,
    seats: int,
    gates: Any,
    scratch: Any,
    of_seen: Any,
    of_weight: Any,
    of_bias: Any,
) -> None:
    width, steps = seen.shape[1], kept.shape[1]
    for first in range(0, len(seen), len(scratch)):
        inputs = seen[first : first + len(scratch)]
        of_gates = scratch[: len(inputs)]
        for start in range(0, len(inputs), steps * seats):
            world = (first + start) // (steps * seats)
            for seat in range(seats):
                for unit in range(0, width, LANES):
                    later = zeros(LANES)
                    for step in range(steps - 1, -1, -1):
                        row = start + step * seats + seat
                        slope = later + load(gradient, first + row, unit, LANES)
                        retain = load(gates, first + row, unit, LANES)
                        excess = load(gates, first + row, width + unit, LANES)
                        written = slope * (1 - retain)
                        store(of_gates, row, unit, written * excess * retain)
                        store(of_gates, row, width + unit, written)
                        later = slope * retain * kept[world, step]
        multiply(of_gates, weights[:-1], gradient[first:], NO_FLOOR, of_seen[first:])
        multiply(of_gates.T, inputs, of_weight, NO_FLOOR, of_weight)
        add_up(of_gates, of_bias)


class TwoLayers(Function):
    """A linear layer, a ReLU and another linear layer, on `rows` [count, inputs]."""

    @staticmethod
    def forward(
        context: Any, rows: Tensor, weight: Tensor, bias: Tensor, top: Tensor, top_bias: Tensor
    ) -> Tensor:
        """Apply `weight` and `bias` to `rows`, and then `top` and `top_bias`."""
        learning = not torch.is_inference_mode_enabled()
        context.hidden = matrix(len(rows) if learning else _BLOCK, len(weight))
        weights = prepared([weight], [bias]), prepared([top], [top_bias])
        out = torch.empty(len(rows), weights[-1].shape[1])
        _two_layers(_rows(rows), *weights, context.hidden, out.numpy())
        context.save_for_backward(rows, weight, top)
        return out[:, : len(top)]

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        """Return the inputs' gradients, given the output's `gradient`."""
        rows, weight, top = context.saved_tensors
        slopes = torch.empty(rows.shape), *map(torch.zeros, (weight.shape, len(weight), top.shape))
        scratch = matrix(_BLOCK, len(weight))
        saved = _rows(rows), layer(weight), context.hidden, layer(top)
        _two_layers_back(_rows(gradient), *saved, scratch, *map(_rows, slopes))
        return *slopes, gradient.sum(0)


@kernel
def _two_layers(rows: Any, weights: Any, top: Any, hidden: Any, out: Any) -> None:
    for first in range(0, len(rows), _BLOCK):
        inputs = rows[first : first + _BLOCK]
        between = hidden[first % len(hidden) :][: len(inputs)]
        apply(inputs, weights, np.float32(0), between)
        apply(between, top, NO_FLOOR, out[first:])


@kernel
def _two_layers_back(
    gradient: Any,
    rows: Any,
    weights: Any,
    hidden: Any,
    top: Any,
    scratch: Any,
    of_rows: Any,
    of_weight: Any,
    of_bias: Any,
    of_top: Any,
) -> None:
    for first in range(0, len(rows), _BLOCK):
        block = slice(first, first + _BLOCK)
        above, between = gradient[block], hidden[block]
        slope = scratch[: len(above)]
        apply(above, top, NO_FLOOR, slope)
        for row in range(len(slope)):
            for unit in range(0, slope.shape[1], LANES):
                passed = load(slope, row, unit, LANES)
                store(slope, row, unit, where_positive(passed, load(between, row, unit, LANES)))
        multiply(above.T, between, of_top, NO_FLOOR, of_top)
        multiply(slope.T, rows[block], of_weight, NO_FLOOR, of_weight)
        apply(slope, weights, NO_FLOOR, of_rows[block])
        add_up(slope, of_bias)
