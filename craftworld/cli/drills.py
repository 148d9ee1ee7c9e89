"""`craftworld drills`."""

import inspect
from typing import Annotated, Any, NamedTuple

from typer import Option

from craftworld.cli.evaluate import Batch, DryRun, TeamName, load_team, names_in, playing
from craftworld.cli.flags import Jobs, Json, Out, Seed, settings_flags, team_flags, with_flags
from craftworld.cli.output import print_json
from craftworld.errors import UserError
from craftworld.settings import DEFAULT_DRILL_LEVEL, Settings

Only = Annotated[
    str | None, Option(metavar="LIST", help="The drills to play, by commas. Default: all twelve.")
]


class SuiteSettings(NamedTuple):
    """The game's settings without a drill, and the level of the drills."""

    settings: Settings
    level: int


def suite_flags(**given: Any) -> SuiteSettings:
    """The flags of the game's settings, with `hard` as the default difficulty."""
    if given["drill"]:
        raise UserError(f"the suite sets the drill itself: use --only {given['drill']}")
    level = given["drill_level"]
    return SuiteSettings(settings_flags(**given | {"drill_level": DEFAULT_DRILL_LEVEL}), level)


_flags = dict(inspect.signature(settings_flags).parameters)
_flags["difficulty"] = _flags["difficulty"].replace(default="hard")
_flags["drill"] = _flags["drill"].replace(annotation=Annotated[str | None, Option(hidden=True)])
suite_flags.__signature__ = inspect.Signature(list(_flags.values()))  # type: ignore[attr-defined]


@with_flags(game=suite_flags, options=team_flags)
def drills(
    team: TeamName,
    game: SuiteSettings,
    options: dict[str, Any],
    only: Only = None,
    conditions: Annotated[
        str | None,
        Option(metavar="LIST", help="Ablations to pair with full, by commas, such as `none`."),
    ] = None,
    episodes: Annotated[int, Option(metavar="N", help="Worlds to play each drill in.")] = 10,
    seed: Seed = None,
    out: Out = None,
    jobs: Jobs = None,
    batch: Batch = None,
    json: Json = False,
    dry_run: DryRun = False,
) -> None:
    """Play twelve short coordination drills, and show the percent won."""
    from craftworld.cli import preview, tables
    from craftworld.evaluation.drills import drill_arms, run_drills
    from craftworld.evaluation.run import seed_range

    seeds = seed_range(seed, episodes)
    players = load_team(team, None if dry_run else out, options, batch)
    chosen, ablations = names_in(only), names_in(conditions) or []
    arms = drill_arms(players, game.settings, chosen, ablations, game.level)
    if dry_run:
        preview.print_drills_preview(arms, seeds, json)
        return
    with playing(episodes * len(arms), json) as advance:
        suite = run_drills(
            players,
            game.settings,
            seeds,
            chosen,
            ablations,
            players.context.out,
            jobs,
            advance,
            level=game.level,
        )
    if json:
        print_json(suite.to_json())
    else:
        tables.print_suite(suite)
