from pathlib import Path

import numpy as np
import pytest
import torch

from craftworld import evaluate
from craftworld.files import MB
from craftworld_baselines.rllib.networks.ippo import Ippo
from craftworld_baselines.rllib.planning import plan, read_config, read_recipe
from craftworld_baselines.rllib.policies.fingerprints import rules_fingerprint
from craftworld_baselines.rllib.policies.policy import PRETRAINED, pretrained_path
from craftworld_baselines.rllib.policies.snapshot import load_snapshot, load_state
from tests.cli.running import craftworld

ROOT = Path(__file__).parents[3]
STATE = ROOT / "checkpoints/ippo-hard.safetensors"
NAMES = sorted(path.stem for path in PRETRAINED.glob("*.safetensors"))
OF_DRILLS = {"drills-hard-0": 92.4, "drills-hard-1": 88.8, "drills-hard-2": 90.2}  # as published
OF_MISSIONS = {"mission-trio": 52.5, "mission-sextet": 44.3}


@pytest.mark.parametrize("name", OF_DRILLS)
def test_a_shipped_drills_policy_is_small_and_earns_its_published_score(name):
    header = load_snapshot(pretrained_path(name)).header
    assert pretrained_path(name).stat().st_size <= 4 * MB
    assert (header.rules_fingerprint, header.earlier) == (rules_fingerprint(), ())
    flags = "--episodes", 8, "--seed", 5_000_000_000, "--jobs", 1, "--json"
    played = craftworld("drills", f"pretrained:{name}", *flags).json
    assert played["conditions"]["full"]["score"]["mean"] == pytest.approx(OF_DRILLS[name], abs=9)


@pytest.mark.parametrize("name", OF_MISSIONS)
def test_a_shipped_mission_policy_has_its_recipe_and_earns_its_published_score(name):
    header = load_snapshot(pretrained_path(name)).header
    assert pretrained_path(name).stat().st_size <= 5 * MB
    assert (header.rules_fingerprint, header.earlier) == (rules_fingerprint(), ())
    assert header.recipe == plan(read_recipe(name))[0]
    assert header.steps >= header.recipe.steps
    flags = "--only", name.removeprefix("mission-"), "--episodes", 20, "--batch", 20, "--jobs", 1
    team = "pretrained:mission-{mission}"
    played = craftworld("missions", team, *flags, "--seed", 1, "--json").json
    # Over 20 worlds, 6 points are about three standard errors.
    assert played["conditions"]["full"]["score"]["mean"] == pytest.approx(OF_MISSIONS[name], abs=6)


def test_an_agent_plays_on_one_thread_and_restores_the_callers(monkeypatch):
    forward, threads, during = Ippo.forward, torch.get_num_threads(), set()
    monkeypatch.setattr(
        Ippo, "forward", lambda *it: during.add(torch.get_num_threads()) or forward(*it)
    )
    torch.set_num_threads(2)
    evaluate("pretrained:ippo-hard", episodes=1, max_steps=2, jobs=1)
    after = torch.get_num_threads()
    torch.set_num_threads(threads)
    assert (during, after) == ({1}, 2)


@pytest.mark.parametrize("name", sorted(set(NAMES) - {*OF_DRILLS, *OF_MISSIONS}))
def test_a_shipped_policy_is_small_trained_on_these_rules_and_better_than_random(name):
    header = load_snapshot(pretrained_path(name)).header
    assert pretrained_path(name).stat().st_size <= (4 if header.recipe.width > 64 else 2) * MB
    assert (header.rules_fingerprint, header.earlier) == (rules_fingerprint(), ())
    assert header.curve[-1].steps == header.steps >= 10**7

    short = header.recipe.settings.model_dump() | {"max_steps": 120, "episodes": 2, "seed": 0}
    trained, random = (evaluate(team, **short) for team in (f"pretrained:{name}", "random"))
    assert trained.scores.total.mean > 2 * random.scores.total.mean


@pytest.mark.parametrize("name", ["ippo-hard-1b", "curriculum-hard-1b"])
def test_a_billion_step_policy_is_the_end_of_its_stored_run(name):
    policy = load_snapshot(pretrained_path(name))
    state = load_state(ROOT / f"checkpoints/{name}.safetensors")
    assert policy.header.steps == state.header.steps >= 10**9
    np.testing.assert_equal(policy.weights, state.weights)


def test_the_billion_step_policies_have_the_settings_that_the_docs_give():
    control, curriculum = (
        load_snapshot(pretrained_path(f"{it}-hard-1b")).header for it in ("ippo", "curriculum")
    )
    assert curriculum.recipe == plan(read_config(ROOT / "baselines/recipes/curriculum.toml"))[0]
    assert control.recipe == load_state(STATE).header.recipe


@pytest.mark.slow
def test_the_curriculums_policy_earns_its_published_scores_and_needs_its_signals():
    worlds = "--difficulty", "hard", "--episodes", 64, "--seed", 8_000_000_000, "--batch", 64
    flags = *worlds, "--conditions", "none", "--jobs", 1, "--json"
    played = craftworld("ablate", "pretrained:curriculum-hard-1b", *flags).json
    full = played["conditions"]["full"]
    found = (
        full["scores"]["total"],
        full["scores"]["coordination"],
        played["effects"]["none"]["coordination"],
    )
    # The figures of docs/curriculum.md. Another processor rounds, and so plays, differently:
    # over 64 worlds, 7 points are about three standard errors.
    assert [it["mean"] for it in found] == pytest.approx([54.6, 44.6, 26.6], abs=7)
    assert min(full["families"].values()) > 0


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
