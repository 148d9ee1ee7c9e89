import numpy as np
import pytest

import craftworld
from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.teams.team import Team
from craftworld.rules.constants import STARVE_STEPS
from craftworld.settings import Settings
from tests.envs.playing import by_agent, idle, script, starve

supersuit = pytest.importorskip("supersuit")


def vectorised(copies, **settings):
    env = supersuit.pettingzoo_env_to_vec_env_v1(craftworld.parallel_env(**settings))
    return supersuit.concat_vec_envs_v1(env, copies, base_class="gymnasium")


@pytest.mark.parametrize("seed", [0, None])
def test_copies_get_different_worlds_and_go_on_past_their_ends(seed):
    env = vectorised(3, max_steps=4)
    firsts = [env.reset(seed=seed)[0]]
    for step, moves in enumerate(script(8, 9), start=1):
        observations, _, terminated, truncated, _ = env.step(moves)
        assert (truncated == (step % 4 == 0)).all() and not terminated.any()
        firsts += [observations] * (step % 4 == 0)
    assert len({world.tobytes() for world in np.reshape(firsts, (9, -1))}) == 9


def test_played_replayed_and_wrapped_returns_agree():
    settings = {"max_steps": 60}
    episode = Episode(Team.parse("scripted"), Settings.of(**settings), seed=1)
    played = 0
    while not episode.done:
        episode.step(episode.decide())
        played += episode.game.rewards
    record = episode.record()
    moves = np.stack([record.actions, record.signals], axis=-1)
    raw = craftworld.parallel_env(**settings)
    wrapped = supersuit.frame_stack_v1(craftworld.parallel_env(**settings))
    vector, returns = vectorised(1, **settings), []
    for env in (raw, wrapped):
        env.reset(seed=1)
        returns.append(sum(np.array([*env.step(by_agent(env, m))[1].values()]) for m in moves))
    vector.reset(seed=1)
    returns.append(sum(vector.step(step)[1] for step in moves))
    assert played.any() and np.allclose(returns, played)


@pytest.mark.parametrize(("downed", "spare_steps"), [((0, 1, 2), 5), ((0,), 0), ((0, 1, 2), 0)])
def test_an_episode_ends_under_a_wrapper(downed, spare_steps):
    steps = STARVE_STEPS
    raw = craftworld.parallel_env(max_steps=steps + spare_steps)
    env = supersuit.pettingzoo_env_to_vec_env_v1(supersuit.frame_stack_v1(raw))
    env.reset(seed=0)
    starve(raw._game.world, *downed)
    results = [env.step(list(idle(raw).values())) for _ in range(steps + 1)]
    assert [(ends | cuts).sum() for _, _, ends, cuts, _ in results] == [0] * (steps - 1) + [3, 0]


@pytest.mark.slow
def test_stable_baselines_trains_on_it():
    ppo = pytest.importorskip("stable_baselines3").PPO
    env = supersuit.pettingzoo_env_to_vec_env_v1(craftworld.parallel_env(max_steps=10))
    env = supersuit.concat_vec_envs_v1(env, 2, base_class="stable_baselines3")
    model = ppo("MlpPolicy", env, n_steps=16, batch_size=96, n_epochs=1).learn(96)
    assert model.num_timesteps == 96
