"""Two losses that help a code to form, after positive signalling and listening (arXiv 1912.05676).

They read the secret in training only, and neither says which signal should stand for it.
"""

import torch
from torch import Tensor

from craftworld.rules import ACTION
from craftworld.rules.constants import RUNES
from craftworld_baselines.rllib.networks.network import Batch, masked_mean

_FIRST_RUNE = ACTION[f"rune_{RUNES[0]}"]  # the other runes' actions follow it


def speaker_loss(signals: Tensor, batch: Batch, acting: Tensor) -> tuple[Tensor, Tensor]:
    """Return the speaker's loss, and the mutual information between a seat's secret and signal.

    The loss falls as that information rises, and as the signals are used more evenly. Without the
    second part, secrets that come to share one signal stay merged, as no gradient parts them.

    Both are in nats, and are computed from the logits `signals`, over the `acting` seats of worlds
    in which someone sees a secret. Seeing none counts as one more secret, so that the others learn
    not to use the code. Every secret that occurs in `batch` has the same weight.
    """
    secrets = batch["secrets"]
    counted = acting & (secrets.amax(-1, keepdim=True) > 0)
    kinds = torch.arange(len(RUNES) + 1, device=secrets.device)[:, None]
    members = ((secrets.flatten() == kinds) & counted.flatten()).float()
    counts = members.sum(1, keepdim=True)
    # Options come first, as torch is slow along a short last axis.
    chances = signals.flatten(0, -2).T.contiguous().softmax(0)
    given_secret = members @ chances.T / counts.clamp(min=1)
    evenness = _entropy(given_secret.sum(0) / (counts > 0).sum().clamp(min=1))
    information = evenness - masked_mean(_entropy(given_secret), counts[:, 0] > 0)
    return -information - evenness, information


def listener_loss(actions: Tensor, batch: Batch, acting: Tensor) -> Tensor:
    """Return the cross-entropy of the four rune logits in `actions`, against the last secret.

    That is the secret which a teammate saw one step earlier, as its signal arrives now. Every
    `acting` seat counts, whether or not it may answer, so the loss also serves a causeway's lanes.
    """
    told = batch["told"]
    runes = actions[..., _FIRST_RUNE : _FIRST_RUNE + len(RUNES)].movedim(-1, 0).contiguous()
    surprise = -runes.log_softmax(0).gather(0, (told[None].long() - 1).clamp(min=0))[0]
    return masked_mean(surprise, acting & (told > 0))


def _entropy(chances: Tensor) -> Tensor:
    return -(chances * (chances + 1e-12).log()).sum(-1)
