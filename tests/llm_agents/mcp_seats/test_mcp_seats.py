"""The SDK's own client against the real command, which serves on loopback."""

import asyncio
import contextlib
import json
import socket
import stat
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from craftworld import ACTIONS, evaluate
from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.teams.team import Team
from craftworld.replay import episode_path, read_record
from craftworld.settings import Settings
from craftworld_llm.mcp_seats import server
from tests.cli.running import craftworld
from tests.llm_agents.mcp_seats.clients import Run, answer, idle_to_the_end, refusal

SEED = 1_987_654_321
SEATS = ["agent_0", "agent_1", "agent_2"]
EXAMPLE = Path(__file__).parents[3] / "examples" / "mcp_client.py"


def test_three_seats_win_a_drill_through_a_reconnection_and_keep_their_views(tmp_path):
    # The moves are the scripted team's in the same world.
    settings = Settings.of(drill="rune_lock", difficulty="hard")
    script = Episode(Team.parse("scripted"), settings, SEED).play()
    flags = "--drill", "rune_lock", "--difficulty", "hard", "--seed", SEED, "--episodes", 1
    run = Run(tmp_path, "eval", "mcp", *flags)
    assert stat.S_IMODE(run.file.stat().st_mode) == 0o600
    shown = []

    async def play(steps, mode):
        async with contextlib.AsyncExitStack() as stack:
            clients = [await stack.enter_async_context(run.client(s, mode=mode)) for s in SEATS]
            for step in steps:
                for client, seat, turn in zip(clients, SEATS, script.turns(step), strict=True):
                    state = await answer(client, "observe")
                    assert state["step"] == step and f"You are {seat}" in state["observation"]
                    move = {"action": ACTIONS[turn.action], "signal": turn.signal}
                    await answer(client, "act", turn=state["turn"], notes=f"{step}", **move)
                    shown.extend([state, await answer(client, "rules")])
            return move

    async def main():
        last = await play(range(2), "auto")
        async with run.client("agent_2") as client:  # it dropped before it saw its act arrive
            assert (await answer(client, "act", turn=2, **last))["repeated"]
            assert "cannot be changed" in await refusal(client, "act", turn=2, action="sleep")
            state = await answer(client, "observe")
            assert (state["step"], state["notes"]) == (2, "1")
            assert "not for 'agent_0'" in await refusal(client, "observe", seat="agent_0")
            assert "not for" in await refusal(client, "rules", seat="agent_0")
            assert "not for" in await refusal(client, "act", seat="agent_1", turn=3, action="wait")
        await play(range(2, script.steps), "legacy")
        async with run.client(*SEATS) as client:
            return [await answer(client, "observe", seat=seat) for seat in SEATS]

    for state in asyncio.run(main()):
        assert (state["status"], state["last_episode"]["success"]) == ("over", True)
    outcome = run.outcome()
    assert outcome.json["players"][0]["details"] == {"nonstandard": ["seats over MCP"]}
    played = read_record(episode_path(run.out, SEED))
    assert played.header.checkpoints == script.header.checkpoints
    assert craftworld("verify", run.out).status == 0
    assert str(SEED) not in json.dumps(shown)
    kept = b"".join(path.read_bytes() for path in run.out.rglob("*") if path.is_file())
    kept += f"{played.header}{outcome}".encode()
    assert not any(token.encode() in kept for token in run.tokens.values())
    assert not run.file.exists()


def test_one_client_plays_every_episode_of_an_ablation(tmp_path):
    run = Run(tmp_path, "ablate", "mcp:mine", "--episodes", 2, "--max-steps", 2, "--jobs", 2)
    *turns, end = [it for it in asyncio.run(idle_to_the_end(run, SEATS)) if it["seat"] == SEATS[0]]
    assert [(it["turn"], it["episode"], it["step"]) for it in turns] == [
        (turn + 1, turn // 2 + 1, turn % 2) for turn in range(8)
    ]
    ended = [it["last_episode"]["episode"] for it in [*turns, end] if "last_episode" in it]
    assert ended == [1, 2, 3, 4]
    muted = [(it["turn"], "you cannot talk" in it["rules"]) for it in turns if "rules" in it]
    assert muted == [(1, False), (3, True), (5, False), (7, True)]
    assert run.outcome().json["conditions"]["none"]["team"] == "mcp:mine"


def test_one_seat_plays_drills_beside_scripted_teammates(tmp_path):
    run = Run(tmp_path, "drills", "scripted,mcp,scripted", "--only", "well,swap", "--episodes", 1)
    assert list(run.tokens) == ["agent_1"]
    seen = asyncio.run(idle_to_the_end(run, ["agent_1"]))
    assert len({it["rules"] for it in seen if "rules" in it}) == 2
    assert all("About agent_0" in it["rules"] for it in seen if "rules" in it)
    assert run.outcome().json["conditions"]["full"]["drills"].keys() == {"well", "swap"}


def test_a_bad_call_leaves_the_turn_open_and_talk_reaches_teammates(tmp_path):
    run = Run(tmp_path, "eval", "mcp,mcp,random", "--episodes", 1, "--max-steps", 2)

    async def main():
        async with run.client("agent_0", "agent_1") as client:
            assert "several seats" in await refusal(client, "observe")
            await answer(client, "observe", seat="agent_0")
            good = {"seat": "agent_0", "turn": 1, "action": "wait"}
            for bad, cause in [
                ({"action": "nort"}, "did you mean 'north'"),
                ({"mesage": "hello"}, "did you mean 'message'"),
                ({"turn": 2}, "not open"),
                ({"signal": 16}, "bad signal"),
                ({"signal": -1}, "signal"),
                ({"message": "x" * 401}, "400 characters"),
                ({"wait": 601}, "600"),
            ]:
                assert cause in await refusal(client, "act", **good | bad)
            private = {"notes": "my plan", "reasoning": "my doubt"}
            state = await answer(client, "act", **good, **private, message="[1]", wait=0.05)
            assert state == {
                "accepted": 1,
                "repeated": False,
                "seat": "agent_0",
                "status": "waiting",
                "receipt": "Turn 1 is accepted.",
                "next": "Waiting for the other seats to act. Call observe again.",
            }
            state = await answer(client, "act", **good | {"seat": "agent_1"}, wait=30)
            assert 'agent_0 said "[1]"' in state["observation"]
            assert "my plan" not in str(state) and "my doubt" not in str(state)
        await idle_to_the_end(run, SEATS[:2])

    asyncio.run(main())
    assert run.outcome().status == 0


def test_only_a_local_request_with_a_token_gets_in(tmp_path):
    run = Run(tmp_path, "eval", "mcp,random,random", "--episodes", 1, "--max-steps", 1)
    token = run.tokens["agent_0"]
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "observe"}}

    def status(**headers):
        sent = {"Authorization": f"Bearer {token}", "Accept": "application/json"} | headers
        return httpx2.post(run.url, json=request, headers=sent, trust_env=False).status_code

    assert run.url.startswith("http://127.0.0.1:") and status() == 200
    for wrong in ("", "Bearer .", f"Bearer {token[:-1]}", f"Bearer {token}.{'0' * 32}"):
        assert status(Authorization=wrong) == 401
    assert (status(Host="example.invalid"), status(Origin="http://example.invalid")) == (421, 403)
    asyncio.run(idle_to_the_end(run, ["agent_0"]))
    assert run.outcome().status == 0
    with pytest.raises(httpx2.ConnectError):
        status()
    # A finished run is scored again with no client.
    assert evaluate("mcp,random,random", episodes=1, max_steps=1, out=run.out, resume=True).team


def test_a_run_ends_although_its_client_never_comes_for_the_ending(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "LAST_CALL", 0.1)
    run = Run(tmp_path, "eval", "mcp,random,random", "--episodes", 1, "--max-steps", 1)
    command = [sys.executable, EXAMPLE, run.url, run.tokens["agent_0"], "act"]
    played = subprocess.run(
        [*command, '{"turn": 1, "action": "wait"}'], capture_output=True, text=True
    )
    assert (played.returncode, played.stdout) == (
        0,
        "Turn 1 is accepted. Call observe for the next.\n",
    )
    assert run.outcome().status == 0


def test_bad_options_are_refused_and_nothing_is_lost(tmp_path):
    def refused(option):
        outcome = craftworld("eval", "mcp", "--out", tmp_path / "out", "--option", option)
        assert outcome.status == 2
        return outcome.err

    precious = tmp_path / "notes.json"
    precious.write_text("[1]")
    assert "not a file of tokens" in refused(f"tokens={precious}")
    assert precious.read_text() == "[1]"
    assert "out of the results" in refused(f"tokens={tmp_path / 'out' / 'tokens.json'}")
    assert "cannot write" in refused(f"tokens={tmp_path / 'missing' / 'tokens.json'}")
    for port in ("65536", "-1", "http", "٣"):
        assert "bad port" in refused(f"port={port}")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "choose another" in refused(f"port={taken.getsockname()[1]}")
