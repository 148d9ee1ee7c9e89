import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from craftworld.text.chat import Reply
from craftworld.text.parser import MAX_REPLY, parse_json_reply, parse_reply, parse_tagged_reply

seeded = settings(derandomize=True, max_examples=300, deadline=None)

# What stands before a thought, between it and the answer, and after the answer
FORMS = {
    "DeepSeek": ("<think>\n", "\n</think>\n\n", ""),
    "EXAONE Deep": ("<thought>", "</thought>", ""),
    "Hunyuan A13B": ("<think>\n", "\n</think>\n<answer>\n", "\n</answer>"),
    "Hunyuan 4": ("<think:6124c78e>", "</think:6124c78e>", ""),
    "ERNIE": ("<think>", "</think>\n<response>\n", "\n</response>"),
    "Seed-OSS": ("<seed:think>", "</seed:think>", ""),
    "MiniMax M3": ("<mm:think>", "</mm:think>", ""),
    "LongCat": ("<longcat_think>", "</longcat_think>", ""),
    "K2 Horizon": ("<ifm|think_fast>", "</ifm|think_fast>", ""),
    "Mistral": ("[THINK]", "[/THINK]", ""),
    "Kimi VL": ("◁think▷", "◁/think▷", ""),
    "Kimi K3": (
        "<|open|>think<|sep|>",
        "<|close|>think<|sep|><|open|>response<|sep|>",
        "<|close|>response<|sep|><|close|>message<|sep|>",
    ),
    "gpt-oss": (
        "<|start|>assistant<|channel|>analysis<|message|>",
        "<|end|><|start|>assistant<|channel|>final <|constrain|>json<|message|>",
        "<|return|>",
    ),
    "gpt-oss without tokens": ("analysis", "assistantfinal", ""),
    "Muse": (" to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>", "<|eot|>"),
    "Muse without tokens": (" to=self", "assistant to=user", ""),
    "Gemma 4": ("<|channel>thought\n", "<channel|>", "<turn|>"),
    "Inkling": (
        "<|content_thinking|>",
        "<|end_message|><|message_model|><|content_text|>",
        "<|end_message|>",
    ),
    "Solar Open": ("<|think|>", "<|end|><|begin|>assistant<|content|>", "<|end|>"),
    "Solar Open 2": ("<|think:start|>", "<|think:end|>", ""),
    "Command": ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>", "<|END_RESPONSE|>"),
    "Apertus": ("<|inner_prefix|>", "<|inner_suffix|>", ""),
    "PLaMo": ("<|plamo:begin_think:plamo|>", "<|plamo:end_think:plamo|>", "<|plamo:tag|>"),
    "Pangu": ("[unused16]", "[unused17]", ""),
    "HyperCLOVA X": ("/think\n", "<|im_end|>\n<|im_start|>assistant\n", "<|im_end|>"),
    "Apriel": (
        "Here are my reasoning steps:\n",
        "\n[BEGIN FINAL RESPONSE]\n",
        "\n[END FINAL RESPONSE]<|end|>",
    ),
    "Granite": ("Here's my thought process:", "Here is my response:", ""),
}
DRAFT = "Perhaps <action>south</action> <signal>5</signal> <message>draft</message>. No."
ANSWER = "<action>east</action><message>hello</message>"
AS_JSON = json.dumps({"action": "east", "message": "hello"})
PLAYED, NOTHING = ("east", 0, "hello", ""), ("wait", 0, "", "")
FIELDS = ["action", "message", "notes", "signal", "reasoning"]

families = st.sampled_from(list(FORMS))
pieces = [DRAFT, '{"action": "south"}', *(f"<{s}{name}>" for name in FIELDS for s in ("", "/"))]
words = st.text('draft {}"\n<>/|[]', max_size=6)
thoughts = st.lists(st.sampled_from(pieces) | words, max_size=8).map(
    lambda it: f"So {' '.join(it)}."
)


def written(family, thought, answer, opened=True):
    opening, middle, end = FORMS[family]
    # No template writes Granite's opening words, and its closing ones are everyday English.
    return f"{opening * (opened or family == 'Granite')}{thought}{middle}{answer}{end}"


def readings(family, thought, opened):
    return (
        parse_reply(written(family, thought, ANSWER, opened)).turn[:4],
        parse_json_reply(written(family, thought, AS_JSON, opened), 16).turn[:4],
        Reply(written(family, thought, "I go east.", opened)).text,
        parse_reply(written(family, thought, "I stay put.", opened)).turn[:4],
    )


@pytest.mark.parametrize("family", FORMS)
def test_every_family(family):
    for opened in (True, False):
        assert readings(family, DRAFT, opened) == (PLAYED, PLAYED, "I go east.", NOTHING)
        assert parse_reply(written(family, DRAFT, ANSWER, opened)).turn.reasoning == DRAFT
    unclosed = FORMS[family][0] + DRAFT
    assert parse_reply(unclosed).turn == (*NOTHING, DRAFT)


@seeded
@given(families, thoughts, st.booleans())
def test_no_thought_changes_what_is_played_or_sent(family, thought, opened):
    assert readings(family, thought, opened) == (PLAYED, PLAYED, "I go east.", NOTHING)


@seeded
@given(families, thoughts)
def test_an_unclosed_thought_is_silence(family, thought):
    reply = FORMS[family][0] + thought
    assert parse_reply(reply + ANSWER).turn[:4] == NOTHING
    assert parse_json_reply(reply + AS_JSON, 16).turn[:4] == NOTHING
    assert Reply(reply).text == ""


@seeded
@given(families, st.integers(0, 2), st.sampled_from(["message", "notes", "reasoning"]))
def test_a_quoted_marker_does_not_choose_the_action(family, part, field):
    quotation = f"they said {FORMS[family][part]}<action>south</action>"
    assert parse_reply(f"<action>east</action><{field}>{quotation}</{field}>").turn.action == "east"
    assert parse_json_reply(json.dumps({"action": "east", field: quotation}), 16).failure is None


@pytest.mark.parametrize("family", ["DeepSeek", "Seed-OSS", "Gemma 4", "Command"])
def test_a_thought_inside_a_message_is_not_sent(family):
    message = written(family, "secret", "hello")
    assert parse_reply(f"<message>{message}</message>").turn.message == "hello"
    assert parse_json_reply(json.dumps({"message": message}), 16).turn.message == "hello"


@pytest.mark.parametrize(
    "words",
    [
        "analysis: it is safe.",
        "Analysis",
        "Here is my response:",
        "analysis shows a pond",
        "thought",
    ],
)
def test_everyday_words_are_not_markers(words):
    assert parse_reply(f"{words}\n{ANSWER}").turn[:4] == PLAYED
    assert parse_reply(f"{ANSWER}\n{words}").turn[:4] == PLAYED


def test_a_message_may_begin_as_a_thought_would():
    message = "Here is my thought process: we all go east."
    assert parse_reply(f"<message>{message}</message>").turn.message == message


def test_a_reply_that_release_1_0_journalled_is_read_as_it_was():
    """The expected values are what 1.0 gave."""
    reply = written("Seed-OSS", DRAFT, "<action>south</action>")
    assert parse_tagged_reply(reply, 16, reading=1).turn[:3] == ("south", 5, "draft")
    assert parse_json_reply(written("Gemma 4", "", AS_JSON), 16, reading=1).failure == "not_json"
    assert Reply(reply, reading=1).text == reply


@pytest.mark.parametrize("tag", ["think", "thinking", "seed:think", "reasoning"])
def test_a_thought_ends_at_its_first_closing_marker(tag):
    reply = f"<{tag}>I am inside <{tag}> tags</{tag}><action>north</action>"
    assert parse_reply(reply).turn.action == "north"
    assert parse_tagged_reply(reply, 16, reading=2).failure == "no_action"  # as it was played


@seeded
@given(st.lists(st.sampled_from([*pieces, "<think>", "so"]), max_size=6), st.booleans())
def test_it_plays_the_same_with_and_without_a_server_s_parser(thought, closes_twice):
    reply = f"<think>{' '.join(thought)}</think>{' more</think>' * closes_twice}{ANSWER}"
    content = reply.partition("</think>")[2]  # what vLLM leaves
    assert parse_reply(reply).turn[:4] == parse_reply(content).turn[:4] == PLAYED


@pytest.mark.parametrize("unit", ["<notes>", "<notes><|end|></notes>", "[unused17]", "<think a"])
def test_the_longest_reply_of_markers_is_read_to_its_end(unit):
    reply = unit * ((MAX_REPLY - 100) // len(unit)) + f"</think>{ANSWER}"
    assert parse_reply(reply).turn[:4] == PLAYED
