from pathlib import Path

import numpy as np
import pytest

from craftworld import evaluate
from craftworld.files import MB
from craftworld_baselines.rllib.policies.fingerprints import rules_fingerprint
from craftworld_baselines.rllib.policies.policy import PRETRAINED, pretrained_path
from craftworld_baselines.rllib.policies.snapshot import load_snapshot, load_state
from tests.cli.running import craftworld

STATE = Path(__file__).parents[3] / "checkpoints/ippo-hard.safetensors"
NAMES = sorted(path.stem for path in PRETRAINED.glob("*.safetensors"))


@pytest.mark.parametrize("name", NAMES)
def test_a_shipped_policy_is_small_trained_on_these_rules_and_better_than_random(name):
    header = load_snapshot(pretrained_path(name)).header
    assert pretrained_path(name).stat().st_size <= 2 * MB
    assert (header.rules_fingerprint, header.earlier) == (rules_fingerprint(), ())
    assert header.curve[-1].steps == header.steps >= 10**7

    short = header.recipe.settings.model_dump() | {"max_steps": 120, "episodes": 2, "seed": 0}
    trained, random = (evaluate(team, **short) for team in (f"pretrained:{name}", "random"))
    assert trained.scores.total.mean > 2 * random.scores.total.mean


def test_the_long_run_continues_from_the_shipped_state(local_ray, tmp_path):
    before = load_state(STATE)
    np.testing.assert_equal(before.weights, load_snapshot(pretrained_path("ippo-hard")).weights)
    flags = "--stop-at", before.header.steps + 1, "--evaluation-episodes", 4
    assert craftworld("train", "--from", STATE, "--out", tmp_path, *flags).status == 0

    after, recipe = load_state(tmp_path), before.header.recipe
    assert (after.header.recipe, after.header.earlier, recipe.steps) == (recipe, (), 10**9)
    assert after.header.steps == before.header.steps + recipe.worlds * recipe.horizon
    updates = after.optimizer["step/actor.0.bias"] - before.optimizer["step/actor.0.bias"]
    assert updates == recipe.minibatches
    assert after.header.curve[-1].total > 5 * after.header.curve[0].total
