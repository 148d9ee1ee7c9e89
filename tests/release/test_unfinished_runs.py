"""An LLM run that an earlier release left paused goes on, and pays for no call twice."""

import json
import re
import shutil
from pathlib import Path

import pytest

from craftworld.replay import find_replays, read_record
from tests.cli.running import craftworld
from tests.model_server import ModelServer
from tests.release.store_unfinished import RUNS, answer, command


@pytest.fixture(
    autouse=True, params=sorted(Path(__file__).parent.glob("unfinished/*")), ids=lambda it: it.name
)
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "stored"))


def lines(name):
    return [json.loads(line) for line in Path(name, "journal.jsonl").read_text().splitlines()]


def assert_resumed(name, paid, requests):
    """Each of the `paid` lines is played, and only the calls after them were `requests`."""
    new = lines(name)[len(paid) :]
    assert 0 < len(requests) == len(new)
    usage = json.loads(Path(name, "usage.json").read_text())["runs"][-1]["llm"]
    assert usage["calls_read_from_journal"] >= len(paid)
    records = [read_record(path) for path in find_replays(Path(name))]
    words = "".join(str(record.texts) for record in records)
    for line in (*paid, *new):
        mark = re.search(r"(?:thought|memo|word)( \d+)", line["reply"]["content"])[1]
        assert mark in words, line
    counts = [player.statistics for record in records for player in record.header.players]
    assert sum(it.get("other_wording_calls", 0) for it in counts) >= len(new)


@pytest.mark.parametrize("name", RUNS)
def test_a_paused_run_goes_on_in_today_s_wording_and_is_marked(name):
    unbroken, paid = json.loads(Path(f"{name}.json").read_text()), lines(name)
    with ModelServer(answer) as server:
        resumed = command(name, server, name).json
        assert_resumed(name, paid, server.requests)
        asked = len(server.requests)
        assert command(name, server, name).json == resumed and len(server.requests) == asked
    # How many calls a run with macros makes depends on the new replies.
    assert name == "macros" or asked == unbroken["calls"] - len(paid)
    assert name == "study" or craftworld("verify", name).status == 0


def test_a_mixed_result_says_so():
    with ModelServer(answer) as server:
        shown = craftworld(*RUNS["standard"].split(), "--api-base", server.url, "--out", "standard")
    assert "Non-standard run: mixed wording" in shown.out


def test_each_condition_keeps_its_own_replies():
    """Without history, a seat's second call has the same place as with it."""
    with ModelServer(answer) as server:
        assert command("structured", server, "structured").status == 0
    full, lesser = (
        read_record(Path("structured", it, "episodes/2000000000.replay"))
        for it in ("full", "no-history")
    )
    assert full.turns(0) == lesser.turns(0)
    assert not {it.notes for it in full.turns(1)} & {it.notes for it in lesser.turns(1)}


def test_a_journal_alone_is_used_only_on_the_user_s_word():
    Path("copy").mkdir()
    shutil.copy("standard/journal.jsonl", "copy")
    paid = lines("copy")
    with ModelServer(answer) as server:
        line = *RUNS["standard"].split(), "--api-base", server.url, "--out", "copy"
        assert "--resume" in craftworld(*line).err and not server.requests
        assert "mixed wording" in craftworld(*line, "--resume").out
    assert len(server.requests) == 60 - len(paid)
