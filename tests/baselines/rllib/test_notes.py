import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from craftworld.rules import GOOD, TASK, TILE
from craftworld.rules.observation import OBSERVATION, OBSERVATION_SIZE
from craftworld.rules.tasks import Stage
from craftworld_baselines.rllib.features.notes import (
    LANDMARKS,
    NOTE_BLOCKS,
)
from craftworld_baselines.rllib.features.tokens import blank_notes, note_tokens
from craftworld_baselines.rllib.features.vocabulary import starts
from craftworld_baselines.rllib.policies.policy import Policy
from craftworld_baselines.rllib.policies.snapshot import Header, Snapshot
from tests.baselines.rllib.lanes import lane_of, observations_of
from tests.baselines.rllib.test_curriculum import config_of

NORTH, WEST = 1, 3  # bearings


class Walker:
    def __init__(self):
        self.notes, self.step = blank_notes(1, "notes"), 0

    def at(self, row, column, block, floor=0, pick=0, tile="grass", task="none", stage=Stage.READY):
        """Stand there, with this tile and task one step north, and return one block's tokens."""
        seen = np.zeros(1, OBSERVATION)
        seen["step"], seen["floor"], seen["row"], seen["column"] = self.step, floor, row, column
        seen["goods"][0, GOOD["pick"]], seen["tiles"][0, 3, 5] = pick, TILE[tile]
        shown = seen["tasks"][0, :1]
        shown["kind"], shown["stage"], shown["south"] = TASK[task], stage, -1
        self.step += 1
        tokens = note_tokens(seen, self.notes)[0] - getattr(starts(NOTE_BLOCKS), block)
        return [token for token in tokens.tolist() if 0 <= token < NOTE_BLOCKS[block]]


def test_a_task_is_remembered_until_it_is_seen_to_be_gone():
    walker, block = Walker(), "task_bearing"
    assert walker.at(5, 5, block, task="well") == []
    assert walker.at(14, 14, block, task="boulder") == [TASK["well"] * 9]
    assert walker.at(20, 5, block) == [TASK["well"] * 9 + NORTH]  # it has no pick yet
    assert walker.at(13, 30, block, pick=1) == [TASK["boulder"] * 9 + WEST, TASK["well"] * 9]
    walker.at(6, 5, block)
    walker.at(14, 14, block, task="boulder", stage=Stage.SEALED)
    assert walker.at(40, 40, block, pick=1) == []


def test_the_meadows_notes_outlast_a_trip_below_but_not_the_episode():
    walker, block = Walker(), "mark_bearing"
    water, bench = (2 * (LANDMARKS.index(name) * 9 + NORTH) for name in ("water", "bench"))
    walker.at(5, 5, block, tile="water")
    assert walker.at(5, 5, block, floor=1, tile="bench") == []
    assert walker.at(15, 5, block, floor=1) == [bench]
    assert walker.at(15, 5, block, floor=2) == []
    assert walker.at(40, 5, block) == [water + 1]
    walker.step = 0
    assert walker.at(40, 5, block) == []


def test_following_the_way_to_the_next_plot_visits_all_25():
    walker, place, visited = Walker(), np.array([23, 23]), set()
    for _ in range(400):
        is_stale, way = divmod(walker.at(*place, "next_plot")[0], 25)
        if not is_stale:
            break
        offsets = np.array(divmod(way, 5)) - 2
        axis = abs(offsets).argmax()
        place[axis] += np.sign(offsets[axis])
        visited.add(tuple((place - 1) // 9))
    assert len(visited) == 25 and not is_stale


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(0, 2**32))
def test_any_bytes_and_any_notes_give_tokens_in_range(seed):
    rng = np.random.default_rng(seed)
    records = rng.integers(256, size=(50, OBSERVATION_SIZE), dtype=np.uint8).view(OBSERVATION)[:, 0]
    records["floor"] %= 2
    notes = blank_notes(50, "notes") + rng.choice(np.float32([0, 1, -7, 1e30, np.nan]), (50, 1))
    tokens = note_tokens(records, notes)
    assert tokens.min() >= -1 and tokens.max() < sum(NOTE_BLOCKS.values())
    assert list(NOTE_BLOCKS.values()) == [50, 25, 180, 144]  # trained policies depend on this


@pytest.mark.parametrize("features", ["notes", "mission"])
@torch.inference_mode()
def test_a_policy_keeps_the_notes_that_training_kept_and_leaves_its_argument_alone(features):
    config = config_of(features=features, max_steps=40)
    network, lane = lane_of(config, 2, steps=1)
    policy, worlds = Policy(Snapshot(Header(recipe=config), network)), lane.env
    memory = policy.initial_memory(6)
    for _ in range(60):
        memory[worlds.columns["first"].repeat(3)] = 0
        given_memory, copy = memory, memory.copy()
        _, memory = policy.act(observations_of(lane), given_memory)
        np.testing.assert_array_equal(memory[:, 32:], worlds._worlds.notes.reshape(6, -1))
        lane.play(1)
        np.testing.assert_array_equal(given_memory, copy)
        np.testing.assert_allclose(memory[:, :32], lane.memory.reshape(6, 32), atol=1e-4)
    assert worlds._worlds.notes.any()
