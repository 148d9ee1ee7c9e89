import numpy as np
import pytest
import torch

import craftworld
from craftworld.errors import UserError
from craftworld_baselines.rllib.networks.catalogue import new_network, with_own_network
from craftworld_baselines.rllib.planning import plan, read_recipe
from craftworld_baselines.rllib.policies.policy import Policy
from craftworld_baselines.rllib.policies.snapshot import Header, Snapshot
from craftworld_baselines.rllib.policies.warm_start import inherited_stages, warm_start
from craftworld_baselines.rllib.runs.plotting import _label
from examples.own_network import Attention


def started(**settings):
    values, own = with_own_network(read_recipe("mission-trio") | settings)
    network = new_network(plan(values)[0], own)
    warm_start(network)
    return network


def test_with_more_features_it_first_plays_as_its_warm_start_does():
    network = started()
    policies = (
        Policy(Snapshot(Header(recipe=network.config), network)),
        craftworld.load_policy("curriculum-hard-1b"),
    )
    seen = craftworld.vector_env(8, observation="bytes", mission="trio").reset(seed=0)[0]
    ours, theirs = (
        it.act(seen, it.initial_memory(24), np.random.default_rng(0)) for it in policies
    )
    np.testing.assert_array_equal(ours[0], theirs[0])
    np.testing.assert_allclose(ours[1][:, :128], theirs[1][:, :128], atol=1e-5)


def test_a_network_of_one_s_own_takes_the_layers_that_it_shares():
    ours, own = started().state_dict(), started(network=Attention).state_dict()
    assert ours.keys() < own.keys() and all(torch.equal(ours[it], own[it]) for it in ours)


def test_the_header_counts_the_warm_start_s_steps_and_aids():
    config = plan(read_recipe("mission-trio"))[0]
    header = Header(recipe=config, steps=5, inherited=inherited_stages(config))
    assert header.all_steps == 1_000_006_318
    assert "5 steps after 1,000,006,313 of curriculum-hard-1b" in _label([header], [header])
    assert "rally_share" in header.aids() and "rally_share" not in config.aids()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"width": 64, "features": "rich"}, "needs width 128, features 'notes'"),
        ({"warm_start": "curriculum"}, "curriculum-hard-1b"),
        ({"warm_start": "../a"}, "bad warm_start"),
        ({"per_role": True}, "self.trunk"),
    ],
)
def test_a_warm_start_that_does_not_suit_is_refused(settings, cause):
    with pytest.raises(UserError, match=cause):
        started(**settings)
