"""Measure what each aid of a recipe is worth: train it, and again without each aid in turn.

    python benchmarks/aids.py RECIPE --steps 2e6 --out DIR [--seeds 0 1 2] [--only NAME ...]

It prints each run's last evaluation, with a figure for each training seed. The same command resumes
the runs in DIR. The row "bonuses" drops all the changes to the ordinary game's rewards at once.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from craftworld_baselines.rllib.config import AIDS, BONUSES
from craftworld_baselines.rllib.planning import read_config
from craftworld_baselines.rllib.policies.snapshot import Point, load_snapshot

OF_DRILLS = (  # settings that need drills
    *("drill_share", "drills_first", "disguise_share", "adaptive_levels", "top_level"),
    *("drill_reward", "shaping", "wrong_answer_penalty"),
)
POORER = {"mission": "notes", "notes": "rich", "rich": "basic"}
INFORMATION = ("rune_lock", "causeway", "warden")


def variants(recipe: dict, only_drills: bool) -> dict[str, dict]:
    found = {"nothing": recipe}
    for aid in (*AIDS, "layer_norm"):
        if recipe.get(aid) and not (only_drills and aid in ("drill", "drills")):
            dropped = (aid, *OF_DRILLS) if aid == "drills" else (aid,)
            found[aid] = {name: value for name, value in recipe.items() if name not in dropped}
    if any(recipe.get(bonus) for bonus in BONUSES):
        found["bonuses"] = {name: value for name, value in recipe.items() if name not in BONUSES}
    if features := POORER.get(recipe.get("features")):
        found[recipe["features"]] = recipe | {"features": features}
    return found


def train(values: dict, out: Path) -> Point:
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in values.items()
        if name != "algorithm" and value is not False
    ]
    command = [sys.executable, "-m", "craftworld", "train", values["algorithm"], *flags]
    subprocess.run([*command, "--out", out], check=True, stdout=sys.stderr)
    return load_snapshot(out).header.curve[-1]


def figures(point: Point, only_drills: bool) -> dict[str, float]:
    if not only_drills:
        return {"Base": point.base, "Coordination": point.coordination, "Total": point.total}
    won = [point.success[name] for name in INFORMATION if name in point.success]
    information = {"Information drills": sum(won) / len(won)} if won else {}
    return {"Drill score": point.drill_score} | information


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recipe", type=Path)
    parser.add_argument("--steps", required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--only", nargs="+", help="the rows to run, such as nothing and shaping")
    arguments = parser.parse_args()

    recipe = read_config(arguments.recipe) | dict.fromkeys(
        ("steps", "evaluate_every"), arguments.steps
    )
    only_drills = bool(recipe.get("drill")) or recipe.get("drill_share") == 1
    runs, rows = variants(recipe, only_drills), {}
    if unknown := set(arguments.only or ()) - set(runs):
        parser.error(f"--only takes {', '.join(runs)}, not {', '.join(unknown)}")
    for name in arguments.only or runs:
        rows[name] = [
            figures(
                train(runs[name] | {"seed": seed}, arguments.out / f"without-{name}-{seed}"),
                only_drills,
            )
            for seed in arguments.seeds
        ]
    columns = list(next(iter(rows.values()))[0])
    print("| Without |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for name, seeds in rows.items():
        cells = (", ".join(f"{seed[column]:.1f}" for seed in seeds) for column in columns)
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
