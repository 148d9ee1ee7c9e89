"""Drawing moves from logits, and their chances."""

import numpy as np
import torch
from torch import Tensor

from craftworld_baselines.rllib.kernels.categorical import Categorical, draw_rows

ILLEGAL = -1e9  # finite, so that probability 0 times its logarithm is 0


def masked(actions: Tensor, legal: Tensor) -> Tensor:
    """Return `actions` with ILLEGAL added wherever `legal` is 0."""
    return actions.add(legal == 0, alpha=ILLEGAL)


def draw(logits: Tensor, legal: Tensor | None, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Return an index along the last axis of `logits`, drawn with `rng`, and its log-probability.

    `legal` is uint8 and shaped like `logits`, or None if every index may be drawn.
    """
    if not logits.is_cpu:
        return plain_draw(logits, legal)
    rows = logits.flatten(0, -2).contiguous().numpy()
    mask = (
        np.ones(rows.shape, np.uint8)
        if legal is None
        else legal.contiguous().numpy().reshape(rows.shape)
    )
    indices, log_probs = draw_rows(rows, mask, rng.random(len(rows)))
    shape = logits.shape[:-1]
    return torch.from_numpy(indices).view(shape), torch.from_numpy(log_probs).view(shape)


def plain_draw(logits: Tensor, legal: Tensor | None) -> tuple[Tensor, Tensor]:
    """Do what `draw` does in torch, on any device, with that device's own random numbers."""
    log_probs = (logits if legal is None else masked(logits, legal)).log_softmax(-1)
    waits = torch.empty_like(log_probs).exponential_().clamp(min=1e-30)
    drawn = (log_probs - waits.log()).argmax(-1, keepdim=True)
    return drawn.squeeze(-1), log_probs.gather(-1, drawn).squeeze(-1)


def log_prob_and_entropy(
    logits: Tensor, legal: Tensor | None, choices: Tensor
) -> tuple[Tensor, Tensor]:
    """Return the log-probability of `choices`, and the entropy, of the draw that `draw` makes."""
    if not logits.is_cpu:
        return plain_log_prob_and_entropy(logits, legal, choices)
    mask = torch.ones(logits.shape, dtype=torch.uint8) if legal is None else legal
    parts = Categorical.run(logits.flatten(0, -2), mask.flatten(0, -2), choices.flatten())
    return parts[0].view(choices.shape), parts[1].view(choices.shape)


def plain_log_prob_and_entropy(
    logits: Tensor, legal: Tensor | None, choices: Tensor
) -> tuple[Tensor, Tensor]:
    """Compute `log_prob_and_entropy` of the same arguments in torch, on any device."""
    if legal is not None:
        logits = masked(logits, legal)
    log_probs = logits.log_softmax(-1)
    entropy = -(logits.softmax(-1) * log_probs).sum(-1)
    return log_probs.gather(-1, choices.long()[..., None]).squeeze(-1), entropy
