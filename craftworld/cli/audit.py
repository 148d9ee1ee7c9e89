"""`craftworld audit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from craftworld.cli.flags import Jobs, Json
from craftworld.cli.output import interval_text, print_json, progress, stdout, table
from craftworld.files import write_json
from craftworld.settings import MISSION_NAMES, Settings

if TYPE_CHECKING:
    from craftworld.evaluation.audit import Audit


def audit(
    episodes: Annotated[int, Option(metavar="N", help="Worlds for each team.")] = 100,
    drill_episodes: Annotated[
        int, Option(metavar="N", help="Worlds for each drill and mission.")
    ] = 100,
    seed: Annotated[int, Option(metavar="S", help="Episode i plays world S + i.")] = 3_000_000_000,
    ladder: Annotated[
        Path | None, Option(metavar="FILE", help="Write the ladder here, as JSON.")
    ] = None,
    jobs: Jobs = None,
    json: Json = False,
) -> None:
    """Check, on hard, what each score can be had with. Exits 1 if a team is out of its place."""
    from craftworld.evaluation.audit import episode_count, run_audit
    from craftworld.evaluation.run import seed_range

    seeds, drill_seeds = seed_range(seed, episodes), seed_range(seed, drill_episodes)
    with progress("episodes", episode_count(episodes, drill_episodes)) as advance:
        result = run_audit(Settings.of(difficulty="hard"), seeds, drill_seeds, jobs, advance)
    if json:
        print_json(result.to_json())
    else:
        _print_tables(result)
    if ladder:
        write_json(ladder, result.ladder.to_json())
    if not result.passed:
        raise Exit(1)


def _print_tables(result: "Audit") -> None:
    scores = table("Team", "Base %", "Coordination %", "Total %", "Steps")
    for name, summary in result.teams.items():
        figures = summary.scores.base, summary.scores.coordination, summary.scores.total
        steps = sum(episode.steps for episode in summary.episodes) / len(summary.episodes)
        scores.add_row(name, *map(interval_text, figures), f"{steps:,.0f}")
    drills = table("Team", "Drills played", "Won %")
    for name, suite in result.drills.items():
        won = suite.scores
        drills.add_row(name, str(len(won.drills)), interval_text(won.score))
    missions = table("Team", "Mission score %", *(f"{name} %" for name in MISSION_NAMES))
    for name, suite in result.missions.items():
        done = suite.scores
        missions.add_row(name, *map(interval_text, (done.score, *done.missions.values())))
    checks = table("Team and figure", "Value", "Must be", "")
    for line in result.lines:
        must, verdict = f"{line.relation} {line.bound:.1f}", "ok" if line.holds else "FAILS"
        checks.add_row(f"{line.team}: {line.figure}", f"{line.value:.2f}", must, verdict)
    verdict = f"The audit {'passes' if result.passed else 'fails'}."
    stdout.print(scores, drills, missions, checks, verdict, sep="\n")
