"""What real providers answer, staged on loopback and read through real litellm."""

import asyncio
import importlib.util
import json

import pytest

from craftworld.errors import UserError
from craftworld.evaluation.players import Context, Paused
from craftworld_llm import llm
from craftworld_llm.provider.faults import classified
from craftworld_llm.provider.model import Model
from tests.llm_agents.asking import QUESTION, ask, chat_completion, journal_lines, raw, serving
from tests.model_server import ModelServer, Refusal

pytestmark = pytest.mark.usefixtures("loopback_only")

BEDROCK = "bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0"
CLAUDE, GEMINI = "anthropic/claude-sonnet-4-5", "gemini/gemini-2.5-flash"
WITH_RULES = [{"role": "system", "content": "rules"}, *QUESTION]
OVER_QUOTA = "You exceeded your current quota, please check your plan and billing details."
CLAUDE_SAYS = raw(
    model="claude-sonnet-4-5",
    content=[{"type": "text", "text": "hello"}],
    stop_reason="end_turn",
    usage={"input_tokens": 10, "output_tokens": 5},
)
GEMINI_SAYS = raw(
    candidates=[{"content": {"parts": [{"text": "hello"}]}, "finishReason": "STOP"}],
    usageMetadata={"promptTokenCount": 10, "candidatesTokenCount": 1},
)


def gemini_limit(quota, delay):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": delay}]
    return Refusal(429, OVER_QUOTA, more={"status": "RESOURCE_EXHAUSTED", "details": details})


@pytest.mark.parametrize("provider", ["openai", "mistral", "hosted_vllm", "openrouter"])
def test_content_in_parts_is_joined_and_its_thoughts_are_kept_apart(tmp_path, provider):
    parts = [
        {"type": "thinking", "thinking": [{"type": "text", "text": "<action>west</action>"}]},
        {"type": "text", "text": "<action>ea"},
        {"type": "thinking", "thinking": "or not"},
        {"type": "reference", "reference_ids": [1]},
        {"type": "text", "text": "st</action>"},
    ]
    usage = {"prompt_tokens": 9, "completion_tokens": 4}
    with serving(chat_completion(parts, usage)) as server:
        (reply,), _ = ask(server, tmp_path, model=f"{provider}/m", retries=0)
    assert reply[:5] == ("<action>east</action>", "<action>west</action>\nor not", False, 9, 4)


@pytest.mark.parametrize(
    ("model", "refusal"),
    [
        ("openai/m", Refusal(400, "Your prompt was flagged as violating our usage policy.")),
        ("openai/m", Refusal(400, "It was filtered.", more={"code": "content_filter"})),
        ("openrouter/a/m", Refusal(403, "m requires moderation. Your input was flagged")),
        ("openai/m", Refusal(400, "We've limited access to this content for safety reasons.")),
        ("openai/m", Refusal(400, "This request was flagged for possible cybersecurity risk.")),
        ("openai/m", Refusal(400, "System detected potentially unsafe or sensitive content")),
        ("deepseek/m", Refusal(400, "Content Exists Risk")),
        ("openai/m", Refusal(400, "No.", more={"code": "data_inspection_failed"})),
        (CLAUDE, Refusal(400, "Output blocked by content filtering policy")),
        ("openai/m", chat_completion(None, finish_reason="content_filter")),
        (GEMINI, raw(promptFeedback={"blockReason": "SAFETY"}, usageMetadata={})),
    ],
)
def test_a_content_filter_costs_one_turn_whatever_its_status(tmp_path, model, refusal):
    with serving(refusal) as server:
        (reply,), _ = ask(server, tmp_path, model=model)
        assert ask(server, tmp_path, model=model)[0] == [reply]
    assert (reply.cut_off, reply.text, len(server.requests)) == (True, "", 1)


@pytest.mark.parametrize(
    ("model", "refusal"),
    [
        ("openai/m", Refusal(429, OVER_QUOTA, more={"code": "insufficient_quota"})),
        ("openrouter/a/m", Refusal(402, "This request requires more credits")),
        ("openrouter/a/m", Refusal(403, "Key limit exceeded")),
        (CLAUDE, Refusal(400, "Your credit balance is too low to access the API")),
        (GEMINI, gemini_limit("GenerateRequestsPerDayPerProjectPerModel-FreeTier", "36s")),
    ],
)
def test_spent_credit_pauses_with_no_retry(tmp_path, model, refusal):
    with serving(refusal) as server, pytest.raises(Paused, match=r"no credit.*add credit"):
        ask(server, tmp_path, model=model)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("model", "refusal"),
    [
        (GEMINI, gemini_limit("GenerateRequestsPerMinutePerProjectPerModel", "36s")),
        ("openai/m", Refusal(429, headers={"retry-after-ms": "36000"})),
    ],
)
def test_the_wait_that_a_provider_asks_for_is_read(tmp_path, model, refusal):
    with serving(refusal) as server, pytest.raises(Paused, match="asks for 36 s"):
        ask(server, tmp_path, model=model, retries=0)


def test_a_failed_model_at_bedrock_is_retried(tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "made-up-for-this-test")
    hello = raw(
        output={"message": {"role": "assistant", "content": [{"text": "hello"}]}},
        stopReason="end_turn",
        usage={"inputTokens": 9, "outputTokens": 1, "totalTokens": 10},
    )
    with serving(Refusal(424), hello) as server:
        (reply,), usage = ask(server, tmp_path, model=BEDROCK)
    assert (reply.text, usage["retries_by_cause"]) == ("hello", {"status 424": 1})


@pytest.mark.parametrize(
    ("model", "hollow", "sound"),
    [
        ("openai/m", chat_completion("", finish_reason=None), "hello"),
        ("hosted_vllm/m", chat_completion(None, finish_reason=None), "hello"),
        (GEMINI, raw(candidates=[{"content": {"role": "model"}}], usageMetadata={}), GEMINI_SAYS),
        (GEMINI, raw(candidates=[]), GEMINI_SAYS),
    ],
)
def test_an_empty_answer_with_no_reason_is_retried(tmp_path, model, hollow, sound):
    with serving(hollow, sound) as server:
        (reply,), usage = ask(server, tmp_path, model=model)
    assert (reply.text, usage["retries"]) == ("hello", 1)


def test_a_port_where_nothing_listens_is_named_as_such(tmp_path):
    with serving("") as closed:
        pass
    with pytest.raises(UserError, match=r"nothing listens.*host and port"):
        ask(closed, tmp_path, retries=0)


@pytest.mark.parametrize(
    "refusal",
    [
        Refusal(400, "System role not supported"),
        Refusal(500, "Conversation roles must alternate user/assistant/user/assistant/..."),
        Refusal(400, "Unsupported value: 'messages[0].role' does not support 'system'"),
    ],
)
def test_a_model_with_no_system_role_gets_the_rules_from_the_user(tmp_path, refusal):
    with ModelServer(lambda request: refusal if len(request.messages) > 1 else "hello") as server:
        replies, usage = ask(server, tmp_path, "ab", messages=WITH_RULES, concurrency=1)
    assert ([reply.text for reply in replies], usage["retries"]) == (["hello"] * 2, 0)
    merged = [{"role": "user", "content": "rules\n\n" + QUESTION[0]["content"]}]
    assert [request.messages for request in server.requests] == [WITH_RULES, merged, merged]
    assert all(json.loads(line)["system_as_user"] for line in journal_lines(tmp_path))


def test_a_template_that_refuses_even_the_user_stops_the_run(tmp_path):
    refusal = Refusal(400, "Conversation roles must alternate")
    with serving(refusal) as server, pytest.raises(UserError, match="chat template"):
        ask(server, tmp_path, messages=WITH_RULES)
    assert len(server.requests) == 2


def test_claude_at_azure_is_told_to_cache_the_system_prompt(tmp_path, monkeypatch):
    monkeypatch.setenv("AZURE_AI_API_KEY", "made-up-for-this-test")
    with serving(CLAUDE_SAYS) as server:
        ask(server, tmp_path, model="azure_ai/Claude-Sonnet-4-5", messages=WITH_RULES)
    assert server.requests[0].body["system"][0]["cache_control"] == {"type": "ephemeral"}


@pytest.mark.parametrize(
    ("model", "answer", "options"),
    [
        (CLAUDE, CLAUDE_SAYS, {}),
        (CLAUDE, CLAUDE_SAYS, {"max_tokens": 64000, "param": ["top_k=3"]}),
        (CLAUDE, CLAUDE_SAYS, {"reasoning_effort": "low"}),
        (GEMINI, GEMINI_SAYS, {"max_tokens": 50, "temperature": 0, "param": ["top_k=3"]}),
        ("openai/gpt-5", "hello", {"max_tokens": 50, "reasoning_effort": "low"}),
        ("openrouter/a/m", "hello", {"param": ["min_p=0.1"]}),
    ],
)
def test_the_recorded_parameters_are_those_that_arrive(tmp_path, model, answer, options):
    with serving(answer) as server:
        ask(server, tmp_path, model=model, **options)
    envelope = ("model", "messages", "contents", "stream", "usage")
    arrived = {key: it for key, it in server.requests[0].body.items() if key not in envelope}
    assert llm(model, Context(options=options)).details()["parameters"] == arrived != {}


@pytest.mark.parametrize(
    ("model", "remedy"),
    [
        ("azure/deployment", "set AZURE_API_BASE"),
        ("azure_ai/claude-sonnet-4-5", "set AZURE_AI_API_BASE"),
        ("hosted_vllm/m", "--api-base"),
        ("vertex_ai/gemini-2.5-flash", "pip install google-cloud-aiplatform"),
    ],
)
def test_a_missing_key_address_or_library_is_named_before_any_call(monkeypatch, model, remedy):
    checked = Model.named(model)
    assert checked.route
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(UserError, match=remedy):
        assert checked.key


def test_missing_aws_credentials_are_named():
    model = Model.named(BEDROCK)
    with pytest.raises(UserError, match="set AWS_PROFILE"):
        asyncio.run(model.complete(QUESTION, None, 30))


@pytest.mark.parametrize(
    ("cause", "remedy"),
    [
        (type("DefaultCredentialsError", (Exception,), {})(), "gcloud auth"),
        (ModuleNotFoundError("vertexai"), "pip install"),
    ],
)
def test_a_fault_on_this_machine_is_no_outage_though_litellm_calls_it_one(cause, remedy):
    error = Exception("it failed")
    error.status_code, error.__context__ = 500, cause
    fault = classified(error, "vertex_ai/m", "vertex_ai")
    assert isinstance(fault, UserError) and remedy in str(fault)


@pytest.mark.parametrize("content", ["draft", [{"type": "text", "text": "draft"}]])
def test_a_cut_off_is_known_by_any_name_in_any_form_of_content(tmp_path, content):
    endings = ["max_tokens", "MAX_TOKENS", "Length", "model_length", "SAFETY", "end_turn", None]
    with serving(*(chat_completion(content, finish_reason=it) for it in endings)) as server:
        cut = [ask(server, tmp_path, [str(it)])[0][0].cut_off for it in endings]
    assert cut == [True] * 5 + [False] * 2
