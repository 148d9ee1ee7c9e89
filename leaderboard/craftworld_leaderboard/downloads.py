"""The standings as JSON and CSV. Each budget has rows of its own, as their scores do not mix."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from craftworld.documents import Document
from craftworld.evaluation.results.summary import MEASURES, EpisodeResult
from craftworld.printable import not_a_formula
from craftworld.rules import FAMILIES
from craftworld_leaderboard.protocol import BUDGETS, SUITE_OF, Budget, Run
from craftworld_leaderboard.results import FAMILIES_OF, SCORES, Result
from craftworld_leaderboard.standings import Board, Row

JSON_KEYS = {budget: budget.replace("full", "rows") for budget in BUDGETS}
CSV_FILES = {budget: f"{budget.replace('full', 'results')}.csv" for budget in BUDGETS}
_BOUNDS = {"mean": "", "low": "_low", "high": "_high"}


def standings_json(boards: Sequence[Board]) -> dict[str, Any]:
    """Return results.json for `boards`: the full game in `rows`, and the rest by budget."""
    tables = {key: list(map(_row_json, _rows(boards, budget))) for budget, key in JSON_KEYS.items()}
    return Document().to_json() | tables


def standings_csv(boards: Sequence[Board], budget: Budget = "full") -> str:
    """Return the rows in `boards` that belong to `budget`, as CSV."""
    scores, families, drills = _measures(budget)
    columns = (
        *("difficulty", "track", "rank", "tied", "name", "authors", "team", "nonstandard"),
        *(f"{score}{suffix}" for score in scores for suffix in _BOUNDS.values()),
        *(f"{score}_effect{suffix}" for score in scores for suffix in _BOUNDS.values()),
        *(f"family_{family}" for family in families),
        *(f"drill_{drill}" for drill in drills),
        *("model", "training_steps", "parse_rate", "tokens", "cost"),
        *("overall_rank", "estimated", "training_seed", "aids", "training_seeds", "condition"),
        *("date", "fine_tuned", "starts_from"),
    )
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for row in _rows(boards, budget):
        writer.writerow({key: not_a_formula(value) for key, value in _row_cells(row).items()})
    return text.getvalue()


def _rows(boards: Sequence[Board], budget: Budget) -> list[Row]:
    tables = (rows for board in boards if board.budget == budget for rows in board.tracks.values())
    return [row for rows in tables for row in rows]


def _measures(budget: Budget) -> tuple[Sequence[str], Sequence[str], Sequence[str]]:
    """Return the scores, families and drills that the rows of `budget` have."""
    if budget not in SUITE_OF:
        return MEASURES, FAMILIES, ()
    tasks = [task for task in SUITE_OF[budget].tasks if task not in SCORES[budget]]
    return SCORES[budget], FAMILIES_OF[budget], tasks


def _row_json(row: Row) -> dict[str, Any]:
    result = row.result
    scores, families, drills = _measures(result.budget)
    return {
        "name": row.name,
        "difficulty": result.difficulty,
        "track": row.track,
        "rank": row.rank.place,
        "tied_with": [other.name for other in row.rank.ties],
        "overall_rank": row.overall.place if row.overall else None,
        "nonstandard": row.nonstandard,
        "description": row.entry.description.to_json(),
        "team": result.runs[0].team,
        "scores": {score: result.score(score).to_json() for score in scores},
        "families": {family: result.score(family).mean for family in families},
        **({"drills": {drill: result.score(drill).mean for drill in drills}} if drills else {}),
        "effects": {
            condition: {score: row.effect(condition, score).to_json() for score in scores}
            for condition in row.ablations
        },
        "reported": row.reported,
        "estimated": row.estimated,
        "training": row.training._asdict() if row.training else None,
        "training_seeds": row.training_seeds,
        "fine_tuned": row.is_fine_tuned,
        "starts_from": row.starts_from,
        "condition": result.communication,
        "episodes": [_episode_json(result, run, it) for run in result.runs for it in run.episodes],
    }


def _episode_json(result: Result, run: Run, episode: EpisodeResult) -> dict[str, Any]:
    repeat = {"repeat": run.repeat} if len(result.repeats) > 1 else {}
    if result.budget not in SUITE_OF:
        return repeat | episode.model_dump(include={"seed", "steps", *MEASURES})
    task = {SUITE_OF[result.budget].setting: run.settings.task}
    return repeat | task | episode.model_dump(include={"seed", "steps", "ending", "finished"})


def _row_cells(row: Row) -> dict[str, Any]:
    data = _row_json(row)
    cells = {
        **{
            key: data[key]
            for key in ("difficulty", "track", "rank", "name", "team", "overall_rank")
        },
        **{key: data[key] for key in ("training_seeds", "condition", "starts_from")},
        "fine_tuned": int(row.is_fine_tuned),
        "date": data["description"].get("date"),
        "tied": int(bool(row.rank.ties)),
        "estimated": int(row.estimated),
        "authors": ", ".join(row.entry.description.authors),
        "nonstandard": ", ".join(row.nonstandard),
        **{f"family_{family}": mean for family, mean in data["families"].items()},
        **{f"drill_{drill}": mean for drill, mean in data.get("drills", {}).items()},
        **row.reported,
    }
    if training := row.training:
        cells["training_seed"] = ", ".join(map(str, training.seeds))
        cells["aids"] = ", ".join(training.aids) or "none"
    for part, scores in (("", data["scores"]), ("_effect", data["effects"].get("none", {}))):
        for score, interval in scores.items():
            cells |= {
                f"{score}{part}{suffix}": interval[bound] for bound, suffix in _BOUNDS.items()
            }
    return cells
