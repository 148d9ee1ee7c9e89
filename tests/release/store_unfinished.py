"""Store paused LLM runs: `python -m tests.release.store_unfinished NEW_FOLDER`.

Run it with the release whose runs must go on resuming. Folders that it wrote before never change.
"""

import contextlib
import hashlib
import json
import shutil
import sys
from pathlib import Path

from tests.cli.running import craftworld
from tests.llm_agents.models import whim
from tests.model_server import ModelServer, Refusal

AGENT = """\
from craftworld.text import describe, instructions, parse_reply


class Mine:
    def __init__(self, seat, settings, rng, ask):
        self.settings, self.ask = settings, ask

    async def act(self, observation, inbox):
        system = {"role": "system", "content": instructions(self.settings, observation)}
        reply = await self.ask([system, {"role": "user", "content": describe(observation, inbox)}])
        return parse_reply(reply.text, self.settings.signals).turn
"""
TEAM = "llm:openai/test"
RUNS = {
    "standard": f"eval {TEAM} --episodes 2 --max-steps 10 --difficulty hard --seed 41207",
    "macros": f"eval {TEAM} --episodes 2 --max-steps 6 --macros --structured",
    "structured": f"ablate {TEAM} --episodes 1 --max-steps 2 --structured --conditions no-history",
    "own": f"eval {TEAM} --episodes 2 --max-steps 2 --agent mine.py:Mine",
    "study": f"study solo-gap {TEAM} --episodes 1 --max-steps 3",
}


def answer(request):
    """Reply in the form asked for, by a digest of the whole request."""
    if "response_format" not in request.body:
        return whim(request)
    sent = json.dumps([request.messages, request.body["response_format"]])
    number = int.from_bytes(hashlib.sha256(sent.encode()).digest()[:4])
    moves = ["north", "east", "repeat south 3", "go_to 20 20", "repeat wait"]
    action = moves[number % (len(moves) if "go_to" in request.prompt else 2)]
    said = f"word {number}" * (number % 3 == 0)
    return json.dumps({"action": action, "message": said, "notes": f"memo {number}"})


def command(name, server, out):
    flags = "--api-base", server.url, "--jobs", 1, "--concurrency", 1, "--retries", 0
    return craftworld(*RUNS[name].split(), *flags, "--out", out, "--json")


def store(name):
    """Keep what an unbroken run gives, and a run that paused three quarters of the way."""
    with ModelServer(answer) as server:
        result = command(name, server, "unbroken").json
        calls = len(server.requests)
        server.answer = lambda it: answer(it) if it.number < calls * 1.75 else Refusal(503)
        assert command(name, server, name).status == 3
    shutil.rmtree("unbroken")
    Path(f"{name}.json").write_text(json.dumps({"calls": calls, "result": result}) + "\n")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True)
    with contextlib.chdir(sys.argv[1]):
        Path("mine.py").write_text(AGENT)
        for run in RUNS:
            store(run)
        for path in [*Path().rglob(".lock"), *Path().rglob("*.pyc"), *Path().rglob("*.png")]:
            path.unlink()
