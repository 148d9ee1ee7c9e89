"""`transcript` gives what the server received."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from craftworld.replay import read_record
from tests.cli.running import craftworld
from tests.llm_agents.models import moment, run, whim
from tests.model_server import Completion, ModelServer, Refusal
from tests.release.store_unfinished import answer, command

AWKWARD = '<message>naïve \x1b[2J \u202e \r "q" \\ \ud83d</message>'


def awkward(request):
    return whim(request).partition("<message>")[0] + AWKWARD


def calls(path, *flags):
    return craftworld("transcript", path, *flags, "--json").json["calls"]


def prompts(chats):
    return sorted(json.dumps(chat["messages"][:-1]) for chat in chats)


def received(requests):
    return sorted(json.dumps(request.messages) for request in requests)


def test_a_paused_resumed_and_extended_run_gives_each_prompt_as_it_arrived(tmp_path):
    with ModelServer(awkward) as server:
        flags = "--max-tokens-total", 14_000, "--concurrency", 1  # it runs out within a step
        assert run(server.team, tmp_path, *flags, episodes=2).status == 3
        assert len(server.requests) % 3
        assert prompts(calls(tmp_path)) == received(server.requests)
        assert None in {chat["reward"] for chat in calls(tmp_path)}
        for steps in (4, 5):
            assert run(server.team, tmp_path, steps=steps, episodes=2).status == 0
    assert prompts(calls(tmp_path)) == received(server.requests)
    (chat,) = calls(tmp_path, "--seed", 2, "--step", 3, "--seat", 1)
    (request,) = (it for it in server.requests if it.messages == chat["messages"][:-1])
    assert moment(request) == (3, 1)
    assert chat["messages"][-1]["content"] == awkward(request).replace("\ud83d", "?")
    shown = craftworld("transcript", tmp_path, "--seed", 2, "--step", 3, "--seat", 1).out
    assert all(message["content"] in shown for message in request.messages)
    assert shown.replace("\n", "").isprintable()


def test_each_condition_and_drill_has_its_own_calls(tmp_path):
    flags = "--only", "well,swap", "--conditions", "none,no-history"
    with ModelServer(whim) as server:
        assert run(server.team, tmp_path, *flags, command="drills", steps=2).status == 0
    assert set(prompts(calls(tmp_path))) == set(received(server.requests))
    for part, has_history in (("full/swap", True), ("no-history/well", False)):
        (chat,) = calls(tmp_path / part, "--step", 1, "--seat", 0)
        assert (chat["part"], chat["episode_success"]) == (part, False)
        assert ("recent steps" in chat["messages"][1]["content"]) == has_history
    assert craftworld("transcript", tmp_path).out.count("0, 1, 2") == 6


def test_a_model_with_no_system_role_is_shown_as_it_was_asked_after_a_resume(tmp_path):
    def gemma(request):
        return Refusal(400, "System role not supported") if request.messages[1:] else whim(request)

    with ModelServer(gemma) as server:
        run(server.team, tmp_path, steps=1)
        counts = run(server.team, tmp_path, steps=2).json["statistics"]
    assert prompts(calls(tmp_path)) == received(it for it in server.requests if not it.messages[1:])
    assert counts["system_as_user_calls"] == counts["calls"] == 6


def test_an_export_holds_chats_whose_rewards_add_up(tmp_path):
    reply = Completion("<action>repeat interact 2</action>", reasoning="now")
    flags = "--macros", "--drill", "great_tree", "--drill-level", 0
    with ModelServer(lambda request: reply) as server:
        run(server.team, tmp_path, *flags)
    assert read_record(tmp_path / "episodes/1.replay").success
    assert craftworld("transcript", tmp_path, "--export", tmp_path / "chats.jsonl").status == 0
    chats = [json.loads(line) for line in (tmp_path / "chats.jsonl").read_text().splitlines()]
    assert len(chats) == len(server.requests) == 3
    for chat in chats:
        assert [it["role"] for it in chat["messages"]] == ["system", "user", "assistant"]
        assert (chat["reward"], chat["episode_return"], chat["thinking"]) == (1, 1, "now")
    journal = tmp_path / "journal.jsonl"
    assert "other than" in craftworld("transcript", tmp_path, "--export", journal).refusal


@pytest.mark.parametrize(("release", "missing"), [("1.0", 45), ("1.1", 0)])
def test_a_run_of_an_earlier_wording_gives_only_prompts_that_were_sent(tmp_path, release, missing):
    stored = Path(__file__).parents[1] / f"release/unfinished/{release}/standard"
    out = shutil.copytree(stored, tmp_path / "run")
    with ModelServer(answer) as server:
        made = command("standard", server, out).json["statistics"]["calls"]
    export = craftworld("transcript", out, "--export", tmp_path / "chats.jsonl", "--json")
    assert (export.json["calls"], export.json["missing"]) == (made - missing, missing)
    assert (f"{missing} of {made} calls are missing" in export.err) == bool(missing)
    in_today_s_words = [chat for chat in calls(out) if "## Your turn" in json.dumps(chat)]
    assert prompts(in_today_s_words) == received(server.requests)


def signed(request):
    return f"<action>north</action><message>I am {request.body['model']}</message>"


@pytest.mark.parametrize(
    ("line", "seats"),
    [
        ("crossplay llm:openai/aaa llm:openai/bbb", {0, 1, 2}),
        ("study solo-gap llm:openai/aaa,llm:openai/bbb --relay 1", {0, 1, 2, "all"}),
    ],
)
def test_each_call_is_under_its_own_model(tmp_path, line, seats):
    flags = "--episodes", 1, "--max-steps", 3, "--out", tmp_path
    with ModelServer(signed) as server:
        assert craftworld(*line.split(), "--api-base", server.url, *flags).status == 0
    shown = craftworld("transcript", tmp_path, "--json")
    chats = shown.json["calls"]
    assert set(prompts(chats)) == set(received(server.requests)) and not shown.err
    assert {chat["seat"] for chat in chats} == seats
    for chat in chats:
        assert chat["model"] == f"openai/{chat['answered_by']}" and chat["reward"] is not None
        assert f"I am {chat['answered_by']}" in chat["messages"][-1]["content"]


def test_a_text_study_is_told_where_its_conversations_are(tmp_path):
    with ModelServer(signed) as server:
        flags = "--episodes", 1, "--max-turns", 2, "--mode", "checked", "--out", tmp_path
        craftworld("study", "maze", server.team, *flags)
    assert str(tmp_path / "transcripts") in craftworld("transcript", tmp_path).refusal
    said = "".join(path.read_text() for path in tmp_path.glob("transcripts/*/*"))
    assert "llm:openai/test" in said and server.url not in said


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    out = tmp_path_factory.mktemp("played")
    with ModelServer(whim) as server:
        run(f"{server.team},random,random", out)
    return out


def test_a_torn_log_gives_its_whole_calls_and_a_damaged_one_is_named(played, tmp_path):
    out = shutil.copytree(played, tmp_path / "run")
    (log,) = (out / "calls").iterdir()
    log.write_bytes(log.read_bytes()[:-100])
    assert [(chat["step"], chat["reward"]) for chat in calls(out)] == [(0, 0), (1, 0), (2, None)]
    assert "1 of 4 calls are missing" in craftworld("transcript", out, "--step", 0).err
    for junk in (b"junk", gzip.compress(b'{"format": 1, "rules": 1}\n')):
        log.write_bytes(junk)
        assert log.name in craftworld("transcript", out, "--step", 0).refusal


@pytest.mark.parametrize(
    ("inner", "flags", "cause"),
    [
        ("", ["--step", 9], "no call matches"),
        ("", ["--seat", 1], "no call matches"),
        ("", ["--seed", 9], "check --seed"),
        ("missing", [], "cannot read"),
        ("..", [], "no calls to a model"),
    ],
)
def test_what_is_not_there_is_refused(played, inner, flags, cause):
    assert cause in craftworld("transcript", played / inner, *flags).refusal
