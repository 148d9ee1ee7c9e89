"""Ablations, and a user's own prompt or agent, through the commands."""

import shutil
from pathlib import Path

import pytest

from tests.cli.running import craftworld
from tests.llm_agents.models import run, whim
from tests.model_server import ModelServer, Refusal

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


WAYWARD = """
HELLO = [{"role": "user", "content": "Legal actions: wait"}]
class Catches:
    def __init__(self, seat, settings, rng, ask): self.ask = ask
    async def act(self, observation, inbox):
        try: await self.ask(HELLO)
        except Exception: return await self.recover()
        return "wait"
    async def recover(self): return "wait"
class Retries(Catches):
    async def recover(self):
        while True:
            try: await self.ask(HELLO)
            except Exception: pass
class Wraps(Catches):
    async def recover(self): raise RuntimeError("mine")
class Boasts(Catches):
    def statistics(self): return {"calls": 1, "cost": 0, "input_tokens": 0, "parsed": 2, "own": 1}
class Breaks(Catches):
    def statistics(self): return 1 / 0
"""


def wayward(folder, name):
    (folder / "wayward.py").write_text(WAYWARD)
    return "--agent", f"{folder}/wayward.py:{name}"


@pytest.mark.parametrize("name", ["Catches", "Retries", "Wraps"])
def test_an_own_agent_cannot_swallow_what_stops_the_run(tmp_path, server, name):
    flags, out = wayward(tmp_path, name), tmp_path / "out"
    assert run(server.team, out, *flags, "--max-tokens-total", 1).status == 3
    server.answer = lambda request: Refusal(401, "bad key")
    assert "key" in run(server.team, out, *flags).refusal
    assert not (out / "summary.json").exists()
    server.answer = whim
    assert run(server.team, out, *flags).json["statistics"]["calls"] == 12


def test_an_own_agent_cannot_replace_or_lose_what_was_measured(tmp_path, server):
    plain, boasts, breaks = (
        run(server.team, tmp_path / name, *wayward(tmp_path, name), "--price", "9,9").json[
            "statistics"
        ]
        for name in ("Catches", "Boasts", "Breaks")
    )
    assert plain == breaks and plain["cost"] > 0
    assert boasts == plain | {"parsed": 6, "parse_rate": 0.5, "own": 3}


def test_a_corrected_price_is_announced_and_its_remedy_is_free(tmp_path, server, caplog):
    old, new = tmp_path / "old", tmp_path / "new"
    run(server.team, old, "--price", "1,1", steps=1)
    cost = run(server.team, old, "--price", "1,1", steps=2).json["statistics"]["cost"]
    assert "old cost" not in caplog.text
    assert run(server.team, old, "--price", "100,100", steps=2).json["statistics"]["cost"] == cost
    assert "keep their old cost" in caplog.text
    new.mkdir()
    for name in ("journal.jsonl", "run.json"):
        shutil.copy(old / name, new)
    corrected = run(server.team, new, "--price", "100,100", steps=2).json["statistics"]["cost"]
    assert (corrected, len(server.requests)) == (pytest.approx(100 * cost), 6)


def test_a_lowered_limit_is_refused_with_a_free_remedy(tmp_path, server):
    run(server.team, tmp_path, steps=3)
    refusal = run(server.team, tmp_path, steps=2).refusal
    assert "keep --max-steps 3" in refusal and "copy journal.jsonl" in refusal


@pytest.mark.parametrize("limits", [(1, 3), (3,)])
@pytest.mark.parametrize(("steps", "calls"), [(2, 9), (3, 9), (4, 12)])
def test_a_copied_journal_is_free_under_any_limit(tmp_path, server, limits, steps, calls):
    old, new = tmp_path / "old", tmp_path / "new"
    for limit in limits:
        run(server.team, old, steps=limit)
    new.mkdir()
    shutil.copy(old / "journal.jsonl", new)
    assert [run(server.team, new, steps=steps).status for _ in range(2)] == [0, 0]
    assert len(server.requests) == calls
    assert "===== assistant" in craftworld("transcript", new, "--step", 1).out


def test_a_copied_journal_is_free_when_its_world_is_not_the_first(tmp_path, server):
    old, new = tmp_path / "old", tmp_path / "new"
    run(server.team, old, "--seed", 1, steps=3)
    new.mkdir()
    shutil.copy(old / "journal.jsonl", new)
    assert run(server.team, new, "--seed", 0, episodes=2, steps=2).status == 0
    assert len(server.requests) == 9 + 6


@pytest.mark.parametrize("command", [("crossplay", "scripted"), ("study", "solo-gap")])
def test_a_copied_journal_is_free_in_a_run_of_runs(tmp_path, server, command):
    def calls_by(steps):
        out = tmp_path / str(steps)
        flags = "--max-steps", steps, "--episodes", 1, "--seed", 1, "--min-parse-rate", 0
        assert craftworld(*command, server.team, *flags, "--out", out).status == 0
        return len(server.requests)

    two_steps = calls_by(2)
    (tmp_path / "3").mkdir()
    shutil.copy(tmp_path / "2/journal.jsonl", tmp_path / "3")
    assert calls_by(3) == two_steps * 3 / 2
    assert "===== assistant" in craftworld("transcript", tmp_path / "3", "--step", 1).out


def test_a_dry_run_heeds_jobs(tmp_path, server):
    def preview(*flags):
        shown = craftworld("eval", server.team, "--dry-run", "--json", "--out", tmp_path, *flags)
        return shown.json[server.team]

    usual = preview()
    slow = preview("--jobs", 1)
    assert (usual["calls_at_once"], slow["calls_at_once"]) == (24, 3)
    assert slow["this_run"]["hours"] == pytest.approx(8 * usual["this_run"]["hours"])
