import re

import pytest

from craftworld.studies.integration import arms
from craftworld.studies.integration.planner import Plan
from tests.cli.running import craftworld
from tests.model_server import ModelServer
from tests.studies.scripts import answer_as_scripted, means


def integration(team, *flags):
    return craftworld("study", "integration", team, "--json", "--episodes", 1, *flags).json


@pytest.fixture(scope="module")
def findings():
    return integration("scripted", "--conditions", "none,reactive,planned,informed")


def scenarios(findings, arm):
    return findings["trials"][arm][0]["scenarios"]


def test_each_arm_keeps_the_scenarios_clean_that_it_can(findings):
    def clean(arm):
        return {name for name, outcome in scenarios(findings, arm).items() if outcome["clean"]}

    assert clean("none") == {"independent"}
    assert clean("reactive") == {"independent", "shared-in-turn", "moved-in-turn", "fan-out"}
    assert len(clean("planned")) == 9
    assert "moved-at-once" in clean("informed") and "hub-8" not in clean("informed")
    conflicts = means(findings, "conflicts")
    assert [conflicts[arm] for arm in ("none", "reactive", "planned")] == [13, 12, 0]


def test_the_other_metrics_match_worked_cases(findings):
    hub = scenarios(findings, "none")["hub-4"]
    assert (hub["conflicts"], hub["wasted_blocks"]) == (3, 3 * 9)  # a room and its workshop
    stale = scenarios(findings, "none")["moved-at-once"]
    assert (stale["conflicts"], len(stale["failing"])) == (0, 1) and stale["wasted_blocks"] >= 4
    assert means(findings, "adapted_consumers") == {
        "none": 0,
        "reactive": 3,
        "planned": 4,
        "informed": 4,
    }
    leaks = means(findings, "scope_leaks")
    assert [leaks[arm] for arm in ("none", "reactive", "planned")] == [0, 1, 0]
    assert means(findings, "wasted_blocks")["planned"] == 0


def test_a_clean_score_needs_both_the_plan_and_able_builders(monkeypatch):
    def idle_plan(scopes, homes, alike):
        return Plan(scopes, set(), set(), [list(range(len(scopes)))])

    assert means(integration("random", "--conditions", "planned"), "clean") == {"planned": 0}
    monkeypatch.setattr(arms, "plan", idle_plan)
    assert means(integration("scripted", "--conditions", "planned"), "clean") == {"planned": 1}


@pytest.mark.parametrize(("omitted", "clean", "leaks"), [(0, 9, 0), (1, 1, 29)])
def test_imperfect_scopes_run_from_the_plan_to_none(omitted, clean, leaks):
    found = integration("scripted", "--conditions", "imperfect", "--omitted", omitted)
    assert means(found, "clean") == {"imperfect": clean}
    assert means(found, "scope_leaks") == {"imperfect": leaks}


def test_a_model_builds_through_litellm_and_is_warned_between_its_replies(tmp_path):
    def answer(request):
        if len(request.messages) == 1:
            return answer_as_scripted(request).removesuffix("<done/>")
        return "<done/>"

    with ModelServer(answer) as server:
        found = integration(server.team, "--conditions", "reactive", "--out", tmp_path)
    assert means(found, "clean") == {"reactive": 4}
    second = [it.messages[-1]["content"] for it in server.requests if len(it.messages) > 1]
    assert sum("Warning" in prompt for prompt in second) == 2 + 1 + 2 + 4 + 8  # those at once


def test_a_repeated_name_is_dealt_each_time(tmp_path):
    integration("scripted,scripted,random", "--conditions", "none", "--seed", 0, "--out", tmp_path)
    transcript = (tmp_path / "transcripts" / "none" / "0.txt").read_text()
    dealt = re.findall(r"hub-4 builder \d \((\w+)\)", transcript)
    assert dealt == ["scripted", "scripted", "random", "scripted"]


def test_the_merged_arms_separate_the_plan_from_starting_on_merged_work(findings):
    controls = integration("scripted", "--conditions", "planned,merged-none")
    clean = {name for name, it in scenarios(controls, "merged-none").items() if it["clean"]}
    assert clean == {"independent", "moved-in-turn", "fan-out"}  # `none` has only the first
    assert controls["effects"]["planned - merged-none"]["clean"]["mean"] == 6
    for found, confounded in ((findings, True), (controls, False)):
        assert any("by construction" in note for note in found["notes"])
        assert any("merged work" in note for note in found["notes"]) == confounded


def test_a_warning_names_only_the_builder_who_made_an_edit(tmp_path):
    integration("scripted", "--conditions", "merged-reactive", "--seed", 0, "--out", tmp_path)
    transcript = (tmp_path / "transcripts" / "merged-reactive" / "0.txt").read_text()
    fan_out = transcript[transcript.index("To fan-out") : transcript.index("To independent")]
    assert len(set(re.findall(r"builder (\d) has put the well", fan_out))) == 1
