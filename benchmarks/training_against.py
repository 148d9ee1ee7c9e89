"""Compare ippo's training speed with that of another install of craftworld, such as release 1.0.

    python benchmarks/training_against.py OTHER_PYTHON [--width 128] [--seconds 2] [--rounds 6]

Each install trains in a process of its own. They take turns, so that a busy machine slows both
alike, and only the CPU time of the training process counts.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile

# For each line that it reads, this trains for that many CPU-seconds and prints its speed.
TRAINER = """
import sys, time
from craftworld.rllib import IPPO, start_local

start_local(cpus=0)
config = IPPO.get_default_config()
algorithm = config.with_recipe(difficulty="hard", steps=10**9, width=int(sys.argv[1])).build_algo()
for seconds in sys.stdin:
    start, steps = time.process_time(), algorithm.steps
    while (spent := time.process_time() - start) < float(seconds):
        algorithm.train()
    print("speed", (algorithm.steps - steps) / spent, flush=True)
"""


def speed(trainer: subprocess.Popen, seconds: float) -> float:
    print(seconds, file=trainer.stdin, flush=True)
    for line in trainer.stdout:
        if line.startswith("speed "):
            return float(line.split()[1])
    raise SystemExit(f"{trainer.args[0]} could not train: see its error above")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", help="the absolute path of the other install's Python")
    parser.add_argument("--width", default="128")
    parser.add_argument("--seconds", type=float, default=2, help="CPU time of each turn")
    parser.add_argument("--rounds", type=int, default=6)
    arguments = parser.parse_args()

    def start(python: str) -> subprocess.Popen:
        command, pipe = [python, "-c", TRAINER, arguments.width], subprocess.PIPE
        # Started in a checkout, both would import that checkout's craftworld.
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=elsewhere)

    with (
        tempfile.TemporaryDirectory() as elsewhere,
        start(sys.executable) as this,
        start(arguments.other) as other,
    ):
        rounds = [
            (speed(this, arguments.seconds), speed(other, arguments.seconds))
            for _ in range(arguments.rounds + 1)
        ][1:]  # the first compiles
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    ratios = [first / second for first, second in rounds]
    print(f"steps per CPU-second: {ours:,.0f} here, and {theirs:,.0f} in the other install")
    print(f"ratio: {statistics.median(ratios):.2f}, from {min(ratios):.2f} to {max(ratios):.2f}")


if __name__ == "__main__":
    main()
