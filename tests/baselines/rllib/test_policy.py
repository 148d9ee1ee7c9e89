import subprocess
import sys

import numpy as np
import pytest
import torch

import craftworld
from craftworld.errors import UserError
from craftworld.evaluation.players import Context
from craftworld.settings import Settings
from craftworld_baselines.rllib.policies.player import pretrained
from craftworld_baselines.rllib.policies.policy import load_policy, policy_path, pretrained_path
from tests.baselines.rllib.lanes import lane_of, observations_of


@pytest.fixture(scope="module")
def policy():
    return load_policy("ippo-hard")


@pytest.fixture(scope="module")
def observations():
    return craftworld.vector_env(num_worlds=4, observation="bytes").reset(seed=0)[0]


@pytest.mark.parametrize("name", ["ippo-hard", "mappo-easy", "hypermarl-easy", "pqn-vdn-easy"])
@torch.inference_mode()
def test_a_policy_moves_as_its_network_did_in_training(name):
    policy = load_policy(name)
    _, lane = lane_of(policy.network.config, 4, 5, policy.network, steps=1)
    memory, rng = policy.initial_memory(12), np.random.default_rng(5)
    for _ in range(20):
        moves, memory = policy.act(observations_of(lane), memory, rng)
        trained = lane.play(1)["choices"]
        np.testing.assert_array_equal(moves, trained.reshape(12, 2))


def test_one_seat_of_many_worlds_can_be_played_alone(policy, observations):
    before = policy.act(observations, policy.initial_memory(12))[1]
    kept = before.copy()
    after = policy.act(observations, before)[1]
    np.testing.assert_array_equal(before, kept)
    np.testing.assert_allclose(
        policy.act(observations[1::3], before[1::3])[1], after[1::3], atol=1e-5
    )
    after[:3] = 0  # the caller may wipe rows
    assert policy.act(observations[:0], after[:0])[0].shape == (0, 2)


def test_a_players_policy_keeps_to_a_smaller_channel(observations):
    player = pretrained("pqn-vdn-easy", Context())
    many = np.tile(observations, (100, 1))
    largest = [
        policy.act(many, policy.initial_memory(1200), np.random.default_rng(0))[0][:, 1].max()
        for policy in (
            player.batch_policy(Settings.of()),
            player.batch_policy(Settings.of(signals=2)),
        )
    ]
    assert largest[0] > 1 >= largest[1]


def test_a_name_or_a_path_may_have_a_teams_prefix():
    path = pretrained_path("ippo-hard")
    spellings = ["ippo-hard", "pretrained:ippo-hard", path, str(path), f"checkpoint:{path}"]
    assert {policy_path(each) for each in spellings} == {path}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("ippo-hrad", "did you mean 'ippo-hard'"),
        ("runs/nowhere", "cannot read"),
        ("checkpoint:", "bad policy"),
        (None, "bad policy"),
    ],
)
def test_a_bad_name_gets_one_line(name, cause):
    with pytest.raises(UserError, match=cause):
        load_policy(name)


def test_bad_arrays_get_one_line(policy, observations):
    memory = policy.initial_memory(12)
    with pytest.raises(UserError, match=r"initial_memory\(3\)"):
        policy.act(observations[:3], memory)
    with pytest.raises(UserError, match="bad rng 3"):
        policy.act(observations, memory, 3)
    with pytest.raises(UserError, match="one row for each seat"):
        policy.act(observations[0], memory)
    with pytest.raises(UserError, match='observation="bytes"'):
        policy.act(observations.astype(np.float32), memory)


@pytest.mark.slow
def test_loading_a_policy_does_not_import_ray():
    program = "import sys, craftworld as c; c.load_policy('ippo-hard'); print('ray' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
