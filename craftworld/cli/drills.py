"""`craftworld drills`."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from craftworld.cli.evaluate import Batch, DryRun, TeamName, load_team, names_in, playing
from craftworld.cli.flags import (
    Jobs,
    Json,
    Label,
    Out,
    Resume,
    Seed,
    settings_flags,
    team_flags,
    unchecked_settings_flags,
    with_flags,
)
from craftworld.cli.output import print_json
from craftworld.errors import UserError
from craftworld.evaluation.players import Context
from craftworld.settings import DEFAULT_DRILL_LEVEL, Settings

Only = Annotated[
    str | None, Option(metavar="LIST", help="The drills to play, by commas. Default: all twelve.")
]


def changed_settings_flags(**changes: dict[str, Any]) -> Callable[..., dict[str, Any]]:
    """Return the settings' flags for `with_flags`, which then hands over their raw values.

    `changes` gives some of them, by name, another `default` or `annotation`.
    """

    def flags(**given: Any) -> dict[str, Any]:
        return unchecked_settings_flags(**given)

    usual = inspect.signature(settings_flags).parameters
    changed = [flag.replace(**changes.get(name, {})) for name, flag in usual.items()]
    flags.__signature__ = inspect.Signature(changed)  # type: ignore[attr-defined]
    return flags


def suite_settings(given: dict[str, Any]) -> tuple[Settings, int]:
    """Return the suite's settings, which name no drill, and its level, from the `given` flags."""
    if "mission" in given:
        raise UserError("the drill suite plays no mission: leave out --mission")
    if "drill" in given:
        raise UserError(f"the suite sets the drill itself: use --only {given['drill']}")
    game: dict[str, Any] = {"difficulty": "hard"} | given | {"drill_level": DEFAULT_DRILL_LEVEL}
    return Settings.of(**game), given["drill_level"]


@with_flags(
    game=changed_settings_flags(
        drill={"annotation": Annotated[str | None, Option(hidden=True)]},
        mission={"annotation": Annotated[str | None, Option(hidden=True)]},
    ),
    options=team_flags,
)
def drills(
    team: TeamName,
    game: dict[str, Any],
    options: dict[str, Any],
    only: Only = None,
    conditions: Annotated[
        str | None,
        Option(metavar="LIST", help="Ablations to pair with full, by commas, such as `none`."),
    ] = None,
    episodes: Annotated[int, Option(metavar="N", help="Worlds to play each drill in.")] = 10,
    seed: Seed = None,
    out: Out = None,
    resume: Resume = False,
    label: Label = None,
    jobs: Jobs = None,
    batch: Batch = None,
    json: Json = False,
    dry_run: DryRun = False,
) -> None:
    """Play twelve short coordination drills, and show the percent won."""
    from craftworld.cli import preview, tables
    from craftworld.evaluation.drills import drill_arms, run_drills
    from craftworld.evaluation.run import seed_range

    settings, level = suite_settings(game)
    seeds = seed_range(seed, episodes)
    players = load_team(team, Context(out, options, resume=resume, label=label), batch)
    chosen, ablations = names_in(only), names_in(conditions) or []
    arms = drill_arms(players, settings, chosen, ablations, level)
    if dry_run:
        preview.print_preview(list(arms.values()), seeds, json, jobs)
        return
    with playing(episodes * len(arms), json) as advance:
        suite = run_drills(
            players,
            settings,
            seeds,
            chosen,
            ablations,
            players.context.out,
            jobs,
            advance,
            level=level,
        )
    if json:
        print_json(suite.to_json())
    else:
        tables.print_suite(suite)
