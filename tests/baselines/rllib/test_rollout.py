import numpy as np
import pytest

import craftworld
from craftworld.rules import ACHIEVEMENTS
from craftworld.rules.scoring import family_scores
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.learning.episodes import FIGURES, summarise
from craftworld_baselines.rllib.learning.rollout import EVALUATION_SEED, evaluate
from craftworld_baselines.rllib.learning.training_env import training_seed
from craftworld_baselines.rllib.networks.catalogue import new_network
from craftworld_baselines.rllib.policies.snapshot import Header, Snapshot
from tests.baselines.rllib.lanes import lane_of
from tests.baselines.rllib.tasks import Recall


def config_of(**values):
    return TrainConfig.of(**{"algorithm": "ippo", "steps": 100, "width": 32} | values)


def fragments(make_env, config, count=1):
    network, lane = lane_of(config, 4, 5, make_env=make_env)
    return network, [lane.collect(progress=0) for _ in range(count)]


def outputs_of(network, batch):
    return network(batch), batch


def test_the_call_that_only_resets_is_neither_counted_nor_learned_from():
    _, (rollout,) = fragments(craftworld.vector_env, config_of(max_steps=3, horizon=9))
    assert rollout.batch["real"].tolist() == [[1, 1, 1, 0, 1, 1, 1, 0, 1]] * 4
    assert rollout.batch["first"].tolist() == [[1, 0, 0, 0, 1, 0, 0, 0, 1]] * 4
    assert rollout.steps == 4 * 7
    assert rollout.episodes["episode_steps"].tolist() == [3] * 8


def test_the_games_time_limit_bootstraps_from_the_final_observation():
    config = config_of(max_steps=1, horizon=2, gamma=0.5)
    network, (rollout,) = fragments(craftworld.vector_env, config)
    env = craftworld.vector_env(num_worlds=4, max_steps=1, observation="bytes")
    env.reset(seed=5)
    rewards = env.step(rollout.batch["choices"][:, 0].reshape(-1, 2).numpy())[1].reshape(4, 3)
    final = outputs_of(network, rollout.batch)[0].values[:, 1].detach().numpy()
    np.testing.assert_allclose(rollout.batch["targets"][:, 0], rewards + 0.5 * final, atol=1e-5)


def test_a_mission_s_time_limit_is_final_and_its_score_is_noted():
    config = config_of(mission="sextet", max_steps=1, horizon=2)
    _, (rollout,) = fragments(craftworld.vector_env, config)
    np.testing.assert_allclose(rollout.batch["targets"][:, 0], 0, atol=1e-6)
    assert summarise(config, rollout.episodes)["mission_score"] == 0


def test_a_real_end_does_not_bootstrap():
    _, (rollout,) = fragments(Recall, config_of(horizon=6))
    assert set(rollout.batch["targets"][:, Recall.length - 1].numpy().round(4).ravel()) == {0, 1}


@pytest.mark.parametrize(
    "settings", [{}, {"signals": 0}, {"num_agents": 1}, {"num_agents": 8, "per_role": True}]
)
def test_learning_recomputes_the_chances_that_sampling_used(settings):
    config = config_of(max_steps=10, horizon=8, **settings)
    network, rollouts = fragments(craftworld.vector_env, config, count=2)
    assert rollouts[1].batch["memory"].any()
    assert network.losses(*outputs_of(network, rollouts[1].batch))["kl"].abs() < 1e-7


def test_evaluation_reports_each_worlds_first_episode_as_the_game_scored_it():
    moves = []

    def recording(**settings):
        env = craftworld.vector_env(**settings)
        step = env.step
        env.step = lambda chosen: moves.append(chosen.reshape(6, 3, 2).copy()) or step(chosen)
        return env

    figures = evaluate(recording, new_network(config_of()), episodes=6)

    assert len(set(figures["episode_steps"])) > 1
    for world, episode in enumerate(figures):
        env = craftworld.parallel_env(observation="bytes")
        env.reset(seed=EVALUATION_SEED + world)
        earned = 0
        for step in moves[: int(episode["episode_steps"])]:
            _, rewards, *_, infos = env.step(dict(zip(env.agents, step[world], strict=True)))
            earned += sum(rewards.values()) / 3
        names = infos["agent_0"]["achievements"]
        expected = infos["agent_0"]["score"] | {"return": earned}
        expected |= {f"family/{name}": it for name, it in family_scores(names).items()}
        expected |= {f"achievement/{row.name}": 100 * (row.name in names) for row in ACHIEVEMENTS}
        logged = summarise(config_of(), figures[[world]])
        assert {name: logged[name] for name in expected} == pytest.approx(expected, abs=1e-4)


def test_kept_lanes_evaluate_as_new_ones_do():
    network, kept = new_network(config_of(features="mission", drills="well", max_steps=60)), {}
    first = evaluate(craftworld.vector_env, network, 3, kept=kept)
    lanes = dict(kept)
    again = evaluate(craftworld.vector_env, network, 3, kept=kept)
    assert len(lanes) == 2 and kept == lanes
    assert first.tobytes() == again.tobytes()


def test_a_checkpoint_plays_as_its_network_did_in_training(tmp_path):
    # With no exploration the moves are certain, so the two routes must agree to the step.
    config = config_of(algorithm="pqn-vdn", final_epsilon=0.0, max_steps=400)
    network = new_network(config)
    Snapshot(Header(recipe=config), network).save(tmp_path / "policy.safetensors")
    played = craftworld.evaluate(
        f"checkpoint:{tmp_path}", episodes=2, seed=EVALUATION_SEED, max_steps=400, jobs=1
    ).episodes
    figures = evaluate(craftworld.vector_env, network, episodes=2)
    assert len(set(figures["episode_steps"])) == 2
    found = [[it.base, it.coordination, it.total, it.steps] for it in played]
    np.testing.assert_allclose(found, figures[list(FIGURES)].tolist(), atol=1e-4)


def test_training_evaluation_and_the_protocol_share_no_seed():
    starts = [(seed, runner, steps) for seed in (0, 1) for runner in (0, 1) for steps in (0, 2**32)]
    seeds = sorted(training_seed(config_of(seed=seed), *rest) for seed, *rest in starts)
    assert np.diff([craftworld.PROTOCOL_SEEDS[-1], EVALUATION_SEED, *seeds]).min() > 2**16
