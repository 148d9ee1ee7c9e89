"""An LLM run that an earlier release left paused goes on, and pays for no call twice."""

import json
import shutil
from pathlib import Path

import pytest

from tests.cli.running import craftworld
from tests.model_server import ModelServer
from tests.release.store_unfinished import RUNS, answer, command


@pytest.fixture(
    autouse=True, params=sorted(Path(__file__).parent.glob("unfinished/*")), ids=lambda it: it.name
)
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "stored"))


@pytest.mark.parametrize("name", RUNS)
def test_a_paused_run_ends_as_its_own_release_would_have_ended_it(name):
    unbroken = json.loads(Path(f"{name}.json").read_text())
    paid = Path(name, "journal.jsonl").read_text().count("\n")
    with ModelServer(answer) as server:
        resumed = command(name, server, name).json
    assert 0 < len(server.requests) == unbroken["calls"] - paid
    # Replies and token counts depend on every byte of a prompt, so the new calls match too.
    assert resumed == unbroken["result"]
    assert name == "study" or craftworld("verify", name).status == 0
