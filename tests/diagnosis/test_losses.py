"""A team that loses a drill is told so, with the reason, and about that drill's task alone."""

import pytest

from craftworld import DRILLS, Turn
from craftworld.diagnosis import Diagnosis, EpisodeCounts, diagnose, wording
from craftworld.replay.simulate import make_replay
from craftworld.rules import GOOD
from craftworld.rules.constants import STEPS
from craftworld.rules.observation import Status
from tests.diagnosis import teams
from tests.diagnosis.teams import Sound, played
from tests.diagnosis.test_counts import first_steps, lively


def reasons(records):
    (losses,) = diagnose(records).losses.values()
    return {reason: it.count for reason, it in losses.items()}


@pytest.mark.parametrize("team", [teams.Silent, teams.Idle])
def test_wins_in_its_family_do_not_hide_a_drill_that_is_always_lost(team):
    won = [*played(Sound, "rune_lock"), *played(Sound, "warden")] * 2
    (finding,) = diagnose([*won, *played(team, "causeway")]).findings
    assert (finding.drill, finding.count, finding.out_of) == ("causeway", 3, 3)
    assert finding.text.startswith("The team lost 3 of 3 causeway drills because")
    assert finding.example.episode.startswith("causeway/")


@pytest.mark.parametrize("drill", DRILLS, ids=lambda it: it.name)
def test_each_lost_episode_has_one_reason_and_only_the_drill_s_task_is_counted(drill):
    own = {"swap": "request", "rescue": "rescue"}.get(drill.name, drill.task)
    for seed, level in enumerate((0, 2, 5, 5, 6)):
        record = lively(seed, drill=drill.name, drill_level=level, difficulty="hard")
        found = diagnose([record])
        losses = found.losses.get(drill.name, {})
        assert sum(it.count for it in losses.values()) == (not record.success)
        assert [it.fault for it in found.findings if it.drill] == list(losses)
        assert set(found.tasks) <= {own}


class Asking(Sound):
    def spoil(self, turn, seen):
        return Turn("wait") if turn.action == "accept" else turn


class Giving(Sound):
    def spoil(self, turn, seen):
        return Turn("give") if turn.action == "accept" else turn


class EmptyHanded(Sound):
    """The agent with the ration stays put, and the other tries to revive."""

    def misread(self, seen):
        seen["goods"][GOOD["ration"]] ^= 1

    def spoil(self, turn, seen):
        if not seen["goods"][GOOD["ration"]]:
            return Turn("wait")
        down = seen["teammates"][seen["teammates"]["status"] == Status.DOWN]
        ahead = STEPS[seen["facing"]] in down[["south", "east"]].tolist()
        return Turn("interact") if ahead else turn


@pytest.mark.parametrize(
    ("team", "drill", "settings", "reason"),
    [
        (Asking, "swap", {"max_steps": 20}, "unanswered"),
        (Giving, "swap", {"max_steps": 20}, "wrong_trades"),
        (teams.Idle, "swap", {"max_steps": 20}, "untried"),
        (Sound, "swap", {"drill_level": 0, "max_steps": 4}, "out_of_time"),
        (Sound, "rune_lock", {"drill_level": 2, "max_steps": 6}, "out_of_time"),
        (EmptyHanded, "rescue", {}, "no_ration"),
        (teams.Idle, "forge", {"drill_level": 6, "max_steps": 5}, "unseen"),
        (teams.Misreading, "warden", {}, "wrong"),
    ],
)
def test_a_planted_loss_is_given_its_reason(team, drill, settings, reason):
    assert reasons(played(team, drill, **settings)) == {reason: 3}


def test_tries_at_a_neighbouring_task_are_a_reason_and_no_count():
    record = lively(21, drill="brute")
    assert reasons([record]) == {"other_task": 1}
    assert any(event.kind in ("failed", "finished") for event in make_replay(record).events)
    found = diagnose([record])
    assert not found.secrets and not any(it.tries for it in found.families.values())


def test_a_paused_drill_is_neither_lost_nor_a_chance():
    records = played(teams.Idle, "well")
    paused = first_steps(records[0], 3)
    assert diagnose([paused]).findings == []
    assert [(it.count, it.out_of) for it in diagnose([paused, *records]).findings] == [(3, 3)]


def test_many_reasons_fit_one_sentence():
    text = wording.loss_text(
        "well", {"late": 4, "untried": 2, "unseen": 2, "killed": 1, "starved": 1}, 12
    )
    assert text.startswith("The team lost 10 of 12 well drills: 4 because the window")
    assert text.endswith("2 because no agent came in sight of the task; 2 for other reasons.")


@pytest.mark.parametrize(("tried", "named"), [(10, ["wrong"]), (11, [])])
def test_a_family_that_mostly_fails_in_many_ways_is_named_in_the_ordinary_game(tried, named):
    counts = EpisodeCounts("made up", 0)
    counts.add("chances", "tried", "information", count=tried)
    for fault, count in {"wrong": 2, "late": 1, "silent": 1, "no_knower": 1}.items():
        counts.add("fault", fault, "information", count=count)
    assert [it.fault for it in Diagnosis.of([counts]).findings] == named
