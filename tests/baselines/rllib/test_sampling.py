import math

import numpy as np
import pytest
import torch

from craftworld_baselines.rllib.networks.sampling import ILLEGAL, draw

LOGITS = torch.tensor([[ILLEGAL, 500, ILLEGAL, 500 + math.log(3), ILLEGAL]])


def test_draws_and_their_log_probabilities_follow_the_softmax():
    drawn, log_probs = draw(LOGITS.repeat(20_000, 1), np.random.default_rng(0))
    assert drawn.unique().tolist() == [1, 3]
    assert (drawn == 3).float().mean() == pytest.approx(0.75, abs=0.01)
    torch.testing.assert_close(log_probs, LOGITS[0].log_softmax(0)[drawn])


@pytest.mark.parametrize(("chance", "index"), [(0.0, 1), (1 - 2**-53, 3)])
def test_the_extremes_of_chance_draw_nothing_illegal(chance, index):
    class Fixed:
        def random(self, count):
            return np.full(count, chance)

    assert draw(LOGITS, Fixed())[0] == index
