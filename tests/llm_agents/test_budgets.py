"""What the three budgets cost, and that no paid call is wasted."""

import json
import re
import statistics

import pytest

from craftworld.replay import read_record
from tests.cli.running import craftworld
from tests.llm_agents.models import moment, run, whim
from tests.model_server import Completion, ModelServer, Refusal

SUITE_CALLS, MEAN_CHARACTERS = 14_400, 6_000


def chatter(request):
    """Never finish a drill, and send 200 characters and note 400 on every step."""
    return f"<action>wait</action><message>{'m' * 200}</message><notes>{'n' * 400}</notes>"


def test_a_dry_run_prices_the_suite_with_its_ablation_at_30_dollars_at_most():
    command = "drills", "llm:openai/gpt-6-luna", "--conditions", "none", "--dry-run"
    command += "--reasoning-effort", "low"
    (preview,) = craftworld(*command, "--json").json.values()
    budgets = preview["budgets"]
    assert preview["this_run"] == pytest.approx(budgets["drills_with_ablation"])
    assert budgets["drills"]["calls"] == SUITE_CALLS
    assert 0 < preview["this_run"]["dollars"] <= 30
    assert [budgets[name]["calls"] for name in ("sprint", "full")] == [60_000, 600_000]
    assert 0 < budgets["sprint"]["dollars_with_cache"] < budgets["sprint"]["dollars"]
    assert 0 < budgets["drills"]["hours"] < budgets["sprint"]["hours"]


def test_a_dry_run_of_a_model_with_no_price_gives_its_calls_or_takes_one():
    command = "eval", "llm:openai/unlisted,scripted,scripted", "--dry-run"
    assert re.search(r"Sprint +20,000 +[\d,]+ +unknown", craftworld(*command).out)
    (preview,) = craftworld(*command, "--price", "1,1", "--json").json.values()
    assert preview["this_run"]["dollars"] == pytest.approx(preview["this_run"]["tokens"] / 1e6)


@pytest.mark.slow
def test_a_team_that_never_finishes_a_drill_stays_within_the_suite_s_budget(tmp_path):
    """One seed of the ten, which all have the same limit."""
    with ModelServer(chatter) as server:
        suite = craftworld("drills", server.team, "--episodes", 1, "--out", tmp_path, "--json").json
    assert suite["conditions"]["full"]["score"]["mean"] == 0
    assert SUITE_CALLS / 20 < len(server.requests) <= SUITE_CALLS / 10
    assert statistics.fmean(len(request.prompt) for request in server.requests) <= MEAN_CHARACTERS


@pytest.mark.parametrize("pilot", [2, pytest.param(100, marks=pytest.mark.slow)])
def test_an_extended_pilot_repeats_no_call_and_equals_an_unbroken_run(tmp_path, pilot):
    with ModelServer(whim) as server:
        run(server.team, tmp_path / "extended", steps=pilot)
        extended = run(server.team, tmp_path / "extended", steps=2 * pilot).json
        asked = [request.prompt for request in server.requests]
        assert extended == run(server.team, tmp_path / "unbroken", steps=2 * pilot).json
    assert len(asked) == len(set(asked)) == extended["statistics"]["calls"] > 3 * pilot
    assert set(asked) == {request.prompt for request in server.requests[len(asked) :]}
    replays = (tmp_path / name / "episodes/1.replay" for name in ("extended", "unbroken"))
    assert len({path.read_bytes() for path in replays}) == 1


def test_a_pilot_with_no_folder_is_extended_in_the_one_it_was_given(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with ModelServer(whim) as server:
        craftworld("eval", server.team, "--episodes", 1, "--seed", 1, "--max-steps", 1)
        (journal,) = tmp_path.rglob("journal.jsonl")
        counts = run(server.team, journal.parent, steps=2).json["statistics"]
    assert counts["calls"] == len(server.requests) == 6


def test_a_capped_run_can_be_watched_and_diagnosed(tmp_path):
    with ModelServer(whim) as server:
        capped = run(server.team, tmp_path, "--max-tokens-total", 30_000, steps=50, episodes=2)
    assert capped.status == 3
    partial = json.loads((tmp_path / "partial.json").read_text())
    records = [read_record(path) for path in (tmp_path / "episodes").iterdir()]
    assert partial["steps"] == min(record.steps for record in records) > 0
    assert craftworld("watch", tmp_path, "--export", tmp_path / "last.png").status == 0
    assert (tmp_path / "last.png").stat().st_size
    assert craftworld("diagnose", tmp_path, "--json").json


def test_a_team_that_talks_and_walks_by_macros_makes_a_fifth_of_the_calls_at_most(tmp_path):
    def walker(request):
        step, seat = moment(request)
        x = int(re.search(r"You are agent_\d, a \w+, at \((\d+),", request.prompt)[1])
        goal = f"{12 if x > 22 else 34} {20 + 2 * seat}"
        return f"<action>go_to {goal}</action><message>agent_{seat} walks at {step}</message>"

    with ModelServer(walker) as server:
        summary = run(server.team, tmp_path, "--macros", steps=60).json
    assert len(server.requests) <= 3 * 60 / 5
    assert summary["players"][0]["details"]["nonstandard"] == ["macros"]
    assert (read_record(tmp_path / "episodes/1.replay").actions != 0).mean() > 0.9
    woken = next(it for it in server.requests if moment(it)[0] > 1 and moment(it)[1] == 0)
    assert 'step 1: agent_1 said "agent_1 walks at 0"' in woken.prompt


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Completion("Let me think", "length"), "raise --max-tokens"),
        pytest.param("I go north.", "required form", marks=pytest.mark.slow),
        pytest.param(Refusal(400, "Content Exists Risk"), "content filter", marks=pytest.mark.slow),
    ],
)
def test_a_run_whose_replies_fail_pauses_early_and_goes_on_only_if_told(tmp_path, reply, cause):
    with ModelServer(lambda request: reply) as server:
        for _ in range(2):
            paused = run(server.team, tmp_path, steps=22)
            assert (paused.status, len(server.requests)) == (3, 60)
            assert cause in paused.err and "--min-parse-rate 0" in paused.err
        counts = run(server.team, tmp_path, "--min-parse-rate", 0, steps=22).json["statistics"]
    assert (counts["parse_rate"], counts["calls"], len(server.requests)) == (0, 66, 66)
