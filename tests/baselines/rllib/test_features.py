import numpy as np
import pytest

import craftworld
from craftworld.rules import CREATURE, GOODS, TASK, TILE
from craftworld.rules.constants import FACINGS
from craftworld.rules.observation import OBSERVATION, OBSERVATION_SIZE, Bearing, Status
from craftworld.rules.tasks import Stage
from craftworld.settings import MAX_SIGNALS
from craftworld_baselines.rllib.features.basic import BLOCKS
from craftworld_baselines.rllib.features.rich import RICH_BLOCKS
from craftworld_baselines.rllib.features.tokens import SLOTS, encode, vocabulary
from craftworld_baselines.rllib.features.vocabulary import starts


def meadow():
    seen = np.zeros(1, OBSERVATION)
    seen["tiles"] = TILE["grass"]
    return seen


def facts(seen, block, view="near"):
    tokens = encode(seen.view(np.uint8).reshape(1, -1), view)["tokens"][0] - getattr(
        starts(BLOCKS), block
    )
    return sorted(token for token in tokens.tolist() if 0 <= token < BLOCKS[block])


def place(south, east):
    return (south + 2) * 5 + east + 2


def test_only_the_nearest_tile_of_a_kind_is_named_and_far_offsets_are_cut():
    seen = meadow()
    seen["tiles"][0, 3, 7] = seen["tiles"][0, 8, 0] = TILE["tree"]
    seen["tiles"][0, 4, 0] = TILE["water"]
    tree, water = TILE["tree"] * 25 + place(-1, 2), TILE["water"] * 25 + place(0, -2)
    assert facts(seen, "nearest_tile") == sorted([tree, water])
    assert (len(facts(seen, "cell_tile", "full")), facts(seen, "cell_tile")) == (3, [])


@pytest.mark.parametrize(
    ("facing", "cell"), [("north", (3, 5)), ("south", (5, 5)), ("east", (4, 6)), ("west", (4, 4))]
)
def test_what_lies_ahead_follows_the_facing(facing, cell):
    seen = meadow()
    seen["facing"] = FACINGS.index(facing)
    seen["tiles"][0][cell], seen["occupants"][0][cell] = TILE["sand"], CREATURE["deer"]
    assert facts(seen, "tile_ahead") == [TILE["sand"]]
    assert facts(seen, "occupant_ahead") == [CREATURE["deer"]]


def test_a_teammate_is_known_by_role_signal_and_target():
    seen = meadow()  # facing north
    mate = seen["teammates"][0, :1]
    mate["bearing"], mate["role"], mate["signal"] = Bearing.IN_VIEW, 2, 7
    mate["south"], mate["east"], mate["facing"] = -1, 1, FACINGS.index("west")
    assert facts(seen, "mate_signal") == [2 * MAX_SIGNALS + 7]
    assert facts(seen, "mate_place") == [2 * 25 + place(-1, 1)]
    assert facts(seen, "mate_shares_target") == [0]
    mate["facing"] = FACINGS.index("east")
    assert facts(seen, "mate_shares_target") == []


def test_a_full_pack_stays_within_its_block():
    seen = meadow()
    seen["goods"] = [good.most for good in GOODS]
    assert len(facts(seen, "good")) == len(GOODS)


@pytest.mark.parametrize("status", Status)
def test_only_a_seat_that_is_up_acts(status):
    seen = meadow()
    seen["status"] = status
    assert encode(seen.view(np.uint8).reshape(1, -1), "near")["acting"] == (status == Status.UP)


@pytest.mark.parametrize("view", SLOTS)
def test_in_play_tokens_fit_and_masks_are_the_games(view):
    env = craftworld.vector_env(num_worlds=8, num_agents=8, observation="bytes")
    observations, infos = env.reset(seed=0)
    rng = np.random.default_rng(0)
    for _ in range(200):
        seen = encode(observations, view)
        np.testing.assert_array_equal(seen["legal"], infos["action_mask"])
        assert not seen["tokens"][:, -1].any()
        assert 0 <= seen["tokens"].min() <= seen["tokens"].max() < vocabulary(view) - 1
        actions = (rng.random(seen["legal"].shape) * seen["legal"]).argmax(1)
        observations, *_, infos = env.step(np.stack([actions, actions % 16], 1))


def rich_facts(seen, block):
    tokens = encode(seen.view(np.uint8).reshape(1, -1), "near", "rich")["tokens"][0]
    tokens = tokens - vocabulary("near") - getattr(starts(RICH_BLOCKS), block)
    return sorted(token for token in tokens.tolist() if 0 <= token < RICH_BLOCKS[block])


def test_rich_features_name_the_nearest_tasks_ends_and_who_stands_there():
    seen = meadow()
    seen["row"], seen["column"] = 47, 4
    far, near = seen["tasks"][0, :1], seen["tasks"][0, 1:2]
    far["kind"], far["south"], far["spot_south"] = TASK["boulder"], 4, 4
    near["kind"], near["east"], near["spot_south"], near["spot_east"] = TASK["well"], 9, -1, 2
    mate = seen["teammates"][0, :1]
    mate["bearing"], mate["role"], mate["signal"] = Bearing.IN_VIEW, 2, 7
    mate["south"], mate["east"], mate["facing"] = -1, 3, FACINGS.index("west")
    expected = {
        "row": [15],
        "column": [1],
        "heard": [7],
        "mate_cell": [2 * (3 * 11 + 8)],
        "task_kind": [TASK["well"]],
        "task_tile": [12, 25 + 12 + 9, 50 + 3 * 7 + 6],
        "task_spot": [12 - 1, 25 + 12 + 2, 50 + 2 * 7 + 5],
        "mate_to_tile": [7],
        "mate_to_spot": [1],
        "mates_facing_tile": [0],
        "mates_facing_spot": [1],
        "mates_nearer_spot": [1],
    }
    assert {block: rich_facts(seen, block) for block in expected} == expected


def test_rich_features_add_to_the_basic_ones_and_keep_their_meaning():
    env = craftworld.vector_env(num_worlds=16, drill="rune_lock", observation="bytes")
    observations = env.reset(seed=0)[0]
    basic, rich = (encode(observations, "near", it)["tokens"] for it in ("basic", "rich"))
    np.testing.assert_array_equal(rich * (rich < vocabulary("near")), basic)
    assert vocabulary("near") <= rich.max(1).min() <= rich.max() < vocabulary("near", "rich")
    # Trained policies depend on this layout.
    layout = [16, 16, 64, 198, 24, 20, 10, 99, 99, 8, 8, 8, 8, 8, 8, 25, 25, 8, 48, 384]
    assert list(RICH_BLOCKS.values()) == layout


def test_rich_features_pass_over_tasks_that_cannot_be_worked_and_place_a_walker_on_its_lane():
    seen = meadow()
    lode, sealed, bell = (seen["tasks"][0, at : at + 1] for at in range(3))
    lode["kind"], sealed["kind"], sealed["stage"] = TASK["lode"], TASK["warden"], Stage.SEALED
    bell["kind"], bell["stage"], bell["goal"], bell["progress"] = (
        TASK["crossing"],
        Stage.ACTIVE,
        5,
        2,
    )
    bell["south"], bell["east"], bell["spot_south"] = -3, -1, -5
    mate = seen["teammates"][0, :1]
    mate["bearing"], mate["signal"], mate["pick"] = Bearing.IN_VIEW, 7, 2
    expected = {
        "task_kind": [TASK["crossing"]],
        "lane_water": [3 * 8 + 1],
        "lane_heard": [3 * 64 + 7],
        "mate_pick": [2 * 5],
        "mate_sword": [],
        "mates_in_view": [1],
    }
    assert {block: rich_facts(seen, block) for block in expected} == expected


def test_the_wrong_kind_of_observation_is_refused():
    with pytest.raises(ValueError, match="bytes"):
        encode(np.zeros((1, OBSERVATION_SIZE), np.float32), "near")
