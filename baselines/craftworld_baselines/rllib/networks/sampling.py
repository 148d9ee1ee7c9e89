"""Drawing moves from logits. Few actions are legal at once, and the kernel skips the rest."""

import numba
import numpy as np
import torch
from torch import Tensor

ILLEGAL = -1e9  # finite, so that probability 0 times its logarithm is 0


def draw(logits: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Return an index along the last axis, never an ILLEGAL one, and its log-probability."""
    rows = logits.flatten(0, -2).contiguous().numpy()
    indices, log_probs = _draw(rows, rng.random(len(rows)))
    shape = logits.shape[:-1]
    return torch.from_numpy(indices).view(shape), torch.from_numpy(log_probs).view(shape)


@numba.njit
def _draw(rows: np.ndarray, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    indices, log_probs = np.empty(len(rows), np.int64), np.empty(len(rows), np.float32)
    legal, totals = np.zeros(rows.shape[1], np.uint32), np.empty(rows.shape[1], np.float32)
    for row in range(len(rows)):
        count = 0
        for index in range(rows.shape[1]):
            legal[count] = index
            count += rows[row, index] > ILLEGAL / 2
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
