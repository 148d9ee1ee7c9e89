"""Whole commands, against a server that misbehaves."""

import json
import os
import subprocess
import sys
import threading

import pytest

from craftworld.replay import read_record
from craftworld_baselines.scripted.code import BRIEFING
from tests.cli.running import craftworld
from tests.llm_agents.models import arguments, moment, run, whim
from tests.local_model import local_model, ollama  # noqa: F401
from tests.model_server import Completion, Drop, Hang, ModelServer, Refusal

KEY = "made-up-for-this-test"


def test_a_run_that_meets_faults_and_is_killed_equals_a_clean_one(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    size = {"steps": 8, "episodes": 2}
    faults = [Refusal(429, KEY, {"Retry-After": "0"}), Refusal(500, KEY), Drop(), Hang()]
    halfway = threading.Event()

    def troubled(request):
        if moment(request)[0] == 5:
            halfway.set()
            return Hang()
        return faults.pop() if request.number % 3 == 1 and faults else whim(request)

    with ModelServer(whim) as server:
        clean = run(server.team, tmp_path / "clean", **size).json
        out, server.answer = tmp_path / "troubled", troubled
        command = arguments(
            server.team, out, "--timeout", 3, "--api-key-env", "OPENAI_API_KEY", "--jobs", 1, **size
        )
        with subprocess.Popen(
            [sys.executable, "-m", "craftworld", *command], env=os.environ, stderr=subprocess.PIPE
        ) as process:
            try:
                assert halfway.wait(300)
            finally:
                process.kill()
            assert KEY.encode() not in process.stderr.read()
    assert not faults
    kept = (out / "journal.jsonl").read_text().count("\n")
    assert kept == 2 * 5 * 3  # both episodes advance together

    with ModelServer(whim, server.port) as server:
        assert run(server.team, out, **size).json == clean
    assert len(server.requests) == clean["statistics"]["calls"] - kept
    assert (out / "summary.json").read_bytes() == (tmp_path / "clean/summary.json").read_bytes()
    usage = json.loads((out / "usage.json").read_text())["runs"][-1]["llm"]["all_starts"]
    assert usage["retries_by_cause"].keys() == {"status 429", "status 500", "time-out"}
    assert craftworld("verify", out).status == 0
    for path in tmp_path.rglob("*"):
        assert path.is_dir() or KEY.encode() not in path.read_bytes()


@pytest.mark.parametrize(
    ("flags", "fault"), [(["--retries", 1], Refusal(503)), (["--max-tokens-total", 9000], None)]
)
def test_a_pause_scores_nothing_and_resumes(tmp_path, flags, fault):
    with ModelServer(whim) as server:
        clean = run(server.team, tmp_path / "clean").json
        server.answer = lambda request: (moment(request) == (2, 1) and fault) or whim(request)
        paused = run(server.team, tmp_path / "paused", *flags)
        assert (paused.status, paused.out) == (3, "")
        assert not (tmp_path / "paused" / "summary.json").exists()
        server.answer = whim
        assert run(server.team, tmp_path / "paused").json == clean


def test_unreadable_replies_are_counted_by_kind_and_played_as_wait(tmp_path):
    replies = [
        Completion(None, reasoning="<action>north</action>"),
        Completion(""),
        Completion("<action>north</action> or rather", "length"),
        "<think><action>north</action>",
        "<action>Move Up</action>",
        "<action>craft_iron_pick</action>",
    ]
    with ModelServer(lambda request: replies[request.number]) as server:
        counts = run(server.team, tmp_path, "--num-agents", 1, steps=6).json["statistics"]
    failures = {name for name, count in counts.items() if name.startswith("failed") and count == 1}
    kinds = ("null", "empty", "cut_off", "no_action", "unknown_action")
    assert failures == {f"failed_{kind}" for kind in kinds}
    assert (counts["parse_rate"], counts["illegal_actions"], counts["cost"]) == (1 / 6, 1, None)
    assert not read_record(tmp_path / "episodes" / "1.replay").actions[:5].any()
    assert "was cut off before its end, so you waited" in server.requests[3].prompt
    assert "cut off" not in server.requests[4].prompt


@pytest.mark.parametrize("status", [401, 404])
def test_a_bad_key_or_name_stops_the_run_and_frees_its_folder(tmp_path, status):
    with ModelServer(lambda request: Refusal(status, "says the server")) as server:
        refused = run(server.team, tmp_path, "--concurrency", 1)
        assert "says the server" in refused.refusal
        assert len(server.requests) == 1
        server.answer = whim
        assert run(f"llm:openai/mended@{server.url}", tmp_path, steps=1).status == 0


def test_results_record_the_model_and_replays_its_words(tmp_path):
    with ModelServer(whim) as server:
        flags = "--api-base", server.url, "--temperature", 0
        summary = run("llm:openai/gpt-5.4-mini", tmp_path, *flags).json
        changed = run("llm:openai/gpt-5.4-mini", tmp_path, *flags, "--no-reasoning")
    details, counts = summary["players"][0]["details"], summary["statistics"]
    assert (details["model"], details["parameters"]) == ("openai/gpt-5.4-mini", {"temperature": 0})
    assert details["nonstandard"] == []
    assert "prompt_hash" in changed.refusal or "nonstandard" in changed.refusal
    assert counts["input_tokens"] == sum(len(request.prompt) // 4 for request in server.requests)
    assert counts["cost"] > 0
    text = read_record(tmp_path / "episodes" / "1.replay").texts[0, 0]
    assert [words.split()[0] for words in text] == ["word", "memo", "thought"]


def test_seats_may_have_different_models_or_none(tmp_path):
    with ModelServer(whim) as first, ModelServer(whim) as second:
        summary = run(f"{first.team},random,llm:hosted_vllm/other@{second.url}", tmp_path).json
    assert {(it.body["model"], moment(it)[1]) for it in first.requests} == {("test", 0)}
    assert {(it.body["model"], moment(it)[1]) for it in second.requests} == {("other", 2)}
    assert summary["statistics"]["calls"] == 8


def test_a_model_beside_the_scripted_team_is_told_its_code(tmp_path):
    with ModelServer(whim) as server:
        assert run(f"scripted,{server.team},scripted", tmp_path, steps=1).status == 0
    assert f"## About agent_0 and agent_2\n{BRIEFING}" in server.requests[0].prompt


def test_all_seats_of_all_episodes_call_at_once(tmp_path):
    everyone = threading.Barrier(6, timeout=60)

    def answer(request):
        everyone.wait()
        return whim(request)

    with ModelServer(answer) as server:
        assert run(server.team, tmp_path, "--retries", 0, steps=2, episodes=2).status == 0


def test_an_ablation_has_one_budget(tmp_path):
    with ModelServer(whim) as server:
        spent = run(server.team, tmp_path / "one", steps=1).json["statistics"]["input_tokens"]
        cap = "--max-tokens-total", spent + 1000
        assert run(server.team, tmp_path / "two", *cap, command="ablate", steps=1).status == 3
    assert len(server.requests) == 3 + 3 + 1


def test_a_dry_run_shows_the_real_prompt_with_no_key_and_no_call(tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with ModelServer(whim) as server:
        team = f"llm:openai/gpt-5.4-mini@{server.url}"
        (preview,) = run(team, tmp_path, "--dry-run", episodes=2).json.values()
        assert not server.requests and not list(tmp_path.iterdir())
        run(team, tmp_path, steps=4)
    (first,) = (request for request in server.requests if moment(request) == (0, 0))
    assert all(message["content"] in preview["prompt"] for message in first.messages)
    assert preview["this_run"]["calls"] == 24
    assert preview["this_run"]["dollars"] == 24 * preview["dollars_per_call"] > 0


@pytest.mark.local_model
def test_a_real_model_plays_a_short_episode(tmp_path, local_model):  # noqa: F811
    flags = "--max-tokens", 24, "--prompt-level", "goals", "--num-agents", 2, "--concurrency", 1
    counts = run(local_model, tmp_path, *flags, steps=2).json["statistics"]
    print(counts)
    assert counts["calls"] == 4 and counts["output_tokens"] > 0
    assert any(any(text) for text in read_record(tmp_path / "episodes/1.replay").texts.values())
    assert craftworld("verify", tmp_path).status == 0


@pytest.mark.local_model
def test_a_real_server_whose_context_is_too_short_is_caught(tmp_path, ollama):  # noqa: F811
    stopped = run(f"llm:openai/cramped@{ollama}", tmp_path, "--max-tokens", 8, "--concurrency", 1)
    assert stopped.status == 3 and "cuts prompts" in stopped.err
    assert not (tmp_path / "summary.json").exists()
