"""Store a small file of each format that release 2.0 added.

`python -m tests.release.store_2_0 NEW_FOLDER` wrote stored/2.0, which stays as it is, for ever.
"""

import contextlib
import json
import shutil
import sys
from pathlib import Path
from unittest import mock

from craftworld_baselines.rllib.policies import warm_start
from craftworld_leaderboard.ladder import LADDER_FILE
from tests.cli.running import craftworld
from tests.llm_agents.models import whim
from tests.model_server import ModelServer, Refusal
from tests.release.store_1_1 import ask, paid_calls

OWN = """\
from craftworld.networks import Ippo


class Plain(Ippo):
    defaults = {"unused": 0}  # noqa: RUF012


class Idler:
    def __init__(self, seat, settings, rng):
        pass

    def act(self, observation, inbox):
        return "wait"
"""
DESCRIPTION = """\
name = "Two seeds"
track = "marl"
commands = "craftworld train"
compute = "a few seconds"
starts_from = "an earlier run"
date = 2027-01-01
"""
SHORT = "--episodes 1 --max-steps 20"
FINISHED = {
    "missions/missions.json": "missions scripted --only trio --episodes 1 --label Ours",
    "mission/ablation.json": "ablate scripted --mission sextet --episodes 2 --max-steps 5 "
    "--conditions none",
    "crossplay/crossplay.json": f"crossplay scripted random --mission trio {SHORT}",
    "own/summary.json": f"eval own.py:Idler {SHORT}",
}
PAUSED = "missions llm:openai/test --episodes 1 --max-steps 2 --conditions no-messages"
TRAIN = """train ippo --mission sextet --steps 2000 --seed 0,1 --label Tiny --out training
--network own.py:Plain --network-setting unused=1 --warm-start tiny --features mission --width 2
--worlds 8 --crew-bonus 1 --evaluation-episodes 2 --evaluate-every 500"""
EXPORT = "transcript shown --export"


def tiny_policy_ships():
    """A shipped policy's weights would make each of the run's files megabytes."""
    path = Path(__file__).resolve().parent / "stored/1.1/curriculum/policy.safetensors"
    return mock.patch.object(warm_start, "pretrained_path", lambda name: path)


def run(command, *more):
    return craftworld(*command.split(), *more, "--json").json


def store_paused():
    with ModelServer(whim) as server:
        result = ask(PAUSED, server, "unbroken").json
        last = len(server.requests) * 5 / 3
        server.answer = lambda it: whim(it) if it.number < last else Refusal(503)
        assert ask(PAUSED, server, "paused").status == 3
    Path("paused.json").write_text(json.dumps({"calls": paid_calls("unbroken"), "result": result}))
    shutil.rmtree("unbroken")


def store_entries():
    Path("description.toml").write_text(DESCRIPTION)
    assert craftworld("curves", "training", "--out", "curve.csv").status == 0
    for seed in (0, 1):
        team = f"checkpoint:training/seed-{seed} --network own.py:Plain --batch 10"
        run(f"missions {team} --conditions shuffled --out played/{seed}")
    described = "--description description.toml --curve curve.csv"
    run(f"submit played/0 played/1 --training-seeds {described} --out entries/seeds.zip")
    run("drills scripted --drill-level 0 --out played/level0")
    run("missions scripted:talking --out played/text")
    run("submit played/level0 --name Level0 --out entries/level0.zip")
    run("submit played/text --name Text --out entries/text.zip")
    shutil.rmtree("played")
    Path("results.json").write_text(json.dumps(run("leaderboard show --entries entries")))


def store():
    Path("own.py").write_text(OWN)
    for result, command in FINISHED.items():
        run(command, "--jobs", 1, "--out", Path(result).parent)
    store_paused()
    with tiny_policy_ships():
        run(TRAIN, "--stop-at", 1000)
    store_entries()
    run("eval scripted:talking --drill boulder --drill-level 0 --seed 1 --episodes 1 --out shown")
    assert craftworld(*EXPORT.split(), "demonstrations.jsonl").status == 0
    shutil.copy(LADDER_FILE, "ladder.json")
    for pattern in (".lock", "*.pyc", "curve.png", "events.*"):
        for path in Path().rglob(pattern):
            path.unlink()


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True)
    with contextlib.chdir(sys.argv[1]):
        store()
