"""How often the 95% intervals hold the true mean, and what difference 20 worlds can tell apart.

    python benchmarks/intervals.py

It plays nothing. The 20 episodes of a shipped entry stand for all the worlds that its team could
meet, so their mean is the truth, and each trial draws a fresh run of episodes from them.
"""

import argparse
import json
import math
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import optimize, stats

from craftworld.evaluation.results.statistics import PERCENT, mean_interval

ENTRIES = Path(__file__).parents[1] / "leaderboard" / "entries"
SIZES = (5, 10, 20)
POWER = 0.8


def coverage(scores: np.ndarray, size: int, trials: int, rng: np.random.Generator) -> float:
    """Return the percent of runs of `size` episodes whose interval holds the mean of `scores`."""
    found = (mean_interval(it, PERCENT) for it in rng.choice(scores, (trials, size)))
    return 100 * np.mean([it.low - 1e-9 <= scores.mean() <= it.high + 1e-9 for it in found])


def detectable(deviation: float, size: int) -> float:
    """Return the true difference that a paired t-test at 95% finds in 4 runs of 5."""
    edge = stats.t.ppf(0.975, size - 1)
    shift = optimize.brentq(lambda it: stats.nct.sf(edge, size - 1, it) - POWER, 0, 10)
    return shift * deviation / math.sqrt(size)


def runs(names: list[str]) -> Iterator[tuple[str, dict[str, np.ndarray]]]:
    """Yield each entry's runs of the ordinary game with full communication."""
    for name in names:
        with zipfile.ZipFile(ENTRIES / f"{name}.zip") as archive:
            manifest = json.loads(archive.read("submission.json"))
        for run in manifest["runs"]:
            settings = run["settings"]
            if settings["communication"] == "full" and not {"drill", "mission"} & settings.keys():
                yield (
                    f"{name}, {settings['difficulty']}",
                    {
                        it: np.array([e[it] for e in run["episodes"]])
                        for it in ("total", "coordination")
                    },
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entries", nargs="*", default=["scripted", "ippo-hard"])
    parser.add_argument("--trials", type=int, default=2000)
    given = parser.parse_args()
    rng = np.random.default_rng(0)
    print("run | score | mean | deviation | % covered at 5, 10, 20 worlds | told apart at 20, 100")
    for name, by_measure in runs(given.entries):
        for measure, scores in by_measure.items():
            if deviation := scores.std(ddof=1):
                covered = [f"{coverage(scores, size, given.trials, rng):.0f}" for size in SIZES]
                # Of two teams that vary this much, and whose luck in a world is unrelated
                apart = [f"{detectable(deviation * math.sqrt(2), it):.1f}" for it in (20, 100)]
                figures = f"{scores.mean():.1f}", f"{deviation:.1f}", ", ".join(covered)
                print(name, measure, *figures, ", ".join(apart), sep=" | ")


if __name__ == "__main__":
    main()
