"""Every drill, mission and space passes the same checks as the ordinary game."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test

import craftworld
from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.teams.team import Team
from craftworld.replay.simulate import write_replay
from craftworld.replay.verify import verify_file
from craftworld.settings import Settings
from tests.envs.playing import by_agent, script

SPACES = {"observation": "dict", "action": "joint"}
VARIANTS = [
    *({"drill": drill.name, "observation": "bytes"} for drill in craftworld.DRILLS),
    *({"drill": drill.name, **SPACES} for drill in craftworld.DRILLS),
    *({"mission": mission.name, "observation": "bytes"} for mission in craftworld.MISSIONS),
    *({"mission": mission.name, **SPACES} for mission in craftworld.MISSIONS),
    {"observation": "dict"},
    {"observation": "bytes", "action": "joint"},
    {"drill": "rune_lock", "drill_level": 0, **SPACES},
    {"signals": 0, **SPACES},
]
SEED, STEPS = 5, 45  # past a drill's end, and so through an autoreset


@pytest.fixture(params=VARIANTS, ids=lambda it: "-".join(map(str, it.values())))
def settings(request):
    return {"difficulty": "hard", "max_steps": 25, **request.param}


def moves_for(settings, rows, seed=0):
    pairs = script(STEPS, rows, seed)
    if settings.get("signals") == 0:
        return pairs[..., 0]
    return pairs @ [16, 1] if settings.get("action") == "joint" else pairs


def rows_of(batch, rows):
    return {key: it[rows] for key, it in batch.items()} if isinstance(batch, dict) else batch[rows]


def play_in_batch(settings, place, threads=1, duplicate=lambda env: env):
    env = craftworld.vector_env(5, threads=threads, **settings)
    env.reset(seed=SEED - place)
    seats = env.settings.num_agents
    rows, steps = slice(seats * place, seats * (place + 1)), []
    others = moves_for(settings, env.num_envs, 1)
    for step, (own, moves) in enumerate(zip(moves_for(settings, seats), others, strict=True)):
        moves[rows] = own
        env = duplicate(env) if step == 3 else env
        *arrays, infos = env.step(moves)
        assert arrays[0] in env.observation_space
        steps.append([rows_of(it, rows) for it in (*arrays, infos["action_mask"])])
    return steps


@pytest.mark.filterwarnings("ignore:(Action|Observation) space for each agent probably")  # style
@pytest.mark.filterwarnings("ignore:Observation is not a NumPy array")  # a dict is not
@pytest.mark.filterwarnings("error::UserWarning")
def test_pettingzoos_checks(settings):
    parallel_api_test(craftworld.parallel_env(**settings), 30)
    parallel_seed_test(lambda: craftworld.parallel_env(**settings), 10)
    api_test(craftworld.env(**settings), 30)


def test_gymnasiums_checks(settings):
    env = gymnasium.make("craftworld:CraftWorld-v1", teammates="random", **settings)
    check_env(env.unwrapped, skip_render_check=True)


def test_any_place_in_a_batch_and_any_copy_plays_as_a_single_world(settings):
    first = play_in_batch(settings, 0)
    np.testing.assert_equal(play_in_batch(settings, 4, duplicate=copy.deepcopy), first)
    unpickled = play_in_batch(settings, 2, duplicate=lambda it: pickle.loads(pickle.dumps(it)))
    np.testing.assert_equal(unpickled, first)

    env = craftworld.parallel_env(**settings)
    env.reset(seed=SEED)
    planned = moves_for(settings, env.num_agents)
    for moves, (observations, *arrays, masks) in zip(planned, first, strict=True):
        env = pickle.loads(pickle.dumps(env)) if env._game.steps == 2 else env
        seen, *parts, infos = env.step(by_agent(env, moves))
        np.testing.assert_equal([list(part.values()) for part in parts], arrays)
        np.testing.assert_equal(seen["agent_1"], rows_of(observations, 1))
        mask = infos["agent_1"]["action_mask"]
        assert np.array_equal(mask[0] if isinstance(mask, tuple) else mask, masks[1])
        if not env.agents:
            break
    assert ("success" in infos["agent_0"]) == ("drill" in settings)
    assert ("mission_score" in infos["agent_0"]) == ("mission" in settings)


@pytest.mark.slow  # threads need a compilation of their own
def test_threads_play_the_same(settings):
    np.testing.assert_equal(play_in_batch(settings, 3, threads=2), play_in_batch(settings, 0))


def test_a_replay_verifies_and_is_the_episode_that_the_environment_plays(settings, tmp_path):
    game_settings = Settings.of(**{key: it for key, it in settings.items() if key not in SPACES})
    episode = Episode(Team.parse("scripted"), game_settings, SEED)
    write_replay(tmp_path / "a.replay", episode.play())
    record = verify_file(tmp_path / "a.replay")

    env = craftworld.parallel_env(**settings)
    env.reset(seed=SEED)
    pairs = np.stack([record.actions, record.signals], axis=-1).astype(int)
    joint = isinstance(env.action_space("agent_0"), gymnasium.spaces.Discrete)
    for moves in pairs @ [game_settings.signals or 1, 1] if joint else pairs:
        *_, infos = env.step(by_agent(env, moves))
    assert not env.agents and env._game.digest() == episode.game.digest()
    assert infos["agent_0"].get("success") == episode.game.success
    assert infos["agent_0"].get("finished") == record.header.finished
    assert infos["agent_0"].get("mission_score") == record.mission_score
