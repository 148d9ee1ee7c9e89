"""`craftworld eval` and `craftworld ablate`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from craftworld.cli.flags import (
    Episodes,
    Jobs,
    Json,
    Label,
    Out,
    Resume,
    Seed,
    settings_flags,
    team_flags,
    with_flags,
)
from craftworld.cli.output import agents_on_stderr, print_json, progress, stdout
from craftworld.cli.preview import print_preview
from craftworld.evaluation.players import Context, Paused
from craftworld.evaluation.teams.team import Team
from craftworld.settings import PROTOCOL_SEEDS, Settings

EPISODES = len(PROTOCOL_SEEDS)
TeamName = Annotated[
    str,
    Argument(
        metavar="TEAM",
        help="One name for all seats, or one for each with commas between: `random`, `scripted`, "
        "`pretrained:NAME`, `checkpoint:PATH`, `llm:MODEL[@URL]`, `mcp` or `FILE.py:CLASS`.",
    ),
]
DryRun = Annotated[
    bool, Option("--dry-run", help="Show an LLM team's prompt and likely cost; call nothing.")
]
Batch = Annotated[
    int | None,
    Option(metavar="N", help="Play N worlds side by side: far quicker, for trained policies."),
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
    resume: Resume = False,
    label: Label = None,
    jobs: Jobs = None,
    batch: Batch = None,
    json: Json = False,
    dry_run: DryRun = False,
) -> None:
    """Score a team in the game, a drill or a mission, with 95% intervals."""
    from craftworld.cli import tables
    from craftworld.evaluation import run

    seeds = run.seed_range(seed, episodes)
    players = load_team(team, out, options, resume, label, batch)
    if dry_run:
        print_preview([(players, settings)], seeds, json, jobs)
        return
    with playing(episodes, json) as advance:
        summary = run.run(players, settings, seeds, players.context.out, jobs, advance)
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
    resume: Resume = False,
    label: Label = None,
    jobs: Jobs = None,
    batch: Batch = None,
    json: Json = False,
    dry_run: DryRun = False,
) -> None:
    """Play the same worlds with and without communication, and pair the differences."""
    from craftworld.cli import tables
    from craftworld.evaluation import run

    seeds = run.seed_range(seed, episodes)
    names = names_in(conditions) or []
    players = load_team(team, out, options, resume, label, batch)
    arms = run.ablation_arms(players, settings, names)
    if dry_run:
        print_preview(list(arms.values()), seeds, json, jobs)
        return
    with playing(episodes * len(arms), json) as advance:
        ablation = run.ablate(players, settings, seeds, names, players.context.out, jobs, advance)
    if json:
        print_json(ablation.to_json())
        return
    full = ablation.conditions["full"]
    stdout.print(tables.heading(full), soft_wrap=True)
    for name in ablation.effects:
        tables.print_summaries({"full": full, name: ablation.conditions[name]})
    tables.print_notes(*ablation.conditions.values(), paired=True)


def load_team(
    name: str,
    out: Path | None,
    options: dict[str, Any],
    resume: bool,
    label: str | None,
    batch: int | None,
) -> Team:
    """Return the team that a command's TEAM and its flags describe."""
    context = Context(out, options, resume=resume, label=label, is_command=True)
    with agents_on_stderr():
        return Team.parse(name, context).batched(batch)


def names_in(listed: str | None) -> list[str] | None:
    """Return the names in a flag's comma-separated value, or None if it was not given."""
    return None if listed is None else [name.strip() for name in listed.split(",")]


@contextmanager
def playing(episodes: int, json: bool) -> Iterator[Callable[..., None]]:
    """Show progress while `episodes` are played, and after a pause the score so far.

    With `json`, a pause prints nothing, so that a script cannot take it for a result.
    """
    try:
        with agents_on_stderr(), progress("episodes", episodes) as advance:
            yield advance
    except Paused as pause:
        if pause.partial and not json:
            from craftworld.cli.tables import print_partial

            print_partial(pause.partial)
        raise
