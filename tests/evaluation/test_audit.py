import json

import pytest

from craftworld.evaluation import audit
from craftworld.evaluation.audit import drills, missions, run_audit
from craftworld.evaluation.audit.game import judge
from craftworld.evaluation.audit.ladder import PLACES
from craftworld.evaluation.results.statistics import Interval
from craftworld.rules.missions import MISSION_TASKS
from craftworld.settings import Settings
from tests.cli.running import craftworld


@pytest.fixture(scope="module")
def brief():
    """Too short for the talking team's bounds, which `craftworld audit` in .ci/full checks."""
    return run_audit(Settings.of(difficulty="hard", max_steps=300), [0, 1], [2, 3], jobs=1)


def failures(lines):
    return {(line.team, line.figure) for line in lines if not line.holds}


def test_a_weak_reference_team_fails_the_audit(brief):
    assert not brief.passed
    assert {("talking", "total"), ("talking", "coordination")} <= failures(brief.lines)


@pytest.mark.parametrize("probe", ["random", "huddle", "barterers", "loners"])
def test_a_probe_that_collects_coordination_fails_it(brief, probe):
    assert (probe, "coordination") not in failures(brief.lines)
    assert (probe, "coordination") in failures(
        judge({**brief.teams, probe: brief.teams["talking"]})
    )


def test_a_rung_that_is_no_higher_than_the_one_below_fails_it(brief):
    lines = judge({**brief.teams, "following": brief.teams["blind"]})
    assert ("following", "coordination above blind") in failures(lines)


@pytest.mark.parametrize("team", ["muted", "mimes"])
def test_information_without_the_channel_fails_it(brief, team):
    talking = brief.teams["talking"]
    informed = talking.model_copy(update={"families": {**talking.families, "information": 50.0}})
    lines = judge({**brief.teams, "talking": informed, team: informed})
    assert (team, "information") in failures(lines)


@pytest.mark.parametrize(
    ("team", "figure", "stand_in"),
    [
        ("random", "drill score", "talking"),
        ("muted", "causeway drills won", "talking"),
        ("strikers", "shelter drills won", "talking"),
        ("timing code, noise", "warden drills won", "talking"),
        ("timing code, scrambled", "drill score", "random"),
        ("talking", "rune_lock drills won", "muted"),
    ],
)
def test_a_team_out_of_its_place_in_the_drills_fails_it(brief, team, figure, stand_in):
    assert (team, figure) not in failures(brief.lines)
    assert (team, figure) in failures(drills.judge({**brief.drills, team: brief.drills[stand_in]}))


@pytest.mark.parametrize(
    ("team", "figure", "stand_in"),
    [
        ("random", "trio", "muted"),
        ("talking", "sextet", "muted"),
        ("muted", "sextet lost", "talking"),
    ],
)
def test_a_team_out_of_its_place_in_the_missions_fails_it(brief, team, figure, stand_in):
    assert (team, figure) not in failures(brief.lines)
    suites = {**brief.missions, team: brief.missions[stand_in]}
    assert (team, figure) in failures(missions.judge(suites))


@pytest.mark.parametrize(
    ("line", "upper", "lower"),
    [
        (("muted", "trio lost, low end of 95%"), "talking", "muted"),
        (("planner", "trio above talking, low end of 95%"), "planner", "talking"),
    ],
)
@pytest.mark.parametrize(("leads", "holds"), [((3, 3), True), ((7, -1), False)])
def test_a_lead_in_the_missions_must_be_more_than_luck(brief, line, upper, lower, leads, holds):
    suites = {name: suite.model_copy(deep=True) for name, suite in brief.missions.items()}
    suites[lower].scores.finished["trio"] = [MISSION_TASKS[:5]] * 2
    suites[upper].scores.finished["trio"] = [MISSION_TASKS[: 5 + lead] for lead in leads]
    assert (line not in failures(missions.judge(suites))) == holds


def test_a_planner_that_solves_a_mission_fails_it(brief):
    solved = brief.missions["planner"].model_copy(deep=True)
    solved.scores.missions["trio"] = Interval(mean=90, low=90, high=90)
    lines = missions.judge({**brief.missions, "planner": solved})
    assert failures(lines) - failures(brief.lines) == {("planner", "trio")}


def test_difficulties_that_score_alike_fail_it(brief):
    lines = drills.judge({**brief.drills, "slipping, medium": brief.drills["slipping, easy"]})
    assert ("slipping", "easy minus medium, low end of 95%") in failures(lines)


def test_the_command_exits_1_when_a_line_fails(brief, monkeypatch, tmp_path):
    monkeypatch.setattr(audit, "run_audit", lambda *_: brief)
    result = craftworld("audit", "--episodes", "2", "--ladder", tmp_path / "ladder.json")
    assert result.status == 1
    assert "FAILS" in result.out
    assert json.loads(craftworld("audit", "--json").out)["passed"] is False
    rungs = json.loads((tmp_path / "ladder.json").read_text())["rungs"]
    assert [rung["name"] for rung in rungs] == [*PLACES, "planner"]
    assert [rung["drills"]["mean"] for rung in rungs if rung["drills"]] == [0, 75, 100]
    in_missions = {rung["name"]: rung["missions"] for rung in rungs if "missions" in rung}
    assert list(in_missions) == ["random", "muted", "talking", "planner"]
    assert (
        in_missions["planner"]["trio"]
        == brief.missions["planner"].scores.missions["trio"].to_json()
    )
