"""CPU kernels for training, each of which does several of torch's passes over memory in one.

On a CPU those passes cost more than the matrix products. Each kernel has a plain torch twin, which
GPUs and trained policies use, and tests hold the two equal in value and gradient.
"""

from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

# Sums may be reordered, so that loops vectorise. NaN and infinity still pass through.
_FAST: Any = {"fastmath": {"reassoc", "contract", "arcp", "nsz"}, "error_model": "numpy"}
_kernel = numba.njit(**_FAST)
_ZERO, _ONE = np.float32(0), np.float32(1)
_LEAST_EXPONENT = np.float32(-60)  # far from denormal numbers, which are slow
_LOG2_E = np.float32(np.log2(np.e))
_EXP2 = tuple(  # a polynomial for 2 ** x on [0, 1], highest power first
    np.polyfit(np.linspace(0, 1, 256), np.exp2(np.linspace(0, 1, 256)), 6).astype(np.float32)
)


@numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_FAST)
def _exp(x: Any) -> Any:
    """The C library's exp would stop a loop from vectorising."""
    x = _LEAST_EXPONENT if x < _LEAST_EXPONENT else x
    x = -_LEAST_EXPONENT if x > -_LEAST_EXPONENT else x
    whole = np.floor(x * _LOG2_E)
    part = x * _LOG2_E - whole
    a, b, c, d, e, f, g = _EXP2
    power = (((((a * part + b) * part + c) * part + d) * part + e) * part + f) * part + g
    return power * np.int32((np.int32(whole) + 127) << 23).view(np.float32)


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().contiguous().numpy()


class MinGruScan(torch.autograd.Function):
    """`MinGru` over a fragment. The gates' `weight` and `bias` are retain's, then candidate's."""

    @staticmethod
    def forward(
        context: Any, seen: Tensor, weight: Tensor, bias: Tensor, kept: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return `seen` plus each step's memory, and the last memory. See `MinGru.forward`."""
        gates, features = seen @ weight.T, torch.empty(seen.shape)
        last = memory.clone(memory_format=torch.contiguous_format)
        _scan(*map(_array, (seen, gates, bias, kept, last, features)))
        context.save_for_backward(seen, weight, kept)
        context.gates = gates
        context.mark_non_differentiable(last)
        return features, last

    @staticmethod
    def backward(context: Any, gradient: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        """Return the inputs' gradients, given the features' `gradient`. It can run only once."""
        seen, weight, kept = context.saved_tensors
        gates, bias = context.gates, torch.zeros(len(weight))
        del context.gates  # the kernel overwrites them with their gradient
        _scan_back(*map(_array, (gradient, gates, kept, bias)))
        rows = gates.flatten(0, -2)
        inputs = torch.addmm(gradient.flatten(0, -2), rows, weight).view_as(seen)
        return inputs, rows.T @ seen.flatten(0, -2), bias, None, None


@_kernel
def _scan(seen: Any, gates: Any, bias: Any, kept: Any, memory: Any, features: Any) -> None:
    """Leave in `gates` the share retained, and the old memory's excess over the candidate."""
    worlds, steps, seats, width = seen.shape
    retain_bias, candidate_bias = bias[:width], bias[width:]
    for world in range(worlds):
        for step in range(steps):
            keep = kept[world, step]
            for seat in range(seats):
                retain, candidate = (
                    gates[world, step, seat, :width],
                    gates[world, step, seat, width:],
                )
                held, now, out = (
                    memory[world, seat],
                    seen[world, step, seat],
                    features[world, step, seat],
                )
                for unit in range(width):
                    retain[unit] = _ONE / (_ONE + _exp(-retain[unit] - retain_bias[unit]))
                for unit in range(width):
                    new = candidate[unit] + candidate_bias[unit]
                    candidate[unit] = keep * held[unit] - new
                    held[unit] = new + retain[unit] * candidate[unit]
                    out[unit] = now[unit] + held[unit]


@_kernel
def _scan_back(gradient: Any, gates: Any, kept: Any, bias: Any) -> None:
    worlds, steps, seats, width = gradient.shape
    carried = np.empty((seats, width), np.float32)
    for world in range(worlds):
        carried[:] = 0
        for step in range(steps - 1, -1, -1):
            keep = kept[world, step]
            for seat in range(seats):
                both = gates[world, step, seat]
                retain, excess = both[:width], both[width:]
                later, now = carried[seat], gradient[world, step, seat]
                for unit in range(width):
                    slope, share = later[unit] + now[unit], retain[unit]
                    retain[unit] = slope * excess[unit] * share * (_ONE - share)
                    excess[unit] = slope * (_ONE - share)
                    later[unit] = slope * share * keep
                for unit in range(2 * width):
                    bias[unit] += both[unit]


class TwoLayers(torch.autograd.Function):
    """A linear layer, a ReLU and another linear layer, on `rows` [count, inputs]."""

    @staticmethod
    def forward(
        context: Any, rows: Tensor, weight: Tensor, bias: Tensor, top: Tensor, top_bias: Tensor
    ) -> Tensor:
        """Apply `weight` and `bias` to `rows`, and then `top` and `top_bias`."""
        hidden = rows @ weight.T
        _bias_relu(hidden.numpy(), _array(bias))
        context.save_for_backward(rows, weight, hidden, top)
        return torch.addmm(top_bias, hidden, top.T)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        """Return the inputs' gradients, given the output's `gradient`."""
        rows, weight, hidden, top = context.saved_tensors
        slope, bias = gradient @ top, torch.zeros(len(weight))
        _bias_relu_back(slope.numpy(), hidden.numpy(), bias.numpy())
        return slope @ weight, slope.T @ rows, bias, gradient.T @ hidden, gradient.sum(0)


@_kernel
def _bias_relu(hidden: Any, bias: Any) -> None:
    for row in range(len(hidden)):
        for unit in range(len(bias)):
            total = hidden[row, unit] + bias[unit]
            hidden[row, unit] = _ZERO if total < 0 else total


@_kernel
def _bias_relu_back(slope: Any, hidden: Any, bias: Any) -> None:
    for row in range(len(hidden)):
        for unit in range(len(bias)):
            passed = slope[row, unit] * np.float32(hidden[row, unit] > 0)
            slope[row, unit] = passed
            bias[unit] += passed


class Categorical(torch.autograd.Function):
    """`sampling.plain_log_prob_and_entropy`, on `logits` [count, options]."""

    @staticmethod
    def forward(
        context: Any, logits: Tensor, legal: Tensor, choices: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the log-probability of `choices`, and the entropy, among the `legal` options."""
        log_probs = logits.clone(memory_format=torch.contiguous_format)
        chances, entropy = torch.empty_like(log_probs), torch.empty(len(logits))
        _softmax(*map(_array, (log_probs, legal, chances, entropy)))
        choices = choices.long()[:, None]
        context.save_for_backward(log_probs, chances, entropy, choices)
        return log_probs.gather(1, choices)[:, 0], entropy

    @staticmethod
    def backward(
        context: Any, of_log_prob: Tensor, of_entropy: Tensor
    ) -> tuple[Tensor | None, ...]:
        """Return the logits' gradient, given those of the two outputs."""
        log_probs, chances, entropy, choices = context.saved_tensors
        slope = torch.empty_like(log_probs)
        _softmax_back(*map(_array, (log_probs, chances, entropy, of_log_prob, of_entropy, slope)))
        return slope.scatter_add_(1, choices, of_log_prob[:, None]), None, None


@_kernel
def _softmax(logits: Any, legal: Any, chances: Any, entropy: Any) -> None:
    """Turn `logits` into log-probabilities. Those of illegal options mean nothing."""
    for index in range(len(logits)):
        row, allowed, chance = logits[index], legal[index], chances[index]
        best = np.float32(-np.inf)
        for option in range(len(row)):
            candidate = row[option] - np.float32(1e9) * np.float32(allowed[option] == 0)
            best = candidate if candidate > best else best
        total, weighted = _ZERO, _ZERO
        for option in range(len(row)):
            chance[option] = _exp(row[option] - best) * np.float32(allowed[option])
            total += chance[option]
            weighted += chance[option] * (row[option] - best)
        log_total = np.log(total)
        entropy[index] = log_total - weighted / total
        for option in range(len(row)):
            row[option] -= best + log_total
            chance[option] /= total


@_kernel
def _softmax_back(
    log_probs: Any, chances: Any, entropy: Any, of_log_prob: Any, of_entropy: Any, slope: Any
) -> None:
    for row in range(len(slope)):
        weight = of_entropy[row]
        common = of_log_prob[row] + weight * entropy[row]
        for option in range(slope.shape[1]):
            slope[row, option] = -chances[row, option] * (common + weight * log_probs[row, option])
