import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torchrl.envs import ActionMask, TransformedEnv, check_env_specs

import craftworld
from craftworld.errors import UserError
from craftworld_baselines.rllib import pool

MIXED = {
    "drills_first": 0,
    "drill_share": 0.5,
    "max_steps": 40,
    "horizon": 8,
    "drills": "well,swap",
}


def moves(seen, rng):
    actions = (rng.random(seen["legal"].shape) * seen["legal"]).argmax(-1)
    return np.stack([actions, rng.integers(16, size=actions.shape)], -1)


@pytest.mark.slow  # the threaded engine takes half a minute to compile
@settings(derandomize=True, max_examples=3, deadline=None)
@given(st.integers(0, 2**40))
def test_threads_change_nothing(seed):
    envs = [craftworld.training_env("curriculum", 13, threads, **MIXED) for threads in (1, 2)]
    rng, (alone, shared) = np.random.default_rng(seed), (env.reset(seed) for env in envs)
    for _ in range(60):
        chosen = moves(alone, rng)
        alone, shared = (env.step(chosen) for env in envs)
        np.testing.assert_equal(alone, shared)
    assert alone["tokens"].shape == (13, 3, 160) and alone["tokens"].max() < envs[0].vocabulary


def test_it_moves_the_levels_itself_and_needs_neither_torch_nor_ray():
    code = """
import sys, numpy as np, craftworld
env = craftworld.training_env(drill="great_tree", adaptive_levels=True, num_worlds=64)
env.reset()
for _ in range(20):
    env.step(np.broadcast_to([craftworld.ACTIONS.index("interact"), 0], (64, 3, 2)))
print(env.figures()["level/great_tree"] > 0, {"torch", "ray"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True set()\n"


def test_mistakes_are_named():
    with pytest.raises(UserError, match="rune-lock"):
        craftworld.training_env("rune_lock")
    env = craftworld.training_env(num_worlds=2)
    with pytest.raises(UserError, match="reset"):
        env.step(np.zeros((2, 3, 2), int))
    env.reset()
    with pytest.raises(UserError, match=r"shaped \(2, 3, 2\)"):
        env.step(np.zeros((6, 2), int))


def test_torchrl_restarts_only_the_worlds_that_are_done():
    torch.manual_seed(0)
    mask = ActionMask(("agents", "action"), ("agents", "action_mask"))
    env = TransformedEnv(craftworld.torchrl_env("curriculum", 12, **MIXED), mask)
    check_env_specs(env, seed=0)
    played = env.rollout(60, break_when_any_done=False)
    done = played["next", "done"][:, :-1, 0]
    before, after = (
        played["next", "agents", "observations"][:, :-1],
        played["agents", "observations"][:, 1:],
    )
    steps = craftworld.unpack(after.contiguous().numpy())["step"][..., 0]
    ages = craftworld.unpack(before.contiguous().numpy())["step"][..., 0]
    assert (steps == ages)[~done].all() and (steps == 0).any() and not (steps == 0)[~done].any()
    assert ((steps == ages) & done.numpy()).any()  # a rally, which goes on from where it stood
    assert ages.min() > 0  # so no step was spent on a reset


def test_a_scheduler_s_allowance_limits_the_cores(monkeypatch):
    monkeypatch.setattr(pool.joblib, "cpu_count", lambda: 64)
    monkeypatch.setattr(pool.os, "environ", {"SLURM_CPUS_PER_TASK": "4", "NSLOTS": "many"})
    assert pool.cores() == 4
