"""The stored plans. `python -m tools.plans` makes them again."""

import numpy as np
import pytest

from craftworld.replay import read_record
from craftworld.replay.verify import verify_file
from craftworld.settings import MISSION_NAMES, PROTOCOL_SEEDS, Settings
from craftworld_baselines.scripted.planner import plan
from tools.plans import plan_path

pytestmark = pytest.mark.parametrize("mission", MISSION_NAMES)


def test_each_protocol_world_has_a_plan_that_verifies(mission):
    records = [verify_file(plan_path(mission, seed)) for seed in PROTOCOL_SEEDS]
    assert [record.seed for record in records] == list(PROTOCOL_SEEDS)
    assert {record.settings for record in records} == {Settings.of(mission=mission)}
    assert 65 < np.mean([record.mission_score for record in records]) < 90


@pytest.mark.parametrize("worlds", [1, pytest.param(len(PROTOCOL_SEEDS), marks=pytest.mark.slow)])
def test_the_stored_plans_are_what_the_planner_plays_today(mission, worlds):
    for seed in PROTOCOL_SEEDS[:worlds]:
        stored = read_record(plan_path(mission, seed))
        assert np.array_equal(plan(stored.settings, seed).actions, stored.actions), (
            "make them again"
        )
