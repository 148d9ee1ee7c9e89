import math

import numpy as np
import pytest
import torch

from craftworld_baselines.rllib.networks.sampling import (
    draw,
    log_prob_and_entropy,
    plain_draw,
    plain_log_prob_and_entropy,
)

LOGITS = torch.tensor([[900, 500, 500, 500 + math.log(3), 0]])
LEGAL = torch.tensor([[0, 1, 0, 1, 0]], dtype=torch.uint8)


@pytest.mark.parametrize("is_plain", [False, True])
def test_draws_and_their_log_probabilities_follow_the_softmax(is_plain):
    torch.manual_seed(0)
    rows = LOGITS.repeat(20_000, 1), LEGAL.repeat(20_000, 1)
    drawn, log_probs = plain_draw(*rows) if is_plain else draw(*rows, np.random.default_rng(0))
    assert drawn.unique().tolist() == [1, 3]
    assert (drawn == 3).float().mean() == pytest.approx(0.75, abs=0.01)
    torch.testing.assert_close(log_probs, LOGITS[0, [1, 3]].log_softmax(0)[drawn // 2])


@pytest.mark.parametrize(("chance", "index"), [(0.0, 1), (1 - 2**-53, 3)])
def test_the_extremes_of_chance_draw_nothing_illegal(chance, index):
    class Fixed:
        def random(self, count):
            return np.full(count, chance)

    assert draw(LOGITS, LEGAL, Fixed())[0] == index


@pytest.mark.parametrize("scale", [0.01, 3, 100])
@pytest.mark.parametrize("has_mask", [False, True])
def test_the_kernels_chances_match_torch_in_value_and_gradient(scale, has_mask):
    torch.manual_seed(0)
    logits = (scale * torch.randn(5, 7, 80)).requires_grad_()
    choices, slopes = torch.randint(63, (5, 7)), tuple(torch.randn(2, 5, 7))
    legal = (torch.rand(5, 7, 63) < 0.2).byte().scatter(-1, choices[..., None], 1)
    found = []
    for function in (log_prob_and_entropy, plain_log_prob_and_entropy):
        results = function(logits[..., :63], legal if has_mask else None, choices)
        found.append((results, torch.autograd.grad(results, logits, slopes)))
    torch.testing.assert_close(*found, atol=2e-5, rtol=1e-5)


def test_logits_that_have_diverged_are_not_hidden():
    logits = torch.tensor([[0, math.nan, 1]])
    assert log_prob_and_entropy(logits, None, torch.tensor([0]))[1].isnan().all()
