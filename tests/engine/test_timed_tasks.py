"""Sync, construction and handover."""

import pytest

from craftworld.rules import ACHIEVEMENTS, FLOORS, GOOD, GOODS, TASK, TASKS, TILE
from craftworld.rules import constants as rule
from craftworld.rules.actions import Outcome
from craftworld.rules.tasks import Method, Stage
from craftworld.rules.tiles import FLOOR_GROUND
from craftworld.settings import DIFFICULTIES
from tests.engine.scene import Scene

BOTH = ("interact", "interact")
each_difficulty = pytest.mark.parametrize("alpha", DIFFICULTIES.values())


def each(method, test=lambda task: True):
    tasks = [task for task in TASKS if task.method == method and test(task)]
    return pytest.mark.parametrize("task", tasks, ids=lambda task: task.name)


def first_rung(task):
    deed = f"finish:{task.name}"
    return {row.name for row in ACHIEVEMENTS if deed in row.deeds and row.times == 1}


def crew_for(task, drawing="0X1", **keywords):
    """Seats 0 and 1 have the tools, and between them exactly the cost."""
    scene = Scene(drawing, X=task.tile, **keywords).give(0, 1, **task.needs)
    scene.give(0, **{good: amount // 2 for good, amount in task.cost.items()})
    return scene.give(1, **{good: amount - amount // 2 for good, amount in task.cost.items()})


@each(Method.SYNC)
def test_two_agents_on_one_step_finish_a_task(task):
    scene = crew_for(task, "0X1.2")
    assert scene.step(*BOTH) == [Outcome.COMPLETED, Outcome.COMPLETED, Outcome.NONE]
    assert scene.seen()["detail"] == TASK[task.name]
    assert scene.pack(0) == scene.pack(1) == {**task.needs, **task.gives}
    assert (scene.pack(2), scene.game.rewards[2]) == ({}, 0)
    assert scene.tile(0, 1) == {FLOOR_GROUND: FLOORS[0].ground}.get(task.becomes, task.becomes)
    assert scene.earned == first_rung(task) != set()


@each(Method.SYNC)
def test_taking_turns_finishes_nothing(task):
    scene = crew_for(task)
    for actions in (("interact", "wait"), ("wait", "interact")) * 2:
        assert Outcome.TOO_FEW in scene.step(*actions)
        scene.wait(rule.LOCK_STEPS.loose)
    assert (scene.tile(0, 1), scene.earned) == (task.tile, set())


@each(Method.SYNC, lambda task: task.needs)
def test_each_worker_needs_the_tool(task):
    scene = crew_for(task).give(1, **{good: level - 1 for good, level in task.needs.items()})
    assert scene.step(*BOTH) == [Outcome.TOO_FEW, Outcome.LACKS_GOODS]


@each_difficulty
@pytest.mark.parametrize(("early", "outcome"), [(1, Outcome.TOO_EARLY), (0, Outcome.COMPLETED)])
def test_a_lone_try_locks_the_tile_for_as_long_as_its_timer_says(alpha, early, outcome):
    scene = Scene("0O1", difficulty=alpha).give(pick=1)
    scene.step("interact")
    assert scene.seen()["tasks"][0]["timer"] == rule.LOCK_STEPS.at(alpha)
    scene.wait(rule.LOCK_STEPS.at(alpha) - early)
    assert scene.seen()["tasks"][0]["timer"] == early
    assert scene.step(*BOTH) == [outcome] * 2


def test_repeating_an_action_cannot_replace_timing():
    scene = Scene("0O1").give(pick=1)
    scene.step("interact")
    for _ in range(4 * rule.LOCK_STEPS.tight):
        assert scene.step(*BOTH) == [Outcome.TOO_EARLY] * 2


def test_a_task_for_three_needs_three():
    scene = Scene("0O1 .2.").give(pick=1)
    scene.task.agents = 3
    assert scene.step(*BOTH)[:2] == [Outcome.TOO_FEW] * 2
    scene.wait(rule.LOCK_STEPS.loose)
    assert scene.step(*BOTH, "interact") == [Outcome.COMPLETED] * 3
    assert scene.earned == {"split_boulder", "sync_as_three"}


def test_three_at_a_great_tree_are_no_trio():
    scene = Scene("0♣1 .2.")
    scene.step(*BOTH, "interact")
    assert scene.earned == {"fell_great_tree"}


def test_a_soft_task_gives_a_little_to_a_lone_try_and_then_rests():
    scene = Scene("0♣1")
    assert scene.step("interact")[0] == Outcome.TOO_FEW
    assert (scene.pack(), scene.earned) == (TASKS[TASK["great_tree"]].alone, set())
    assert scene.step("interact")[0] == Outcome.NO_TARGET


@each(Method.SYNC, lambda task: task.cost)
def test_a_short_pool_builds_nothing_and_costs_nothing(task):
    for good in task.cost:
        scene = crew_for(task, "0X1.2").give(2, **{good: 5})
        scene.give(1, **{good: scene.held(good, 1) - 1})
        packs = scene.pack(0), scene.pack(1)
        assert scene.step(*BOTH)[:2] == [Outcome.POOL_SHORT] * 2
        assert (scene.pack(0), scene.pack(1), scene.stage) == (*packs, Stage.READY)


@each(Method.SYNC, lambda task: task.cost)
def test_a_rich_pool_pays_the_cost_and_no_more(task):
    full = {good: GOODS[GOOD[good]].most for good in task.cost}
    scene = crew_for(task).give(**full)
    scene.step(*BOTH)
    paid = {good: 2 * full[good] - scene.held(good, 0) - scene.held(good, 1) for good in full}
    assert paid == task.cost


def test_a_raised_forge_is_a_workshop_and_a_task_for_two():
    scene = crew_for(TASKS[TASK["forge_site"]])
    scene.step(*BOTH)
    assert scene.give(0, wood=9, coal=9, iron=9).step("craft_iron_pick")[0] == Outcome.DONE
    scene.give(pick=3, iron=9, diamond=9)
    assert scene.step(*BOTH) == [Outcome.COMPLETED] * 2
    assert "forge_plate" in scene.earned


def test_a_beacon_lights_the_whole_floor():
    scene = crew_for(TASKS[TASK["beacon_site"]], floor=1)
    assert (scene.seen()["tiles"] == TILE["dark"]).any()
    scene.step(*BOTH)
    assert not (scene.seen()["tiles"] == TILE["dark"]).any()


@each(Method.HANDOVER)
def test_one_turns_the_crank_and_another_finishes(task):
    scene = Scene("0/...X1", X=task.tile).give(**task.needs)
    assert scene.step(*BOTH) == [Outcome.STARTED, Outcome.NO_TARGET]
    assert scene.step("wait", "interact") == [Outcome.COMPLETED] * 2
    goods = {name: n for name, n in task.gives.items() if GOODS[GOOD[name]].section == "pack"}
    assert scene.pack(0) == scene.pack(1) == {**task.needs, **goods}
    assert scene.earned == first_rung(task) != set()
    assert scene.step(*BOTH) == [Outcome.NO_TARGET] * 2


@each(Method.HANDOVER, lambda task: task.needs)
def test_both_ends_of_a_handover_need_the_tool(task):
    scene = Scene("0/...X1", X=task.tile)
    assert scene.step("interact")[0] == Outcome.LACKS_GOODS
    scene.give(0, **task.needs).step("interact")
    assert scene.step("wait", "interact")[1] == Outcome.LACKS_GOODS


def test_the_starter_cannot_finish():
    scene = Scene("/0U.1").face(0, "west")
    scene.step("interact")
    assert scene.face(0, "east").step("interact")[0] == Outcome.NO_TARGET


@each_difficulty
@pytest.mark.parametrize(("late", "outcome"), [(0, Outcome.COMPLETED), (1, Outcome.NO_TARGET)])
def test_the_window_is_as_long_as_its_timer_says(alpha, late, outcome):
    scene = Scene("0/...U1", difficulty=alpha)
    scene.step("interact")
    assert scene.seen(1)["tasks"][0]["timer"] == rule.HANDOVER_STEPS.at(alpha)
    scene.wait(rule.HANDOVER_STEPS.at(alpha) - 1 + late)
    assert scene.step("wait", "interact")[1] == outcome


@each_difficulty
def test_a_missed_window_locks_the_crank(alpha):
    scene = Scene("0/...U1", difficulty=alpha)
    scene.step("interact")
    for _ in range(rule.HANDOVER_STEPS.at(alpha) + rule.LOCK_STEPS.at(alpha)):
        assert scene.step("interact")[0] == Outcome.NO_TARGET
    assert scene.step("interact")[0] == Outcome.STARTED


@pytest.mark.parametrize("seed", range(4))
def test_a_starter_that_has_moved_on_hears_of_its_own_action(seed):
    scene = Scene("m0/..U1", m="yeti", seed=seed)
    scene.step("interact")
    assert scene.face(0, "west").step(*BOTH) == [Outcome.HIT, Outcome.COMPLETED]
    assert scene.game.rewards[0] == scene.game.rewards[1] > 0
