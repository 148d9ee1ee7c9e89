import math

import numpy as np
import pytest
import torch

import craftworld
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.learning.graphs import _is_worth_compiling
from craftworld_baselines.rllib.learning.rollout import Sampler
from craftworld_baselines.rllib.learning.updates import (
    Updater,
    apply_gradients,
    backward,
    new_optimizer,
)
from craftworld_baselines.rllib.networks.catalogue import NETWORKS, new_network, with_own_network
from craftworld_baselines.rllib.planning import plan, read_recipe
from craftworld_baselines.rllib.pool import Pool
from examples.own_network import Attention
from tests.baselines.rllib.lanes import lane_of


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


KINDS = {name: {"algorithm": name} for name in NETWORKS} | {
    "per-role": {"per_role": True},
    "gru": {"cell": "gru", "epochs": 2},
    "curriculum": read_recipe("curriculum") | {"drills_first": 0, "drill_share": 0.5},
    "own": {"network": Attention, "network_settings": {"focus": 1.0}},
}


def played(kind):
    """Return a network of this kind, and a fragment that it played."""
    values = {"algorithm": "ippo", "steps": 10**6} | KINDS[kind]
    values, own = with_own_network(values | {"worlds": 32, "horizon": 12, "minibatches": 2})
    network = new_network(plan(values)[0], own).fuse()
    lane = lane_of(network.config, 32, network=network)[1]
    lane.collect(0)  # so that the next starts with a memory
    return network, lane.collect(0).batch


def gradient(network, batch, threads=1):
    network.zero_grad()
    losses = backward(network, batch, 0, Pool(threads))
    whole = torch.cat([it.grad.flatten() for it in network.parameters()]).cpu()
    return {name: it.item() for name, it in losses.items()}, whole


@pytest.mark.parametrize("kind", KINDS)
def test_threads_change_only_the_rounding(kind):
    network, batch = played(kind)
    (expected, alone), (losses, shared) = (gradient(network, batch, it) for it in (1, 2))
    assert losses == pytest.approx(expected, rel=1e-4, abs=1e-6)
    assert 0 < (shared - alone).norm() < 1e-4 * alone.norm()


@pytest.mark.parametrize("kind", KINDS)
def test_choosing_and_updating_read_nothing_back_from_the_device(kind):
    """A tensor on torch's meta device has no values, so any reading of one raises."""
    network, batch = played(kind)
    network.to("meta")
    batch = {name: column.to("meta") for name, column in batch.items()}
    choices, _ = network.choose(network(batch), batch["legal"], np.random.default_rng(0), 0)
    optimizer = torch.optim.Adam(network.parameters())  # the fused one does not run there
    losses = Updater(network, optimizer, Pool(2)).update(batch, 0)
    assert choices.shape == batch["choices"].shape and losses["loss"].is_meta
    with pytest.raises(RuntimeError, match="meta"):
        losses["loss"].item()


def test_lanes_share_out_the_worlds_that_one_thread_would_play():
    network = new_network(TrainConfig.of(algorithm="ippo", steps=1, worlds=130, horizon=1))
    samplers = [Sampler(craftworld.vector_env, threads) for threads in (1, 8)]
    alone, shared = (it.sample(network, 0, {}) for it in samplers)
    assert [len(it.lanes) for it in samplers] == [1, 2]
    assert torch.equal(alone.batch["tokens"], shared.batch["tokens"])


@pytest.mark.parametrize(
    "change",
    [{"steps": 6e7}, {"horizon": 128}, {"algorithm": "mappo"}, {"cell": "gru"}, {"per_role": True}],
)
def test_only_long_runs_of_the_checked_network_are_compiled(change):
    recipe = read_recipe("curriculum")
    assert _is_worth_compiling(plan(recipe)[0])
    assert not _is_worth_compiling(plan(recipe | change)[0])
