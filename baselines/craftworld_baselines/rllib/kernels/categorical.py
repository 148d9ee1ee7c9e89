"""A masked softmax's log-probability and entropy, as CPU kernels that pass over the logits once."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from craftworld_baselines.rllib.jit import allocating_kernel, kernel_for
from craftworld_baselines.rllib.kernels.function import Function
from craftworld_baselines.rllib.kernels.vectors import exp, largest, load, store, total

_FAR_BELOW = 1e9  # any logit


class Categorical(Function):
    """`sampling.plain_log_prob_and_entropy`, on `logits` [count, options]."""

    @staticmethod
    def forward(
        context: Any, logits: Tensor, legal: Tensor, choices: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the log-probability of `choices`, and the entropy, among the `legal` options."""
        rows = (logits if logits.stride(1) == 1 else logits.contiguous()).detach()
        context.inputs = rows.numpy(), legal.contiguous().numpy()
        context.log_total, context.entropy = np.empty((2, len(rows)), np.float32)
        context.choices = choices.long()
        _softmax(rows.shape[1])(*context.inputs, context.log_total, context.entropy)
        chosen = rows.gather(1, context.choices[:, None])[:, 0]
        return chosen - torch.from_numpy(context.log_total), torch.tensor(context.entropy)

    @staticmethod
    def backward(
        context: Any, of_log_prob: Tensor, of_entropy: Tensor
    ) -> tuple[Tensor | None, ...]:
        """Return the logits' gradient, given those of the two outputs."""
        slope = torch.empty(context.inputs[0].shape)
        arrays = (
            it.contiguous().numpy() for it in (context.choices, of_log_prob, of_entropy, slope)
        )
        _softmax_back(slope.shape[1])(*context.inputs, context.log_total, context.entropy, *arrays)
        return slope, None, None


@functools.cache
def _softmax(options: int) -> Callable[..., None]:
    @kernel_for(options)
    def softmax(logits: Any, legal: Any, log_total: Any, entropy: Any) -> None:
        for row in range(len(logits)):
            scores, allowed = load(logits, row, 0, options), load(legal, row, 0, options)
            best = largest(scores - (1 - allowed) * _FAR_BELOW)
            weights = exp(scores - best) * allowed
            whole = total(weights)
            entropy[row] = np.log(whole) - total(weights * (scores - best)) / whole
            log_total[row] = best + np.log(whole)

    return softmax


@functools.cache
def _softmax_back(options: int) -> Callable[..., None]:
    @kernel_for(options)
    def softmax_back(
        logits: Any,
        legal: Any,
        log_total: Any,
        entropy: Any,
        choices: Any,
        of_log_prob: Any,
        of_entropy: Any,
        slope: Any,
    ) -> None:
        for row in range(len(logits)):
            log_probs = load(logits, row, 0, options) - log_total[row]
            chances = exp(log_probs) * load(legal, row, 0, options)
            pull = of_log_prob[row] + of_entropy[row] * (entropy[row] + log_probs)
            store(slope, row, 0, 0 - chances * pull)
            slope[row, choices[row]] += of_log_prob[row]

    return softmax_back


@allocating_kernel
def draw_rows(rows: Any, mask: Any, chances: Any) -> tuple[np.ndarray, np.ndarray]:
    """Draw from the logits `rows` within `mask`, by uniform `chances`. See `sampling.draw`."""
    indices, log_probs = np.empty(len(rows), np.int64), np.empty(len(rows), np.float32)
    legal, totals = np.zeros(rows.shape[1], np.uint32), np.empty(rows.shape[1], np.float32)
    for row in range(len(rows)):
        count = 0
        for index in range(rows.shape[1]):
            legal[count] = index
            count += mask[row, index] != 0
        best, total = np.float32(-_FAR_BELOW), np.float32(0)
        for place in range(count):
            best = max(best, rows[row, legal[place]])
        for place in range(count):
            total += np.exp(rows[row, legal[place]] - best)
            totals[place] = total
        passed = 0
        for place in range(count - 1):
            passed += totals[place] <= chances[row] * total
        indices[row] = legal[passed]
        log_probs[row] = rows[row, legal[passed]] - best - np.log(total)
    return indices, log_probs
