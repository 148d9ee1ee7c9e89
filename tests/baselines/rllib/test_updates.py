import math

import pytest
import torch

from craftworld.errors import UserError
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.learning.updates import apply_gradients, new_optimizer
from craftworld_baselines.rllib.networks.catalogue import new_network


def norm_after_step(norm):
    network = new_network(TrainConfig.of(algorithm="ippo", steps=1, width=2, max_grad_norm=2.0))
    parameters = list(network.parameters())
    size = sum(parameter.numel() for parameter in parameters)
    for parameter in parameters:
        parameter.grad = torch.full_like(parameter, norm / math.sqrt(size))
    apply_gradients(new_optimizer(network), network)
    return torch.cat([parameter.grad.flatten() for parameter in parameters]).norm().item()


@pytest.mark.parametrize("norm", [0.5, 1.99, 2.1, 300])
def test_only_a_gradient_above_the_limit_is_scaled_down(norm):
    assert norm_after_step(norm) == pytest.approx(min(norm, 2), rel=1e-3)


@pytest.mark.parametrize("norm", [math.nan, math.inf])
def test_a_gradient_that_is_not_finite_stops_the_run(norm):
    with pytest.raises(UserError, match="diverged"):
        norm_after_step(norm)
