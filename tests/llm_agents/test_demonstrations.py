"""`transcript` makes chats from any team's replays, and flags what they are fit for."""

import json

import pytest

from craftworld import PROTOCOL_SEEDS, chat_env
from tests.cli.running import craftworld
from tests.llm_agents.models import run
from tests.llm_agents.test_chat_env import moody
from tests.model_server import ModelServer


def play(team, out, *flags, steps=30, episodes=1):
    short = "--max-steps", steps, "--episodes", episodes, "--seed", 1, "--jobs", 1
    assert craftworld("eval", team, "--out", out, *short, *flags).status == 0


def calls(path, *flags):
    return craftworld("transcript", path, *flags, "--json").json["calls"]


@pytest.mark.parametrize(
    ("team", "chosen", "no_messages", "won"),
    [
        ("scripted:talking", {"drill": "rune_lock"}, False, True),
        ("scripted:talking", {"drill": "rescue", "communication": "none"}, False, True),
        ("scripted", {"mission": "trio"}, True, False),
        ("random", {}, False, None),
    ],
)
def test_a_demonstration_s_replies_lead_to_its_prompts(tmp_path, team, chosen, no_messages, won):
    flags = [it for name, value in chosen.items() for it in (f"--{name}", value)]
    play(team, tmp_path, *flags)
    export = "--export", tmp_path / "chats.jsonl", *["--no-messages"] * no_messages
    assert craftworld("transcript", tmp_path, *export).status == 0
    lines = [json.loads(line) for line in export[1].read_text().splitlines()]
    assert {
        (it["parsed"], it["demonstration"], it["protocol_world"], it["won"], it["model"])
        for it in lines
    } == {(True, True, False, won, team)}
    left = {(it["step"], f"agent_{it['seat']}"): it for it in lines}
    env = chat_env(max_steps=30, no_messages=no_messages, **chosen)
    (chats, _), step, earned = env.reset(seed=1), 0, 0
    while env.agents:
        due = {name: left.pop((step, name)) for name, chat in chats.items() if chat}
        assert all(it["messages"][:-1] == chats[name] for name, it in due.items())
        replies = {name: it["messages"][-1]["content"] for name, it in due.items()}
        chats, rewards, _, _, infos = env.step(replies)
        assert all(it["legal"] == infos[name]["legal"] for name, it in due.items())
        step, earned = step + 1, earned + sum(rewards[name] for name in due)
    assert not left and infos["agent_0"].get("success") == (won if "drill" in chosen else None)
    assert sum(it["reward"] for it in lines) == pytest.approx(earned)


def test_a_model_s_flags_agree_with_its_statistics(tmp_path):
    def rash(request):
        return "<action>craft_wood_sword</action>" if request.number == 0 else moody(request)

    with ModelServer(rash) as server:
        team = f"{server.team},{server.team},scripted"
        counts = run(team, tmp_path, steps=8).json["statistics"]
    chats = calls(tmp_path)
    assert 0 < sum(it["parsed"] for it in chats) == counts["parsed"] < len(chats)
    assert sum(it["parsed"] and not it["legal"] for it in chats) == counts["illegal_actions"] > 0
    shown = calls(tmp_path, "--demonstrations")
    assert {it["seat"] for it in shown} == {0, 1, 2} and shown[0].keys() == chats[0].keys()
    assert "leave out" in craftworld("transcript", tmp_path, "--no-messages").refusal


def test_the_protocol_s_worlds_are_flagged_in_calls_and_refused_as_demonstrations(tmp_path):
    export = "--export", tmp_path / "chats.jsonl"
    flags = "--seed", PROTOCOL_SEEDS[0] - 1
    with ModelServer(moody) as server:
        for name, team in (("model", server.team), ("script", "scripted")):
            play(team, tmp_path / name, *flags, steps=1, episodes=2)
    for asked in ([tmp_path / "script"], [tmp_path / "model", "--demonstrations"]):
        assert "protocol's" in craftworld("transcript", *asked, *export).refusal
    assert not export[1].exists()
    assert (
        "3 calls are from the protocol's"
        in craftworld("transcript", tmp_path / "model", *export).err
    )
    assert [it["protocol_world"] for it in calls(tmp_path / "model")] == [False] * 3 + [True] * 3


def test_a_team_that_used_words_gives_no_wordless_demonstration(tmp_path):
    play("scripted:talking", tmp_path, "--drill", "well", "--drill-level", 0)
    assert "used words" in craftworld("transcript", tmp_path, "--no-messages", "--json").refusal
