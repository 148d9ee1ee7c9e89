"""Where drills start, and how they end. The checks of starts share no logic with the engine."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

import craftworld
from craftworld.rules import ACTION, GOOD, TASK, TASKS
from craftworld.rules import constants as rule
from craftworld.rules.drills import DRILL, DRILLS, FULL_LEVEL, LEVELS, Ending, is_strict, step_limit
from craftworld.rules.observation import Status
from craftworld.settings import DRILL_NAMES, MAX_DRILL_LEVEL, SUITE_SEEDS, Settings
from craftworld.simulation.game import Game
from tests.engine.fuzzing import WALKABLE
from tests.engine.invariants import broken_invariants

each_drill = pytest.mark.parametrize("drill", DRILLS, ids=lambda drill: drill.name)
FAR = 999
WORK = 3 + rule.CODE_LENGTH.tight * 5  # steps to spare: a causeway's answers take five at most


def started(drill, level, count, seed=0, **settings):
    settings = {"difficulty": "hard", "drill": drill.name, "drill_level": level, **settings}
    env = craftworld.vector_env(count, observation="bytes", **settings)
    return env._worlds, craftworld.unpack(env.reset(seed=seed)[0].reshape(count, 3, -1))


def beside(cells):
    return sum(np.roll(cells, way, axis) for way in (1, -1) for axis in (1, 2)) > 0


def moves_to(posts, worlds):
    """Return each seat's fewest moves to any of its world's `posts`, by a flood over all worlds."""
    floors, agents, each = worlds["floors"][:, 0], worlds["agents"][:, :3], np.arange(len(worlds))
    free = WALKABLE[floors["tiles"]] & (floors["occupants"] <= 2)
    reached, moves = posts & free, np.full((len(worlds), 3), FAR)
    for count in range(200):
        there = reached[each[:, None], agents["row"], agents["column"]]
        moves[there & (moves == FAR)] = count
        if (moves < FAR).all():
            break
        reached |= beside(reached) & free
    return moves


def moves_to_posts(drill, worlds):
    """Return each seat's moves to the main post and to the other, at the chosen task."""
    floors, each = worlds["floors"][:, 0], np.arange(len(worlds))
    tasks, ends = floors["tasks"], np.zeros((2, *floors["tiles"].shape), bool)
    if drill.task == "none":
        ends[:, each, floors["up_row"], floors["up_column"]] = True
    else:
        world, plot = np.nonzero(tasks["kind"] == TASK[drill.task])
        found = tasks[world, plot]
        ends[0, world, found["row"], found["column"]] = True
        ends[1, world, found["spot_row"], found["spot_column"]] = True
    waits_on_spot = drill.family == "information"
    other = ends[1] if waits_on_spot else beside(ends[1])
    return moves_to(beside(ends[0]), worlds), moves_to(other, worlds)


def check_starts(drill, level, count, seed):
    """Check `count` starts, and return the seat that took each part."""
    worlds, seen = started(drill, level, count, seed)
    for world in worlds:
        assert broken_invariants(world) == []
    agents, each = worlds["agents"][:, :3], np.arange(count)[:, None]
    cells = np.sort(agents["row"] * 100 + agents["column"])
    assert (np.diff(cells) > 0).all() and (agents["floor"] == 0).all()
    assert ((seen["status"] == Status.DOWN).sum(axis=1) == drill.starts_down).all()
    assert not seen["achievements"].any()

    seats = worlds["drill_scratch"]["seats"]
    assert (np.sort(seats) == [0, 1, 2]).all()
    for part, gear in enumerate(drill.gear):
        for good, amount in gear.items():
            assert (seen["goods"][each[:, 0], seats[:, part], GOOD[good]] == amount).all()
    main, other = (moves[each, seats] for moves in moves_to_posts(drill, worlds))
    moves = np.stack([main[:, 0], other[:, 1], main[:, 2]], axis=1)[:, drill.starts_down :]
    assert moves.max() + (WORK if level else 0) <= LEVELS[level].steps
    if level == 0:
        assert moves.max() == 0
    if level == FULL_LEVEL:
        if drill.task == "none":
            assert moves.min() >= 3 and moves.max() <= 8
        else:
            assert (seen["tasks"]["kind"] == TASK[drill.task]).any(axis=(1, 2)).all()
            only_one = (worlds["floors"][:, 0]["tasks"]["kind"] == TASK[drill.task]).sum(
                axis=1
            ) == 1
            assert moves.max() <= 8 and (moves[only_one] >= 3).all()
        if drill.starts_down:
            rescuer = seen["teammates"][each[:, 0], seats[:, 1]]
            assert (rescuer["bearing"][rescuer["status"] == Status.DOWN] > 1).all()
    return seats


@each_drill
@pytest.mark.parametrize("level", [0, FULL_LEVEL, MAX_DRILL_LEVEL])
@pytest.mark.parametrize("count", [40, pytest.param(10_000, marks=pytest.mark.slow)])
def test_starts_are_valid_and_in_reach_and_favour_no_seat(drill, level, count):
    firsts = range(0, count, 500)
    seats = np.concatenate([check_starts(drill, level, min(count, 500), it) for it in firsts])
    deals = Counter(map(tuple, seats.tolist()))
    assert len(deals) == 6 and chisquare(list(deals.values())).pvalue > 0.001


@each_drill
def test_higher_levels_start_farther_away(drill):
    means = [
        moves_to_posts(drill, started(drill, level, 30)[0])[0].mean()
        for level in (0, 3, FULL_LEVEL, 6, 7)
    ]
    assert means == sorted(set(means))


def test_above_the_full_level_nobody_sees_the_task():
    _, seen = started(DRILLS[DRILL["rune_lock"]], FULL_LEVEL + 1, 100)
    assert not (seen["tasks"]["kind"] == TASK["rune_lock"]).any()


def test_the_settings_know_every_drill_and_level():
    assert tuple(DRILL) == DRILL_NAMES and len(LEVELS) == MAX_DRILL_LEVEL + 1
    assert {drill.family for drill in DRILLS} == set(craftworld.rules.FAMILIES[1:])


@pytest.mark.parametrize("name", ["shelter", "forge"])
def test_any_two_packs_cover_a_site_and_no_one_does(name):
    drill = DRILLS[DRILL[name]]
    for good, cost in TASKS[TASK[drill.task]].cost.items():
        assert all(gear[good] < cost <= 2 * gear[good] for gear in drill.gear)


@pytest.mark.parametrize("difficulty", ["easy", "hard"])
def test_from_the_full_level_the_world_and_its_task_are_the_ordinary_ones(difficulty):
    ordinary = Game(Settings.of(difficulty=difficulty), 3).world
    for name in DRILL:
        world = Game(Settings.of(difficulty=difficulty, drill=name), 3).world
        assert np.array_equal(world.floors[0].tiles, ordinary.floors[0].tiles)
        assert np.array_equal(world.floors[0].tasks, ordinary.floors[0].tasks)
        for number in ("lock_steps", "handover_steps", "answer_steps"):
            assert world.config[number] == ordinary.config[number]


def test_low_levels_ask_for_fewer_answers_and_allow_more_tries():
    def numbers(level):
        tasks = started(DRILLS[DRILL["rune_lock"]], level, 1)[0]["floors"][0, 0]["tasks"]
        (lock,) = tasks[tasks["kind"] == TASK["rune_lock"]]
        return lock["goal"], lock["tries"]

    assert [numbers(level) for level in (0, 2, 5)] == [(1, 6), (3, 5), (5, 2)]


def at_the_tile(name, level, difficulty="hard", **settings):
    """Return a drill of this level in which everyone starts at their post."""
    game = Game(Settings.of(drill=name, drill_level=0, difficulty=difficulty, **settings), 0)
    game.world.team.level = level
    return game


def test_success_pays_each_agent_one_and_terminates():
    game = at_the_tile("boulder", 0)
    game.step([ACTION["interact"]] * 3)
    assert (game.success, game.terminated, game.truncated) == (True, True, False)
    assert game.rewards.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("level", "difficulty"), [(5, "hard"), (9, 1.0), (4, "hard"), (5, "medium"), (5, 0.899)]
)
@pytest.mark.parametrize("name", ["great_tree", "boulder", "shelter"])
def test_a_lone_try_ends_only_a_strict_drill(name, level, difficulty):
    game = at_the_tile(name, level, difficulty)
    game.step([ACTION["interact"], 0, 0])
    strict = is_strict(Settings.of(drill=name, drill_level=level, difficulty=difficulty))
    assert strict == (level >= 5 and difficulty in ("hard", 1.0))
    assert (game.terminated, game.ending) == (strict, Ending.FAILED_TRY * strict)
    assert not game.rewards.any() and game.success is False


def test_a_missed_window_ends_a_strict_drill():
    game = at_the_tile("well", 5)
    cranker = game.world.drill_scratch.seats[1]
    game.step([ACTION["interact"] * (seat == cranker) for seat in range(3)])
    game.world.team.step_limit = 40
    while not game.done:
        game.step([0] * 3)
    assert (game.ending, game.steps) == (Ending.FAILED_TRY, 1 + game.world.config.handover_steps)


def test_a_sealed_task_ends_the_drill():
    game = at_the_tile("rune_lock", 0)
    knower = game.world.drill_scratch.seats[1]
    while not game.done:
        secret = craftworld.unpack(game.observations[knower])["secret"]
        move = ACTION[f"rune_{rule.RUNES[secret % 4]}" if secret else "interact"]  # a wrong rune
        game.step([move * (seat != knower) for seat in range(3)])
    assert (game.ending, game.terminated, game.steps) == (Ending.OUT_OF_TRIES, True, 12)


def test_an_agent_that_goes_down_ends_the_drill_and_costs_no_reward():
    game = at_the_tile("brute", 0)
    game.world.agents["goods"][:3, GOOD["health"]] = 1
    while not game.done:
        game.step([0] * 3)
        assert not game.rewards.any()
    assert (game.ending, game.terminated) == (Ending.AGENT_DOWN, True)


@pytest.mark.parametrize(("max_steps", "limit"), [(10_000, 40), (7, 7)])
def test_the_step_limit_truncates(max_steps, limit):
    settings = Settings.of(drill="rescue", max_steps=max_steps)
    game = Game(settings, 0)
    while not game.done:
        game.step([0] * 3)
    assert (game.steps, game.truncated, game.terminated) == (limit, True, False)
    assert (game.ending, step_limit(settings)) == (Ending.OUT_OF_TIME, limit)


def test_at_level_0_only_four_drills_need_more_than_interact():
    """The manual and the site give the 66.7 that this scores."""
    for drill in DRILL_NAMES:
        env, won = craftworld.parallel_env(drill=drill, drill_level=0), set()
        for seed in SUITE_SEEDS:
            env.reset(seed=seed)
            while env.agents:
                infos = env.step(dict.fromkeys(env.agents, (ACTION["interact"], 0)))[-1]
            won.add(infos["agent_0"]["success"])
        assert won == {drill not in ("swap", "rune_lock", "causeway", "warden")}


@pytest.mark.parametrize("drill", ["rune_lock", "warden"])
def test_at_level_0_six_guesses_usually_find_the_rune(drill):
    """The manual gives the 82% that this wins."""
    env, wins = craftworld.parallel_env(drill=drill, drill_level=0), []
    for seed in range(200):
        infos = env.reset(seed=seed)[1]
        while env.agents:
            may_answer = {it: infos[it]["action_mask"][0][ACTION["rune_sun"]] for it in env.agents}
            moves = {
                it: ACTION["rune_sun" if may else "interact"] for it, may in may_answer.items()
            }
            infos = env.step({agent: (move, 0) for agent, move in moves.items()})[-1]
        wins.append(infos["agent_0"]["success"])
    assert np.mean(wins) == pytest.approx(1 - 0.75**6, abs=0.08)  # three standard errors
