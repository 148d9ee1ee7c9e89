"""The data from which compare.js works out the difference between any two entries.

Pairs grow as the square of the entries, so the browser computes the one that is asked for. It is
given Student's quantiles, and finds the same intervals and stars as `craftworld compare`.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import stdtrit

from craftworld.evaluation.results.statistics import LEVEL
from craftworld.evaluation.results.suite import DRILL_SUITE
from craftworld_leaderboard.protocol import BUDGETS, SUITE_OF
from craftworld_leaderboard.results import FAMILIES_OF, SCORES, Result
from craftworld_leaderboard.standings import Board, Row
from craftworld_leaderboard.website.traces import section_name
from craftworld_leaderboard.wording import MEANINGS, condition_text, measure_text

# Quantiles are listed at this many even steps of 1 / (degrees of freedom). So those of 10 and of 20
# worlds are among them, and the browser interpolates the rest.
_QUANTILES = 9 * 19 * 3


def comparison_script(boards: Sequence[Board]) -> str:
    """Return a script that defines COMPARISON for `boards`. A page in a folder cannot load JSON."""
    freedom = [np.inf, *(_QUANTILES / np.arange(1, _QUANTILES + 1))]
    data = {
        "boards": [_board(board) for board in boards],
        "level": LEVEL,
        "quantiles": stdtrit(freedom, 1 - LEVEL / 2).tolist(),
    }
    return f"const COMPARISON = {json.dumps(data)};\n"


def _board(board: Board) -> dict[str, Any]:
    groups = [SCORES[board.budget], FAMILIES_OF[board.budget]]
    if SUITE_OF.get(board.budget) is DRILL_SUITE:
        groups.append(DRILL_SUITE.tasks)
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
        "values": {measure: it.tolist() for measure, it in result.values.items()},
        "means": {measure: result.score(measure).mean for measure in result.values},
        "trainingSeeds": row.training_seeds,
    }
