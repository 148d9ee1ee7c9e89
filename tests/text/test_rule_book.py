from itertools import pairwise

import pytest

from craftworld.errors import UserError
from craftworld.rules import ACHIEVEMENTS, ACTION_ROWS, CREATURES, FAMILIES, FLOORS, TASK, TASKS
from craftworld.rules.actions import Effect, Outcome
from craftworld.rules.constants import ANSWER_STEPS, LOCK_STEPS
from craftworld.rules.drills import DRILLS, step_limit
from craftworld.rules.tasks import Method
from craftworld.settings import Settings
from craftworld.text import instructions
from craftworld.text.outcomes import outcome_text
from craftworld.text.rule_book import LEVELS, rule_book
from craftworld.text.scope import scope

DEFAULT = Settings()
DEEPEST = len(FLOORS) - 1


def test_the_last_floor_tells_the_whole_game():
    book = rule_book(DEFAULT, DEEPEST)
    by_pattern = (Effect.REQUEST, Effect.OFFER, Effect.QUAFF)
    names = [row.name for row in ACTION_ROWS if row.effect not in by_pattern]
    names += [row.name for row in ACHIEVEMENTS]
    names += [row.name for row in CREATURES if row.health]
    names += [row.name for row in TASKS if row.method != Method.NONE]
    assert [name for name in names if name not in book] == []


def test_each_floor_adds_to_the_last():
    known = [{row.name for row in scope(depth).achievements} for depth in range(len(FLOORS))]
    assert all(less < more for less, more in pairwise(known))


def test_the_surface_offers_every_family_and_nothing_deeper():
    assert {row.family for row in scope(0).achievements} == set(FAMILIES)
    assert f"reach_{FLOORS[1].name}" in rule_book(DEFAULT)
    assert not any(name in rule_book(DEFAULT) for name in [FLOORS[2].name, "cast_", "enchant"])


@pytest.mark.parametrize("difficulty", ["easy", "hard"])
def test_numbers_follow_the_difficulty(difficulty):
    settings = Settings.of(difficulty=difficulty)
    book = rule_book(settings)
    assert f"lock it for {LOCK_STEPS.at(settings.alpha)} steps" in book
    assert f"has {ANSWER_STEPS.at(settings.alpha)} steps" in book
    assert f"fails {round(100 * settings.alpha)}%" in book


def test_each_level_adds_to_the_last():
    goals, rules, coordination = (rule_book(DEFAULT, 0, level) for level in LEVELS)
    assert "## Making" not in goals and "## Making" in rules
    assert "## Team tasks" not in rules
    assert (
        coordination.startswith(rules.partition("## Achievements")[0])
        and "## Team tasks" in coordination
    )
    with pytest.raises(UserError, match="did you mean 'rules'"):
        instructions(DEFAULT, level="rule")


def test_only_channels_that_exist_are_offered():
    assert "<signal>" in instructions(DEFAULT)
    assert "<signal>" not in instructions(Settings.of(signals=0))
    assert "<message>" not in instructions(Settings.of(num_agents=1))
    assert "25% of what is sent is lost" in instructions(Settings.of(communication="drop:0.25"))


@pytest.mark.parametrize("channel", ["none", "scrambled", "noise", "delay:2", "range:5"])
def test_each_channel_has_its_own_words(channel):
    assert instructions(Settings.of(communication=channel)) != instructions(DEFAULT)


@pytest.mark.parametrize("level", LEVELS)
def test_the_ordinary_game_names_no_step_limit(level):
    assert instructions(Settings.of(max_steps=77), level=level) == instructions(
        DEFAULT, level=level
    )


@pytest.mark.parametrize("drill", DRILLS, ids=lambda drill: drill.name)
def test_a_drill_gives_its_goal_its_limit_and_only_its_own_rules(drill):
    settings = Settings.of(drill=drill.name, difficulty="hard")
    text = instructions(settings)
    assert drill.goal in text and f"You have {step_limit(settings)} steps" in text
    others = {row.task for row in DRILLS} - {drill.task, "none", "brute"}  # it can hurt in any
    assert [word for word in (*others, "craft_", "Night", "points") if word in text] == []
    locks = drill.family in ("sync", "handover", "construction")
    assert ("a failed try locks the task" in text) == locks
    assert ("no tries left" in text) == (drill.family == "information")
    needs = TASKS[TASK[drill.task]].needs
    assert ("which everyone has" in text) == bool(needs or drill.family == "combat")
    assert all(gear.get(tool, 0) >= level for gear in drill.gear for tool, level in needs.items())
    assert ("request_GOOD" in text) == (drill.name == "swap")
    assert "a failed try" not in instructions(Settings.of(drill=drill.name, difficulty="easy"))


def test_every_outcome_of_every_action_has_its_own_words():
    for action in range(len(ACTION_ROWS)):
        harvestable = 3
        texts = {outcome_text(action, outcome, harvestable) for outcome in Outcome}
        assert len(texts) == len(Outcome)
