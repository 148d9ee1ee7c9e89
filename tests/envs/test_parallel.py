import copy

import numpy as np
import pytest
from gymnasium import spaces
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test

import craftworld
from craftworld.envs.parallel import CraftWorld
from craftworld.errors import UserError
from craftworld.rules.constants import STARVE_STEPS
from craftworld.rules.observation import OBSERVATION_SIZE, Status
from craftworld.rules.scoring import score
from tests.engine.scene import Scene
from tests.envs.playing import by_agent, idle, script, starve, trace

ACTIONS = len(craftworld.ACTIONS)
each_team_size = pytest.mark.parametrize("agents", [1, 3, 8])


@each_team_size
@pytest.mark.parametrize("settings", [{}, {"signals": 0, "observation": "bytes"}])
@pytest.mark.filterwarnings("ignore:Action space for each agent probably")  # advice on style
@pytest.mark.filterwarnings("error::UserWarning")  # it reports some faults only as warnings
def test_pettingzoos_own_checks_pass(agents, settings):
    settings = {"num_agents": agents, "max_steps": 20, **settings}
    parallel_api_test(craftworld.parallel_env(**settings), 30)
    parallel_seed_test(lambda: craftworld.parallel_env(**settings), 15)
    api_test(craftworld.env(**settings), 30)
    seed_test(lambda: craftworld.env(**settings), 15)


class Rescue(CraftWorld):
    """Whatever is chosen, seat 1 starves and seat 0 revives it."""

    def reset(self, seed=None, options=None):
        super().reset(seed)
        self._game = game = Scene("01", max_steps=12).give(0, ration=1).game
        starve(game.world, 1)
        return self._observations(game), self._infos(game)

    def _play(self, game, actions):
        game.step([craftworld.ACTIONS.index("interact"), 0])
        self.statuses.append(game.world.agents[1].status)
        assert self.agents == self.possible_agents


@pytest.mark.filterwarnings("error")
def test_a_downed_agent_is_never_done_so_it_can_come_back():
    env = Rescue(num_agents=2)
    env.statuses = []
    parallel_api_test(env, 20)
    assert Status.DOWN in env.statuses and env.statuses[-1] == Status.UP


@each_team_size
def test_the_spaces_hold_what_comes(agents):
    for observation in ("floats", "bytes"):
        env = craftworld.parallel_env(num_agents=agents, observation=observation)
        observations, _ = env.reset(seed=0)
        assert list(observations) == [f"agent_{seat}" for seat in range(agents)]
        assert all(seen in env.observation_space(name) for name, seen in observations.items())
        assert env.state() in env.state_space
        assert np.array_equal(env.state(), np.concatenate(list(observations.values())))
    assert observations["agent_0"].shape == (OBSERVATION_SIZE,)


@pytest.mark.parametrize(
    ("settings", "space"),
    [
        ({}, spaces.MultiDiscrete([ACTIONS, 16])),
        ({"communication": "none"}, spaces.MultiDiscrete([ACTIONS, 16])),
        ({"signals": 1}, spaces.MultiDiscrete([ACTIONS, 1])),
        ({"signals": 0}, spaces.Discrete(ACTIONS)),
    ],
)
def test_the_action_space_samples_under_the_mask(settings, space):
    env = craftworld.parallel_env(observation="bytes", **settings)
    observations, infos = env.reset(seed=0)
    assert env.action_space("agent_0") == space
    space.seed(0)
    drawn = {np.ravel(space.sample(infos["agent_0"]["action_mask"]))[0] for _ in range(300)}
    assert drawn == set(np.flatnonzero(craftworld.unpack(observations["agent_0"])["legal"]))


@pytest.mark.parametrize("move", [2, np.int32(2), np.array(2), (2, 0), [np.uint8(2), 0]])
def test_an_action_can_be_spelt_in_many_ways(move):
    def after(move):
        env = craftworld.parallel_env(num_agents=1)
        env.reset(seed=0)
        return trace(env, [[move]])

    assert after(move) == after(np.array([2, 0])) != after(1)


@pytest.mark.parametrize(
    "move",
    [ACTIONS, -1, 2**70, 1.0, True, "north", None, [1], [1, 16], [1, -1], [1, 2, 3], np.ones(2)],
    ids=repr,
)
def test_a_bad_action_is_refused_before_anything_changes(move):
    env, turns = craftworld.parallel_env(), craftworld.env()
    env.reset(seed=0)
    turns.reset(seed=0)
    before = env._game.digest()
    with pytest.raises(ValueError, match=r"^bad action .* for agent_2: use a whole number.*$"):
        env.step({"agent_0": 1, "agent_1": 1, "agent_2": move})
    with pytest.raises(ValueError, match=r"^bad action .* for agent_0"):
        turns.step(move)
    assert env._game.digest() == before and turns.agent_selection == "agent_0"


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ({"agent_0": 0}, "agent_1 was given no action"),
        ({"agent_0": 0, "agent_1": 0, "agent_2": 0}, "unknown agent 'agent_2'"),
        ([0, 0], "must be a dict, not list"),
    ],
)
def test_a_missing_or_unknown_agent_is_named(actions, cause):
    env = craftworld.parallel_env(num_agents=2)
    env.reset(seed=0)
    with pytest.raises(ValueError, match=cause):
        env.step(actions)
    assert env._game.steps == 0


@pytest.mark.parametrize("make", [craftworld.parallel_env, craftworld.env, craftworld.vector_env])
def test_stepping_before_a_reset_says_so(make):
    with pytest.raises(UserError, match=r"call reset\(\) first"):
        make().step(0)


def test_a_turn_after_the_last_agent_has_left_says_so():
    env = craftworld.env(max_steps=1)
    env.reset(seed=0)
    for name in env.agent_iter():
        env.step(None if env.truncations[name] else 0)
    with pytest.raises(UserError, match="the episode is over"):
        env.step(0)


def test_what_a_step_gave_survives_later_steps_and_is_the_callers_to_change():
    for observation in ("floats", "bytes"):
        env, twin = (craftworld.parallel_env(observation=observation) for _ in range(2))
        kept, moves = [env.reset(seed=0), env.step(idle(env))], script(10)
        twin.reset(seed=0)
        observations, *_, infos = twin.step(idle(env))
        for array in (observations["agent_0"], *infos["agent_0"]["action_mask"]):
            array[:] = 0
        copied = copy.deepcopy(kept)
        assert np.array_equal(env.state(), twin.state())
        assert trace(env, moves) == trace(twin, moves)
        np.testing.assert_equal(kept, copied)


def endings(env):
    """Play to the end, and return each step's (terminated, truncated) and the last infos."""
    flags = []
    while env.agents:
        *_, terminated, truncated, infos = env.step(idle(env))
        (pair,) = set(zip(terminated.values(), truncated.values(), strict=True))
        assert ("score" in infos["agent_0"]) == any(pair)
        flags.append(pair)
    return flags, infos


@pytest.mark.parametrize(
    ("downed", "spare_steps", "last"),
    [((0, 1, 2), 5, (True, False)), ((0, 1), 0, (False, True)), ((0, 1, 2), 0, (True, False))],
    ids=["team wipe", "time-out", "wipe on the last step"],
)
def test_an_episode_ends_once(downed, spare_steps, last):
    steps = STARVE_STEPS
    env = craftworld.parallel_env(max_steps=steps + spare_steps)
    env.reset(seed=0)
    starve(env._game.world, *downed)
    assert endings(env)[0] == [(False, False)] * (steps - 1) + [last]
    with pytest.raises(UserError, match="the episode is over"):
        env.step(idle(env))


def test_the_last_step_gives_the_teams_score():
    env = craftworld.parallel_env(num_agents=2)
    env.reset()
    env._game = Scene("0T1", max_steps=3).game
    env.step(by_agent(env, [craftworld.ACTIONS.index("interact"), 0]))
    for info in endings(env)[1].values():
        assert info["achievements"] == ["collect_wood"]
        assert info["score"] == score(["collect_wood"])


def test_turn_by_turn_play_is_the_same_game():
    moves = script(30)
    env, turns = craftworld.parallel_env(max_steps=30), craftworld.env(max_steps=30)
    env.reset(seed=2)
    turns.reset(seed=2)
    returns = sum(sum(env.step(by_agent(env, step))[1].values()) for step in moves)
    queue, buffer, turn_returns = iter(moves.reshape(-1, 2)), np.zeros(2, int), 0
    for _ in turns.agent_iter():
        _, reward, terminated, truncated, _ = turns.last()
        turn_returns += reward
        buffer[:] = next(queue, 0)
        turns.step(None if terminated or truncated else buffer)
    assert np.array_equal(turns.state(), env.state())
    assert turn_returns == pytest.approx(returns)


def test_a_reset_with_no_seed_follows_from_the_last_and_avoids_the_protocol():
    def seeds(first):
        env = craftworld.parallel_env()
        env.reset(seed=first)
        return [(env.reset(), env._game.seed)[1] for _ in range(20)]

    following = seeds(craftworld.PROTOCOL_SEEDS[0])
    assert following == seeds(craftworld.PROTOCOL_SEEDS[0])
    assert len(set(following + seeds(None) + seeds(None))) == 60
    assert min(following + seeds(None)) > max(craftworld.PROTOCOL_SEEDS)


@pytest.mark.parametrize(
    "look", [lambda it: it.last(), lambda it: it.observe("agent_0"), lambda it: it.agent_iter()]
)
def test_looking_at_the_aec_form_before_a_reset_says_so(look):
    with pytest.raises(UserError, match=r"call reset\(\) first"):
        look(craftworld.env())
