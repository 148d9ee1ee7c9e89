import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from craftworld.rules import ACTIONS
from craftworld.settings import MAX_MESSAGE
from craftworld.text.chat import Reply
from craftworld.text.parser import (
    ALIASES,
    MAX_NOTES,
    MAX_REPLY,
    parse_json_reply,
    parse_reply,
    squeezed,
)
from craftworld.turn import Turn

SIGNALS = 16
seeded = settings(derandomize=True, max_examples=200, deadline=None)
actions = st.sampled_from(ACTIONS)
CONTAINERS = ["think", "reasoning", "message", "notes"]
TAGS = [f"<{slash}{name}>" for name in [*CONTAINERS, "action", "signal"] for slash in ("", "/")]


def soup(pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=4), max_size=12).map("".join)


def parse(reply):
    return parse_reply(reply, SIGNALS)


def test_a_whole_reply():
    reply = """<reasoning>The tree is north.</reasoning>
    <action>north</action> <signal>3</signal>
    <message>Follow me</message><notes>Pond at x=3 y=4</notes>"""
    turn = Turn("north", 3, "Follow me", "Pond at x=3 y=4", "The tree is north.")
    assert parse(reply) == (turn, None, None, ())


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        ("<ACTION> Craft Wood-Pick. </Action>", "craft_wood_pick"),
        ("```xml\n< action >\n**place\\_bench**\n</ action >\n```", "place_bench"),
        ("<action>`Move North`</action>", "north"),
        ("<action>east</action> so again: <action>go east</action>", "east"),
        ("<think>no <action>west</action></think><action>east</action>", "east"),
        ("maybe <action>west</action>?</think><action>east</action>", "east"),
        ("[THINK]<action>west</action>[/THINK]<action>east</action>", "east"),
        ("<message>do <action>west</action></message><action>east</action>", "east"),
        ('<action>east</action><message to="all">hello</message>', "east"),
        ("<message/><action>east</action>", "east"),
        ("It is not blocked so <action>east</action>", "east"),
        ("West is not.\n<action>east</action>", "east"),
    ],
)
def test_forgiven(reply, action):
    parsed = parse(reply)
    assert (parsed.turn.action, parsed.failure) == (action, None)


@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        (" \n", "empty"),
        ("north", "no_action"),
        ("I will go north.", "no_action"),
        ("<action>north", "no_action"),
        ("<action></action>", "unknown_action"),
        ("<action>Move Up</action>", "unknown_action"),
        ("<action>Mine Stone</action>", "unknown_action"),
        ("<action>nort</action>", "unknown_action"),
        ("<action>north east</action>", "unknown_action"),
        ("<action>1</action>", "unknown_action"),
        ("<action>do not go north</action>", "unknown_action"),
        ("<action>!north</action>", "unknown_action"),
        ("<action>~~north~~</action>", "unknown_action"),
        ("I will not <action>north</action>", "negated_action"),
        ("Don't go **<action>north</action>**", "negated_action"),
        ("~~<action>north</action>~~", "negated_action"),
        ("<action>north</action><action>south</action>", "two_actions"),
        ("<action>north</action> no, <action>south", "two_actions"),
        ("<message>all <action>north</action></message>", "no_action"),
        ("<message>all <action>north</action>", "no_action"),
        ("<message>a</message><action>north</action></message>", "no_action"),
        ("<message></think><action>north</action><think></message>", "no_action"),
        ("<notes>next <action>north</action></notes>", "no_action"),
        ("<think>perhaps <action>north</action>", "no_action"),
        ('<think effort="low">perhaps <action>north</action>', "no_action"),
        ("<think></think><think><action>north</action>", "no_action"),
    ],
)
def test_refused(reply, failure):
    parsed = parse(reply)
    assert (parsed.turn.action, parsed.failure) == ("wait", failure)
    assert parsed.error


def test_a_huge_reply_is_refused():
    assert parse("<action>north</action>" + " " * MAX_REPLY).failure == "too_long"


def test_no_two_spellings_clash():
    spellings = [*ACTIONS, *ALIASES]
    assert len({squeezed(spelling) for spelling in spellings}) == len(spellings)
    assert set(ALIASES.values()) <= set(ACTIONS)


def test_a_bad_action_does_not_silence_the_agent():
    assert parse("<action>fly</action><message>help</message>").turn.message == "help"


@pytest.mark.parametrize("signal", ["16", "-1", "two", "٣", "1</signal><signal>2"])
def test_a_bad_signal_is_silence_and_is_remarked_on(signal):
    parsed = parse(f"<action>north</action><signal>{signal}</signal>")
    assert parsed.turn[:2] == ("north", 0)
    assert "not a signal" in parsed.remarks[0]


def test_long_text_is_cut_and_remarked_on():
    long = "x" * 2000
    parsed = parse(f"<action>north</action><message>{long}</message><notes>{long}</notes>")
    assert (len(parsed.turn.message), len(parsed.turn.notes)) == (MAX_MESSAGE, MAX_NOTES)
    assert len(parsed.remarks) == 2


@pytest.mark.parametrize("end", ["", "</message>"])
def test_notes_never_leak_into_a_message(end):
    turn = parse(f"<action>north</action><message>hello <notes>private</notes>{end}").turn
    assert turn.message == "hello"


@pytest.mark.parametrize(
    ("reply", "action", "failure"),
    [
        ('{"action": "North", "message": "<think>", "signal": 2}', "north", None),
        ('<think>{"action": "west"}</think>```json\n{"action": "east"}\n```', "east", None),
        ('<think>{"action": "west"}', "wait", "not_json"),
        ('{"action": "north", "action": "south"}', "wait", "two_actions"),
        ('{"message": {"action": "north"}}', "wait", "no_action"),
        ('{"action": ["north"]}', "wait", "no_action"),
        ('[["action", "north"]]', "wait", "not_json"),
        pytest.param("[" * 100_000, "wait", "not_json", id="deep"),
    ],
)
def test_json(reply, action, failure):
    parsed = parse_json_reply(reply, SIGNALS)
    assert (parsed.turn.action, parsed.failure) == (action, failure)


def test_a_reply_sets_its_reasoning_apart():
    reply = Reply("one <think>two</think> three <think>four", thinking="zero")
    assert (reply.text, reply.reasoning) == ("one\nthree", "zero\ntwo\nfour")


def test_a_reply_that_was_cut_off_says_nothing():
    reply = Reply("perhaps <action>north</action> or", cut_off=True)
    assert (reply.text, reply.reasoning) == ("", reply.content)


@seeded
@given(soup([*TAGS, *ACTIONS[:4], "\ud800", "{", '"']))
def test_any_string_gives_a_turn_that_can_be_played_and_stored(reply):
    for parsed in (parse(reply), parse_json_reply(reply, SIGNALS)):
        assert parsed.turn.action in ACTIONS
        assert 0 <= parsed.turn.signal < SIGNALS
        assert parsed.failure is None or parsed.turn.action == "wait"
        assert json.dumps(parsed, ensure_ascii=False).encode()


@seeded
@given(
    actions,
    st.sampled_from([str.upper, str.title, str.lower]),
    st.sampled_from(["_", " ", "-", "\\_", "  "]),
    st.sampled_from(["", " ", "\n", "**", "`", '"']),
)
def test_every_action_survives_case_spacing_and_markdown(action, case, space, wrap):
    typed = f"{wrap}{case(action).replace('_', space)}{wrap}"
    assert parse(f"<action>{typed}</action>")[:2] == (Turn(action), None)


@seeded
@given(actions, st.text("abcdefghijklmnopqrstuvwxyz", min_size=1, max_size=4), st.booleans())
def test_a_near_miss_is_never_played(action, extra, before):
    typed = f"{extra} {action}" if before else f"{action} {extra}"
    if typed.replace(" ", "_") not in ALIASES:
        assert parse(f"<action>{typed}</action>").failure == "unknown_action"


@seeded
@given(st.sampled_from(CONTAINERS), st.booleans(), st.booleans(), st.data())
def test_a_quoted_action_is_never_played(container, closed, acts, data):
    # After a tag that is never closed, </think> ends a thought that only mentioned the tag.
    ending = {f"<{container}>" if closed else "</think>", f"</{container}>"}
    filler = soup([tag for tag in TAGS if tag not in ending])
    quotation = f"{data.draw(filler)}<action>south</action>{data.draw(filler)}"
    reply = "<action>north</action>" if acts else ""
    reply += f"<{container}>{quotation}" + (f"</{container}>" if closed else "")
    assert parse(reply).turn.action == ("north" if acts else "wait")


@seeded
@given(actions, actions)
def test_two_actions_are_played_only_if_they_are_the_same(first, second):
    parsed = parse(f"<action>{first}</action><action>{second}</action>")
    assert parsed.failure == (None if first == second else "two_actions")
