"""The result of cross-play: a matrix of scores, with a row and a column for each team."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import ClassVar, Self

import numpy as np

from craftworld.documents import Document, Part
from craftworld.errors import UserError
from craftworld.evaluation.results.statistics import (
    PERCENT,
    Interval,
    mean_interval,
    paired_interval,
    seeds_difference,
    seeds_interval,
)
from craftworld.evaluation.results.suite import Suite
from craftworld.evaluation.results.summary import (
    Label,
    Summary,
    TeamName,
    require_same_worlds,
    score_interval,
)
from craftworld.settings import Settings

MAX_TEAMS = 16
Cell = tuple[int, int]  # the guest's place among the teams, and the host's


class Matrix(Part):
    """One measure for every pairing. The row's team has seat 0, and the column's has the rest."""

    cells: list[list[Interval]]
    self_play: Interval  # the mean of the diagonal
    cross_play: Interval  # the mean of the other cells
    gap: Interval  # the first minus the second, world by world

    @classmethod
    def of(cls, measure: str, values: np.ndarray, are_seeds: bool) -> Self:
        """Score the `values` of a `measure`, shaped [guests, hosts, worlds].

        If the teams `are_seeds` of a way of training, the means count their spread too.
        """
        diagonal = np.eye(len(values), dtype=bool)
        cells = [[score_interval(measure, cell) for cell in row] for row in values]
        own = values[diagonal]
        # Each team's mean with the others, as their guest and as their host
        mixed = (values.sum(axis=0) + values.sum(axis=1) - 2 * own) / (2 * len(values) - 2)
        if are_seeds:
            means = [seeds_interval(it, PERCENT) for it in (own, mixed)]
            gap = seeds_difference(own - mixed, np.zeros_like(own[:1]))
        else:
            means = [mean_interval(it.mean(axis=0), PERCENT) for it in (own, mixed)]
            gap = paired_interval(own.mean(axis=0), mixed.mean(axis=0), PERCENT)
        return cls(cells=cells, self_play=means[0], cross_play=means[1], gap=gap)


class Crossplay(Document):
    """What crossplay.json holds."""

    later_fields: ClassVar = ("labels",)

    teams: list[TeamName]
    labels: list[Label] | None = None  # the user's, one for each team
    settings: Settings
    drills: list[str]  # those of the suite, if that was played
    level: int | None  # the suite's
    seeds: list[int]
    measures: dict[str, Matrix]

    @classmethod
    def of(
        cls,
        teams: Sequence[str],
        results: Mapping[Cell, Summary | Suite],
        labels: Sequence[str] | None = None,
    ) -> Self:
        """Score the `results` of every pairing of the `teams` with these names and `labels`."""
        first = results[0, 0]
        for (guest, host), result in results.items():
            require_same_worlds(result.seeds, first.seeds)
            seated = [teams[place] for place in seated_teams((guest, host), first.settings)]
            if [it.name for it in result.players] != seated or _game(result) != _game(first):
                raise UserError(f"{cell_name((guest, host))} is not that pairing of this run")
        values = {cell: _values(result) for cell, result in results.items()}
        places = range(len(teams))
        are_seeds = all(it.track == "marl" for result in results.values() for it in result.players)
        return cls(
            teams=list(teams),
            labels=list(labels) if labels else None,
            settings=first.settings,
            drills=list(first.scores.drills) if isinstance(first, Suite) else [],
            level=first.level if isinstance(first, Suite) else None,
            seeds=first.seeds,
            measures={
                name: Matrix.of(
                    name,
                    np.array([[values[g, h][name] for h in places] for g in places]),
                    are_seeds,
                )
                for name in values[0, 0]
            },
        )


def cells(teams: int) -> list[Cell]:
    """Return every pairing of this many `teams`."""
    return list(product(range(teams), range(teams)))


def cell_name(cell: Cell) -> str:
    """Return the name of a pairing's result folder. Teams count from 1, as in the table."""
    return f"{cell[0] + 1}-with-{cell[1] + 1}"


def seated_teams(cell: Cell, settings: Settings) -> list[int]:
    """Return the place among the teams of each seat's player in a pairing, under `settings`."""
    return [cell[0]] + [cell[1]] * (settings.num_agents - 1)


def _game(result: Summary | Suite) -> object:
    if isinstance(result, Suite):
        return result.settings, result.level, list(result.scores.drills)
    return result.settings


def _values(result: Summary | Suite) -> dict[str, list[float]]:
    if isinstance(result, Suite):
        by_world = result.scores.by_world()
        return {part: by_world[part] for part in ("score", *result.scores.families)}
    return {name: result.values(name) for name in result.measures}
