"""Store a small file of each format that release 1.1 added, but for training's.

`python -m tests.release.store_1_1 NEW_FOLDER` wrote stored/1.1, which stays as it is, for ever.
"""

import contextlib
import hashlib
import json
import shutil
import sys
from pathlib import Path
from unittest import mock

from craftworld_leaderboard import packing
from craftworld_leaderboard.ladder import LADDER_FILE
from tests.cli.running import craftworld
from tests.llm_agents.models import whim
from tests.model_server import ModelServer, Refusal

AGENTS = """\
import numpy as np

import craftworld


class Talker:
    def __init__(self, seat, settings, rng):
        self.rng, self.turns = rng, 0

    def act(self, observation, inbox):
        self.turns += 1
        words = [self.rng.bytes(100).hex() * (self.turns <= 2) for _ in range(2)]
        action = "north" if self.turns % 2 else "interact"
        return craftworld.Turn(action, message=words[0], reasoning=words[1] * (self.turns == 1))


class Wanderer:
    def initial_memory(self, rows):
        return None

    def act(self, observations, memory, rng):
        legal = craftworld.unpack(observations)["legal"]
        actions = (rng.random(legal.shape) * legal).argmax(axis=1)
        return np.column_stack([actions, np.zeros_like(actions)]), memory
"""
FINISHED = {
    "drills/drills.json": "drills scripted --only rune_lock --episodes 2 --conditions none,noise",
    "drill/ablation.json": "ablate scripted --drill rune_lock --drill-level 2 --episodes 1",
    "crossplay/crossplay.json": "crossplay scripted random --episodes 1 --max-steps 5",
    "crossplay-drills/crossplay.json": "crossplay scripted random --only boulder --episodes 1",
    "batched/summary.json": "eval agents.py:Wanderer --batch 2 --episodes 2 --max-steps 5",
}
TEAM = "llm:openai/test"
# Each run's commands. The last one pauses, and the others finish first.
PAUSED = {
    "extended": [f"eval {TEAM} --episodes 2 --max-steps {steps}" for steps in (1, 3)],
    "suite": [f"drills {TEAM} --only boulder,well --episodes 1 --max-steps 3"],
    "interrupts": [f"eval {TEAM} --drill well --episodes 1 --max-steps 12 --macros"],
    "no-system-role": [f"eval {TEAM} --drill boulder --episodes 1 --max-steps 4"],
}
TRANSCRIPT = "transcript no-system-role --step 1 --export"
_MACROS = ["repeat wait 4 until talk", "repeat wait 5 until name", "go_to 20 20 despite enemy hurt"]


def answer(name, request):
    """Reply to a `request` of the run `name`, by a digest of the whole prompt."""
    if name == "no-system-role" and request.messages[0]["role"] == "system":
        return Refusal(400, "System role not supported")
    if name != "interrupts":
        return whim(request)
    number = int.from_bytes(hashlib.sha256(request.prompt.encode()).digest()[:4])
    said = f"<message>agent_{number // 3 % 3}, word {number}</message>"
    return f"<action>{_MACROS[number % 3]}</action>{said}"


def finish(result):
    """Run, or resume, the command in FINISHED that writes the file `result`."""
    return craftworld(
        *FINISHED[result].split(), "--jobs", 1, "--out", Path(result).parent, "--json"
    )


def ask(command, server, out):
    flags = "--api-base", server.url, "--jobs", 1, "--concurrency", 1, "--retries", 0
    return craftworld(*command.split(), *flags, "--out", out, "--json")


def paid_calls(folder):
    return Path(folder, "journal.jsonl").read_text().count("\n")


def store_paused(name):
    """Keep what an unbroken run gives, and a run that paused two thirds of the way."""
    with ModelServer(lambda request: answer(name, request)) as server:
        result = [ask(command, server, "unbroken").json for command in PAUSED[name]][-1]
        last = len(server.requests) * 5 / 3
        server.answer = lambda it: answer(name, it) if it.number < last else Refusal(503)
        assert [ask(command, server, name).status for command in PAUSED[name]][-1] == 3
    unbroken = {"calls": paid_calls("unbroken"), "result": result}
    Path(f"{name}.json").write_text(json.dumps(unbroken) + "\n")
    shutil.rmtree("unbroken")


def store_submission(name, command, spare=None):
    """Submit what `command` plays, under a limit of `spare` bytes less than all its text takes."""
    assert craftworld(*command.split(), "--jobs", 1, "--out", "played").status == 0
    submit = ("submit", "played", "--name", name, "--out", f"entries/{name}.zip", "--json")
    size = craftworld(*submit).json["bytes"]
    if spare:  # a file that met the real limit would take 5 MB
        with mock.patch.object(packing, "LIMITS", packing.LIMITS._replace(packed=size - spare)):
            assert all(craftworld(*submit, "--reasoning").json["left_out"].values())
    shutil.rmtree("played")


def store():
    Path("agents.py").write_text(AGENTS)
    for result in FINISHED:
        assert finish(result).json
    for name in PAUSED:
        store_paused(name)
    assert craftworld(*TRANSCRIPT.split(), "chats.jsonl").status == 0
    store_submission("drills", "drills scripted")
    store_submission("sprint", "eval agents.py:Talker --difficulty hard --max-steps 1000", 4000)
    shown = craftworld("leaderboard", "show", "--entries", "entries", "--json").json
    Path("results.json").write_text(json.dumps(shown) + "\n")
    shutil.copy(LADDER_FILE, "ladder.json")
    for path in [*Path().rglob(".lock"), *Path().rglob("*.pyc")]:
        path.unlink()


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True)
    with contextlib.chdir(sys.argv[1]):
        store()
