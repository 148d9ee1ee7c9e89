import numpy as np
import pytest

from craftworld.engine.state import RIM
from craftworld.engine.worldgen.whole import make_every_floor
from craftworld.rules import FAMILIES, FLOORS, ROLES, TASKS, TILE
from craftworld.rules import constants as rule
from craftworld.rules.tasks import Method
from craftworld.settings import MAX_AGENTS, PROTOCOL_SEEDS, Settings
from craftworld.simulation.game import Game
from tests.engine.scene import Scene
from tests.engine.surveyor import Survey, beside, families_within

NEAR = 40  # steps


def whole_world(seed, **settings):
    game = Game(Settings.of(**{"difficulty": 1, **settings}), seed)
    make_every_floor(game._worlds)
    return game.world


@pytest.mark.parametrize(
    "seeds",
    [
        pytest.param([*PROTOCOL_SEEDS, *range(200)], id="quick"),
        pytest.param(range(10_000), id="10000", marks=pytest.mark.slow),
    ],
)
def test_every_world_has_all_that_each_achievement_needs_and_every_family_nearby(seeds):
    for seed in seeds:
        world = whole_world(seed)
        assert Survey(world).missing() == [], seed
        assert {*FAMILIES, "rune_lock"} - families_within(world, NEAR) == set(), seed


@pytest.mark.parametrize(
    ("tile", "lost"),
    [
        ("stairs_down", "reach_burrows"),
        ("fire_altar", "enchant_fire"),
        ("iron_ore", "collect_iron"),
        ("tablet", "open_rune_lock"),
        ("crank", "draw_well"),
        ("chest", "cast_mend"),
    ],
)
def test_the_surveyor_notices_what_is_walled_in(tile, lost):
    world = whole_world(0)
    for floor in world.floors:
        floor.tiles[beside(floor.tiles == TILE[tile]) & (floor.tiles != TILE[tile])] = TILE["brick"]
    assert lost in Survey(world).missing()


def test_the_surveyor_counts_tasks_ore_and_steps():
    world = whole_world(0)
    tiles = world.floors["tiles"]
    tiles[2:][tiles[2:] == TILE["rune_lock"]] = TILE["brick"]
    tiles[tiles == TILE["diamond_ore"]] = TILE["brick"]
    missing = Survey(world).missing()
    assert {"open_3_rune_locks", "diamond"} <= set(missing) and "open_rune_lock" not in missing
    assert "information" not in families_within(world, 3)


def test_a_seed_gives_one_map_whatever_the_settings():
    maps = [
        whole_world(5, **settings).floors["tiles"].copy()
        for settings in ({}, {"difficulty": "easy"}, {"num_agents": 8}, {"communication": "none"})
    ]
    for tiles in maps:  # a shorter code leaves part of each causeway firm
        tiles[tiles == TILE["causeway"]] = TILE["bridge"]
        assert np.array_equal(tiles, maps[0])


def test_a_floor_is_the_same_whenever_it_is_first_entered():
    scene = Scene("0>", seed=5, difficulty=1)
    scene.wait(17)
    scene.step("interact")
    assert np.array_equal(scene.game.world.floors[1].tiles, whole_world(5).floors[1].tiles)


def test_floors_differ_by_seed_and_are_rimmed_with_bedrock():
    one, other = (whole_world(seed).floors["tiles"] for seed in (1, 2))
    assert (one != other).any(axis=(1, 2)).all()
    inside = np.s_[:, RIM : RIM + rule.SIDE, RIM : RIM + rule.SIDE]
    assert not np.isin(one[inside], (TILE["bedrock"], TILE["dark"])).any()
    one[inside] = TILE["bedrock"]
    assert (one == TILE["bedrock"]).all()


@pytest.mark.parametrize("alpha", [0, 0.3, 0.9, 1])
def test_difficulty_is_the_chance_that_a_task_needs_three(alpha):
    tasks = np.concatenate([whole_world(s, difficulty=alpha).floors["tasks"] for s in range(20)])
    may_need_three = np.array([task.most_agents == 3 for task in TASKS])[tasks["kind"]]
    assert (tasks["agents"][may_need_three] == 3).mean() == pytest.approx(alpha, abs=0.07)
    assert set(tasks["agents"][~may_need_three & (tasks["kind"] > 0)]) == {2}


@pytest.mark.parametrize(("agents", "most"), [(1, 2), (2, 2), (MAX_AGENTS, 3)])
def test_a_task_needs_at_least_two_and_no_more_than_the_team_or_three(agents, most):
    tasks = whole_world(0, num_agents=agents).floors["tasks"]
    assert set(tasks["agents"][tasks["kind"] > 0]) == {2, most}


def test_those_at_a_rune_task_cannot_see_its_knower():
    for seed in range(20):
        tasks = whole_world(seed).floors["tasks"].ravel()
        runes = tasks[np.array([task.method == Method.RUNES for task in TASKS])[tasks["kind"]]]
        assert len(runes) >= len(FLOORS)
        assert (abs(runes["row"] - runes["spot_row"]) - 1 > rule.VIEW_ROWS // 2).all()


@pytest.mark.parametrize("agents", range(1, MAX_AGENTS + 1))
def test_roles_are_dealt_as_evenly_as_they_go(agents):
    for seed in range(10):
        roles = Game(Settings.of(num_agents=agents), seed).world.agents["role"][:agents]
        assert np.ptp(np.bincount(roles, minlength=len(ROLES))) <= 1
