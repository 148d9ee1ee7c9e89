"""A diagnosis names the fault that a team was given, and no other."""

import pytest

from craftworld import DRILLS
from craftworld.diagnosis import CAUSES, SPEECH, Diagnosis, diagnose, tally, wording
from craftworld.diagnosis.deaths import LEFT_DOWN_STEPS
from craftworld.diagnosis.faults import UNITS
from craftworld.replay.simulate import make_replay
from craftworld.replay.tries import FAILURES
from tests.diagnosis import teams
from tests.diagnosis.teams import Sound, played


def faults(records):
    return [(it.fault, it.family) for it in diagnose(records).findings]


@pytest.mark.parametrize(
    ("team", "drill", "settings", "fault", "family"),
    [
        (teams.Impatient, "boulder", {}, "too_few", "sync"),
        (teams.Impatient, "boulder", {"difficulty": "medium"}, "too_early", "sync"),
        (teams.Dawdling, "well", {}, "late", "handover"),
        (teams.Crankless, "well", {}, "only_illegal", "handover"),
        (teams.Absent, "rune_lock", {}, "no_knower", "information"),
        (teams.Misreading, "warden", {}, "wrong", "information"),
        (teams.Silent, "rune_lock", {}, "silent", "information"),
        (teams.Silent, "causeway", {}, "silent", "information"),
        (teams.Slow, "rune_lock", {}, "spoke_late", "information"),
        (teams.Restless, "rune_lock", {}, "knower_left", "information"),
        (teams.Guessing, "rune_lock", {}, "rushed", "information"),
        (teams.Clumsy, "rune_lock", {}, "illegal", ""),
    ],
)
def test_the_planted_fault_is_the_only_finding(team, drill, settings, fault, family):
    assert faults(played(team, drill, **settings)) == [(fault, family)]
    assert faults(played(Sound, drill, **settings)) == []


def test_a_team_that_wastes_its_stone_is_short_of_goods():
    # In one world its blocks also wall it off from the site.
    found = diagnose(played(teams.Wasteful, "shelter"))
    assert [it.fault for it in found.findings] == ["short_of_goods"]
    assert list(found.losses["shelter"]) == ["short_of_goods", "untried"]


@pytest.mark.parametrize("drill", [it.name for it in DRILLS])
def test_the_sound_team_has_no_finding_in_any_drill(drill):
    found = diagnose(played(Sound, drill))
    assert found.findings == []
    assert {name: it.count for name, it in found.endings.items()} == {"won": 3}


@pytest.mark.parametrize(
    ("communication", "speech", "fault"),
    [
        ("full", "heard", None),
        ("delay:1", "heard", None),
        ("delay:20", "unheard", "unheard"),
        ("range:3", "unheard", "unheard"),
        ("drop:1", "unheard", "unheard"),
        ("scrambled", "garbled", "garbled"),
        ("none", "unheard", "no_channel"),
        ("noise", "unheard", "no_channel"),
    ],
)
def test_an_ablation_is_blamed_on_the_channel(communication, speech, fault):
    found = diagnose(played(teams.Writing, "rune_lock", communication=communication))
    assert set(found.secrets) - {"rushed"} == {speech}
    assert [it.fault for it in found.findings] == [fault] * bool(fault)


def test_a_message_alone_counts_as_speaking_unless_messages_were_left_out():
    records = played(teams.Writing, "rune_lock")
    assert not any(record.signals.any() for record in records)
    heard = diagnose(records).secrets["heard"]
    assert (heard.count, heard.right) == (15, 15)
    cut = Diagnosis.of(tally(record, messages_known=False) for record in records)
    assert {key: it.count for key, it in cut.secrets.items()} == {"unknown": 15}


def test_a_team_that_does_nothing_has_tried_nothing():
    assert faults(played(teams.Idle, "rescue")) == [("untried", "supply")]
    assert faults(played(teams.Idle, "brute", drill_level=0)) == [("untried", "combat")]


def test_a_team_that_never_drinks_starves():
    found = diagnose(played(teams.Idle, episodes=1, max_steps=600, difficulty="easy"))
    assert sum(it.count for it in found.deaths.values()) == 3
    assert set(found.deaths) == {"ghoul", "hunger and thirst"}
    assert "starved" in {it.fault for it in found.findings}


def test_a_teammate_that_was_left_lying_down_is_named():
    (record,) = played(teams.Idle, episodes=1, max_steps=600, difficulty="easy")
    falls = [it for it in make_replay(record).events if it.kind == "downed"]
    left = [it for it in falls if record.steps - it.step >= LEFT_DOWN_STEPS]
    assert 0 < len(left) < len(falls)
    found = diagnose([record])
    assert {
        name: (it.count, it.turns, it.example.step) for name, it in found.left_down.items()
    } == {f"agent_{it.seat}": (1, record.steps - it.step, it.step) for it in left}
    (finding,) = (it for it in found.findings if it.fault == "left_down")
    assert finding.text == (
        "In 1 of 1 episodes, a teammate was left lying down for 30 steps or more "
        f"(agent_{left[0].seat} in the example)."
    )


def test_a_diagnosis_with_nothing_new_has_the_fields_of_release_1_1_and_reads_back():
    found = diagnose(played(Sound, "rescue"))
    assert list(found.to_json())[-1] == "losses"
    assert Diagnosis.model_validate(found.to_json()) == found


def test_every_key_has_words():
    assert set(FAILURES) <= set(CAUSES)
    blamed = {*CAUSES, *SPEECH, *UNITS} - {"heard", "unknown"}
    assert all(wording.finding_text(fault, "sync", 1, 2).endswith(".") for fault in blamed)
