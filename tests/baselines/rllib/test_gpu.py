"""Training on a real GPU. These are skipped where torch finds none."""

import copy
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from craftworld_baselines.rllib.learning.worlds import Worlds

import craftworld
from craftworld_baselines.rllib.aids.curriculum import assign, starting_levels
from craftworld_baselines.rllib.learning.rollout import collect
from craftworld_baselines.rllib.networks.catalogue import NETWORKS, new_network
from craftworld_baselines.rllib.planning import plan, read_config
from craftworld_baselines.rllib.policies.snapshot import load_state
from craftworld_baselines.rllib.ray_glue.algorithms import ALGORITHMS
from tests.baselines.rllib.tasks import Recall

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
RECIPE = Path(__file__).parents[3] / "baselines/recipes/curriculum.toml"
KINDS = {name: {"algorithm": name} for name in NETWORKS} | {
    "per-role": {"per_role": True},
    "large": {"preset": "large"},
    "curriculum": read_config(RECIPE),
}
ON_GPU = ("--gpus-per-learner=1", "--gpus-per-runner=1")
IN_RAY = ("--learners=1", "--gpus-per-learner=0.5", "--env-runners=2", "--gpus-per-runner=0.25")


def losses_and_gradient(network, arrays):
    device = next(network.parameters()).device
    batch = {name: torch.tensor(column, device=device) for name, column in arrays.items()}
    losses = network.losses(network(batch), batch)
    losses["loss"].backward()
    gradient = torch.cat([it.grad.flatten() for it in network.parameters()]).cpu()
    return {name: value.item() for name, value in losses.items()}, gradient


@pytest.mark.parametrize("kind", KINDS)
def test_what_a_gpu_played_gives_the_same_gradient_on_a_cpu(kind):
    values = {"algorithm": "ippo", "steps": 10**6} | KINDS[kind] | {"worlds": 64, "horizon": 24}
    config, _ = plan(values)
    on_cpu = new_network(config).fuse()
    on_gpu = copy.deepcopy(on_cpu).cuda()
    drills = None
    if config.drills:
        levels = starting_levels(config, {})
        drills = assign(config, levels, 0, np.arange(64), np.random.default_rng(0))
    worlds = Worlds(craftworld.vector_env, config, 64, 0, drills)
    collect(worlds, on_gpu, progress=0)  # so that the next fragment starts with a memory
    batch = collect(worlds, on_gpu, progress=0).batch

    expected, expected_gradient = losses_and_gradient(on_cpu, batch)
    losses, gradient = losses_and_gradient(on_gpu, batch)
    assert losses == pytest.approx(expected, rel=1e-3, abs=1e-5)
    assert expected.get("kl", 0) < 1e-6
    assert (gradient - expected_gradient).norm() < 2e-3 * expected_gradient.norm()


@pytest.mark.usefixtures("local_ray")
@pytest.mark.parametrize("name", ALGORITHMS)
def test_each_algorithm_learns_to_remember_on_a_gpu(name):
    recipe = {"worlds": 128, "horizon": 10, "minibatches": 2, "width": 32, "learning_rate": 0.005}
    recipe |= {"exploration": 0.03, "epochs": 2} if name == "pqn-vdn" else {}
    config = ALGORITHMS[name].get_default_config().with_recipe(**recipe, steps=10**6, num_agents=2)
    config.vector_env, config.evaluation_duration = Recall, 1000
    config.env_runners(num_gpus_per_env_runner=1).learners(num_gpus_per_learner=1)
    algorithm = config.build_algo()
    assert algorithm.evaluate()["total"] == pytest.approx(50, abs=7)
    while algorithm.steps < 250_000 and algorithm.train()["env_runners"]["total"] < 95:
        pass
    assert algorithm.evaluate()["total"] > 90
    assert algorithm._on_learners(lambda it: next(it.network.parameters()).is_cuda) == [True]
    assert next(algorithm.env_runner.gpu_network.parameters()).is_cuda


@pytest.mark.parametrize("places", [((), ON_GPU), (IN_RAY, ())], ids=["to-gpu", "from-gpu"])
def test_a_run_moves_between_cpu_and_gpu(places, tmp_path):
    command = [sys.executable, "-m", "craftworld", "train", "ippo", "--steps=1e6", "--worlds=64"]
    command += ["--minibatches=1", "--evaluation-episodes=1", f"--out={tmp_path}"]
    updates = []
    for stop, place in zip((3000, 6000), places, strict=True):
        subprocess.run([*command, f"--stop-at={stop}", *place], check=True)
        state = load_state(tmp_path)
        updates += {int(it) for name, it in state.optimizer.items() if name.startswith("step/")}
    assert updates == [3, 6]
    lines = map(json.loads, (tmp_path / "metrics.jsonl").read_text().splitlines())
    assert max(line["learner/kl"] for line in lines if "learner/kl" in line) < 1e-6
