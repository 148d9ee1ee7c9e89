"""Steps per CPU-second of `craftworld eval`, batched and not, and whether their scores agree.

    python benchmarks/batched_eval.py

Each command runs in a process of its own. Start-up is the same command on one episode of one step.
"""

import argparse
import json
import resource
import subprocess
import sys
from typing import Any

TARGET = 20


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def evaluate(team: str, episodes: int, steps: int, *flags: object) -> tuple[dict[str, Any], float]:
    """Return the command's summary, and the CPU time that it took."""
    words = ["eval", team, "--episodes", episodes, "--max-steps", steps, "--json", *flags]
    before = cpu_seconds()
    command = [sys.executable, "-m", "craftworld", *map(str, words)]
    printed = subprocess.run(command, check=True, capture_output=True).stdout
    return json.loads(printed), cpu_seconds() - before


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--team", default="pretrained:ippo-hard")
    parser.add_argument("--batch", type=int, default=250)
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--unbatched-episodes", type=int, default=10)
    parser.add_argument("--max-steps", type=int, default=1000)
    given = parser.parse_args()
    evaluate(given.team, 1, 1)  # which compiles the engine if need be
    _, start_up = evaluate(given.team, 1, 1)
    print(f"start-up: {start_up:.1f} CPU-seconds")
    cases = {
        "unbatched": (given.unbatched_episodes, "--jobs", 1),
        "batched": (given.episodes, "--batch", given.batch),
    }
    scores, apart, included = {}, {}, {}
    for name, (episodes, *flags) in cases.items():
        summary, seconds = evaluate(given.team, episodes, given.max_steps, *flags)
        steps = sum(episode["steps"] for episode in summary["episodes"])
        scores[name], apart[name] = summary["scores"], steps / (seconds - start_up)
        # As if it had played all the episodes, so that start-up weighs the same on both.
        scale = given.episodes / episodes
        included[name] = scale * steps / (scale * (seconds - start_up) + start_up)
        total = "{mean:.2f} [{low:.2f}, {high:.2f}]".format(**summary["scores"]["total"])
        print(
            f"{name}: {episodes} episodes, {steps:,} steps, {seconds:.1f} CPU-seconds; "
            f"{apart[name]:,.0f} steps a CPU-second, or {included[name]:,.0f} with start-up "
            f"over {given.episodes} episodes; Total {total}"
        )
    ratios = [rates["batched"] / rates["unbatched"] for rates in (apart, included)]
    agree = all(
        one["low"] <= other["high"] and other["low"] <= one["high"]
        for one, other in zip(scores["unbatched"].values(), scores["batched"].values(), strict=True)
    )
    print(f"batched is {ratios[0]:.1f} times as quick, or {ratios[1]:.1f} with start-up")
    print(f"the intervals of all three scores overlap: {agree}")
    return 0 if agree and min(ratios) >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
