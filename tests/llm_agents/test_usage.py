"""No `usage` object gets a call past the caps, and a guess never passes for a count."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from craftworld.evaluation.players import Paused
from craftworld_llm.provider.model import Model
from craftworld_llm.provider.usage import MOST_TOKENS, count_tokens
from tests.llm_agents.asking import PRICED, ask, chat_completion, raw, serving

NAMES = ("prompt_tokens", "completion_tokens", "total_tokens")
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)
KEYS = st.text(max_size=9)  # too short to name a count
JUNK = st.recursive(LEAVES, lambda it: st.lists(it) | st.dictionaries(KEYS, it), max_leaves=3)
COUNTS = st.integers(-5, 3000) | JUNK


def details(*names):
    return st.fixed_dictionaries({}, optional=dict.fromkeys(names, COUNTS))


USAGES = JUNK | st.fixed_dictionaries(
    {},
    optional={
        **dict.fromkeys((*NAMES, "cost"), COUNTS),
        "prompt_tokens_details": JUNK | details("cached_tokens", "audio_tokens"),
        "completion_tokens_details": JUNK | details("reasoning_tokens", "audio_tokens"),
    },
)


def claimed(usage, name):
    value = usage.get(name) if isinstance(usage, dict) else None
    return round(value) if type(value) in (int, float) and 0 < value <= MOST_TOKENS else 0


def check(usage, read, written, cached, estimated, wrote=True):
    prompt, completion, total = (claimed(usage, name) for name in NAMES)
    assert {type(read), type(written), type(cached)} == {int}
    assert read >= max(prompt, cached, 1) and written >= max(completion, wrote) and cached >= 0
    assert read + written >= total
    of_prompt, of_reply = (
        usage.get(f"{it}_tokens_details") if isinstance(usage, dict) else None
        for it in ("prompt", "completion")
    )
    assert written >= claimed(of_reply, "reasoning_tokens")
    lacks_a_count = not prompt or (wrote and not completion)
    assert estimated == lacks_a_count or (estimated and (of_prompt or of_reply))
    if not estimated:
        assert cached == claimed(of_prompt, "cached_tokens")
        assert (read, read + written) == (prompt, max(total, prompt + completion))


@settings(derandomize=True, max_examples=400, deadline=None)
@given(USAGES, st.integers(1, 20_000), st.integers(0, 5000))
def test_any_usage_gives_sound_counts(usage, prompt_length, reply_length):
    check(usage, *count_tokens(usage, prompt_length, reply_length)[:4], wrote=reply_length > 0)


@pytest.fixture(scope="module")
def server():
    with serving("") as running:
        yield running


@settings(derandomize=True, max_examples=30, deadline=None, suppress_health_check=list(HealthCheck))
@given(USAGES)
def test_any_usage_from_a_server_is_played_and_charged(server, tmp_path_factory, usage):
    server.answer = lambda request: chat_completion("hello", usage)
    (reply,), _ = ask(server, tmp_path_factory.mktemp("run"), model=PRICED, retries=0)
    assert reply.text == "hello" and reply.cost > 0
    check(usage, *reply[3:7])


def claude_says(usage):
    content = [{"type": "thinking", "thinking": "draft"}, {"type": "text", "text": "hello"}]
    return raw(model="claude-sonnet-4-5", content=content, stop_reason="end_turn", usage=usage)


def bedrock_says(usage):
    content = [{"reasoningContent": {"reasoningText": {"text": "draft"}}}, {"text": "hello"}]
    message = {"role": "assistant", "content": content}
    return raw(output={"message": message}, stopReason="end_turn", usage=usage)


def gemini_says(usage):
    content = {"parts": [{"text": "draft", "thought": True}, {"text": "hello"}]}
    return raw(candidates=[{"content": content, "finishReason": "STOP"}], usageMetadata=usage)


# Each provider's answer, and its names for the tokens read, written and in all
NATIVE = {
    PRICED: (lambda usage: chat_completion("hello", usage), "input_tokens", "output_tokens"),
    "anthropic/claude-sonnet-4-5": (claude_says, "input_tokens", "output_tokens"),
    "bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0": (
        bedrock_says,
        *("inputTokens", "outputTokens", "totalTokens"),
    ),
    "gemini/gemini-2.5-flash": (
        gemini_says,
        *("promptTokenCount", "candidatesTokenCount", "totalTokenCount"),
    ),
}


@pytest.mark.parametrize("model", NATIVE)
@pytest.mark.usefixtures("loopback_only")
@settings(derandomize=True, max_examples=15, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_any_usage_in_a_provider_s_own_form_is_played_and_charged(
    server, tmp_path_factory, monkeypatch, model, data
):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "made-up-for-this-test")
    says, *names = NATIVE[model]
    usage = data.draw(JUNK | details(*names))
    server.answer = lambda request: says(usage)
    (reply,), _ = ask(server, tmp_path_factory.mktemp("run"), model=model, retries=0)
    assert reply.text == "hello" and reply.cost > 0
    read, written, *total = (claimed(usage, name) for name in names)
    assert reply.input_tokens >= max(read, 1) and reply.output_tokens >= max(written, 1)
    assert reply.input_tokens + reply.output_tokens >= sum(total)


def test_input_tokens_leave_out_the_cache_and_prompt_tokens_do_not():
    rest = {"output_tokens": 5, "cache_read_input_tokens": 3000}
    assert count_tokens({"input_tokens": 10} | rest, 400, 5)[:2] == (3010, 5)
    assert count_tokens({"prompt_tokens": 3010} | rest, 400, 5)[:2] == (3010, 5)


@pytest.mark.parametrize("cap", ["max_cost", "max_tokens_total"])
@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        ({"total_tokens": 5000}, 5000),
        ({"prompt_tokens": -100, "completion_tokens": -5, "total_tokens": -105}, 127),
        ({"prompt_tokens": 100, "completion_tokens": 2, "total_tokens": 5000}, 5000),
        ({"prompt_tokens": "many", "completion_tokens": 2}, 127),
    ],
)
def test_odd_counts_meet_both_caps(tmp_path, usage, tokens, cap):
    limit = tokens if cap == "max_tokens_total" else Model.named(PRICED).price(tokens, 0)
    with serving(chat_completion("hello", usage)) as server, pytest.raises(Paused) as pause:
        ask(server, tmp_path, "abc", PRICED, **{cap: limit})
    assert len(server.requests) == 1
    assert ("estimated" in str(pause.value)) == (usage.get("prompt_tokens") != 100)


def test_a_price_from_the_user_keeps_a_cap_and_counts_earlier_calls(tmp_path):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100}
    usage["prompt_tokens_details"] = {"cached_tokens": 400}
    each = (600 * 2 + 400 * 0.5 + 100 * 10) / 1e6
    priced = {"model": "openrouter/a/unlisted", "price": "2, 10, 0.5"}
    with serving(chat_completion("hello", usage)) as server:
        ask(server, tmp_path, "a", priced["model"])
        with pytest.raises(Paused, match="--max-cost"):
            ask(server, tmp_path, "abcd", max_cost=1.5 * each, **priced)
        replies, spent = ask(server, tmp_path, "ab", **priced)
    assert len(server.requests) == 2
    assert [*(it.cost for it in replies), spent["cost"]] == pytest.approx([each, each, 2 * each])


@pytest.mark.parametrize(
    ("more", "counts"),
    [
        ({"prompt_tokens_details": {"cached_tokens": 400}}, (1000, 10, 400, False)),
        ({"prompt_tokens_details": {"cached_tokens": 900_000}}, (1000, 10, 0, True)),
        ({"prompt_tokens_details": {"cached_tokens": -900_000}}, (1000, 10, 0, True)),
        ({"prompt_tokens_details": {"audio_tokens": 900_000}}, (1000, 10, 0, True)),
        ({"cache_creation_input_tokens": 900_000}, (1000, 10, 0, True)),
        ({"completion_tokens_details": {"reasoning_tokens": 8}}, (1000, 10, 0, False)),
        ({"completion_tokens_details": {"reasoning_tokens": -9000}}, (1000, 10, 0, True)),
        ({"completion_tokens_details": {"reasoning_tokens": 9000}}, (1000, 9010, 0, True)),
        (
            {"completion_tokens_details": {"reasoning_tokens": 9000}, "total_tokens": 10_010},
            (1000, 9010, 0, False),
        ),
    ],
)
def test_the_cost_is_that_of_the_counts_whatever_the_details(server, tmp_path, more, counts):
    usage = {"prompt_tokens": 1000, "completion_tokens": 10} | more
    server.answer = lambda request: chat_completion("hello", usage)
    (reply,), _ = ask(server, tmp_path, model=PRICED, retries=0)
    assert reply[3:7] == counts
    assert reply.cost == pytest.approx(Model.named(PRICED).price(*counts[:3]))
