import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import craftworld
from craftworld.errors import UserError

ID = "craftworld:CraftWorld-v1"


class Northbound:
    def __init__(self, seat, settings, rng):
        self.seat = seat

    def act(self, observation, inbox):
        heard = craftworld.unpack(observation)["teammates"]["signal"].max()
        return craftworld.Turn("north", signal=heard or self.seat)


def trace(env, steps=20):
    return [(obs.tobytes(), *rest[:3]) for obs, *rest in (env.step(n % 6) for n in range(steps))]


@pytest.mark.parametrize(
    "settings", [{}, {"num_agents": 1, "signals": 0}, {"observation": "bytes", "num_agents": 8}]
)
def test_gymnasiums_own_check_passes(settings):
    check_env(gymnasium.make(ID, **settings).unwrapped, skip_render_check=True)


def test_it_is_the_first_seat_of_the_same_world():
    one, every = gymnasium.make(ID, teammates=Northbound), craftworld.parallel_env()
    assert np.array_equal(one.reset(seed=3)[0], every.reset(seed=3)[0]["agent_0"])
    observation, reward, *_, info = one.step([5, 7])
    observations, rewards, *_, infos = every.step(
        {"agent_0": [5, 7], "agent_1": [1, 1], "agent_2": [1, 2]}
    )
    assert np.array_equal(observation, observations["agent_0"]) and reward == rewards["agent_0"]
    assert np.array_equal(info["action_mask"][0], infos["agent_0"]["action_mask"][0])
    assert np.array_equal(one.reset()[0], every.reset()[0]["agent_0"])


def test_teammates_hear_the_seat_and_can_differ():
    env = gymnasium.make(ID, teammates=["random", Northbound], observation="bytes")
    env.reset(seed=0)
    heard = [craftworld.unpack(env.step([0, 9])[0])["teammates"]["signal"][:2] for _ in range(2)]
    assert np.array_equal(heard, [[0, 2], [0, 9]])


def test_scripted_teammates_score_for_an_idle_seat():
    env = gymnasium.make(ID, max_steps=60)
    env.reset(seed=0)
    *_, (_, _, terminated, truncated, info) = (env.step(0) for _ in range(60))
    assert (terminated, truncated) == (False, True)
    assert info["score"]["total"] > 0 and info["achievements"]
    with pytest.raises(UserError, match="the episode is over"):
        env.step(0)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_alike_and_a_bad_action_changes_nothing(duplicate):
    env = gymnasium.make(ID, teammates="scripted,random")
    env.reset(seed=1)
    trace(env)
    twin = duplicate(env)
    with pytest.raises(UserError, match="bad action 99"):
        env.step(99)
    assert trace(env) == trace(twin)


def test_gymnasium_can_vectorise_it():
    envs = gymnasium.make_vec(ID, 2, teammates="random", max_steps=2)
    observations, _ = envs.reset(seed=0)
    assert not np.array_equal(*observations)
    ends = [envs.step(envs.action_space.sample())[3].tolist() for _ in range(3)]
    assert ends == [[False] * 2, [True] * 2, [False] * 2]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"teammates": "random,random,random"}, "names 3 players for the 2 other seats"),
        ({"teammates": "scriptd"}, "did you mean 'scripted'"),
        ({"options": {"api_base": "x"}}, "takes the option 'api_base'"),
        ({"dificulty": "hard"}, "did you mean 'difficulty'"),
    ],
)
def test_a_mistake_is_named(settings, cause):
    with pytest.raises(UserError, match=cause):
        gymnasium.make(ID, **settings)
