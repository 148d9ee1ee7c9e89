"""Calls through real litellm to a server on loopback."""

import email.utils
import json
import threading
import time

import pytest

from craftworld.errors import UserError
from craftworld.evaluation.players import Context, Paused
from craftworld_llm import llm
from craftworld_llm.options import Sampling
from craftworld_llm.provider.faults import retry_after
from craftworld_llm.provider.library import load_litellm
from craftworld_llm.provider.model import Model
from tests.llm_agents.asking import PRICED, QUESTION, ask, journal_lines, serving
from tests.model_server import Completion, Drop, Hang, ModelServer, Raw, Refusal


def test_a_journalled_call_is_not_made_again_and_a_new_label_is(tmp_path):
    with ModelServer(lambda request: f"reply {request.number}") as server:
        first, _ = ask(server, tmp_path, ["a", "a"])
        second, usage = ask(server, tmp_path, ["a", "b"])
    assert [reply.text for reply in first + second] == ["reply 0"] * 3 + ["reply 1"]
    assert (usage["paid_calls"], usage["calls_read_from_journal"]) == (2, 1)


def test_other_parameters_do_not_reuse_a_reply(tmp_path):
    with serving("hello") as server:
        ask(server, tmp_path)
        ask(server, tmp_path, temperature=0, param=["top_p=0.5", 'extra_body={"flag": true}'])
    plain, tuned = (request.body for request in server.requests)
    assert plain == {"model": "test", "messages": QUESTION}
    assert tuned == {**plain, "temperature": 0, "top_p": 0.5, "flag": True}


def test_passing_faults_are_retried_once_each(tmp_path):
    faults = [Refusal(status) for status in (408, 429, 500, 502, 503, 529)]
    faults += [Drop(), Raw(b"<html>"), Completion("half a rep", "error")]
    faults += [Completion(None, has_choices=False)]
    with serving(*faults, "at last") as server:
        (reply,), usage = ask(server, tmp_path, retries=len(faults))
    assert reply.text == "at last"
    assert usage["retries"] == len(faults) == len(server.requests) - 1


def test_a_server_that_never_answers_pauses_the_run(tmp_path):
    with serving(Hang()) as server, pytest.raises(Paused, match=r"no answer in 0.2 s.*--out"):
        ask(server, tmp_path, timeout=0.2, retries=1)
    assert journal_lines(tmp_path) == []


def test_retry_after_is_honoured(tmp_path):
    arrivals = []

    def answer(request):
        arrivals.append(time.monotonic())
        return "hello" if request.number else Refusal(429, headers={"Retry-After": "0.5"})

    with ModelServer(answer) as server:
        ask(server, tmp_path)
    assert arrivals[1] - arrivals[0] >= 0.5


def test_retry_after_may_be_a_date_or_nonsense():
    assert 80 < retry_after({"retry-after": email.utils.formatdate(time.time() + 100)}) <= 100
    nonsense = (None, "", "soon", "-1", "nan", "1 Jan 99999999999 00:00:00 GMT")
    assert {retry_after({"retry-after": text}) for text in nonsense} == {0}
    assert retry_after({"retry-after-ms": "1500", "retry-after": "2"}) == 1.5


def test_a_wait_of_hours_pauses_at_once(tmp_path):
    spent = Refusal(429, "quota spent", {"Retry-After": "7200"})
    with serving(spent) as server, pytest.raises(Paused, match=r"quota spent.*7200 s"):
        ask(server, tmp_path)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("status", "remedy"),
    [(400, "parameters"), (401, "--api-key-env"), (403, "API key"), (404, "name")],
)
def test_a_refusal_stops_at_once_and_echoes_no_key(tmp_path, monkeypatch, status, remedy):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-for-this-test")
    with (
        ModelServer(lambda request: Refusal(status, f"no\n\x1b[2J {request.key}")) as server,
        pytest.raises(UserError, match=remedy) as refusal,
    ):
        ask(server, tmp_path, "abc", concurrency=1, api_key_env="OPENAI_API_KEY")
    assert [request.key for request in server.requests] == ["made-up-for-this-test"]
    assert "made-up" not in str(refusal.value)
    assert str(refusal.value).isprintable()


def test_calls_in_flight_are_journalled_when_another_stops_the_run(tmp_path):
    together = threading.Barrier(3, timeout=30)

    def answer(request):
        together.wait()
        if request.number == 0:
            return Refusal(401)
        time.sleep(0.3)
        return "paid for"

    with ModelServer(answer) as server, pytest.raises(UserError):
        ask(server, tmp_path, "abc")
    assert len(journal_lines(tmp_path)) == 2


def test_calls_run_together_up_to_the_limit(tmp_path):
    together = threading.Barrier(3, timeout=30)
    arrived = []

    def answer(request):
        together.wait()
        time.sleep(0.05)
        arrived.append(len(server.requests))
        together.wait()
        return "hello"

    with ModelServer(answer) as server:
        ask(server, tmp_path, "abcdef", concurrency=3)
    assert arrived == [3, 3, 3, 6, 6, 6]


def test_a_token_cap_pauses_within_one_call_and_spans_runs(tmp_path):
    with serving("") as server:
        for _ in range(2):
            with pytest.raises(Paused, match="used 400 tokens with --max-tokens-total 350"):
                ask(server, tmp_path, "abcdefgh", max_tokens_total=350)
            assert len(server.requests) == 4
        _, usage = ask(server, tmp_path, "abcdefgh", max_tokens_total=800)
    assert (len(server.requests), usage["tokens"], usage["cost"]) == (8, 800, None)


def test_a_cost_cap_pauses_within_one_call(tmp_path):
    price = Model.named(PRICED).price(100, 0)
    with serving("") as server, pytest.raises(Paused, match="--max-cost"):
        ask(server, tmp_path, "abcdefgh", PRICED, max_cost=2.5 * price)
    costs = [json.loads(line)["reply"]["cost"] for line in journal_lines(tmp_path)]
    assert costs == pytest.approx([price] * 3)


def test_a_cost_cap_is_refused_for_an_unknown_price(tmp_path):
    with serving("") as server, pytest.raises(UserError, match=r"--price.*--max-tokens-total"):
        ask(server, tmp_path, max_cost=1)
    assert not server.requests


def test_a_call_that_litellm_leaves_unpriced_still_counts(tmp_path, monkeypatch):
    litellm, price = load_litellm(), Model.named(PRICED).price(100, 0)
    complete = litellm.acompletion

    async def unpriced(*given, **named):
        response = await complete(*given, **named)
        response._hidden_params["response_cost"] = None
        return response

    monkeypatch.setattr(litellm, "acompletion", unpriced)
    with serving("") as server, pytest.raises(Paused, match="--max-cost"):
        ask(server, tmp_path, "abc", PRICED, max_cost=price / 2)
    assert len(server.requests) == 1


def test_cached_tokens_cost_less_and_missing_counts_are_estimated(tmp_path):
    answers = Completion(""), Completion("", cached_tokens=80), Completion("", has_usage=False)
    with serving(*answers) as server:
        (cold, warm, uncounted), _ = ask(server, tmp_path, "abc", PRICED, concurrency=1)
    assert warm.cached_tokens == 80
    assert 0 < warm.cost < cold.cost
    assert uncounted.estimated and uncounted.input_tokens > 0 and uncounted.cost > 0


def test_claude_is_told_to_cache_the_system_prompt(tmp_path):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 5}
    content = [{"type": "text", "text": "hello"}]
    body = {"model": "claude-sonnet-4-5", "content": content, "stop_reason": "max_tokens"}
    messages = [{"role": "system", "content": "rules"}, *QUESTION]
    with serving(Raw(json.dumps(body | {"usage": usage}).encode())) as server:
        (reply,), _ = ask(server, tmp_path, model="anthropic/claude-sonnet-4-5", messages=messages)
    assert server.requests[0].body["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert (reply.input_tokens, reply.cached_tokens, reply.cut_off) == (100, 90, True)


def test_a_torn_last_line_costs_one_call(tmp_path):
    with serving("hello") as server:
        ask(server, tmp_path, "ab")
        journal = tmp_path / "journal.jsonl"
        journal.write_bytes(journal.read_bytes()[:-20])
        ask(server, tmp_path, "ab")
        ask(server, tmp_path, "ab")
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("{", "[", "is damaged"),
        ('"cost": null', '"cost": "free"', "is damaged"),
        ('"format": 1', '"format": 2', "upgrade craftworld"),
    ],
)
def test_a_journal_that_cannot_be_read_is_named_and_left_alone(tmp_path, old, new, cause):
    with serving("hello") as server:
        ask(server, tmp_path)
        line = journal_lines(tmp_path)[0].replace(old, new)
        (tmp_path / "journal.jsonl").write_text(f"{line}\n")
        with pytest.raises(UserError, match=f"line 1 of .* {cause}"):
            ask(server, tmp_path)
    assert journal_lines(tmp_path) == [line]


def test_a_journal_of_format_1_keeps_its_calls(tmp_path):
    with serving("half \ud83d") as server:
        replies, _ = ask(server, tmp_path)
        assert ask(server, tmp_path)[0] == replies
    line = json.loads(journal_lines(tmp_path)[0])
    assert list(line) == [
        "format",
        "rules",
        "key",
        "model",
        "conversation",
        "reply",
        "seconds",
        "faults",
        "wording",
        "server",
        "answered_by",
        "prompt_length",
    ]
    assert (line["reply"]["content"], len(server.requests)) == ("half ?", 1)


def test_nothing_is_paid_for_when_it_cannot_be_kept(tmp_path):
    (tmp_path / "file").touch()
    with serving("hello") as server, pytest.raises(UserError, match="cannot write"):
        ask(server, tmp_path / "file" / "run")
    assert not server.requests


def test_a_run_with_no_folder_keeps_its_calls_and_says_where(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with serving("hello") as server:
        ask(server, None)
        (journal,) = tmp_path.rglob("journal.jsonl")
        assert f"--out {journal.parent}" in caplog.text
        ask(server, journal.parent)
    assert len(server.requests) == 1


def test_a_missing_key_is_named_unless_the_server_is_ones_own(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    assert Model.named(f"{PRICED}@http://localhost:8000/v1").key == "none"
    with pytest.raises(UserError, match="set OPENAI_API_KEY"):
        assert Model.named(PRICED).key


def test_a_model_may_have_an_at_sign_of_its_own():
    model = Model.named(
        "vertex_ai/claude@20240307@http://localhost:1/v1", Sampling(api_base="http://unused")
    )
    assert (model.name, model.api_base) == ("vertex_ai/claude@20240307", "http://localhost:1/v1")


def test_details_hold_the_parameters_as_sent():
    player = llm("openai/gpt-5", Context(options={"max_tokens": 50}))
    assert player.details()["parameters"] == {"max_completion_tokens": 50}


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("", {}, "name a model"),
        ("nonsense", {}, "put its provider first"),
        ("openai/x@localhost:8000", {}, "bad endpoint"),
        ("openai/x@127.0.0.1:8000/v1", {}, "bad endpoint"),
        ("openai/x@http://localhost:99999/v1", {}, "its port"),
        ("openai/x", {"api_base": "http://localhost:80a0/v1"}, "its port"),
        ("openai/x", {"price": "1"}, "bad --price"),
        ("openai/x", {"price": "1,-2"}, "bad --price"),
        ("openai/x", {"price": "1,nan"}, "bad --price"),
        ("gemini/gemini-2.5-flash", {"param": ["min_p=0.1"]}, "never be sent min_p"),
        ("openai/x@http://me:hunter2@localhost/v1", {}, "no key"),
        ("openai/x", {"api_base": "http://localhost/v1?key=hunter2"}, "no key"),
        ("openai/x", {"param": ["api_key=hunter2"]}, "bad --param"),
        ("openai/x", {"param": ["top_p"]}, "NAME=VALUE"),
        ("openai/x", {"param": ["extra_body={oops"]}, "not valid JSON"),
        ("openai/x", {"max_cost": float("nan")}, "bad --max-cost"),
        ("openai/x", {"concurrency": 0}, "bad --concurrency"),
        ("openai/x", {"prompt_level": "all"}, "bad --prompt-level"),
        ("anthropic/claude-sonnet-4-5", {"param": ["seed=1"]}, "refuses its parameters"),
    ],
)
def test_bad_options_are_named(model, options, cause):
    with pytest.raises(UserError, match=cause) as refusal:
        llm(model, Context(options=options))
    assert "hunter2" not in str(refusal.value)
