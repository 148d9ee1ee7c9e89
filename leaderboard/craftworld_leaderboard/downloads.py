"""The standings as data."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from craftworld.documents import Document
from craftworld.evaluation.summary import MEASURES
from craftworld.rules import FAMILIES
from craftworld_leaderboard.standings import Board, Row

_BOUNDS = {"mean": "", "low": "_low", "high": "_high"}
_COLUMNS = (
    *("difficulty", "track", "rank", "tied", "name", "authors", "team", "nonstandard"),
    *(f"{measure}{suffix}" for measure in MEASURES for suffix in _BOUNDS.values()),
    *(f"{measure}_effect{suffix}" for measure in MEASURES for suffix in _BOUNDS.values()),
    *(f"family_{family}" for family in FAMILIES),
    *("model", "training_steps", "parse_rate", "tokens", "cost"),
)


def standings_json(boards: Sequence[Board]) -> dict[str, Any]:
    rows = [_row_json(row) for board in boards for row in board.rows]
    return Document().to_json() | {"rows": rows}


def standings_csv(boards: Sequence[Board]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for board in boards:
        for row in board.rows:
            writer.writerow({key: _as_text(value) for key, value in _row_cells(row).items()})
    return text.getvalue()


def _row_json(row: Row) -> dict[str, Any]:
    return {
        "name": row.name,
        "difficulty": row.difficulty,
        "track": row.track,
        "rank": row.rank,
        "tied_with": [other.name for other in row.ties],
        "nonstandard": row.nonstandard,
        "description": row.entry.description.to_json(),
        "team": row.run.team,
        "scores": row.run.scores.to_json(),
        "families": row.run.families,
        "effects": {name: scores.to_json() for name, scores in row.effects.items()},
        "reported": row.reported,
        "episodes": [
            episode.model_dump(include={"seed", "steps", *MEASURES}) for episode in row.run.episodes
        ],
    }


def _row_cells(row: Row) -> dict[str, Any]:
    cells = {
        "difficulty": row.difficulty,
        "track": row.track,
        "rank": row.rank,
        "tied": int(bool(row.ties)),
        "name": row.name,
        "authors": ", ".join(row.entry.description.authors),
        "team": row.run.team,
        "nonstandard": ", ".join(row.nonstandard),
        **{f"family_{family}": row.run.families[family] for family in FAMILIES},
        **row.reported,
    }
    for part, scores in (("", row.run.scores), ("_effect", row.effects.get("none"))):
        for measure, interval in scores or ():
            cells |= {f"{measure}{part}{_BOUNDS[bound]}": value for bound, value in interval}
    return cells


def _as_text(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + value
    return value
