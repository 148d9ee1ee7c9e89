"""Moving a team to a task in mid-episode."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import craftworld
from craftworld.engine.state import RIM
from craftworld.engine.tables import AGENT
from craftworld.errors import UserError
from craftworld.rules import GOOD, TASK, TASKS
from craftworld.rules.observation import Status, as_records
from craftworld.rules.tasks import Stage


def started(worlds, seed=0, **values):
    env = craftworld.vector_env(worlds, observation="bytes", difficulty="hard", **values)
    return env, *env.reset(seed=seed)


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.integers(0, 2**40), st.integers(0, 48), st.integers(1, 5))
def test_play_goes_on_with_each_agent_on_a_cell_of_its_own(seed, reach, agents):
    env, _, infos = started(8, seed, num_agents=agents)
    rng = np.random.default_rng(seed)
    for _ in range(5):
        _, infos = env.rally(range(8), reach)
        for world in env._worlds:
            places = {(it["row"], it["column"]) for it in world["agents"][:agents]}
            marked = np.argwhere(world["floors"][0]["occupants"] == AGENT)
            assert places == set(map(tuple, marked))
            assert len(places) == agents and RIM <= marked.min() <= marked.max() < RIM + 48
        env.step((rng.random(infos["action_mask"].shape) * infos["action_mask"]).argmax(1))


@pytest.mark.parametrize("geared", [True, False])
def test_a_team_lands_at_any_kind_of_task_and_with_its_gear_if_asked(geared):
    env, before, _ = started(200)
    seen = as_records(env.rally(range(200), 0, geared)[0]).reshape(200, 3)
    tasks = seen["tasks"]
    gaps = np.minimum(
        abs(tasks["south"]) + abs(tasks["east"]), abs(tasks["spot_south"]) + abs(tasks["spot_east"])
    ) + 99 * (tasks["kind"] == 0)
    assert gaps.min(-1).max() <= 3
    kinds = tasks["kind"][np.arange(200), 0, gaps[:, 0].argmin(-1)]
    assert len(set(kinds)) == 12
    if not geared:
        np.testing.assert_array_equal(
            seen["goods"], as_records(before)["goods"].reshape(200, 3, -1)
        )
        return
    for kind, goods in zip(kinds, seen["goods"].astype(int), strict=True):
        assert all(goods[:, GOOD[good]].min() >= it for good, it in TASKS[kind].needs.items())
        assert all(goods[:, GOOD[good]].sum() >= it for good, it in TASKS[kind].cost.items())
        assert kind != TASK["brute"] or goods[:, GOOD["sword"]].min() == 2


def test_only_chosen_worlds_that_can_be_rallied_change():
    env, _, _ = started(6)
    env.set_drills([1], "well")
    env.reset(seed=0)
    worlds = env._worlds
    worlds["agents"]["status"][2, 1] = Status.ASLEEP
    worlds["floors"]["tasks"]["stage"][3, 0, 0] = Stage.ACTIVE
    worlds["floors"]["tasks"]["stage"][4, 0] = Stage.SEALED
    before = env.rally([])[0].reshape(6, -1)
    after = env.rally([0, 1, 2, 3, 4])[0].reshape(6, -1)
    assert (before != after).any(1).tolist() == [True] + [False] * 5


def test_a_world_that_has_just_ended_still_resets_on_its_next_step():
    env, _, _ = started(1, max_steps=1)
    last = env.step(np.zeros(3, int))[0]
    np.testing.assert_array_equal(env.rally(0)[0], last)
    assert not as_records(env.step(np.zeros(3, int))[0])["step"].any()


@pytest.mark.parametrize("reach", [-1, 49, 2.0, "3", None])
def test_a_bad_reach_is_refused(reach):
    with pytest.raises(UserError, match="bad reach"):
        started(1)[0].rally(0, reach)
