"""Where missions start, what they pay, and how they end. Checks of starts use only the map."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy import ndimage
from scipy.stats import chisquare

import craftworld
from craftworld.errors import UserError
from craftworld.rules import ACTION, GOOD, GOODS, TASK, TASKS
from craftworld.rules import constants as rule
from craftworld.rules.drills import step_limit
from craftworld.rules.missions import MISSION_TASKS, MISSIONS
from craftworld.rules.observation import Status
from craftworld.settings import MISSION_NAMES, Settings
from craftworld.simulation.game import Game
from tests.engine import surveyor
from tests.engine.invariants import broken_invariants
from tests.envs.playing import starve

each_mission = pytest.mark.parametrize("mission", MISSIONS, ids=lambda mission: mission.name)
many_seeds = pytest.mark.parametrize("count", [250, pytest.param(10_000, marks=pytest.mark.slow)])
APART = {"trio": (16, 26), "sextet": (12, 2 * rule.SIDE)}
WAIT, INTERACT = ACTION["wait"], ACTION["interact"]


def batches(mission, count):
    env = craftworld.vector_env(250, observation="bytes", mission=mission.name)
    for seed in range(0, count, env.num_worlds):
        env.reset(seed=seed)
        yield env._worlds


def test_the_table():
    assert craftworld.MISSIONS is MISSIONS
    assert [it[:3] for it in MISSIONS] == [("trio", 3, 200), ("sextet", 6, 100)]
    assert tuple(it.name for it in MISSIONS) == MISSION_NAMES
    assert len(MISSION_TASKS) == 15


@each_mission
@many_seeds
def test_every_start_is_valid_and_every_task_can_be_reached(mission, count):
    nearest, farthest = APART[mission.name]
    goods = [{"pick": 2, "sword": 2}.get(good.name, good.start) for good in GOODS]
    for world in (world for worlds in batches(mission, count) for world in worlds):
        floor, (rows, columns) = world.floors[0], surveyor.starts(world)
        cells = np.stack([rows, columns], axis=1)
        assert not broken_invariants(world), world.seed
        assert all(nearest <= abs(a - b).sum() <= farthest for a, b in combinations(cells, 2))
        assert abs(cells - (floor.lair_row, floor.lair_column)).sum(1).min() > rule.CHASE_RANGE
        assert surveyor.GROUND[floor.tiles[rows, columns]].all()
        assert (world.agents["goods"][: mission.agents] == goods).all()
        labels, _ = ndimage.label(surveyor.WALKABLE[floor.tiles])
        region = labels == labels[floor.up_row, floor.up_column]
        assert region[rows, columns].all(), world.seed
        reached = Counter(task.name for task, _ in surveyor.workable_tasks(floor, region))
        assert reached == Counter(MISSION_TASKS), world.seed


@each_mission
@many_seeds
def test_no_seat_is_favoured(mission, count):
    """Each seat is as often the nearest to the camp, to the tasks and to the rest of the team."""
    rng, wins = np.random.default_rng(0), {}
    for worlds in batches(mission, count):
        agents, floors = worlds["agents"][:, : mission.agents], worlds["floors"][:, 0]
        row, column = (agents[name][..., None].astype(int) for name in ("row", "column"))
        tasks = floors["tasks"][:, None]
        to_tasks = (abs(row - tasks["row"]) + abs(column - tasks["column"])) * (tasks["kind"] > 0)
        measures = {
            "camp": abs(agents["row"] - floors["up_row"][:, None])
            + abs(agents["column"] - floors["up_column"][:, None]),
            "tasks": to_tasks.sum(axis=2),
            "team": (abs(row - row.swapaxes(1, 2)) + abs(column - column.swapaxes(1, 2))).sum(2),
            **{name: agents[name] for name in ("row", "column", "role", "facing")},
        }
        for name, values in measures.items():
            first = (values + rng.random(values.shape)).argmin(axis=1)
            wins[name] = wins.get(name, 0) + np.bincount(first, minlength=mission.agents)
    assert {name: it for name, it in wins.items() if chisquare(it).pvalue < 0.001} == {}


@each_mission
def test_the_world_is_the_seeds_ordinary_one(mission):
    ordinary = Game(Settings.of(difficulty="hard", num_agents=mission.agents), 4).world.floors[0]
    floor = Game(Settings.of(mission=mission.name), 4).world.floors[0]
    assert np.array_equal(floor.tiles, ordinary.tiles)
    assert floor.tasks.tolist() == ordinary.tasks.tolist()


def gather(game, name, seats=3, **goods):
    """Stand the first seats around a task of this kind, facing it."""
    floor = game.world.floors[0]
    task = next(it for it in floor.tasks if it.kind == TASK[name] and it.stage == 0)
    for agent in game.world.agents[:seats]:
        floor.occupants[agent.row, agent.column] = 0
    for facing, agent in enumerate(game.world.agents[:seats]):
        south, east = rule.STEPS[facing]
        agent.row, agent.column, agent.facing = task.row - south, task.column - east, facing
        floor.occupants[agent.row, agent.column] = 1
        for good, amount in goods.items():
            agent.goods[GOOD[good]] = amount
    game.refresh()


def strike(game, seats=3):
    game.step([INTERACT] * seats + [WAIT] * (game.settings.num_agents - seats))
    return game.rewards.tolist()


@pytest.mark.parametrize(("shared", "reward"), [(False, 1), (True, 6)])
def test_every_agent_is_paid_for_each_task_and_for_nothing_else(shared, reward):
    game = Game(Settings.of(mission="sextet", shared_reward=shared), 0)
    for name in ("great_tree", "boulder", "great_tree"):
        gather(game, name)
        assert strike(game) == [reward] * 6
        starve(game.world, 5)
        assert strike(game, 0) == [0] * 6
    assert game.finished == ["great_tree", "boulder", "great_tree"]
    assert game.final_info()["mission_score"] == 20


def test_work_at_the_finished_forge_is_no_task_of_the_mission():
    game = Game(Settings.of(mission="trio"), 0)
    gather(game, "forge_site", stone=9, coal=9)
    assert strike(game) == [1] * 3
    gather(game, "forge", pick=3, iron=9, diamond=9)
    assert strike(game) == [0] * 3
    assert "forge_plate" in game.achievements() and game.finished == ["forge_site"]


def test_a_task_on_another_floor_is_none_either():
    game = Game(Settings.of(mission="trio"), 0)
    gather(game, "boulder")
    world = game.world
    world.floors[1] = world.floors[0]
    world.floors[1].depth, world.agents["floor"][:3] = 1, 1
    game.refresh()
    assert strike(game) == [0] * 3
    assert "split_boulder" in game.achievements() and game.finished == []


@each_mission
@pytest.mark.parametrize("max_steps", [10_000, 30])
def test_it_outlasts_a_failed_try_and_a_downed_agent(mission, max_steps):
    game = Game(Settings.of(mission=mission.name, max_steps=max_steps), 0)
    gather(game, "boulder", 1)
    strike(game, 1)
    starve(game.world, 1)
    while not game.done:
        strike(game, 0)
    assert game.world.agents[1].status == Status.DOWN
    assert game.steps == step_limit(game.settings) == min(max_steps, mission.steps)
    assert (game.truncated, game.terminated, game.ending, game.success) == (True, False, 0, None)


def test_the_last_task_terminates_it():
    game = Game(Settings.of(mission="trio"), 0)
    game.world.team.tasks_finished, game.world.team.finished[:14] = 14, TASK["well"]
    gather(game, "boulder")
    strike(game)
    assert game.terminated and game.final_info()["mission_score"] == 100


def test_one_batch_mixes_missions_drills_and_the_ordinary_game():
    env = craftworld.vector_env(4, observation="bytes", difficulty="hard", max_steps=200)
    env.set_drills([0, 1], "boulder", 0)
    env.set_missions([1, 2, 3], "trio")
    env.set_drills(3, None)
    observations, _ = env.reset(seed=0)
    alone = [{"drill": "boulder", "drill_level": 0}, {"mission": "trio"}, {"mission": "trio"}, {}]
    games = [Game(Settings.of(difficulty="hard", **it), seed) for seed, it in enumerate(alone)]
    assert np.array_equal(observations, np.concatenate([game.observations for game in games]))

    env._worlds["team"]["finished"][2, :3] = TASK["well"], TASK["brute"], TASK["lode"]
    for step in range(1, 202):
        *_, infos = env.step(np.full(env.num_envs, WAIT))
        assert ("mission_score" in infos) == (step == 200)
        if step == 200:
            assert infos["_mission_score"][::3].tolist() == [False, True, True, False]
            assert infos["mission"][::3].tolist() == [-1, 0, 0, -1]
            assert infos["mission_score"][::3].tolist() == [0, 0, 20, 0]
            names = [TASKS[kind].name for kind in infos["finished"][7] if kind]
            assert names == ["well", "brute", "lode"]
    assert not env._worlds["team"]["finished"].any()


def test_a_saved_mission_goes_on_in_an_ordinary_batch():
    source = craftworld.vector_env(1, mission="sextet", max_steps=2)
    env = craftworld.vector_env(2, difficulty="hard", num_agents=6, max_steps=2)
    source.reset(seed=0), env.reset(seed=0)
    env.load_worlds(1, source.save_worlds(0))
    infos = [env.step(np.full(env.num_envs, WAIT))[-1] for _ in range(3)]
    assert infos[1]["mission"][::6].tolist() == [-1, 1]
    assert not env._worlds["team"]["mission"].any()


@pytest.mark.parametrize(
    ("mission", "cause"),
    [("sextet", "is for 6 agents"), ("tri", "did you mean 'trio'"), (["trio"], "set_missions")],
)
def test_a_batch_refuses_a_mission_that_it_cannot_play(mission, cause):
    with pytest.raises(UserError, match=cause):
        craftworld.vector_env(2).set_missions(0, mission)
