"""The OpenAI Agents SDK's MCP clients at their default settings, and its runner with more turns.

Its own stand-in for a model makes the tool calls, so nothing leaves this machine.
"""

import asyncio
import itertools
import json
import re

import pytest

from craftworld import ACTIONS
from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.teams.team import Team
from craftworld.settings import Settings
from tests.llm_agents.mcp_seats.clients import game_process, stdio_parameters

DRILL = {"drill": "well", "drill_level": 0}
SEED = 1
SLOW_TEAMMATE = """
import asyncio
from craftworld import Turn

class Slow:
    def __init__(self, seat, settings, rng):
        self.turns = iter(%r[seat])

    async def act(self, observation, inbox):
        await asyncio.sleep(10)
        return Turn(*next(self.turns))
"""


@pytest.mark.slow
@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_the_sdk_wins_a_drill_beside_teammates_that_take_10_seconds_a_move(
    tmp_path, monkeypatch, transport
):
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    from agents import Agent, Runner
    from agents.mcp import MCPServerStdio, MCPServerStreamableHttp
    from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

    # All the moves are the scripted team's in the same world.
    script = Episode(Team.parse("scripted"), Settings.of(**DRILL), SEED).play()
    moves = [
        [(ACTIONS[turn.action], turn.signal) for turn in turns]
        for turns in zip(*map(script.turns, range(script.steps)), strict=True)
    ]
    assert any(name == "interact" for name, _ in moves[0])  # so it cannot win by idling
    (tmp_path / "slow.py").write_text(SLOW_TEAMMATE % moves)
    answers, calls = [], itertools.count()

    def choose(call):
        """Do as the latest answer's text says, and leave every optional argument null."""
        text = "".join(part["text"] for part in call.input[-1].get("output", []))
        answers.append(text)
        if "The run is over" in text:
            return [assistant_message("done")]
        name, given = ("observe" if text else "rules"), {}
        if turn := re.search(r"Call act with turn=(\d+)", text):
            action, signal = moves[0][int(turn[1]) - 1]
            name, given = "act", {"turn": int(turn[1]), "action": action, "signal": signal}
        schema = next(tool.params_json_schema for tool in call.tools if tool.name == name)
        arguments = dict.fromkeys(schema["properties"]) | given
        return [function_call(name, arguments, call_id=f"call_{next(calls)}")]

    async def play(file):
        if transport == "stdio":
            server = MCPServerStdio(stdio_parameters(file))
        else:
            url, tokens = json.loads(file.read_text()).values()
            headers = {"Authorization": f"Bearer {tokens['agent_0']}"}
            server = MCPServerStreamableHttp({"url": url, "headers": headers})
        async with server:
            model = ScriptedModel([ModelStep.respond(choose)] * 100)
            agent = Agent(name="player", model=model, mcp_servers=[server])
            return await Runner.run(agent, "Play.", max_turns=100)

    file, slow = tmp_path / "tokens.json", f"{tmp_path / 'slow.py'}:Slow"
    flags = "--drill", DRILL["drill"], "--drill-level", 0, "--seed", SEED, "--episodes", 1
    with game_process(file, "eval", f"mcp,{slow},{slow}", *flags) as game:
        assert asyncio.run(play(file)).final_output == "done"
        summary = json.loads(game.communicate(timeout=60)[0])
    assert summary["success"]["mean"] == 100
    assert "Episode 1 was won" in answers[-1]
    usual = "## Goal|Episode 1|Turn \\d+ is accepted|Waiting for the other seats"
    assert all(re.match(usual, text) for text in answers[1:]), answers  # none is an error
    assert sum(text.startswith("Waiting") for text in answers) >= script.steps
