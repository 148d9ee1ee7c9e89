import numpy as np
import pytest

import craftworld
from craftworld.rules import CREATURE, GOODS, TILE
from craftworld.rules.constants import FACINGS
from craftworld.rules.observation import OBSERVATION, OBSERVATION_SIZE, Bearing, Status
from craftworld.settings import MAX_SIGNALS
from craftworld_baselines.rllib.networks.features import BLOCKS, SLOTS, STARTS, encode, vocabulary


def meadow():
    seen = np.zeros(1, OBSERVATION)
    seen["tiles"] = TILE["grass"]
    return seen


def facts(seen, block, view="near"):
    tokens = encode(seen.view(np.uint8).reshape(1, -1), view)["tokens"][0] - STARTS[block]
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


def test_the_wrong_kind_of_observation_is_refused():
    with pytest.raises(ValueError, match="bytes"):
        encode(np.zeros((1, OBSERVATION_SIZE), np.float32), "near")
