"""Compare a recipe's training speed with that of another install of craftworld, on a quiet machine.

    python benchmarks/training_against.py OTHER_PYTHON [--threads 1 2] [--rounds 6] [--start-up]

Each trains in a process of its own, and they take turns. The other install has one thread.
Start-up is the CPU time of `craftworld train` and its children until its first fragment is learned.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

from craftworld_baselines.rllib.planning import RECIPES, Resources, read_config

# For each line that it reads, this trains for that many seconds and prints two speeds.
TRAINER = """
import json, sys, time
from craftworld.rllib import IPPO, start_local

start_local(cpus=0)
config = IPPO.get_default_config().with_recipe(**json.loads(sys.argv[1]))
config.threads = int(sys.argv[2])
algorithm = config.build_algo()
for seconds in sys.stdin:
    start, cpu, steps = time.perf_counter(), time.process_time(), algorithm.steps
    while (spent := time.perf_counter() - start) < float(seconds):
        algorithm.train()
    steps = algorithm.steps - steps
    print("speed", steps / spent, steps / (time.process_time() - cpu), flush=True)
"""


def speeds(trainer: subprocess.Popen, seconds: float) -> list[float]:
    print(seconds, file=trainer.stdin, flush=True)
    for line in trainer.stdout:
        if line.startswith("speed "):
            return [float(it) for it in line.split()[1:]]
    raise SystemExit(f"{trainer.args[0]} could not train: see its error above")


def start_up(python: str, recipe: Path) -> float:
    with tempfile.TemporaryDirectory() as out:
        command = [python, "-m", "craftworld", "train", "--config", recipe, "--out", out]
        run, log = (
            psutil.Popen(command, cwd=out, stderr=subprocess.DEVNULL),
            Path(out, "metrics.jsonl"),
        )
        while not (log.exists() and "learner/" in log.read_text()):
            if run.poll() is not None:
                raise SystemExit(f"{python} could not train")
            time.sleep(0.05)
        spent = sum(sum(it.cpu_times()[:4]) for it in (run, *run.children(recursive=True)))
        run.terminate()
        run.wait()
    return spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", help="the absolute path of the other install's Python")
    parser.add_argument("--config", type=Path, default=RECIPES / "curriculum.toml")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--seconds", type=float, default=3, help="the length of each turn")
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--start-up", action="store_true", help="measure that too")
    given = parser.parse_args()
    recipe = read_config(given.config) | {"drills_first": 0}  # as for most of a run
    recipe = {name: it for name, it in recipe.items() if name not in Resources.model_fields}
    runs = {"other": (given.other, 1)} | {f"{n} here": (sys.executable, n) for n in given.threads}

    with ExitStack() as stack:
        # Started in a checkout, all would import that checkout's craftworld.
        elsewhere, trainers = stack.enter_context(tempfile.TemporaryDirectory()), []
        for python, threads in runs.values():
            command, pipe = (
                [python, "-c", TRAINER, json.dumps(recipe), str(threads)],
                subprocess.PIPE,
            )
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=elsewhere)
            trainers.append(stack.enter_context(process))
            for _ in range(4):  # which compile, up to the first rally
                speeds(process, 0.01)
        rounds = [[speeds(it, given.seconds) for it in trainers] for _ in range(given.rounds)]
    for place, name in enumerate(runs):
        for clock, unit in enumerate(("a second", "a CPU-second")):
            ratios = [it[place][clock] / it[0][clock] for it in rounds]
            rate = statistics.median(it[place][clock] for it in rounds)
            spread = f"{statistics.median(ratios):.2f}, from {min(ratios):.2f} to {max(ratios):.2f}"
            print(f"{name}: {rate:,.0f} steps {unit}; ratio {spread}")
    for name, python in (("other", given.other), ("here", sys.executable)) * given.start_up:
        print(f"{name}: start-up takes {start_up(python, given.config.absolute()):.1f} CPU-seconds")


if __name__ == "__main__":
    main()
