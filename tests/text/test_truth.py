"""An agent that takes the text at its word is never wrong."""

import re

import numpy as np
import pytest

from craftworld.rules import ACHIEVEMENTS, ACTION, TILES
from craftworld.rules.actions import Outcome
from craftworld.rules.observation import as_records
from craftworld.settings import Settings
from craftworld.simulation.game import Game
from craftworld.text import describe, instructions
from craftworld.text.scope import scope
from craftworld.text.surroundings import UNSEEN
from tests.engine.fuzzing import play, rich_game
from tests.engine.scene import Scene
from tests.text.reader import read


def told(scene, pattern, seat=0):
    return re.search(pattern, describe(scene.game.observations[seat]))[1]


def wait_for_step(scene, step):
    while int(told(scene, r"Step (\d+)")) < step:
        scene.step()


@pytest.mark.parametrize("late", [0, 1])
def test_a_window_is_open_through_the_step_named(late):
    scene = Scene("0/...U1", difficulty="hard")
    scene.step("interact")
    wait_for_step(scene, int(told(scene, r"OPEN through step (\d+)", seat=1)) + late)
    assert (scene.step("wait", "interact")[1] == Outcome.COMPLETED) == (not late)


@pytest.mark.parametrize("early", [0, 1])
def test_a_lock_ends_at_the_step_named(early):
    scene = Scene("0O1", difficulty="hard").give(pick=1)
    scene.step("interact")
    wait_for_step(scene, int(told(scene, r"ready at step (\d+)")) - early)
    assert (scene.step("interact", "interact")[0] == Outcome.COMPLETED) == (not early)


def test_a_lone_try_at_a_great_tree_says_that_it_locked_whatever_the_roll():
    game = Game(Settings.of(difficulty="hard"), 41207)
    for action in ("east", "east", "north", "interact"):
        game.step([ACTION[action], 0, 0])
    assert as_records(game.observations[0])["outcome"] == Outcome.FUMBLED
    text = describe(game.observations[0])
    assert "too few worked the great_tree on that step, and it locked, giving you nothing" in text
    assert "by chance" not in text and "locked, ready at step" in text
    assert not game.masks[0][ACTION["interact"]]
    assert "a locked great_tree just cannot be tried" in instructions(game.settings)


def test_every_mark_on_a_map_is_explained():
    explained = set()
    for game in (game for seed in range(24) for game in play(rich_game(seed), steps=1)):
        text = describe(game.observations[0])
        key = dict(pair.split() for pair in re.search("Key: (.*)", text)[1].split("; "))
        marks = " ".join(re.findall(r"(?m)^y=-?\d+(.*)$", text)).split()
        assert {mark for mark in marks if mark != "ME" and mark[0] != "@"} <= key.keys()
        explained |= set(key.values())
    assert "dark" in explained and explained - {tile.name for tile in TILES}


def test_a_tablet_does_not_look_like_the_dark():
    game = Game(Settings.of(drill="rune_lock", drill_level=0), 0)
    texts = "".join(describe(observation) for observation in game.observations)
    assert re.search(r"(\S+) tablet[;\n]", texts.partition("Key:")[2])[1] not in UNSEEN


def test_both_sides_of_a_swap_are_told_what_they_paid():
    scene = Scene("01").give(wood=2, stone=2)
    scene.step("request_stone")
    scene.step("offer_wood")
    before = scene.game.observations
    scene.step("wait", "accept")
    first, second = (
        describe(it, before=was) for it, was in zip(scene.game.observations, before, strict=True)
    )
    assert "accepted your swap: you got stone for your 1 wood" in first
    assert "swapped, and got wood for your 1 stone" in second


@pytest.mark.parametrize("meanwhile", ["wait", "place_bench"])
def test_a_gift_to_an_agent_with_an_offer_is_no_swap_and_ends_its_request(meanwhile):
    scene = Scene("10.").give(wood=3, stone=2)
    scene.step("request_stone")
    scene.step("offer_wood")
    before = scene.game.observations[0]
    scene.step(meanwhile, "give")
    assert "gave you stone\n" in describe(scene.game.observations[0], before=before)
    assert not scene.game.masks[1][ACTION["give"]]
    assert "until one give or accept meets it" in instructions(scene.game.settings)


def test_two_agents_who_accept_each_other_at_once_are_told_of_both_swaps():
    scene = Scene("01").give(wood=3, stone=3)
    scene.step("request_stone", "request_wood")
    scene.step("offer_wood", "offer_stone")
    before = scene.game.observations[0]
    scene.step("accept", "accept")
    assert (
        "swapped, and got stone for your 1 wood; "
        "a teammate accepted your swap: you got stone for your 1 wood\n"
    ) in describe(scene.game.observations[0], before=before)


def test_a_gift_that_comes_during_ones_own_swap_is_a_gift():
    scene = Scene("01").give(wood=3, stone=3)
    scene.step("request_stone", "request_wood")
    scene.step("offer_wood", "offer_stone")
    before = scene.game.observations[0]
    scene.step("accept", "give")
    text = describe(scene.game.observations[0], before=before)
    assert "got stone for your 1 wood; a teammate gave you stone\n" in text


def test_a_swap_whose_price_a_harvest_hides_is_not_called_a_gift():
    scene = Scene("10T").give(wood=3, stone=3)
    scene.step("request_stone")
    scene.step("offer_wood")
    before = scene.game.observations[0]
    assert scene.step("interact", "accept") == [Outcome.HARVESTED, Outcome.SWAPPED]
    text = describe(scene.game.observations[0], before=before)
    assert "a teammate gave you stone, or accepted your swap of 1 wood for it\n" in text


def test_nobody_can_craft_a_spare():
    scene = Scene("0B").give(wood=2, pick=1)
    assert scene.step("craft_wood_pick")[0] == Outcome.NO_GAIN
    assert "Nobody can craft a spare" in instructions(scene.game.settings)


def test_the_list_of_achievements_shrinks_again_and_reads_back():
    observation = Game(Settings.of(), 0).observations[0]
    offered = [row for row in scope(0).achievements if not row.name.startswith("reach_")]
    lengths = []
    for count in range(len(offered) + 1):
        bits = np.packbits([row in offered[:count] for row in ACHIEVEMENTS], bitorder="little")
        as_records(observation)["achievements"][: len(bits)] = bits
        lengths.append(len(re.search("Team achievements: .*", describe(observation))[0]))
        assert np.array_equal(read(describe(observation))[0], observation)
    assert lengths[-1] < max(lengths) / 4


@pytest.mark.parametrize("late", [0, 1])
def test_an_answer_is_taken_by_the_step_named_and_an_unattended_start_costs_nothing(late):
    scene = Scene("0L.?1", difficulty="hard")
    tries = told(scene, r"(\d) tries left")
    scene.step("interact")
    assert told(scene, r"(\d) tries left") == tries
    scene.step("wait", "west")
    scene.step("interact")
    rune = told(scene, r"is (rune_\w+)", seat=1)
    wait_for_step(scene, int(told(scene, r"answer by step (\d+)")) + late)
    assert (scene.step(rune)[0] == Outcome.ANSWERED) == (not late)
