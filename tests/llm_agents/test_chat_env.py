"""`chat_env` shows what a server receives from `eval`."""

import asyncio
import hashlib
import json
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.test import parallel_api_test

import craftworld
from craftworld.errors import UserError
from craftworld.settings import DRILL_NAMES, MISSION_NAMES
from craftworld.text import CutOff
from tests.llm_agents.models import run, whim
from tests.model_server import Completion, ModelServer, Request

GAMES = {
    "drill": st.fixed_dictionaries(
        {"drill": st.sampled_from(DRILL_NAMES), "drill_level": st.integers(0, 9)}
    ),
    "mission": st.fixed_dictionaries({"mission": st.sampled_from(MISSION_NAMES)}),
    "ordinary": st.fixed_dictionaries({"difficulty": st.sampled_from(["none", "hard"])}),
}
EXTRAS = st.fixed_dictionaries(
    {},
    optional={
        "communication": st.sampled_from(["none", "scrambled", "delay:1", "drop:0.5"]),
        "history": st.integers(0, 3),
        **dict.fromkeys(("no_messages", "no_scratchpad", "macros", "structured"), st.just(True)),
    },
)
ODD = ["", "no tags", "<action>fly</action><notes>é</notes>", "<action>repeat wait 2</action>"]


def moody(request):
    """Answer by the whole prompt: mostly well, and at times badly or cut off."""
    mood = hashlib.sha256(request.prompt.encode()).digest()[-1] % 12
    if mood < len(ODD):
        return Completion(ODD[mood])
    if "JSON" in request.prompt:
        return Completion(json.dumps({"action": "north", "message": f"mood {mood}"}))
    return Completion(f"{whim(request)}<signal>{mood}</signal>", "length" if mood == 4 else "stop")


def shown(env, seed):
    """Return every prompt of an episode that `moody` plays, and the last infos."""
    (chats, infos), prompts = env.reset(seed=seed), []
    while env.agents:
        asked = {name: chat for name, chat in chats.items() if chat}
        prompts += asked.values()
        answers = {name: moody(Request(0, {"messages": it}, "")) for name, it in asked.items()}
        replies = {
            name: CutOff(it.content) if it.finish_reason == "length" else it.content
            for name, it in answers.items()
        }
        chats, *_, infos = env.step(replies)
    return prompts, infos


def assert_same_prompts(chosen, seed, teammate):
    flags = ["--min-parse-rate", 0, "--seed", seed]
    for name, value in chosen.items():
        flags += [f"--{name.replace('_', '-')}", value][: 1 if value is True else 2]
    env = craftworld.chat_env(teammates=teammate, max_steps=5, **chosen)
    with ModelServer(moody) as server, tempfile.TemporaryDirectory() as out:
        team = ",".join([server.team, *[teammate or server.team] * (env.settings.num_agents - 1)])
        assert run(team, out, *flags, steps=5).status == 0
    prompts, _ = shown(env, seed)
    received = (request.messages for request in server.requests)
    assert sorted(map(json.dumps, prompts)) == sorted(map(json.dumps, received))
    return prompts


@pytest.mark.parametrize("kind", GAMES)
@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.data(), EXTRAS, st.integers(0, 2**40), st.sampled_from([None, "scripted"]))
def test_it_shows_byte_for_byte_what_the_server_receives(kind, data, extras, seed, teammate):
    assert assert_same_prompts(data.draw(GAMES[kind]) | extras, seed, teammate)


@pytest.mark.parametrize(("communication", "calls"), [("full", 15), ("none", 10)])
def test_a_downed_agent_is_asked_only_if_it_can_speak(communication, calls):
    chosen = {"drill": "rescue", "communication": communication}
    assert len(assert_same_prompts(chosen, 1, None)) == calls


def test_a_sleeper_has_no_prompt_and_any_reply_for_it_is_ignored():
    env = craftworld.chat_env(num_agents=1)
    env.reset(seed=1)
    while (
        "sleep" not in env.step({"agent_0": "<action>wait</action>"})[4]["agent_0"]["legal_actions"]
    ):
        pass
    chats, *_ = env.step({"agent_0": "<action>sleep</action>"})
    assert chats == {"agent_0": []}
    *_, infos = env.step({"agent_0": "<notes>a dream</notes>"})
    assert infos["agent_0"]["action"] is None
    while not chats["agent_0"]:
        chats, *_ = env.step({})
    assert "a dream" not in chats["agent_0"][1]["content"]


def test_the_caller_may_take_any_seats_and_is_briefed_on_the_rest():
    env = craftworld.chat_env(drill="well", teammates=[None, "scripted", None])
    chats, infos = env.reset()
    assert list(chats) == env.agents == ["agent_0", "agent_2"]
    assert "## About agent_1" in chats["agent_2"][0]["content"]
    assert not infos["agent_0"]["protocol_world"]
    assert env.reset(seed=craftworld.PROTOCOL_SEEDS[0])[1]["agent_0"]["protocol_world"]
    assert not env.reset()[1]["agent_0"]["protocol_world"]


@pytest.mark.parametrize("teammates", [None, "scripted"])
def test_it_is_a_parallel_environment(teammates):
    parallel_api_test(craftworld.chat_env(teammates=teammates, max_steps=5), num_cycles=8)


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ({"agent_0": "<notes>lost</notes>"}, "agent_1 was given no reply"),
        ({"agent_0": "<notes>lost</notes>", "agent_1": 3}, "is int"),
        ({"agent_2": ""}, "not one of your agents"),
        ([], "cannot be list"),
    ],
)
def test_bad_replies_are_refused_and_change_nothing(replies, cause):
    env = craftworld.chat_env(teammates=[None, None, "random"])
    env.reset(seed=1)
    with pytest.raises(UserError, match=cause):
        env.step(replies)
    chats, *_, infos = env.step({"agent_0": "<action>wait</action>", "agent_1": "?"})
    assert "lost" not in chats["agent_0"][1]["content"]
    assert [info["legal"] for info in infos.values()] == [True, False]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"teammates": [None, "scripted"]}, "2 entries for 3 seats"),
        ({"history": -1}, "history"),
        ({"observation": "bytes"}, "leave out observation"),
        ({"agent": "mine.py:Mine"}, "unknown setting"),
    ],
)
def test_bad_arguments_are_refused(given, cause):
    with pytest.raises(UserError, match=cause):
        craftworld.chat_env(**given)


def test_an_adapter_cannot_play_structured_replies_without_their_schema():
    with pytest.raises(UserError, match="schema"):
        asyncio.run(craftworld.chat_env(structured=True).play(ask=None))
