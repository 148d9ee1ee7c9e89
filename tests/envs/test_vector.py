import copy

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import craftworld
from craftworld.errors import UserError
from craftworld.settings import MAX_SEED
from tests.envs.playing import by_agent, script, starve

ACTIONS = len(craftworld.ACTIONS)


@pytest.mark.parametrize(
    "settings",
    [
        {"observation": "bytes"},
        {"num_agents": 8, "communication": "delay:2", "shared_reward": True},
        {"num_agents": 1, "observation": "bytes", "difficulty": "none"},
    ],
)
@pytest.mark.parametrize("copies", [True, False])
def test_each_world_matches_a_single_env_across_episode_ends(settings, copies):
    settings = {"max_steps": 25, **settings}
    vector = craftworld.vector_env(3, copy=copies, **settings)
    singles = [craftworld.parallel_env(**settings) for _ in range(3)]
    seats, ends = len(singles[0].possible_agents), np.zeros(2, int)
    firsts = [list(env.reset(seed=7 + i)[0].values()) for i, env in enumerate(singles)]
    assert np.array_equal(vector.reset(seed=7)[0], np.concatenate(firsts))
    for world in (vector._worlds[1], singles[1]._game.world):  # so that the ends fall apart
        starve(world, *range(seats))

    for moves in script(80, 3 * seats):
        *arrays, infos = vector.step(moves)
        for index, env in enumerate(singles):
            rows = slice(index * seats, (index + 1) * seats)
            if env.agents:
                *parts, single_infos = env.step(by_agent(env, moves[rows]))
            else:
                observations, single_infos = env.reset()
                parts = [observations, *[by_agent(env, [0] * seats)] * 3]
            for array, part in zip(arrays, parts, strict=True):
                assert np.array_equal(array[rows], list(part.values()))
            masks = [info["action_mask"][0] for info in single_infos.values()]
            assert np.array_equal(infos["action_mask"][rows], masks)
            assert np.array_equal(vector.state()[index], env.state())
            has_score = infos.get("_score", np.zeros(3 * seats))[rows]
            assert (has_score == (not env.agents)).all()
            for name, value in single_infos["agent_0"].get("score", {}).items():
                assert infos["score"][name][rows] == pytest.approx([value] * seats)
        ends += [array.any() for array in arrays[2:]]
    assert ends.all()


def test_an_ended_world_reports_its_score():
    env = craftworld.vector_env(32, max_steps=60, difficulty="none", observation="bytes")
    env.reset(seed=0)
    *_, (observations, *_, infos) = (env.step(moves) for moves in script(60, env.num_envs))
    points = np.array([row.points for row in craftworld.ACHIEVEMENTS])
    totals = 100 * craftworld.unpack(observations)["achievements"] @ points / points.sum()
    assert totals.any() and infos["score"]["total"] == pytest.approx(totals)


def test_it_describes_itself_as_gymnasium_expects():
    env = craftworld.vector_env(2, max_steps=3)
    observations, infos = env.reset(seed=0)
    assert (env.num_envs, env.metadata["autoreset_mode"]) == (6, AutoresetMode.NEXT_STEP)
    assert observations in env.observation_space and env.state()[0] in env.state_space
    assert infos["action_mask"].shape == (6, ACTIONS)
    counted = RecordEpisodeStatistics(env)
    counted.reset(seed=0)
    *_, infos = [counted.step(env.action_space.sample()) for _ in range(7)][-1]
    assert infos["episode"]["l"].tolist() == [3] * 6


@pytest.mark.parametrize("observation", ["floats", "bytes"])
def test_what_a_step_gave_survives_later_steps_unless_buffers_are_reused(observation):
    env = craftworld.vector_env(2, max_steps=2, observation=observation)
    env.reset(seed=0)
    kept = [(env.step(moves), env.state()) for moves in script(2, 6)]
    copied = copy.deepcopy(kept)
    env.step(script(1, 6)[0])
    np.testing.assert_equal(kept, copied)
    env = craftworld.vector_env(2, copy=False, observation=observation)
    assert np.shares_memory(env.reset(seed=0)[0], env.step(np.zeros(6, int))[0])


def test_bare_actions_are_silent_even_after_signals():
    env = craftworld.vector_env(1, observation="bytes")
    env.reset(seed=0)
    heard = [env.step(moves)[0] for moves in ([[0, 3]] * 3, [0] * 3)]
    assert craftworld.unpack(heard)["teammates"]["signal"].max(axis=(1, 2)).tolist() == [3, 0]


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ([0, 0, ACTIONS], "for row 2"),
        ([[0, 0], [0, 16], [0, 0]], "for row 1"),
        ([-1, 0, 0], "for row 0"),
        (np.array([0, 2**63 + 1, 0], np.uint64), "for row 1"),
        (np.array([0, 2**32, 0]), "for row 1"),
        ([0, 0], r"shaped \(2,\)"),
        ([0.0, 0, 0], "float64"),
        ([[0], [0, 1], 0], "shape"),
    ],
)
def test_bad_actions_are_refused_before_anything_changes(actions, cause):
    env = craftworld.vector_env(1)
    env.reset(seed=0)
    before = env._worlds.view(np.uint8).copy()
    with pytest.raises(ValueError, match=cause):
        env.step(actions)
    assert np.array_equal(env._worlds.view(np.uint8), before)


def test_resets_with_no_seed_give_new_worlds_that_follow_from_the_last():
    def worlds(seed):
        env = craftworld.vector_env(4, observation="bytes")
        resets = [env.reset(seed=seed)[0], env.reset()[0], env.reset()[0]]
        return [rows.tobytes() for rows in np.reshape(resets, (12, -1))]

    assert worlds(0) == worlds(0)
    assert len(set(worlds(0) + worlds(None) + worlds(None))) == 36


@pytest.mark.parametrize("seed", [-1, MAX_SEED, 1.5, "1", [1], [1, -2], [1, "2"], [[1], [2]]])
def test_a_bad_seed_is_named(seed):
    with pytest.raises(UserError, match="bad seed"):
        craftworld.vector_env(2).reset(seed=seed)


@pytest.mark.parametrize("name", ["num_worlds", "threads"])
@pytest.mark.parametrize("value", [0, 2.0, 10**9])
def test_a_bad_size_is_named(name, value):
    with pytest.raises(UserError, match=f"bad {name}"):
        craftworld.vector_env(**{name: value})


def test_gymnasiums_word_for_the_size_is_not_taken_for_num_agents():
    with pytest.raises(UserError, match="use num_worlds"):
        craftworld.vector_env(num_envs=2)
