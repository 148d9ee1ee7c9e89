"""Cross-play: how teams do when one of their seats is given to another team's player."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from craftworld.errors import UserError
from craftworld.evaluation.drills import run_drills
from craftworld.evaluation.play.arms import Progress, claim
from craftworld.evaluation.play.episode import participant
from craftworld.evaluation.players import checked_label
from craftworld.evaluation.results.folder import CROSSPLAY
from craftworld.evaluation.results.matrix import (
    MAX_TEAMS,
    Cell,
    Crossplay,
    cell_name,
    cells,
    seated_teams,
)
from craftworld.evaluation.results.suite import Suite
from craftworld.evaluation.results.summary import Summary
from craftworld.evaluation.run import run
from craftworld.evaluation.teams.team import Team
from craftworld.private import public_name
from craftworld.settings import DEFAULT_DRILL_LEVEL, Settings

DEFAULT_BATCH = 250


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
        cell: team.batched(batch) if team.can_batch else team
        for cell, team in pairings(teams, settings).items()
    }
    out = out and Path(out).absolute()
    with ExitStack() as stack:
        if out:
            identity = {
                "command": "crossplay",
                "players": [participant(player).to_json() for player in teams.players],
                "settings": settings.model_dump(),
                "drill_level": None if only is None else level,
                "seed": seeds[0],
            }
            inside = [(settings.communication, it) for it in only] if only else [()]
            parts = [(cell_name(cell), *inner) for cell in lineups for inner in inside]
            folder = stack.enter_context(
                claim(out, identity, teams.players, teams.context, parts, seeds)
            )
        results: dict[Cell, Summary | Suite] = {}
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
            folder.finish(CROSSPLAY, crossplay)
        return crossplay


def pairings(teams: Team, settings: Settings) -> dict[Cell, Team]:
    """Return the team of each pairing of the players in `teams`, under these `settings`."""
    return {cell: teams.lineup(seated_teams(cell, settings)) for cell in cells(len(teams.players))}
