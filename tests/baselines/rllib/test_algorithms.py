import numpy as np
import pytest
from ray.rllib.callbacks.callbacks import RLlibCallback

from craftworld import rllib
from craftworld.errors import UserError
from craftworld_baselines.rllib.aids.curriculum import Level
from craftworld_baselines.rllib.ray_glue import runner
from craftworld_baselines.rllib.ray_glue.algorithms import ALGORITHMS, IPPO
from tests.baselines.rllib.tasks import Recall, Relay

pytestmark = pytest.mark.usefixtures("local_ray")
QUICK = {"worlds": 128, "horizon": 10, "minibatches": 2, "width": 32, "learning_rate": 0.005}


def build(name, task, **recipe):
    config = ALGORITHMS[name].get_default_config().with_recipe(**QUICK | recipe)
    config.vector_env, config.evaluation_duration = task, 1000
    return config.build_algo()


def trained(name, task, limit=250_000, **recipe):
    """Train until the task seems solved, well past what chance could show, or until `limit`."""
    algorithm = build(name, task, steps=10**6, **recipe)
    assert algorithm.evaluate()["total"] == pytest.approx(50, abs=7)
    while algorithm.steps < limit and algorithm.train()["env_runners"]["total"] < 95:
        pass
    return algorithm


@pytest.mark.parametrize(
    ("name", "recipe"),
    [
        ("ippo", {}),
        ("mappo", {}),
        ("hypermarl", {}),
        ("pqn-vdn", {"exploration": 0.03, "epochs": 2}),
        pytest.param("ippo", {"per_role": True}, marks=pytest.mark.slow),
        pytest.param("ippo", {"cell": "gru"}, marks=pytest.mark.slow),
    ],
)
def test_each_algorithm_learns_to_remember(name, recipe):
    assert trained(name, Recall, num_agents=2, **recipe).evaluate()["total"] > 90


def test_ippo_learns_a_code_only_if_it_has_a_channel():
    recipe = {"num_agents": 2, "signals": 4, "epochs": 2, "entropy": 0.0}
    talking = trained("ippo", Relay, **recipe)
    muted = trained("ippo", Relay, limit=talking.steps, communication="none", **recipe)
    assert talking.evaluate()["total"] > 90
    assert muted.evaluate()["total"] == pytest.approx(50, abs=7)


def test_every_algorithm_has_a_public_name():
    assert {getattr(rllib, name) for name in rllib.__all__} > set(ALGORITHMS.values())


@pytest.mark.parametrize(
    "option", [{"lr": 0.1}, {"train_batch_size_per_learner": 9}, {"env_config": {"signals": 0}}]
)
def test_an_rllib_option_that_would_be_ignored_is_refused(option):
    config = IPPO.get_default_config().with_recipe(steps=1)
    IPPO.get_default_config().update_from_dict(config.to_dict()).validate()  # as Tune passes it
    with pytest.raises(UserError, match="no effect here: use with_recipe"):
        config.update_from_dict(option).validate()


def state_of(algorithm):
    return algorithm.steps, algorithm.learner_group.get_weights(), algorithm.optimizer_state()


def test_an_rllib_checkpoint_restores_the_run_and_samples_with_its_weights(tmp_path):
    first = build("ippo", Recall, steps=10**6, minibatches=1, learning_rate=0.05)
    for _ in range(3):
        first.train()
    second = IPPO.from_checkpoint(first.save_to_path(tmp_path))

    np.testing.assert_equal(state_of(second), state_of(first))
    learned = second.train()["learners"]["default_policy"]
    assert learned["kl"] < 1e-6  # on the first minibatch, sampled and recomputed chances agree
    assert len({it.env_runner.sampler.lanes[0].env.game.seed for it in (first, second)}) == 2


def test_an_rllib_checkpoint_keeps_the_drills_levels(tmp_path):
    config = IPPO.get_default_config().with_recipe(**QUICK, steps=10**6)
    first = config.with_recipe(drill="well", adaptive_levels=True).build_algo()
    first.history.levels = {"well": Level(level=3, played=7, won=2)}
    assert IPPO.from_checkpoint(first.save_to_path(tmp_path)).history.levels == first.history.levels


def test_a_run_that_diverges_stops():
    algorithm = build("ippo", Recall, steps=10**6)
    algorithm._on_learners(lambda it: it.network.critic[0].bias.data.fill_(np.nan))
    with pytest.raises(UserError, match="diverged"):
        algorithm.train()


def test_callbacks_fire_or_are_refused():
    class OnEpisodes(RLlibCallback):
        def on_episode_end(self, **_):
            pass

    for given in ({"callbacks_class": OnEpisodes}, {"on_sample_end": print}):
        with pytest.raises(UserError, match="never be called"):
            IPPO.get_default_config().with_recipe(steps=1).callbacks(**given).validate()
    heard, config = [], IPPO.get_default_config().with_recipe(**QUICK, steps=10**6)
    config.callbacks(on_train_result=lambda result, **_: heard.append(result["learners"]))
    config.build_algo().train()
    assert "kl" in heard[0]["default_policy"]


def test_two_learners_on_one_gpu_are_refused():
    config = IPPO.get_default_config().with_recipe(steps=1)
    with pytest.raises(UserError, match="cannot share a GPU"):
        config.learners(num_learners=2, num_gpus_per_learner=0.5).validate()


def test_a_runner_with_a_gpu_plays_a_copy_with_the_latest_weights(monkeypatch):
    monkeypatch.setattr(runner, "GPU", "cpu")  # this checks the copying, and nothing of CUDA
    config = IPPO.get_default_config().with_recipe(**QUICK | {"minibatches": 1}, steps=10**6)
    config.vector_env = Recall
    algorithm = config.env_runners(num_gpus_per_env_runner=1).build_algo()
    results = [algorithm.train()["learners"]["default_policy"] for _ in range(3)]
    assert algorithm.env_runner.gpu_network not in (None, algorithm.network())
    assert results[-1]["kl"] < 1e-7


@pytest.mark.parametrize("start", [2**31 - 100, 2**32 - 100, 2**40 + 1])
def test_counters_and_the_schedule_are_exact_for_huge_counts(start):
    donor, algorithm = (build("ippo", Recall, steps=4 * start) for _ in range(2))
    donor.train()
    algorithm.continue_from(donor.network(), donor.optimizer_state(), start, {})
    result = algorithm.train()
    # Two of the ten calls only reset the worlds.
    assert result["num_env_steps_sampled_lifetime"] == algorithm.steps == start + 128 * 8
    assert result["learners"]["default_policy"]["learning_rate"] == pytest.approx(0.005 * 0.75)
