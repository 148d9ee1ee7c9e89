"""Cross-play: how teams do when one of their seats is given to another team's player."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from craftworld.documents import Document, Part
from craftworld.errors import UserError
from craftworld.evaluation.arms import Progress
from craftworld.evaluation.drills import Suite, run_drills
from craftworld.evaluation.episode import participant
from craftworld.evaluation.folder import CROSSPLAY, ResultFolder
from craftworld.evaluation.players import checked_label
from craftworld.evaluation.run import run
from craftworld.evaluation.statistics import Interval, mean_interval
from craftworld.evaluation.summary import MEASURES, Label, Summary, TeamName, require_same_worlds
from craftworld.evaluation.teams import Team
from craftworld.files import write_json
from craftworld.private import public_name
from craftworld.settings import DEFAULT_DRILL_LEVEL, Settings

MAX_TEAMS = 16
DEFAULT_BATCH = 250
Cell = tuple[int, int]  # the guest's place among the teams, and the host's


class Matrix(Part):
    """One measure for every pairing. The row's team has seat 0, and the column's has the rest."""

    cells: list[list[Interval]]
    self_play: Interval  # the mean of the diagonal
    cross_play: Interval  # the mean of the other cells
    gap: Interval  # the first minus the second, world by world

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        """Score `values`, shaped [guests, hosts, seeds]."""
        diagonal = np.eye(len(values), dtype=bool)
        own, mixed = values[diagonal].mean(axis=0), values[~diagonal].mean(axis=0)
        return cls(
            cells=[[mean_interval(cell) for cell in row] for row in values],
            self_play=mean_interval(own),
            cross_play=mean_interval(mixed),
            gap=mean_interval(own - mixed),
        )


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
            seated = [teams[place] for place in _places((guest, host), first.settings)]
            if [it.name for it in result.players] != seated or _game(result) != _game(first):
                raise UserError(f"{cell_name((guest, host))} is not that pairing of this run")
        values = {cell: _values(result) for cell, result in results.items()}
        places = range(len(teams))
        return cls(
            teams=list(teams),
            labels=list(labels) if labels else None,
            settings=first.settings,
            drills=list(first.scores.drills) if isinstance(first, Suite) else [],
            level=first.level if isinstance(first, Suite) else None,
            seeds=first.seeds,
            measures={
                name: Matrix.of(np.array([[values[g, h][name] for h in places] for g in places]))
                for name in values[0, 0]
            },
        )


def run_crossplay(
    teams: Team,
    settings: Settings,
    seeds: Sequence[int],
    drills: Iterable[str] | None = None,
    out: Path | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    *,
    level: int = DEFAULT_DRILL_LEVEL,
    batch: int | None = DEFAULT_BATCH,
    labels: Sequence[str] | None = None,
) -> Crossplay:
    """Play every pairing of some players, as `craftworld crossplay` does.

    Args:
        teams: holds the players to pair, each once, such as `Team(["scripted", "random"])`.
        settings: the game's, which may name one drill.
        seeds: the worlds that each pairing plays.
        drills: the names of drills to play as a suite, in place of that game.
        out: a result folder. Calling again with it resumes the run.
        jobs: how many episodes to play at once.
        progress: is told how the run goes.
        level: the level of the suite's drills.
        batch: how many worlds to play side by side in pairings that can be batched, or None.
        labels: a name for each team in tables.
    """
    names = [player.name for player in teams.players]
    if not 2 <= len(set(names)) == len(names) <= MAX_TEAMS:
        raise UserError(f"cross-play takes 2 to {MAX_TEAMS} teams, each with a name of its own")
    if labels and len(labels) != len(names):
        raise UserError(f"give --label once for each of the {len(names)} teams, or not at all")
    labels = labels and [checked_label(label) for label in labels]
    if settings.num_agents < 2:
        raise UserError("cross-play needs a seat for each of two teams: raise --num-agents")
    only = None if drills is None else list(drills)
    lineups = {
        cell: it.batched(batch) if it.can_batch else it
        for cell, it in pairings(teams, settings).items()
    }
    out = out and Path(out).absolute()
    results: dict[Cell, Summary | Suite] = {}
    with ExitStack() as stack:
        if out:
            identity = {
                "command": "crossplay",
                "players": [participant(player).to_json() for player in teams.players],
                "settings": settings.model_dump(),
                "drill_level": None if only is None else level,
                "seed": seeds[0],
            }
            folder = stack.enter_context(ResultFolder(out, identity))
            stack.enter_context(folder.noting_usage(teams.context.usage))
        for cell, team in lineups.items():
            inner = out and out / cell_name(cell)
            if only is None:
                results[cell] = run(team, settings, seeds, inner, jobs, progress)
            else:
                results[cell] = run_drills(
                    team, settings, seeds, only, (), inner, jobs, progress, level=level
                )
        crossplay = Crossplay.of([public_name(name) for name in names], results, labels)
        if out:
            write_json(out / CROSSPLAY, crossplay.to_json())
        return crossplay


def pairings(teams: Team, settings: Settings) -> dict[Cell, Team]:
    """Return the team of each pairing of the players in `teams`, under these `settings`."""
    return {cell: teams.lineup(_places(cell, settings)) for cell in cells(len(teams.players))}


def cells(teams: int) -> list[Cell]:
    """Return every pairing of this many `teams`."""
    return list(product(range(teams), range(teams)))


def cell_name(cell: Cell) -> str:
    """Return the name of a pairing's result folder. Teams count from 1, as in the table."""
    return f"{cell[0] + 1}-with-{cell[1] + 1}"


def _places(cell: Cell, settings: Settings) -> list[int]:
    return [cell[0]] + [cell[1]] * (settings.num_agents - 1)


def _game(result: Summary | Suite) -> object:
    if isinstance(result, Suite):
        return result.settings, result.level, list(result.scores.drills)
    return result.settings


def _values(result: Summary | Suite) -> dict[str, list[float]]:
    if isinstance(result, Suite):
        return {part: result.scores.values(part) for part in ("score", *result.scores.families)}
    return {name: result.values(name) for name in (("success",) if result.success else MEASURES)}
