"""`craftworld crossplay`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from craftworld.cli.evaluate import EPISODES, DryRun, names_in, playing
from craftworld.cli.flags import (
    Jobs,
    Json,
    Out,
    Resume,
    Seed,
    team_flags,
    unchecked_settings_flags,
    with_flags,
)
from craftworld.cli.output import agents_on_stderr, figure_text, print_json, stdout, table
from craftworld.cli.preview import print_preview
from craftworld.cli.suites import Only, suite_settings
from craftworld.errors import UserError
from craftworld.evaluation.players import Context
from craftworld.evaluation.teams.team import Team
from craftworld.printable import escaped
from craftworld.settings import DEFAULT_DRILL_LEVEL, DRILL_NAMES, Settings

if TYPE_CHECKING:
    from craftworld.evaluation.results.matrix import Crossplay

_TITLES = {
    "coordination": "Coordination",
    "total": "Total",
    "success": "Success",
    "mission_score": "Mission score",
    "score": "Drill score",
}
_COLUMN_WIDTH = 22


@with_flags(game=unchecked_settings_flags, options=team_flags)
def crossplay(
    teams: Annotated[
        list[str], Argument(metavar="TEAM", help="Two or more players, each named as for `eval`.")
    ],
    game: dict[str, Any],
    options: dict[str, Any],
    drills: Annotated[bool, Option("--drills", help="Play the drill suite.")] = False,
    only: Only = None,
    episodes: Annotated[
        int | None,
        Option(metavar="N", help="Worlds for each pairing. Default: 20, or 10 in the suite."),
    ] = None,
    seed: Seed = None,
    out: Out = None,
    resume: Resume = False,
    label: Annotated[
        list[str] | None, Option(metavar="NAME", help="A team's name in tables; once for each.")
    ] = None,
    jobs: Jobs = None,
    batch: Annotated[
        int, Option(min=0, metavar="N", help="Worlds that policies play side by side; 0 for none.")
    ] = 250,
    json: Json = False,
    dry_run: DryRun = False,
) -> None:
    """Seat each team's player with each other team, and show the matrix of scores."""
    from craftworld.evaluation.crossplay import pairings, run_crossplay
    from craftworld.evaluation.results.suite import DRILL_SUITE
    from craftworld.evaluation.run import seed_range, suite_arms
    from craftworld.settings import SUITE_SEEDS

    if any("," in name for name in teams):
        raise UserError("cross-play mixes the teams itself: put spaces between them, not commas")
    if drills or only is not None:
        settings, level = suite_settings(DRILL_SUITE, game)
        suite, usual = names_in(only) or list(DRILL_NAMES), len(SUITE_SEEDS)
    else:
        settings, level, suite, usual = Settings.of(**game), None, None, EPISODES
    seeds = seed_range(seed, usual if episodes is None else episodes)
    with agents_on_stderr():
        players = Team(teams, Context(out, options, resume=resume, is_command=True))
    if dry_run:
        games = [settings]
        if suite:
            parts = suite_arms(DRILL_SUITE, players, settings, suite, level=level).parts
            games = [arm.settings for arm in parts.values()]
        arms = [(team, it) for team in pairings(players, settings).values() for it in games]
        print_preview(arms, seeds, json, jobs, budgets=False)
        return
    total = len(teams) ** 2 * len(seeds) * (len(set(suite)) if suite else 1)
    with playing(total, json) as advance:
        result = run_crossplay(
            players,
            settings,
            seeds,
            suite,
            players.context.out,
            jobs,
            advance,
            level=DEFAULT_DRILL_LEVEL if level is None else level,
            batch=batch or None,
            labels=label,
        )
    if json:
        print_json(result.to_json())
    else:
        _print(result)


def _print(result: "Crossplay") -> None:
    from craftworld.cli.tables import difference_text, settings_text
    from craftworld.evaluation.results.summary import seeds_text

    suite = f", {len(result.drills)} drills at level {result.level}" if result.drills else ""
    worlds = f"each pairing in {seeds_text(result.seeds)}"
    stdout.print(f"Cross-play: {settings_text(result.settings)}{suite}; {worlds}", soft_wrap=True)
    places = range(len(result.teams))
    for place, name in enumerate(result.labels or result.teams, 1):
        stdout.print(escaped(f"Team {place} is {name}"), soft_wrap=True)
    across = max(1, stdout.width // _COLUMN_WIDTH)  # a wider matrix goes on below
    for measure, matrix in result.measures.items():
        if measure not in _TITLES:
            continue
        for hosts in (places[start : start + across] for start in places[::across]):
            grid = table(_TITLES[measure], *(f"with team {host + 1}" for host in hosts))
            for guest, row in enumerate(matrix.cells, 1):
                grid.add_row(f"team {guest}", *(figure_text(row[host]) for host in hosts))
            stdout.print(grid)
        stdout.print(
            f"Self-play {figure_text(matrix.self_play)}, mixed {figure_text(matrix.cross_play)}, "
            f"gap {difference_text(matrix.gap).strip()}",
            soft_wrap=True,
        )
    stdout.print(
        "\nThe row's team has seat 0, and the column's has the others. Figures are percents with "
        "95% intervals; one with no interval was the same in every world. The gap is paired by "
        "world, and * marks one that is unlikely to be luck. If all the teams are trained "
        "policies, the means and the gap count the spread between them too."
    )
