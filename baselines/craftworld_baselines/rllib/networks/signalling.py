"""Two losses that help a code to form, after positive signalling and listening (arXiv 1912.05676).

They read the secret in training only, and neither says which signal should stand for it.
"""

from torch import Tensor, nn

from craftworld.rules import ACTION
from craftworld.rules.constants import RUNES
from craftworld_baselines.rllib.networks.network import Batch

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
    if not counted.any():
        return signals.new_zeros(()), signals.new_zeros(())
    members = nn.functional.one_hot(secrets[counted].long(), len(RUNES) + 1).T.float()
    members = members[members.sum(1) > 0]
    given_secret = members @ signals[counted].softmax(-1) / members.sum(1, keepdim=True)
    evenness = _entropy(given_secret.mean(0))
    information = evenness - _entropy(given_secret).mean()
    return -information - evenness, information


def listener_loss(actions: Tensor, batch: Batch, acting: Tensor) -> Tensor:
    """Return the cross-entropy of the four rune logits in `actions`, against the last secret.

    That is the secret which a teammate saw one step earlier, as its signal arrives now. Every
    `acting` seat counts, whether or not it may answer, so the loss also serves a causeway's lanes.
    """
    told = batch["told"]
    counted = acting & (told > 0)
    if not counted.any():
        return actions.new_zeros(())
    runes = actions[..., _FIRST_RUNE : _FIRST_RUNE + len(RUNES)]
    return nn.functional.cross_entropy(runes[counted], told[counted].long() - 1)


def _entropy(chances: Tensor) -> Tensor:
    return -(chances * (chances + 1e-12).log()).sum(-1)
