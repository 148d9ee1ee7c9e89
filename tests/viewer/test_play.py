import asyncio
import threading

import numpy as np
import pytest

pytest.importorskip("pygame")

import pygame

from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.players import ExternalPlayer
from craftworld.evaluation.teams.team import Team
from craftworld.replay.verify import verify_record
from craftworld.rules import ACTION, GOOD, GOODS, TILE
from craftworld.rules.observation import Status
from craftworld.settings import MAX_MESSAGE, Settings
from craftworld.turn import Turn
from craftworld.viewer import theme
from craftworld.viewer.screen.play.controls import Controls
from craftworld.viewer.screen.widgets.paint import to_array
from craftworld.viewer.session import Session
from tests.viewer.episodes import Talker
from tests.viewer.keys import click, press


def start(mate=Talker, pace=0, **settings):
    team = Team.parse([mate, ExternalPlayer("human"), mate])
    return Controls(Session(Episode(team, Settings.of(**settings), 3), 1), pace)


def play(controls, *keys, seconds=0):
    """Press keys, and return the person's turn in the last step that has been played."""
    session = controls.session
    for key in keys or [None]:
        press(controls, *filter(None, [key]))
        controls.advance(seconds)
        session.settle(10)
    record = session.episode.record()
    return record.turns(record.steps - 1)[1] if record.steps else None


def picture(controls, size=(1280, 800)):
    canvas = pygame.Surface(size)
    controls.draw(canvas)
    return to_array(canvas)


def test_keys_make_an_ordinary_record():
    controls = start()
    assert play(controls, seconds=60) is None
    keys = {"up": "north", "a": "west", "space": "interact", "x": "wait", "f2": "rune_moon"}
    for key, action in keys.items():
        assert play(controls, key) == Turn(ACTION[action])
    record = controls.session.episode.record()
    assert (record.steps, record.team[1]) == (len(keys), "human")
    verify_record(record)


def test_a_mission_keeps_its_board_from_the_player_until_the_end():
    controls = start(mission="trio", max_steps=2)
    session = controls.session
    play(controls, "x")
    assert (session.tasks, session.gauges[0].text) == ([], "at least 0 of 15")
    during = picture(controls)
    play(controls, "x")
    assert (len(session.tasks), session.gauges[0].text) == (15, "0 of 15 · 0.0%")
    assert len(session.scene.figures) == 3
    assert not np.array_equal(picture(controls), during)


def test_a_message_and_a_signal_go_with_the_next_move_only():
    controls = start()
    play(controls, "t", *"was", "backspace", "space", "1", "return", "1", "2")
    assert controls.session.episode.game.steps == 0
    assert play(controls, "x") == Turn(ACTION["wait"], 12, "wa 1")
    assert (1, "wa 1") in controls.session.episode.game.inboxes[0]
    own = [line.text for line in controls.session.story.lines if line.seats == (1,)]
    assert own == ["wa 1", "signal 12"]
    assert play(controls, "x") == Turn(ACTION["wait"])


@pytest.mark.parametrize(("signals", "digits", "sent"), [(16, "19", 9), (4, "7", 0), (0, "1", 0)])
def test_only_signals_that_exist_are_sent(signals, digits, sent):
    assert play(start(signals=signals), *digits, "x").signal == sent


def test_a_long_message_is_cut_as_it_is_typed():
    controls = start()
    press(controls, "return")
    controls.handle(pygame.Event(pygame.TEXTINPUT, text="語" * 1000))
    assert picture(controls, (800, 600)).any()
    assert play(controls, "return", "x").message == "語" * MAX_MESSAGE


def test_the_menu_puts_what_can_be_made_first_and_finds_by_name():
    controls = start()
    game = controls.session.episode.game
    game.world.agents[1].goods[GOOD["wood"]] = 2
    me = game.world.agents[1]
    game.world.floors[0].tiles[me.row - 1, me.column - 1] = TILE["bench"]
    game.refresh()
    legal = [action.name for action, legal in controls.menu.entries()[:6] if legal]
    assert "craft_wood_pick" in legal
    assert "craft_stone_pick" not in legal
    keys = ("tab", *"wood", "space", *"sw", "return")
    assert play(controls, *keys).action == ACTION["craft_wood_sword"]
    picture(controls)
    click(controls, controls.menu.rows["craft_wood_pick"].center)
    assert play(controls).action == ACTION["craft_wood_pick"]
    assert play(controls, "tab", *"qq", "return").action == ACTION["craft_wood_pick"]


def test_the_screen_shows_nothing_that_the_seat_was_not_told():
    pictures = []
    for hidden in (False, True):
        controls = start(communication="none")
        game = controls.session.episode.game
        if hidden:
            me = game.world.agents[1]
            game.world.floors[0].tiles[me.row, me.column + 6] = TILE["chest"]
        play(controls, "x")
        pictures.append(picture(controls, (2000, 800)))
        assert not [it for it in controls.session.story.lines if it.kind in ("message", "signal")]
    assert np.array_equal(*pictures)


def test_time_passes_for_a_sleeper_and_at_a_pace():
    paced = start(pace=2)
    assert play(paced, seconds=0.2) is None
    assert play(paced, seconds=0.4) == Turn(ACTION["wait"])

    sleeper = start()
    game = sleeper.session.episode.game
    game.world.agents[1].status = Status.ASLEEP
    game.refresh()
    assert play(sleeper, seconds=1) == Turn(ACTION["wait"])


def test_the_window_lives_while_teammates_think():
    answered = threading.Event()

    class Slow(Talker):
        async def act(self, observation, inbox):
            await asyncio.to_thread(answered.wait, 10)
            return Turn("wait")

    controls = start(Slow)
    before = picture(controls)
    press(controls, "x")
    assert not controls.advance(1)
    assert not np.array_equal(picture(controls), before)
    answered.set()
    assert controls.session.settle(10)
    controls.session.close()


def test_a_drill_says_how_it_ended():
    controls = start(drill="well", max_steps=2)
    before = picture(controls)
    play(controls, "x", "x", "x")
    endings = [it.text for it in controls.session.story.lines if it.kind == "lost"]
    assert endings == ["Drill lost at step 2: out of time"]
    red = [(it == theme.RED).all(axis=-1).sum() for it in (before, picture(controls))]
    assert red[1] > red[0] + 1000


def test_a_full_pack_draws_and_the_end_stops_play():
    controls = start(max_steps=2)
    game = controls.session.episode.game
    game.world.agents[1].goods[:] = [good.most for good in GOODS]
    play(controls, "x", "x", "x", "h")
    assert game.steps == 2
    assert picture(controls, (800, 600)).any()
