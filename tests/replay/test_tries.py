"""Tries and events, against hand-built scenes and against the engine's own state."""

from collections import Counter

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st

from craftworld.engine.state import ELITE_SLOT
from craftworld.replay.events import Event, EventFinder, find_events
from craftworld.replay.tries import Result, TryFinder
from craftworld.rules import ACTION, TASKS
from craftworld.rules import constants as rule
from craftworld.rules.actions import Outcome
from craftworld.rules.observation import Status, as_records
from craftworld.rules.tasks import Method, Stage
from craftworld.settings import Settings
from craftworld.simulation.game import Game
from tests.engine import fuzzing
from tests.engine.scene import Scene
from tests.engine.test_secrets import RUNE_LOCK, answer, each_task, secret, staged, wrong


class Film:
    """Keeps the observations of each step that a scene plays from now on."""

    def __init__(self, scene):
        self.frames = [as_records(scene.game.observations).copy()]
        step = scene.step

        def filmed_step(*actions):
            outcomes = step(*actions)
            self.frames.append(as_records(scene.game.observations).copy())
            return outcomes

        scene.step = filmed_step

    def events(self, seats=slice(None)):
        events = find_events([np.stack(self.frames)[:, seats]])
        return [event for event in events if event.kind != "achievement"]

    def results(self):
        return [it.result for it in tries_in(np.stack(self.frames))]


def tries_in(frames):
    return TryFinder().add(np.concatenate([frames[:1], frames[:-1]]), frames, 0)


def test_a_lone_try_at_a_great_tree_that_fumbles_is_a_failure():
    game = Game(Settings.of(difficulty="hard"), 41207)
    frames = [game.observations]
    for action in ("east", "east", "north", "interact"):
        game.step([ACTION[action], 0, 0])
        frames.append(game.observations)
    agents = as_records(np.stack(frames))
    assert agents["outcome"][4, 0] == Outcome.FUMBLED
    assert find_events([agents]) == [Event(4, "failed", 0, "great_tree: too few")]


def test_a_fumble_at_a_tree_beside_a_great_tree_is_no_try():
    scene = Scene("T0♣ .1.", difficulty=1).cast("miner", "forager").face(0, "west")
    film = Film(scene)
    assert scene.step("interact")[0] == Outcome.FUMBLED
    assert film.events() == []


def test_a_window_that_closes_out_of_everyone_s_sight_is_a_failure():
    scene = Scene("0/U" + "\n.." * 14 + "\n1.", difficulty="none")
    film = Film(scene)
    scene.step("interact")
    for _ in range(rule.HANDOVER_STEPS.loose + 2):
        scene.step("south")
    assert not scene.seen(0)["tasks"]["kind"].any()
    assert film.events() == [Event(1 + rule.HANDOVER_STEPS.loose, "failed", 0, "well: too late")]
    # One seat cannot know whether a teammate finished it.
    assert film.events(slice(0, 1)) == []


@pytest.mark.parametrize("then", ["wait", "south", "interact"])
def test_the_starter_shares_a_handover_whatever_it_does_next(then):
    scene = Scene("0/.U1 .....")
    film = Film(scene)
    scene.step("interact")
    scene.step(then, "interact")
    assert film.events() == [Event(2, "finished", seat, "well") for seat in (0, 1)]


@each_task
def test_an_answer_that_never_comes_is_late(task):
    scene = staged(task)
    film = Film(scene)
    scene.step("interact")
    scene.wait(rule.ANSWER_STEPS.tight + 1)
    assert film.events() == [
        Event(1 + rule.ANSWER_STEPS.tight, "failed", 0, f"{task.name}: too late")
    ]


@each_task
@pytest.mark.parametrize("answering", [False, True])
def test_a_knower_that_moves_loses_one_try(task, answering):
    scene = staged(task)
    film = Film(scene)
    scene.step("interact")
    if answering:
        assert answer(scene, secret(scene), "west") == Outcome.NO_KNOWER
    else:
        scene.step("wait", "west")
    last = len(film.frames) - 1
    assert film.events() == [Event(last, "failed", 1, f"{task.name}: the knower left")]


def test_a_knower_that_goes_down_as_an_attempt_opens_loses_it():
    scene = staged(RUNE_LOCK).give(1, health=1, food=0)
    scene.wait(rule.STARVE_STEPS - 1)
    film = Film(scene)
    assert scene.step("interact")[0] == Outcome.STARTED
    assert film.results() == [Result.STARTED, Result.KNOWER_LEFT]


def test_a_knower_s_own_view_does_not_blame_it_for_a_wrong_answer():
    scene = staged(RUNE_LOCK)
    film = Film(scene)
    scene.step("interact")
    answer(scene, wrong(scene))
    assert film.events() == [Event(2, "failed", 0, "rune_lock: wrong answer")]
    assert film.events(slice(1, 2)) == []


def test_an_elite_s_death_is_a_success_even_if_a_third_blow_was_too_weak():
    scene = Scene("0M1 .2.", M="brute").give(0, 1, sword=4, strength=3)
    film = Film(scene)
    assert scene.step("interact", "interact", "interact")[2] == Outcome.SHRUGGED_OFF
    assert film.events() == [Event(1, "finished", seat, "brute") for seat in (0, 1)]


def test_strikes_miss_for_want_of_strikers_or_of_swords():
    scene = Scene("0M1", M="brute").give(0, sword=1)
    film = Film(scene)
    scene.step("interact")
    scene.step("interact", "interact")
    scene.give(1, sword=1).step("interact", "interact")
    assert film.results() == [Result.TOO_FEW, Result.TOO_WEAK, Result.LANDED]
    assert {event.detail for event in film.events()} == {"brute: shrugged off"}


def test_a_spell_that_an_ordinary_creature_resists_is_no_joint_try():
    scene = Scene("0.m 1..", m="cinder_hound").give(0, spells=1)
    film = Film(scene)
    assert scene.step("cast_fire")[0] == Outcome.SHRUGGED_OFF
    assert film.events() == []


def test_an_agent_can_be_revived_and_struck_down_in_one_step():
    scene = Scene("01m", m="yeti").give(0, ration=1).face(0, "east").knock_down(1)
    scene.creature.pause = 0
    film = Film(scene)
    assert scene.step("interact")[0] == Outcome.REVIVED
    assert scene.agent(1).status == Status.DOWN
    assert film.events() == [Event(1, "revived", 1), Event(1, "downed", 1)]


def engine_tries(game, steps):
    """Play, and return the frames and what the engine's own task records say was tried."""
    frames, truth, last = [], Counter(), None
    for _ in steps:
        frames.append(game.observations)
        floors = game.world.floors
        state = floors["tasks"].copy(), floors["creatures"]["health"][:, ELITE_SLOT].copy()
        if last:
            # A light wound to the king leaves its task's percent of progress as it was.
            changed = (state[0] != last[0]) | (state[1] < last[1])[:, None]
            for place in map(tuple, np.argwhere(changed & (last[0]["kind"] != 0)).tolist()):
                hurt = state[1][place[0]] < last[1][place[0]]
                for result in _results(game, last[0][place], state[0][place], hurt):
                    truth[game.steps, int(last[0][place]["kind"]), place, result] += 1
        last = state
    return as_records(np.stack(frames)), truth


def _results(game, old, new, elite_hurt):
    method, agents = TASKS[old["kind"]].method, game.world.agents
    if new["stage"] == Stage.DONE != old["stage"] or new["kind"] != old["kind"]:
        yield Result.FINISHED
    elif method == Method.STRIKE:
        yield from [Result.LANDED] * int(elite_hurt)
    elif method == Method.SYNC and new["until"] != old["until"]:
        yield Result.TOO_EARLY if old["stage"] == Stage.LOCKED else Result.TOO_FEW
    elif method == Method.HANDOVER and new["until"] != old["until"]:
        yield Result.STARTED if new["stage"] == Stage.ACTIVE else Result.LATE
    elif method in (Method.RUNES, Method.CROSSING):
        if new["until"] != old["until"]:
            yield Result.ANSWERED if old["stage"] == Stage.ACTIVE else Result.STARTED
        if new["tries"] < old["tries"]:
            told = agents["outcome"][agents["detail"] == old["kind"]]
            if Outcome.WRONG in told:
                yield Result.WRONG
            elif new["until"] == game.steps and Outcome.NO_KNOWER not in told:
                yield Result.LATE
            else:
                yield Result.KNOWER_LEFT


def leaves_a_mark(attempt):
    """Whether a try changes the task's record. The others are plain from their outcomes."""
    task = TASKS[attempt.task]
    if attempt.result in (Result.SHORT_OF_GOODS, Result.NO_KNOWER, Result.TOO_WEAK):
        return False
    if attempt.result == Result.FINISHED:
        return task.then != task.name
    return not (task.creature and attempt.result == Result.TOO_FEW)


def assert_true_to_the_engine(frames, truth):
    found = [it for it in tries_in(frames) if leaves_a_mark(it)]
    assert Counter(it[:4] for it in found) == truth
    assert all(it.seats for it in found)
    assert all(len(it.seats) >= 2 for it in found if it.result == Result.FINISHED)


def test_lively_play_s_tries_are_those_in_the_engine_s_state():
    met = set()
    for seed in range(150):
        game = fuzzing.rich_game(seed, difficulty=(1, "hard", "easy")[seed % 3])
        frames, truth = engine_tries(game, fuzzing.play(game, 30))
        assert_true_to_the_engine(frames, truth)
        met |= {key[3] for key in truth}
    assert met >= {Result.FINISHED, Result.LANDED, Result.TOO_EARLY, Result.KNOWER_LEFT}
    assert met >= {Result.TOO_FEW, Result.WRONG, Result.LATE, Result.ANSWERED}


def test_events_are_the_same_frame_by_frame_and_in_one_piece():
    total = 0
    for seed in range(20):
        game = fuzzing.rich_game(seed, difficulty="hard")
        frames = as_records(np.stack([it.observations for it in fuzzing.play(game, 30)]))
        finder = EventFinder()
        singly = [event for frame in frames for event in finder.add(frame[None])]
        assert singly == find_events([frames])
        total += len(singly)
    assert total > 50


@hypothesis.settings(max_examples=15, deadline=None, derandomize=True)
@hypothesis.given(st.integers(0, 2**32), st.integers(2, 8), st.integers(0, 10))
def test_tries_are_true_for_any_team_size_and_difficulty(seed, agents, tenths):
    game = fuzzing.rich_game(seed, num_agents=agents, difficulty=tenths / 10)
    assert_true_to_the_engine(*engine_tries(game, fuzzing.play(game, 40)))
