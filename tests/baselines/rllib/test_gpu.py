"""Training on a real GPU. These are skipped where torch finds none."""

import copy
import json
import math
import subprocess
import sys

import pytest
import torch
from torch.nn.utils import parameters_to_vector

from craftworld_baselines.rllib.learning import graphs
from craftworld_baselines.rllib.learning.updates import (
    Updater,
    load_optimizer,
    new_optimizer,
    optimizer_arrays,
)
from craftworld_baselines.rllib.networks.sampling import plain_draw
from craftworld_baselines.rllib.policies.snapshot import load_state
from craftworld_baselines.rllib.pool import Pool
from craftworld_baselines.rllib.ray_glue.algorithms import ALGORITHMS
from tests.baselines.rllib.lanes import lane_of
from tests.baselines.rllib.tasks import Recall
from tests.baselines.rllib.test_updates import KINDS, gradient, played

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
ON_CPU = ("--gpus-per-learner=0",)
IN_RAY = ("--learners=1", "--gpus-per-learner=0.5", "--env-runners=2", "--gpus-per-runner=0.25")


@pytest.mark.parametrize("kind", KINDS)
def test_what_a_gpu_played_gives_the_same_gradient_on_a_cpu(kind):
    torch.backends.cuda.matmul.allow_tf32 = False
    network = played(kind)[0].cuda()
    lane = lane_of(network.config, 32, network=network)[1]
    for _ in range(3):  # the last is a replay of graphs, and starts with a memory
        batch = lane.collect(0).batch
    losses, found = gradient(network, batch)
    on_cpu = {name: column.cpu() for name, column in batch.items()}
    expected, expected_gradient = gradient(network.cpu(), on_cpu)
    assert losses == pytest.approx(expected, rel=1e-3, abs=1e-5)
    assert expected.get("kl", 0) < 1e-6
    assert (found - expected_gradient).norm() < 2e-3 * expected_gradient.norm()


@pytest.mark.parametrize("kind", KINDS)
def test_graphs_learn_what_plain_calls_do_as_the_schedule_moves(kind, monkeypatch):
    torch.backends.cuda.matmul.allow_tf32 = False
    start, batch = played(kind)
    found = []
    for is_on in (True, False):
        network = copy.deepcopy(start).cuda()
        monkeypatch.setattr(graphs, "COMPILED_STEPS", 10**8 if is_on else math.inf)
        updater = Updater(network, optimizer := new_optimizer(network), Pool())
        assert updater._graphs.is_on
        assert updater._graphs.compiles == (is_on and kind == "curriculum")
        updater._graphs.is_on = is_on
        for steps in range(0, start.config.steps, sixth := start.config.steps // 6):
            losses = updater.update(batch, steps)
            if steps == 2 * sixth:  # which replaces the tensors that a graph has captured
                load_optimizer(optimizer, network, optimizer_arrays(optimizer, network))
        moved = parameters_to_vector(network.parameters()).cpu() - parameters_to_vector(
            start.parameters()
        )
        found.append((moved, losses["loss"].item()))
    (replayed, replayed_loss), (called, called_loss) = found
    assert (replayed - called).norm() < 0.02 * called.norm()
    assert replayed_loss == pytest.approx(called_loss, rel=0.01, abs=1e-3)


def test_each_replay_of_a_compiled_draw_is_fresh_and_fair():
    runner = graphs.Graphs(played("curriculum")[0].cuda())
    draw = runner.compiled(plain_draw)
    logits = torch.tensor([0.6, 0.3, 5, 0.1]).log().cuda().repeat(10**5, 1)
    legal = (logits < 0).byte()
    *_, before, drawn = (runner.run(0, lambda: draw(logits, legal))[0].clone() for _ in range(3))
    assert (drawn.bincount() / len(drawn)).tolist() == pytest.approx([0.6, 0.3, 0, 0.1], rel=0.03)
    assert (drawn == before).float().mean().item() == pytest.approx(0.46, abs=0.01)


@pytest.mark.usefixtures("local_ray")
@pytest.mark.parametrize("name", ALGORITHMS)
def test_each_algorithm_learns_to_remember_on_a_gpu(name):
    recipe = {"worlds": 128, "horizon": 10, "minibatches": 2, "width": 32, "learning_rate": 0.005}
    recipe |= {"exploration": 0.03, "epochs": 2} if name == "pqn-vdn" else {}
    config = ALGORITHMS[name].get_default_config().with_recipe(**recipe, steps=10**6, num_agents=2)
    config.vector_env, config.evaluation_duration = Recall, 1000
    config.threads = 4
    config.env_runners(num_gpus_per_env_runner=1).learners(num_gpus_per_learner=1)
    algorithm = config.build_algo()
    assert algorithm.evaluate()["total"] == pytest.approx(50, abs=7)
    while algorithm.steps < 250_000 and algorithm.train()["env_runners"]["total"] < 95:
        pass
    assert algorithm.evaluate()["total"] > 90
    assert algorithm._on_learners(lambda it: next(it.network.parameters()).is_cuda) == [True]
    assert algorithm.env_runner.sampler.lanes[0].memory.is_cuda


@pytest.mark.parametrize("places", [(ON_CPU, ()), (IN_RAY, ON_CPU)], ids=["to-gpu", "from-gpu"])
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
