"""`craftworld eval` and `craftworld ablate`."""

import sys
from contextlib import AbstractContextManager, redirect_stdout
from typing import Annotated, Any

from typer import Argument, Option

from craftworld.cli.flags import (
    Episodes,
    Jobs,
    Json,
    Out,
    Seed,
    settings_flags,
    team_flags,
    with_flags,
)
from craftworld.cli.output import print_json, progress, stdout
from craftworld.cli.preview import print_preview
from craftworld.evaluation.players import Context
from craftworld.evaluation.teams import Team
from craftworld.settings import PROTOCOL_SEEDS, Settings

EPISODES = len(PROTOCOL_SEEDS)
TeamName = Annotated[
    str,
    Argument(
        metavar="TEAM",
        help="One name for all seats, or one for each with commas between: `random`, `scripted`, "
        "`pretrained:NAME`, `checkpoint:PATH`, `llm:MODEL[@URL]` or `FILE.py:CLASS`.",
    ),
]
DryRun = Annotated[
    bool, Option("--dry-run", help="Show an LLM team's prompt and likely cost; call nothing.")
]
Conditions = Annotated[
    str,
    Option(
        metavar="LIST",
        help="What to compare with full, by commas: communication settings or, for LLM teams, "
        "parts to leave out, such as `no-scratchpad`.",
    ),
]


@with_flags(settings=settings_flags, options=team_flags)
def evaluate(
    team: TeamName,
    settings: Settings,
    options: dict[str, Any],
    episodes: Episodes = EPISODES,
    seed: Seed = None,
    out: Out = None,
    jobs: Jobs = None,
    json: Json = False,
    dry_run: DryRun = False,
) -> None:
    """Score a team: Base, Coordination and Total %, with 95% intervals."""
    from craftworld.cli import tables
    from craftworld.evaluation import run

    seeds = run.seed_range(seed, episodes)
    with _agents_on_stderr():
        players = Team.parse(team, Context(None if dry_run else out, options))
    if dry_run:
        print_preview(players, settings, seeds[0], episodes, json)
        return
    with _agents_on_stderr(), progress("episodes", episodes) as advance:
        summary = run.run(players, settings, seeds, out, jobs, advance)
    if json:
        print_json(summary.to_json())
    else:
        tables.print_summary(summary)


@with_flags(settings=settings_flags, options=team_flags)
def ablate(
    team: TeamName,
    settings: Settings,
    options: dict[str, Any],
    conditions: Conditions = "none",
    episodes: Episodes = EPISODES,
    seed: Seed = None,
    out: Out = None,
    jobs: Jobs = None,
    json: Json = False,
    dry_run: DryRun = False,
) -> None:
    """Play the same worlds with and without communication, and pair the differences."""
    from craftworld.cli import tables
    from craftworld.evaluation import run

    seeds = run.seed_range(seed, episodes)
    names = [name.strip() for name in conditions.split(",")]
    with _agents_on_stderr():
        players = Team.parse(team, Context(None if dry_run else out, options))
    total = episodes * len(run.ablation_arms(players, settings, names))
    if dry_run:
        print_preview(players, settings, seeds[0], total, json)
        return
    with _agents_on_stderr(), progress("episodes", total) as advance:
        ablation = run.ablate(players, settings, seeds, names, out, jobs, advance)
    if json:
        print_json(ablation.to_json())
        return
    full = ablation.conditions["full"]
    stdout.print(tables.heading(full), soft_wrap=True)
    for name in ablation.effects:
        tables.print_pair(("full", name), full, ablation.conditions[name])
    tables.print_pair_notes(*ablation.conditions.values())


def _agents_on_stderr() -> AbstractContextManager[Any]:
    """Keep what an agent prints out of the results."""
    return redirect_stdout(sys.stderr)
