"""What the prompt tells a model is true, and changes only with its version."""

import pytest

from craftworld.rules import ACTION, TILES
from craftworld.settings import DRILL_NAMES, Settings
from craftworld.simulation.game import Game
from craftworld.text import instructions
from craftworld.text.prompt import DEFAULT_TEMPLATE
from craftworld.text.sight import Sight
from craftworld.text.style import PromptStyle
from craftworld_llm.agents.fingerprint import prompt_hash
from craftworld_llm.journal import WORDING
from tests.llm_agents.models import run
from tests.model_server import ModelServer

TALK = "<action>wait</action><message>hello</message><signal>3</signal>"


def drill(name, **more):
    return Settings.of(drill=name, difficulty="hard", **more)


def test_the_words_change_only_with_their_version():
    """If this fails, raise WORDING, or else a paused run would pay for its calls again."""
    assert (WORDING, prompt_hash(DEFAULT_TEMPLATE, PromptStyle())) == (3, "afb5aba48493a23b")


@pytest.mark.parametrize("name", DRILL_NAMES)
def test_a_drill_names_each_tile_that_can_be_walked_on_and_the_elite(name):
    text = instructions(drill(name))
    named = text.partition("walk only on ")[2].partition(".")[0].split(", ")
    seen = {
        TILES[index].name: TILES[index].walkable
        for index in set(Game(drill(name), 1).world.floors[0].tiles.flat)
    }
    assert all((tile in named) == walkable for tile, walkable in seen.items())
    assert "A brute stays within" in text


def test_a_blow_does_to_the_brute_what_the_prompt_says():
    game = Game(drill("brute", drill_level=0), 5)
    brute = next(it for it in game.world.floors[0].creatures if it.health == 3)
    brute.health = 16
    strikers = sum(Sight(it).ahead in Sight(it).occupants for it in game.observations)
    game.step([ACTION["interact"]] * 3)
    each = (16 - brute.health) // strikers
    assert f"takes {each} of its health" in instructions(game.settings)


def test_the_causeway_s_cells_have_the_map_s_names():
    for text in (instructions(drill("causeway")), instructions(Settings.of())):
        assert "bridge cells" in text and "causeway cell" in text and "firm" not in text


@pytest.mark.parametrize("communication", ["none", "noise", "drop:1"])
def test_a_muted_model_is_offered_no_message_or_signal(tmp_path, communication):
    flags = "--communication", communication, "--drill", "rune_lock"
    with ModelServer(lambda request: TALK) as server:
        assert run(server.team, tmp_path, *flags, steps=2).status == 0
    for request in server.requests:
        assert "cannot talk" in request.prompt
        assert not any(
            it in request.prompt for it in ("<message>", "<signal>", "may talk", "you s")
        )


def test_a_model_is_told_that_a_policy_reads_no_text(tmp_path):
    with ModelServer(lambda request: TALK) as server:
        team = f"{server.team},pretrained:ippo-hard,pretrained:ippo-hard"
        assert run(team, tmp_path, steps=1).status == 0
    assert "cannot read text" in server.requests[0].prompt.partition("## About agent_1")[2]
