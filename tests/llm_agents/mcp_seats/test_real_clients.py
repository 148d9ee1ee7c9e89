"""What clients really do: send nulls and odd text, give up early, and speak stdio."""

import asyncio
import json
import signal
import socket

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters

from craftworld.replay import episode_path, read_record
from craftworld.replay.record import MAX_THOUGHT
from craftworld.settings import MAX_MESSAGE
from craftworld.text.parser import MAX_NOTES
from craftworld_llm.mcp_seats import server
from craftworld_llm.mcp_seats.tokens import Tokens
from craftworld_llm.mcp_seats.tools import SeatServer
from tests.llm_agents.mcp_seats.clients import (
    Run,
    answer,
    game_process,
    idle_to_the_end,
    refusal,
    stdio_parameters,
)

ONE_SEAT = "eval", "mcp,random,random", "--episodes", 1, "--seed", 1
LIMITS = {"message": MAX_MESSAGE, "notes": MAX_NOTES, "reasoning": MAX_THOUGHT}
TOOLS = {tool.name: tool.input_schema for tool in asyncio.run(SeatServer({}).list_tools())}


def test_each_argument_has_one_plain_type_and_no_default_wait_is_long():
    for schema in TOOLS.values():
        assert "anyOf" not in json.dumps(schema)
        assert {it["type"] for it in schema["properties"].values()} <= {
            "string",
            "integer",
            "number",
        }
    assert [TOOLS[name]["properties"]["wait"]["default"] for name in ("observe", "act")] == [3, 0]


def test_null_means_unset(tmp_path):
    run = Run(tmp_path, *ONE_SEAT, "--max-steps", 1)
    nulls = {name: dict.fromkeys(schema["properties"]) for name, schema in TOOLS.items()}

    async def main():
        async with run.client("agent_0") as client:
            assert "You are agent_0" in (await answer(client, "rules", **nulls["rules"]))["rules"]
            assert (await answer(client, "observe", **nulls["observe"]))["turn"] == 1
            assert "required" in await refusal(client, "act", **nulls["act"])
            await answer(client, "act", **nulls["act"] | {"turn": 1, "action": "north"})
            assert (await answer(client, "observe", wait=60))["status"] == "over"

    asyncio.run(main())
    assert run.outcome().status == 0
    assert read_record(episode_path(run.out, 1)).turns(0)[0][1:] == (0, "", "", "")


def test_a_client_may_list_the_tools_after_it_is_told_the_end(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "LINGER", 4)
    run = Run(tmp_path, *ONE_SEAT, "--max-steps", 1)

    async def main():
        async with run.client("agent_0") as client:
            await answer(client, "observe", wait=60)
            assert (await answer(client, "act", turn=1, action="wait", wait=60))["status"] == "over"
            await asyncio.sleep(0.5)
            assert len((await client.list_tools(cache_mode="bypass")).tools) == 3

    asyncio.run(main())
    assert run.outcome().status == 0


def test_any_text_within_the_limits_reaches_the_replay_whole(tmp_path):
    texts = [{name: char * limit for name, limit in LIMITS.items()} for char in '😀\0"']
    texts += [dict.fromkeys(LIMITS, text) for text in ("null", "[1]", "{turn}", "7", " \n")]

    @settings(derandomize=True, max_examples=12, deadline=None, database=None)
    @given(st.fixed_dictionaries({name: st.text(max_size=n) for name, n in LIMITS.items()}))
    def draw(text):
        texts.append(text)

    draw()
    run = Run(tmp_path, *ONE_SEAT, "--max-steps", len(texts))
    headers = {
        "Authorization": f"Bearer {run.tokens['agent_0']}",
        "Content-Type": "application/json",
        "Accept": "application/json",
    }
    with httpx2.Client(headers=headers, trust_env=False, timeout=60) as http:

        def call(name, **arguments):
            asked = {"name": name, "arguments": arguments}
            body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": asked}
            # In ASCII, which is the longest spelling
            result = http.post(run.url, content=json.dumps(body)).json()["result"]
            assert not result["isError"], result

        call("observe", wait=60)
        for turn, text in enumerate(texts, 1):
            call("act", turn=turn, action="wait", wait=60, **text)
    assert run.outcome().status == 0
    record = read_record(episode_path(run.out, 1))
    assert [record.turns(step)[0][2:] for step in range(record.steps)] == [
        tuple(text[name] for name in LIMITS) for text in texts
    ]


def test_one_stdio_server_outlasts_runs(tmp_path):
    file = tmp_path / "tokens.json"

    async def main():
        saved = StdioServerParameters(**stdio_parameters(file, "--seat", "agent_1"))
        async with Client(saved) as client:
            listed = (await client.list_tools()).tools
            assert {tool.name: tool.input_schema for tool in listed} == TOOLS
            assert "no game is running" in await refusal(client, "observe")
            file.write_text('{"url": "http://127.0.0.1:1/other", "tokens": {}}')
            assert "not a file of tokens" in await refusal(client, "observe")
            with socket.socket() as deaf:  # as a killed run's port is
                deaf.bind(("127.0.0.1", 0))
                url = f"http://127.0.0.1:{deaf.getsockname()[1]}/mcp"
                file.write_text(json.dumps({"url": url, "tokens": {"agent_1": "00"}}))
                assert "no game is running" in await refusal(client, "observe")
                file.write_text(json.dumps({"url": url, "tokens": {"agent_2": "00"}}))
                assert "offers agent_2, and not 'agent_1'" in await refusal(client, "observe")
            file.unlink()
            for out in ("first", "second"):
                flags = "--episodes", 1, "--max-steps", 1
                run = Run(tmp_path, "eval", "mcp,mcp,random", *flags, out=out)
                other = asyncio.create_task(idle_to_the_end(run, ["agent_0"]))
                assert "You are agent_1" in (await answer(client, "rules", seat=None))["rules"]
                assert "not for 'agent_0'" in await refusal(client, "observe", seat="agent_0")
                move = {"turn": 1, "action": "wait"}
                assert "too large" in await refusal(client, "act", **move, notes="x" * 500_000)
                await answer(client, "act", **move, reasoning="😀" * MAX_THOUGHT)
                await other  # so the run has ended, and only waits to tell this seat
                assert (await answer(client, "observe"))["status"] == "over"
                assert run.outcome().status == 0
                assert "no game is running" in await refusal(client, "observe")

    asyncio.run(main())


@pytest.mark.parametrize(
    "name", ["SIGTERM", *(pytest.param(it, marks=pytest.mark.slow) for it in ("SIGHUP", "SIGINT"))]
)
def test_a_stopped_run_removes_its_tokens(tmp_path, name, request):
    file, number = tmp_path / "tokens.json", signal.Signals[name]
    # Under nohup or `&` it may be ignored. A child inherits that, but not a handler.
    before = signal.signal(number, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(number, before))
    with game_process(file, *ONE_SEAT) as game:
        game.send_signal(number)
        assert game.wait(60) in (-number, 128 + number)
    assert list(tmp_path.iterdir()) == []


def test_a_run_leaves_the_tokens_of_a_later_one(tmp_path):
    file = tmp_path / "tokens.json"
    earlier, later = Tokens(file, None), Tokens(file, None)
    for tokens in (earlier, later):
        tokens.add("agent_0")
        tokens.announce("http://127.0.0.1:1/mcp")
    earlier.withdraw()
    assert file.exists()
    later.withdraw()
    assert not file.exists()
