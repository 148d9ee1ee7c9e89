import re
import subprocess

import pytest

from tests.baselines.rllib.isolation import ROOT, isolated, run_isolated

pytestmark = pytest.mark.slow


def test_stock_rllib_trains():
    assert re.search(r"2000 steps, mean team return -?\d", run_isolated("examples/rllib_ppo.py", 1))


def test_stable_baselines3_trains_and_is_scored():
    printed = run_isolated("examples/sb3_ppo.py", 6000)
    assert "policy_gradient_loss" in printed
    assert re.search(r"Total \d.*%", printed)


def test_tune_runs_each_trial_and_keeps_its_checkpoint(tmp_path):
    printed = run_isolated("examples/tune_search.py", "1e4", tmp_path)
    assert re.findall(r"learning rate (.*): Total \d", printed) == ["0.001", "0.004"]
    assert len(list(tmp_path.rglob("algorithm_state.pkl"))) == 2


def test_tune_says_why_its_trials_failed(tmp_path):
    no_memory = "env", "RAY_memory_usage_threshold=0.001"
    command = isolated("examples/tune_search.py", "1e4", tmp_path, before=no_memory)
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 1 and "learning rate" not in done.stdout
    assert re.search(r"2 of 2 trials failed: .*memory", done.stderr, re.DOTALL)


def test_stock_rllibs_default_model_takes_the_observations_that_the_docs_say():
    printed = run_isolated("-m", "tests.examples.stock_rllib")
    assert re.findall(r"(\w+) trains", printed) == ["floats"]
    assert re.findall(r"(\w+) fails", printed) == ["bytes", "dict", "pixels"]


def test_torchrl_trains_with_signals_and_masks():
    printed = run_isolated("examples/torchrl_ppo.py", 2)
    assert len(re.findall(r"100% of moves were legal, and [1-9]\d% had a signal", printed)) == 2


def test_the_single_file_ppo_learns_its_drill():
    printed = run_isolated("examples/drill_ppo.py")
    before, after = map(float, re.findall(r"([\d.]+)% won", printed))
    assert before < 5
    assert after > 50


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_rune_lock_recipe_learns_a_code(tmp_path, seed):
    recipe = ("--config", "baselines/recipes/rune-lock.toml", "--threads", 1)
    run_isolated("-m", "craftworld", "train", *recipe, "--seed", seed, "--out", tmp_path)
    printed = run_isolated("examples/learned_code.py", tmp_path)
    won, muted = map(float, re.findall(r"([\d.]+)% (?:of|when)", printed))
    assert won >= 80
    assert muted <= 2


def test_a_single_file_ppo_learns_the_code_on_the_training_environment():
    won, muted = map(float, re.findall(r"([\d.]+)%", run_isolated("examples/lock_ppo.py")))
    assert won >= 80
    assert muted <= 2
