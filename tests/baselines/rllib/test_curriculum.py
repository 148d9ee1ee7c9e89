import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import craftworld
from craftworld.rules import ACTION, TASK
from craftworld.rules.actions import Outcome
from craftworld.rules.drills import DRILL
from craftworld.rules.observation import OBSERVATION, as_records
from craftworld.simulation.game import Game
from craftworld_baselines.rllib.aids.curriculum import (
    ORDINARY,
    Level,
    assign,
    drill_share,
    next_levels,
    starting_levels,
)
from craftworld_baselines.rllib.aids.shaping import SHAPING_STATE, shape, shaping_weights
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.learning.episodes import EPISODE, most_recent, summarise
from craftworld_baselines.rllib.learning.rollout import evaluate
from craftworld_baselines.rllib.networks.catalogue import new_network
from craftworld_baselines.scripted.drill_player import scripted_agent
from tests.baselines.rllib.lanes import lane_of

WELL, LOCK = DRILL["well"], DRILL["rune_lock"]


def config_of(**values):
    return TrainConfig.of(**{"algorithm": "ippo", "steps": 100, "width": 32} | values)


def played(drill, level, won, lost):
    episodes = np.zeros(won + lost, EPISODE)
    episodes["drill"], episodes["level"], episodes["success"][:won] = drill, level, True
    return episodes


@pytest.mark.parametrize(
    ("level", "won", "lost", "after"),
    [
        (2, 100, 100, Level(level=3)),
        (2, 99, 101, Level(level=2)),
        (2, 19, 181, Level(level=1)),
        (2, 150, 49, Level(level=2, played=199, won=150)),
        (0, 0, 200, Level(level=0)),
        (5, 200, 0, Level(level=5)),
    ],
)
def test_a_level_rises_and_falls_with_its_own_episodes(level, won, lost, after):
    config = config_of(drills="well", adaptive_levels=True)
    others = [played(WELL, level - 1, 500, 0), played(LOCK, level, 0, 500)]
    episodes = np.concatenate([played(WELL, level, won, lost), *others])
    assert next_levels(config, {"well": Level(level=level)}, episodes) == {"well": after}


def test_another_runs_levels_are_kept_where_they_apply():
    earlier = {"well": Level(level=2, played=9), "hoist": Level(level=5), "swap": Level(level=1)}
    config = config_of(drills="well,hoist,brute", adaptive_levels=True, top_level=3)
    expected = {"well": earlier["well"], "hoist": Level(level=3), "brute": Level()}
    assert starting_levels(config, earlier) == expected
    assert starting_levels(config_of(drills="well"), earlier) == {}


def test_drills_come_first_and_then_fall_to_their_share():
    config = config_of(drills="all", drills_first=100, drill_share=0.2)
    shares = [drill_share(config, steps) for steps in (0, 100, 150, 200, 10**9)]
    assert shares == pytest.approx([1, 1, 0.6, 0.2, 0.2])


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 9), st.integers(0, 10))
def test_worlds_are_shared_out_as_the_settings_say(level, tenths):
    config = config_of(
        drills="well,well,rune_lock",
        drill_share=tenths / 10,
        drills_first=1,
        adaptive_levels=True,
        worlds=3000,
    )
    levels = {"well": Level(level=level), "rune_lock": Level()}
    drills, given_levels = assign(config, levels, 2, np.arange(3000), np.random.default_rng(0))
    counts = [(drills == it).sum() for it in (WELL, LOCK, ORDINARY)]
    assert counts == [200 * tenths, 100 * tenths, 3000 - 300 * tenths]
    assert not given_levels[drills == LOCK].any()
    if tenths and level:
        assert set(given_levels[drills == WELL]) == set(range(level + 1))
        assert (given_levels[drills == WELL] == level).mean() == pytest.approx(0.7, abs=0.1)


@torch.inference_mode()
def test_each_episode_is_noted_under_the_drill_and_level_that_the_game_played():
    config = config_of(drills="all", max_steps=5, adaptive_levels=True, worlds=32, drills_first=1)
    _, lane = lane_of(config, 32, steps=1)
    worlds, drills = lane.env, set()
    for step in range(30):
        worlds.follow(step % 7 < 3 and 2, dict.fromkeys(DRILL, Level(level=step % 4)))
        lane.play(0)
        infos = worlds._unnoted
        noted = worlds.take_episodes()
        noted = noted[noted["drill"] != ORDINARY]
        rows = np.flatnonzero(infos.get("_success", []))[::3]
        assert len(noted) == len(rows)
        for ours, theirs in (("drill", "drill"), ("level", "drill_level"), ("success", "success")):
            assert noted[ours].tolist() == [infos[theirs][row] for row in rows]
        drills |= set(noted["drill"])
    assert len(drills) > 9


def test_a_drills_time_limit_is_final_and_an_ordinary_ones_is_not():
    config = config_of(drills="well", max_steps=1, horizon=2)
    _network, lane = lane_of(config, [0, 511])
    targets = lane.collect(progress=0).batch["targets"][:, 0].numpy()
    np.testing.assert_allclose(targets[0], 0, atol=1e-6)
    assert (np.abs(targets[1]) > 1e-3).all()


def test_the_listener_is_told_the_secret_that_a_teammate_saw_one_step_earlier():
    config = config_of(drill="rune_lock", drill_level=0, listener_loss=1.0, horizon=60)
    _network, lane = lane_of(config, 64)
    batch = lane.collect(progress=0).batch
    secrets, told = batch["secrets"][:, :-1], batch["told"][:, 1:]
    expected = secrets.amax(-1, keepdim=True) * (secrets == 0) * ~batch["first"][:, 1:, None]
    assert told.any()
    np.testing.assert_array_equal(told, expected)


def shaping(config, drill):
    """Return a function that gives a world's shaped rewards, step by step."""
    state = np.zeros(1, SHAPING_STATE)[0]
    state["off_lanes"] = -1

    def step(team, reward=0.0, first=False):
        rewards = np.full(3, reward, np.float32)
        shape(rewards, team, drill, first, state, shaping_weights(config))
        return rewards

    return step


def test_shaping_pays_for_each_advance_once():
    config = config_of(drills="all", drill_reward=3.0, shaping=10.0, wrong_answer_penalty=0.5)
    shaped = shaping(config, LOCK)

    def step(outcome, progress, reward=0.0, first=False, task="rune_lock"):
        seen = np.zeros((1, 3), OBSERVATION)
        seen["outcome"][:, 0], seen["detail"][:, 0] = outcome, TASK[task]
        entry = seen["tasks"][:, 0, 1]
        entry["kind"], entry["progress"], entry["goal"] = TASK[task], progress, 4
        return shaped(seen[0], reward, first).round(4).tolist()

    assert step(Outcome.STARTED, 1, task="warden") == [0, 0, 0]
    assert step(Outcome.STARTED, 0) == [2, 2, 2]
    assert step(Outcome.ANSWERED, 1) == [2, 2, 2]
    assert step(Outcome.WRONG, 0) == [-0.5, 0, 0]
    assert step(Outcome.STARTED, 0) == step(Outcome.ANSWERED, 1) == [0, 0, 0]
    assert step(Outcome.ANSWERED, 2) == [2, 2, 2]
    assert step(Outcome.COMPLETED, 0, reward=1.0) == [3, 3, 3]
    assert step(Outcome.NONE, 1, first=True) == [0, 0, 0]
    assert step(Outcome.STARTED, 2) == [4, 4, 4]


def test_drills_that_are_mixed_in_do_not_count_towards_the_games_scores():
    ordinary = played(ORDINARY, 5, 0, 2)
    ordinary["total"] = [10, 20]
    episodes = most_recent(
        np.concatenate([ordinary, played(WELL, 1, 500, 64), played(LOCK, 0, 0, 1)])
    )
    figures = summarise(config_of(drills="all"), episodes)
    assert [figures[name] for name in ("total", "success/well", "drill_score")] == [15, 75, 37.5]


def test_evaluation_plays_the_ordinary_game_and_each_drill_at_the_default_level():
    config = config_of(drills="well,well,rune_lock", top_level=1, max_steps=2)
    episodes = evaluate(craftworld.vector_env, new_network(config), 2)
    assert episodes["drill"].tolist() == [ORDINARY, ORDINARY, WELL, WELL, LOCK, LOCK]
    assert set(episodes["level"]) == {5}


@pytest.mark.parametrize(
    ("drill", "level"), [("causeway", 0), ("causeway", 5), ("swap", 0), ("brute", 5)]
)
def test_a_winning_team_earns_shaping_step_by_step_and_no_more_than_the_setting(drill, level):
    config = config_of(drill=drill, drill_level=level, difficulty="hard", shaping=1.0)
    game, shaped = Game(config.settings, 0), shaping(config, DRILL[drill])
    agents = [scripted_agent(seat, config.settings, np.random.default_rng(0)) for seat in range(3)]
    earned = []
    while not game.done:
        turns = [agent.act(seen, ()) for agent, seen in zip(agents, game.observations, strict=True)]
        game.step([(ACTION.get(turn.action, turn.action), turn.signal) for turn in turns])
        earned.append(shaped(as_records(game.observations)))
    assert game.success
    least, *_, most = np.transpose(earned)[np.sum(earned, 0).argsort()]
    assert np.count_nonzero(least) >= 3
    assert 0.5 < least.sum() <= 1 + 1e-6
    assert (most.sum() > least.sum()) == (drill == "causeway")  # its walker is also paid for lanes
