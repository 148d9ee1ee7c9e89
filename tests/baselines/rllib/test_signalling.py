import math

import pytest
import torch

from craftworld.rules import ACTION, ACTIONS
from craftworld_baselines.rllib.networks.signalling import listener_loss, speaker_loss

# In five worlds of two seats, seat 0 sees each of the four secrets, and then none.
SECRETS = torch.tensor([[1, 0], [2, 0], [3, 0], [4, 0], [0, 0]], dtype=torch.uint8)[:, None]
ACTING = torch.ones(5, 1, 2, dtype=torch.bool)


def speaking(code):
    return 50 * torch.eye(8)[torch.tensor(code)[SECRETS.long()]]


@pytest.mark.parametrize(
    ("code", "information"),
    [
        ([0, 1, 2, 3, 4], math.log(5)),
        ([7, 2, 0, 5, 1], math.log(5)),  # no code is preferred to another
        ([0, 1, 1, 3, 4], math.log(5) - 0.4 * math.log(2)),
        ([3, 3, 3, 3, 3], 0),
    ],
)
def test_the_speakers_information_matches_worked_examples(code, information):
    signals = speaking(code)
    signals[4] = torch.randn(1, 2, 8)  # with no secret in its world, a seat may say what it likes
    loss, found = speaker_loss(signals, {"secrets": SECRETS}, ACTING)
    assert (found.item(), loss.item()) == pytest.approx((information, -2 * information), abs=1e-5)


def test_the_speakers_loss_parts_secrets_that_share_a_signal():
    torch.manual_seed(0)
    table = (speaking([0, 1, 1, 1, 1]) / 10 + 0.01 * torch.randn(5, 1, 2, 8)).requires_grad_()
    optimizer = torch.optim.Adam([table], lr=0.1)
    for _ in range(200):
        optimizer.zero_grad()
        loss, information = speaker_loss(table, {"secrets": SECRETS}, ACTING)
        loss.backward()
        optimizer.step()
    assert information > math.log(5) - 0.05


def test_the_listeners_loss_reads_only_the_runes_of_seats_that_were_told():
    actions = torch.randn(5, 1, 2, len(ACTIONS))
    runes = [ACTION[f"rune_{name}"] for name in ("sun", "moon", "star", "wave")]
    actions[:4, 0, 0, runes] = torch.eye(4) * math.log(3)  # the right rune has chance 1/2
    assert listener_loss(actions, {"told": SECRETS}, ACTING) == pytest.approx(math.log(2))


def test_both_losses_are_zero_where_nobody_sees_a_secret():
    batch, logits = {"secrets": 0 * SECRETS, "told": 0 * SECRETS}, torch.randn(5, 1, 2, 63)
    assert speaker_loss(logits, batch, ACTING)[0] == listener_loss(logits, batch, ACTING) == 0
