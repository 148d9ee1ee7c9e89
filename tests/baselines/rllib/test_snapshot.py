import json

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from craftworld.errors import UserError
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.networks.catalogue import new_network
from craftworld_baselines.rllib.policies import snapshot
from craftworld_baselines.rllib.policies.snapshot import (
    Header,
    Snapshot,
    checksum,
    load_snapshot,
    load_state,
)

RECIPE = TrainConfig.of(algorithm="ippo", steps=10**10, width=2, seed=3)


@pytest.fixture(scope="module")
def policy():
    network = new_network(RECIPE)
    network.trunk.embedding.table.data += 1  # not what the recipe alone would give
    return Snapshot(Header(recipe=RECIPE, steps=2**32 + 1), network)


@pytest.fixture(scope="module")
def saved(policy, tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "policy.safetensors"
    policy.save(path)
    return path


def test_a_policy_loads_as_it_was_saved(policy, saved):
    loaded = load_snapshot(saved.parent)
    assert loaded.header == policy.header
    np.testing.assert_equal(loaded.weights, policy.weights)


def test_a_policy_is_not_a_state(saved):
    with pytest.raises(UserError, match="no optimiser"):
        load_state(saved)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(0, 2500) | st.integers(-20_000, -1), st.booleans())
def test_any_cut_or_flipped_bit_is_refused(saved, at, cut):
    content = bytearray(saved.read_bytes())
    content[at] ^= 1
    damaged = saved.with_name("damaged")
    damaged.write_bytes(content[:at] if cut else content)
    with pytest.raises(UserError, match="is damaged"):
        load_snapshot(damaged)


@pytest.mark.parametrize(
    ("changes", "arrays", "cause"),
    [
        ({"rules": 2}, {}, "is for rules 2, not 1"),
        ({"format": 2}, {}, "is for format 2, not 1"),
        ({"inputs_fingerprint": "other"}, {}, "rules with other observations or actions"),
        ({"steps": -1}, {}, "bad steps"),
        ({}, {"weights/critic.2.bias": np.zeros(2, np.float32)}, "do not fit"),
        ({}, {"step/critic.2.bias": np.zeros((), np.float32)}, "do not fit"),
        ({}, {"weights/critic.2.bias": np.full(1, np.nan, np.float32)}, "not finite"),
    ],
)
def test_a_sound_file_with_the_wrong_content_is_refused(policy, tmp_path, changes, arrays, cause):
    header = json.dumps(policy.header.model_dump(mode="json") | changes)
    arrays = policy.weights | arrays
    metadata = {"craftworld": header, "sha256": checksum(arrays, header)}
    safetensors.numpy.save_file(arrays, tmp_path / "file", metadata)
    with pytest.raises(UserError, match=cause):
        load_snapshot(tmp_path / "file")


def test_a_small_file_that_claims_a_huge_network_does_not_build_it(policy, tmp_path, monkeypatch):
    huge = TrainConfig.of(algorithm="hypermarl", steps=1, width=2048)
    Snapshot(Header(recipe=huge), policy.network).save(tmp_path / "file")
    monkeypatch.delattr(snapshot, "new_network")
    with pytest.raises(UserError, match="do not fit"):
        load_snapshot(tmp_path / "file")


def test_another_programs_file_is_refused(tmp_path):
    safetensors.numpy.save_file({"x": np.zeros(1)}, tmp_path / "file")
    with pytest.raises(UserError, match="no craftworld checkpoint"):
        load_snapshot(tmp_path / "file")
