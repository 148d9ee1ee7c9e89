"""Missions over MCP, where the number of seats changes within one command."""

import asyncio

from craftworld import ACTIONS
from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.teams.team import Team
from craftworld.replay import episode_path, read_record
from craftworld.settings import Settings
from tests.cli.running import craftworld
from tests.llm_agents.mcp_seats.clients import Run, answer, idle_to_the_end, refusal

SIX = [f"agent_{seat}" for seat in range(6)]


def test_the_suite_gives_six_tokens_at_once_and_three_seats_sit_the_trios_out(tmp_path):
    run = Run(tmp_path, "missions", "mcp", "--episodes", 2, "--max-steps", 1)
    assert list(run.tokens) == SIX
    seen = asyncio.run(idle_to_the_end(run, SIX))
    for seat in SIX:
        own = [it for it in seen if it["seat"] == seat]
        episodes = [it["episode"] for it in own if it["status"] == "your_turn"]
        assert episodes == ([1, 2, 3, 4] if seat in SIX[:3] else [2, 4])
        assert any(it["status"] == "sitting_out" for it in own) == (seat in SIX[3:])
    teams = [("team of 6" in it["rules"], it["episode"] % 2 == 0) for it in seen if "rules" in it]
    assert len(teams) == 3 * 4 + 3 and all(told == is_sextet for told, is_sextet in teams)
    assert run.outcome().json["conditions"]["full"]["missions"].keys() == {"trio", "sextet"}
    assert craftworld("verify", run.out).status == 0


def test_a_seat_of_a_sextet_is_told_what_its_team_finished(tmp_path):
    # The moves are the scripted team's in the same world.
    script = Episode(Team.parse("scripted"), Settings.of(mission="sextet", max_steps=30), 1).play()
    flags = "--mission", "sextet", "--max-steps", 30, "--seed", 1, "--episodes", 1
    run = Run(tmp_path, "eval", "mcp" + ",scripted" * 5, *flags)

    async def main():
        async with run.client("agent_0") as client:
            state = await answer(client, "observe")
            while state["status"] == "your_turn":
                turn = script.turns(state["step"])[0]
                move = {"action": ACTIONS[turn.action], "signal": turn.signal, "wait": 60}
                state = await answer(client, "act", turn=state["turn"], **move)
            return state["last_episode"]

    ending = asyncio.run(main())
    score = run.outcome().json["mission_score"]["mean"]
    finished = read_record(episode_path(run.out, 1)).header.finished
    assert finished and (ending["finished"], ending["mission_score"]) == (finished, score)
    assert f"{len(finished)} of 15 tasks finished, a score of {score:.1f}%" in ending["outcome"]


def test_with_signals_alone_no_message_is_offered_or_taken(tmp_path):
    flags = "--only", "trio", "--conditions", "no-messages", "--episodes", 1, "--max-steps", 1
    run = Run(tmp_path, "missions", "mcp,random,random", *flags)
    move = {"action": "wait", "signal": 3, "wait": 60}

    async def main():
        async with run.client("agent_0") as client:
            assert "\nmessage: " in (await answer(client, "rules"))["rules"]
            await answer(client, "act", turn=1, message="hello", **move)
            rules = (await answer(client, "rules"))["rules"]
            assert "message" not in rules and "The game gives signals no meaning." in rules
            assert "signals alone" in await refusal(client, "act", turn=2, message="hi", **move)
            assert (await answer(client, "act", turn=2, **move))["status"] == "over"

    asyncio.run(main())
    assert list(run.outcome().json["effects"]) == ["no-messages"]
    player = read_record(next(run.out.glob("no-messages/trio/episodes/*"))).header.players[0]
    assert player.details == {"nonstandard": ["seats over MCP", "no messages"]}
