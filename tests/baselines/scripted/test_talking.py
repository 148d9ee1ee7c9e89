"""`scripted:talking` says true things, and acts on an answer given in words."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.teams.team import Team
from craftworld.rules import TASKS
from craftworld.settings import DRILL_NAMES, Settings
from craftworld.text.observation import describe
from craftworld.text.sight import Sight
from craftworld_baselines.scripted.talking.hearing import stated_answer

SECRETS = ["rune_lock", "causeway", "warden"]


def episode(team="scripted:talking", seed=1, **chosen):
    return Episode(Team.parse(team), Settings.of(**chosen), seed)


@pytest.mark.parametrize(
    ("text", "lanes", "answer"),
    [
        ("Answer 2 is rune_moon.", False, 2),
        ("The rune is **STAR**!", False, 3),
        ("answer 1 is rune_sun, answer 2: wave", False, 4),
        ("Not sun, moon", False, 2),
        ("Answer 1 is rune_sun.", False, 0),
        ("For answer 1, press sun.", False, 0),
        ("Press sun, for answer 1.", False, 0),
        ("For answer 1, sun, and for answer 2, moon.", False, 2),
        ("Is it sun, or moon?", False, 0),
        ("You cannot use lane 2. Lane 3 is unsafe. Stay off lane 1. Lane 4 failed.", True, 0),
        ("Is it sun?", False, 0),
        ("Don't press moon", False, 0),
        ("sun or moon", False, 0),
        ("Let us start on Sunday", False, 0),
        ("Take lane 3.", False, 0),
        ("Take lane 3.", True, 3),
        ("answer 2 is lane 1, at y=25", True, 1),
        ("Use the fourth lane", True, 4),
        ("The safe lane is two", True, 2),
        ("Take lane 12", True, 0),
        ("I see a causeway at (3,2).", True, 0),
    ],
)
def test_only_a_plain_statement_of_the_answer_that_is_due_counts(text, lanes, answer):
    assert stated_answer(text, lanes, due=2) == answer


@settings(derandomize=True)
@given(st.lists(st.sampled_from(["lane", "answer", "sun", "0", "9", "two", "."]) | st.text()))
def test_any_text_gives_an_answer_that_exists_or_none(words):
    assert {stated_answer(" ".join(words), lanes, 1) for lanes in (False, True)} <= set(range(5))


@pytest.mark.parametrize("communication", ["full", "delay:1"])
@pytest.mark.parametrize("drill", SECRETS)
def test_words_alone_carry_a_secret(drill, communication):
    def wins(team):
        chosen = {"drill": drill, "signals": 0, "communication": communication}
        return sum(episode(team, seed, **chosen).play().success for seed in range(3))

    assert (wins("scripted:talking"), wins("scripted")) == (3, 0)


@pytest.mark.parametrize("drill", ["rune_lock", "causeway"])
def test_it_takes_no_late_repeat_for_the_next_answer(drill):
    """The knower's words name no answer's number, and go on for a step after it is entered."""
    played = episode(drill=drill, signals=0)
    while not played.done:
        turns = played.decide()
        played.step([it._replace(message=re.sub(r"Answer \d", "It", it.message)) for it in turns])
    assert played.record().success


@pytest.mark.parametrize("drill", DRILL_NAMES)
def test_in_every_drill_it_talks_and_moves_as_the_silent_team_does(drill):
    talking, silent = (
        episode(team, drill=drill).play() for team in ("scripted:talking", "scripted")
    )
    assert talking.success and talking.texts and not silent.texts
    assert talking.actions.tolist() == silent.actions.tolist()


@pytest.mark.parametrize("chosen", [{"mission": "trio"}, {"max_steps": 100}])
def test_its_finds_and_secrets_are_what_a_model_in_its_seat_would_read(chosen):
    played, said, seen = episode(**chosen), "", set()
    while not played.done:
        turns = played.decide()
        for observation, turn in zip(played.game.observations, turns, strict=True):
            sight = Sight(observation)
            for it in sight.tasks:
                seen.add(f"{TASKS[it['kind']].name} at {sight.at(it['south'], it['east'])}")
            assert set(re.findall(r"I see a (.*?)\.", turn.message)) <= seen
            for secret in re.findall(r"A(nswer .*?)\.", turn.message):
                assert secret in describe(observation, ())
            said += turn.message
        played.step(turns)
    assert "I see a" in said and "I will work on" in said


def test_in_a_mission_it_enters_an_answer_that_came_only_in_words():
    played = episode(mission="trio")
    for agent in played.agents:
        board = agent.silent.board
        board.update = lambda *given, it=board, update=board.update: (
            update(*given),
            it.answers.clear(),
        )
    assert {"rune_lock", "causeway"} & set(played.play().header.finished)


def test_muted_it_plays_as_the_silent_team_does():
    chosen = {"communication": "none", "difficulty": "hard", "max_steps": 100}
    talking, silent = (episode(team, **chosen).play() for team in ("scripted:talking", "scripted"))
    assert talking.actions.tolist() == silent.actions.tolist() and not talking.texts
