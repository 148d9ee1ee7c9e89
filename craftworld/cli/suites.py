"""`craftworld drills` and `craftworld missions`."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from craftworld.cli import preview
from craftworld.cli.evaluate import Batch, DryRun, TeamName, load_team, names_in, playing
from craftworld.cli.flags import (
    Jobs,
    Json,
    Label,
    Out,
    Resume,
    Seed,
    team_flags,
    unchecked_settings_flags,
    with_flags,
)
from craftworld.cli.output import print_json
from craftworld.errors import UserError
from craftworld.settings import DEFAULT_DRILL_LEVEL, SUITE_SEEDS, Settings

if TYPE_CHECKING:
    from craftworld.evaluation.results.suite import Kind

Only = Annotated[
    str | None, Option(metavar="LIST", help="The tasks to play, by commas. Default: all.")
]


def suite_settings(kind: "Kind", given: dict[str, Any]) -> tuple[Settings, int | None]:
    """Return the settings of a `kind` of suite, and any drills' level, from the `given` flags."""
    game: dict[str, Any] = {"difficulty": "hard"} | given
    level = game.pop("drill_level")
    if kind.setting == "drill":
        return Settings.of(**game), level
    if level != DEFAULT_DRILL_LEVEL or "num_agents" in game:
        raise UserError("a mission sets its own agents, and has no level: leave that flag out")
    return Settings.of(**game), None


def _command(suite_name: str, summary: str, hidden: tuple[str, ...]) -> Callable[..., None]:
    """Return the command of the suite of this name, with this `summary` and `hidden` flags."""

    @with_flags(game=_game_flags(hidden), options=team_flags)
    def command(
        team: TeamName,
        game: dict[str, Any],
        options: dict[str, Any],
        only: Only = None,
        conditions: Annotated[
            str | None,
            Option(metavar="LIST", help="Ablations to pair with full, by commas, such as `none`."),
        ] = None,
        episodes: Annotated[int, Option(metavar="N", help="Worlds to play each task in.")] = len(
            SUITE_SEEDS
        ),
        seed: Seed = None,
        out: Out = None,
        resume: Resume = False,
        label: Label = None,
        jobs: Jobs = None,
        batch: Batch = None,
        json: Json = False,
        dry_run: DryRun = False,
    ) -> None:
        from craftworld.cli import tables
        from craftworld.evaluation.results.suite import SUITES
        from craftworld.evaluation.run import run_suite, seed_range, suite_arms

        (kind,) = (it for it in SUITES if it.name == suite_name)
        settings, level = suite_settings(kind, game)
        seeds = seed_range(seed, episodes)
        players = load_team(team, out, options, resume, label, batch)
        arms = suite_arms(
            kind, players, settings, names_in(only), names_in(conditions) or [], level
        )
        if dry_run:
            preview.print_preview(list(arms.parts.values()), seeds, json, jobs)
            return
        with playing(episodes * len(arms.parts), json) as advance:
            suite = run_suite(arms, seeds, players.context.out, jobs, advance)
        if json:
            print_json(suite.to_json())
        else:
            tables.print_suite(suite)

    command.__doc__ = summary
    return command


def _game_flags(hidden: tuple[str, ...]) -> Callable[..., dict[str, Any]]:
    """Return the usual flags of the settings, with the `hidden` ones left out of `--help`."""

    def game_flags(**given: Any) -> dict[str, Any]:
        return unchecked_settings_flags(**given)

    usual = inspect.signature(unchecked_settings_flags).parameters
    game_flags.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            flag.replace(annotation=Annotated[flag.annotation.__origin__, Option(hidden=True)])
            if name in hidden
            else flag
            for name, flag in usual.items()
        ]
    )

    return game_flags


drills = _command(
    "drills",
    "Play twelve short coordination drills, and show the percent won.",
    hidden=("drill", "mission"),
)
missions = _command(
    "missions",
    "Play both missions, and show the percent of their tasks finished.",
    hidden=("drill", "mission", "drill_level", "num_agents"),
)
