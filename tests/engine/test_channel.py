"""Every communication setting, for signals and for text."""

import pickle

import numpy as np
import pytest

from craftworld import Message, unpack
from craftworld.rules.observation import as_records
from craftworld.settings import MAX_DELAY, MAX_MESSAGE, MAX_SIGNALS, Settings
from craftworld.simulation.game import Game
from craftworld.simulation.messages import FILLER
from tests.engine.fuzzing import play, rich_game
from tests.engine.scene import Scene


def say(scene, signal=0, text="", *actions):
    """Seat 0 speaks. Return the signal and the texts from it that each other seat then has."""
    rest = scene.settings.num_agents - 1
    scene.step(*actions, signals=[signal, *[0] * rest], messages=[text, *[""] * rest])
    assert scene.game.inboxes[0] == ()
    return [
        (scene.seen(seat)["teammates"][rest - seat]["signal"], *(m.text for m in inbox))
        for seat, inbox in enumerate(scene.game.inboxes)
        if seat
    ]


def test_speech_arrives_on_the_next_step_once_and_costs_no_turn():
    scene = Scene(f"0.1{'#' * 20}2")
    assert say(scene, 5, "hello", "east") == [(5, "hello")] * 2
    assert scene.picture().startswith(".01")
    assert say(scene) == [(0,)] * 2


def test_all_can_speak_at_once_and_each_is_heard_as_itself():
    scene = Scene("01234567", signals=MAX_SIGNALS)
    signals = [MAX_SIGNALS - 1 - seat for seat in range(8)]
    scene.step(signals=signals, messages=list("abcdefgh"))
    for seat in range(8):
        others = [other for other in range(8) if other != seat]
        heard = sorted(scene.seen(seat)["teammates"][["seat", "signal"]].tolist())
        assert heard == [(other, signals[other]) for other in others]
        assert scene.game.inboxes[seat] == tuple(Message(o, "abcdefgh"[o]) for o in others)


def test_a_long_message_is_cut():
    assert say(Scene("01"), 0, "x" * (MAX_MESSAGE + 1)) == [(0, "x" * MAX_MESSAGE)]


def test_text_needs_no_signals():
    assert say(Scene("01", signals=0), 0, "hello") == [(0, "hello")]


def test_the_downed_speak_and_sleepers_only_hear():
    assert say(Scene("01").knock_down(0), 3, "help") == [(3, "help")]
    scene = Scene("012").give(energy=1)
    assert say(scene, 3, "night", "sleep", "sleep") == [(3, "night")] * 2
    assert say(scene, 3, "zzz") == [(0,)] * 2


@pytest.mark.parametrize("communication", ["none", "drop:1", "range:0"])
def test_nothing_gets_through(communication):
    assert say(Scene("01", communication=communication), 5, "hello") == [(0,)]


def test_scrambling_keeps_the_timing_and_nothing_else():
    def heard(signal, text):
        scene = Scene("01", communication="scrambled", signals=4)
        return [say(scene, signal * (step % 2), text * (step % 2))[0] for step in range(60)]

    one = heard(1, "a")
    assert one == heard(3, "a much longer message")
    assert set(one[::2]) == {(0,)}
    assert set(one[1::2]) == {(signal, FILLER) for signal in (1, 2, 3)}


@pytest.mark.parametrize("delay", [0, 1, 5, MAX_DELAY])
def test_a_delay_holds_everything_back_by_its_steps(delay):
    scene = Scene("01", communication=f"delay:{delay}")
    sent = [(1 + step % 15, str(step)) for step in range(2 * MAX_DELAY + 9)]
    assert [say(scene, *speech)[0] for speech in sent] == ([(0,)] * delay + sent)[: len(sent)]


def test_what_is_on_its_way_survives_pickling():
    scene = Scene("01", communication="delay:1")
    say(scene, 5, "hello")
    scene.game = pickle.loads(pickle.dumps(scene.game))
    assert say(scene) == [(5, "hello")]


@pytest.mark.parametrize("share", [0, 0.25, 0.9])
def test_a_share_is_dropped_signal_and_text_together(share):
    scenes = [Scene("012", communication=f"drop:{share}", seed=seed) for seed in range(4)]
    heard = [say(scene, 5, "hello") for scene in scenes for _ in range(100)]
    lost = heard.count([(0,)] * 2)
    assert lost + heard.count([(5, "hello")] * 2) == len(heard)
    assert lost / len(heard) == pytest.approx(share, abs=0.07 if share else 0)


def test_a_range_counts_moves():
    scene = Scene("0..1 ...2 3...", communication="range:3")
    assert say(scene, 5, "hello") == [(5, "hello"), (0,), (5, "hello")]


@pytest.mark.parametrize(("communication", "heard"), [("full", (5, "hi")), ("range:96", (0,))])
def test_only_a_range_stops_at_the_stairs(communication, heard):
    scene = Scene("01>", communication=communication)
    scene.step("wait", "interact")
    assert say(scene, 5, "hi") == [heard]


@pytest.mark.parametrize("communication", ["none", "scrambled", "delay:3", "drop:0.5", "range:2"])
def test_an_ablation_plays_the_same_world(communication):
    def episode(communication):
        steps = [game.observations for game in play(rich_game(4, communication=communication), 80)]
        seen = as_records(np.array(steps))
        signals = seen["teammates"]["signal"].copy()
        seen["teammates"]["signal"] = 0
        return seen.tobytes(), signals.tobytes()

    (world, signals), (full_world, full_signals) = episode(communication), episode("full")
    assert world == full_world and signals != full_signals


def test_under_noise_what_arrives_does_not_depend_on_what_was_sent():
    silent, talking = (Game(Settings.of(communication="noise"), 0) for _ in range(2))
    heard = set()
    for step in range(100):
        silent.step([0] * 3)
        talking.step([0] * 3, [step % 16, 0, 5], ["now" * (step % 2), "", ""])
        assert (silent.observations == talking.observations).all()
        assert silent.inboxes == talking.inboxes == ((), (), ())
        heard.update(unpack(silent.observations)["teammates"]["signal"][:, 0].tolist())
    assert heard == set(range(16))
