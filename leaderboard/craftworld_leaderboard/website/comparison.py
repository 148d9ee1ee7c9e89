"""The data from which compare.js works out the difference between any two entries.

Pairs grow as the square of the entries, so the browser computes the one that is asked for. It is
given the evaluator's own resamples, and so finds the same intervals as `craftworld compare`.
"""

import base64
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from craftworld.evaluation.statistics import resample_indices
from craftworld.rules.drills import DRILLS
from craftworld_leaderboard.protocol import BUDGETS
from craftworld_leaderboard.results import SCORES, TEAM_FAMILIES, Result
from craftworld_leaderboard.standings import Board, Row
from craftworld_leaderboard.website.traces import section_name
from craftworld_leaderboard.wording import MEANINGS, condition_text, measure_text


def comparison_script(boards: Sequence[Board]) -> str:
    """Return a script that defines COMPARISON for `boards`. A page in a folder cannot load JSON."""
    sizes = sorted({len(board.rows[0].result.seeds) for board in boards})
    data = {
        "boards": [_board(board) for board in boards],
        "resamples": {
            size: base64.b64encode(resample_indices(size).astype(np.uint8).tobytes()).decode()
            for size in sizes
        },
    }
    return f"const COMPARISON = {json.dumps(data)};\n"


def _board(board: Board) -> dict[str, Any]:
    groups = [SCORES[board.budget], TEAM_FAMILIES]
    if board.budget == "drills":
        groups.append(tuple(drill.name for drill in DRILLS))
    return {
        "id": f"{board.budget}-{board.difficulty}",
        "label": f"{BUDGETS[board.budget]}, {board.difficulty}",
        "groups": [
            {it: (measure_text(it), MEANINGS.get(it, "")) for it in group} for group in groups
        ],
        "teams": [
            _team(row, result)
            for row in board.rows
            for result in (row.result, *row.ablations.values())
        ],
    }


def _team(row: Row, result: Result) -> dict[str, Any]:
    ablated = result is not row.result
    return {
        "id": row.slug + f".{result.communication}" * ablated,
        "label": row.name + f" ({condition_text(result.communication)})" * ablated,
        "ablated": ablated,
        "page": f"teams/{row.slug}/index.html#{section_name(result.budget, result.difficulty)}",
        "byWorld": result.by_world,
        "means": {measure: result.score(measure).mean for measure in result.by_world},
    }
