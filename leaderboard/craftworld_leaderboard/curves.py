"""An entry's learning curves, from the CSV that `craftworld curves` or any trainer writes."""

import csv
import io
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, get_args

import numpy as np
from pydantic import Field, ValidationError

from craftworld.documents import Part
from craftworld.errors import UserError, first_fault
from craftworld.files import MB, read_limited
from craftworld.replay.record import MAX_COUNT, Percent
from craftworld_leaderboard.description import Line

MAX_CURVES, MAX_LINES, MAX_POINTS = 8, 20, 60
Measure = Literal["mission_score", "total", "score"]
Point = tuple[Annotated[int, Field(ge=0, le=MAX_COUNT)], Percent]


class Curve(Part):
    """One score against the steps of training, with a line for each training run."""

    title: Line
    measure: Measure
    lines: list[Annotated[list[Point], Field(min_length=1, max_length=MAX_POINTS)]] = Field(
        min_length=1, max_length=MAX_LINES
    )


def read_curves(paths: Sequence[Path]) -> list[Curve]:
    """Return the curves in the CSV files at `paths`, each under its file's name."""
    curves = []
    for path in paths:
        try:
            curves += _curves(path)
        except ValidationError as error:
            raise UserError(f"{path} has a {first_fault(error)}") from None
        except (ValueError, OverflowError, csv.Error) as error:
            raise UserError(f"{path} is not a table of numbers: {error}") from None
    if len(curves) > MAX_CURVES:
        raise UserError(f"an entry holds at most {MAX_CURVES} curves, not {len(curves)}")
    return curves


def _curves(path: Path) -> list[Curve]:
    text = read_limited(path, 20 * MB).decode("utf-8-sig")
    found: dict[Measure, list[list[tuple[int, float]]]] = {}
    owners: dict[Measure, object] = {}
    table = csv.DictReader(io.StringIO(text, newline=""), restval="", restkey="")
    for row in table if "steps" in (table.fieldnames or ()) else ():
        steps, owner = int(float(row["steps"])), (row.get("run"), row.get("seed"))
        for measure, value in _scores(row).items():
            lines = found.setdefault(measure, [])
            if owners.get(measure) != owner or steps < lines[-1][-1][0]:
                lines.append([])
            owners[measure] = owner
            lines[-1].append((steps, round(value, 2)))
    if not found:
        raise UserError(f"{path} needs the column steps, and mission_score, total or score")
    # A mission's Total means little, and any others are those of the policy that it started from.
    measures: list[Measure] = ["mission_score"] if "mission_score" in found else list(found)
    return [
        Curve(title=path.stem, measure=it, lines=list(map(_thinned, found[it]))) for it in measures
    ]


def _scores(row: dict[str, str]) -> dict[Measure, float]:
    won = [float(it) for name, it in row.items() if name.startswith("success_") and it]
    named = {it: float(row[it]) for it in get_args(Measure) if row.get(it)}
    return named | ({"score": statistics.fmean(won)} if won else {})


def _thinned(line: list[tuple[int, float]]) -> list[tuple[int, float]]:
    kept = np.linspace(0, len(line) - 1, min(len(line), MAX_POINTS)).round()
    return [line[int(index)] for index in kept]
