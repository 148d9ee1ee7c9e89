"""Ablations, and a user's own prompt or agent, through the commands."""

from pathlib import Path

import pytest

from tests.cli.running import craftworld
from tests.llm_agents.models import run, whim
from tests.model_server import ModelServer

DOCS = Path(__file__).parents[2] / "docs" / "llm.md"


@pytest.fixture
def server():
    with ModelServer(whim) as running:
        yield running


def test_each_part_of_the_agent_can_be_ablated(tmp_path, server):
    names = ["none", "no-messages", "no-scratchpad", "no-reasoning", "no-history"]
    flags = "--conditions", ",".join(names)
    result = run(server.team, tmp_path, *flags, command="ablate", steps=2).json
    assert list(result["effects"]) == names
    details = [it["players"][0]["details"] for it in result["conditions"].values()]
    marks = [it["nonstandard"] for it in details]
    assert marks == [[], [], ["no messages"], ["no scratchpad"], ["no reasoning"], ["history 0"]]
    assert len({it["prompt_hash"] for it in details}) == 5
    assert craftworld("verify", tmp_path).status == 0


def test_a_macro_run_is_marked_and_verifies(tmp_path, server):
    server.answer = lambda request: "<action>repeat wait</action>"
    summary = run(server.team, tmp_path, "--macros").json
    assert summary["players"][0]["details"]["nonstandard"] == ["macros"]
    assert summary["statistics"]["calls"] == 3
    assert craftworld("verify", tmp_path).status == 0


def test_a_schema_reaches_the_server(tmp_path, server):
    server.answer = lambda request: '{"action": "wait"}'
    assert run(server.team, tmp_path, "--structured").json["statistics"]["parse_rate"] == 1
    assert (
        "action" in server.requests[0].body["response_format"]["json_schema"]["schema"]["required"]
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_prompt_file_replaces_the_system_prompt(tmp_path, server, encoding):
    path = tmp_path / "prompt.txt"
    path.write_bytes('Be naïve. {"a": 1}\r\n{reply_form}\r\n'.encode(encoding))
    summary = run(server.team, tmp_path / "out", "--prompt-file", path, steps=1).json
    assert server.requests[0].prompt.startswith('Be naïve. {"a": 1}\n## Your reply')
    assert summary["players"][0]["details"]["nonstandard"] == ["prompt file"]
    path.write_text("Be bold. {reply_form}")
    assert (
        "prompt_hash" in run(server.team, tmp_path / "out", "--prompt-file", path, steps=1).refusal
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"{rulebook}", "did you mean 'rule_book'"),
        (b"caf\xe9", "UTF-8"),
        (b"{rule-book}", "write {rule_book}"),
        (b"{RULE_BOOK}", "write {rule_book}"),
        (b"{ rule_book }", "write {rule_book}"),
        (b"$rule_book {reply_form}", "write {rule_book}"),
        (b"{rule_book} {Reply Form}", "write {reply_form}"),
    ],
)
def test_a_bad_prompt_file_is_refused(tmp_path, server, content, cause):
    (tmp_path / "prompt.txt").write_bytes(content)
    assert cause in run(server.team, tmp_path, "--prompt-file", tmp_path / "prompt.txt").refusal


def test_an_own_agent_has_the_journal_and_the_caps(tmp_path, server):
    (example,) = (it for it in DOCS.read_text("utf-8").split("```") if "class Forgetful" in it)
    uncounted = "class Uncounted(Forgetful):\n    statistics = dict\n"
    (tmp_path / "mine.py").write_text(example.removeprefix("python") + uncounted)
    flags = "--agent", f"{tmp_path / 'mine.py'}:Forgetful"
    assert run(server.team, tmp_path / "out", *flags, "--max-tokens-total", 1).status == 3
    counts = run(server.team, tmp_path / "out", *flags).json["statistics"]
    assert counts["calls"] == len(server.requests) == 12
    assert (counts["parse_rate"], counts["illegal_actions"]) == (1, 0)
    server.answer = lambda request: "<action>craft_iron_pick</action>"
    uncounted = run(server.team, tmp_path / "other", "--agent", f"{tmp_path}/mine.py:Uncounted")
    assert "parse_rate" not in uncounted.json["statistics"]
    assert uncounted.json["statistics"]["illegal_actions"] == 12
    assert "leave out" in run(server.team, tmp_path / "out", *flags, "--macros").refusal
