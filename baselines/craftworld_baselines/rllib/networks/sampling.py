"""Drawing moves from logits, and their chances. The kernel skips the many illegal actions."""

import numba
import numpy as np
import torch
from torch import Tensor

from craftworld_baselines.rllib.networks.categorical import Categorical

ILLEGAL = -1e9  # finite, so that probability 0 times its logarithm is 0


def draw(logits: Tensor, legal: Tensor | None, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Return an index along the last axis of `logits`, drawn with `rng`, and its log-probability.

    `legal` is uint8 and shaped like `logits`, or None if every index may be drawn.
    """
    rows = logits.flatten(0, -2).contiguous().numpy()
    mask = np.ones(rows.shape, np.uint8) if legal is None else legal.numpy().reshape(rows.shape)
    indices, log_probs = _draw(rows, mask, rng.random(len(rows)))
    shape = logits.shape[:-1]
    return torch.from_numpy(indices).view(shape), torch.from_numpy(log_probs).view(shape)


def log_prob_and_entropy(
    logits: Tensor, legal: Tensor | None, choices: Tensor
) -> tuple[Tensor, Tensor]:
    """Return the log-probability of `choices`, and the entropy, of the draw that `draw` makes."""
    if not logits.is_cpu:
        return plain_log_prob_and_entropy(logits, legal, choices)
    mask = torch.ones(logits.shape, dtype=torch.uint8) if legal is None else legal
    parts = Categorical.apply(logits.flatten(0, -2), mask.flatten(0, -2), choices.flatten())
    return parts[0].view(choices.shape), parts[1].view(choices.shape)


def plain_log_prob_and_entropy(
    logits: Tensor, legal: Tensor | None, choices: Tensor
) -> tuple[Tensor, Tensor]:
    """Compute `log_prob_and_entropy` of the same arguments in torch, on any device."""
    if legal is not None:
        logits = logits.add(1 - legal.float(), alpha=ILLEGAL)
    log_probs = logits.log_softmax(-1)
    entropy = -(logits.softmax(-1) * log_probs).sum(-1)
    return log_probs.gather(-1, choices.long()[..., None]).squeeze(-1), entropy


@numba.njit
def _draw(rows: np.ndarray, mask: np.ndarray, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    indices, log_probs = np.empty(len(rows), np.int64), np.empty(len(rows), np.float32)
    legal, totals = np.zeros(rows.shape[1], np.uint32), np.empty(rows.shape[1], np.float32)
    for row in range(len(rows)):
        count = 0
        for index in range(rows.shape[1]):
            legal[count] = index
            count += mask[row, index] != 0
        best, total = np.float32(ILLEGAL), np.float32(0)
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
