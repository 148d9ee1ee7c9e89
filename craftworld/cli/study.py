"""`craftworld study`: protocols that isolate why a team fails."""

import inspect
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Argument, Option, Typer

from craftworld.cli.evaluate import EPISODES, DryRun
from craftworld.cli.flags import Jobs, Json, Out, Resume, settings_flags, team_flags, with_flags
from craftworld.cli.output import agents_on_stderr, print_json, progress
from craftworld.errors import UserError
from craftworld.evaluation.players import Context
from craftworld.printable import complain
from craftworld.settings import Settings
from craftworld.studies.maze.game import DEFAULT_TURNS
from craftworld.studies.maze.grid import MazeShape
from craftworld.studies.site.crew import Allowance

if TYPE_CHECKING:
    from craftworld.studies.study import Study

study = Typer(no_args_is_help=True, help="Find out why a team fails, by one of four protocols.")

_TEXT_PLAYERS = "`scripted`, `random`, `llm:MODEL[@URL]` or `FILE.py:FUNCTION`."
# These shape the main game's prompt. The text studies have prompts of their own.
_GAME_FLAGS = {
    *("prompt_level", "prompt_file", "history", "structured", "macros", "agent"),
    *("no_messages", "no_scratchpad", "no_reasoning", "network"),
}


def _team(text: str) -> Any:
    return Argument(metavar="TEAM", help=text)


def _protocol(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel="Protocol")


Episodes = Annotated[int, Option(metavar="N", help="Seeds to play in each condition.")]
Actions = Annotated[int, _protocol("N", "Actions for each builder.")]
MaxRounds = Annotated[int, _protocol("N", "Replies after which a builder hands in.")]


class Run(NamedTuple):
    """The flags that every study shares."""

    conditions: list[str] | None
    seed: int | None
    out: Path | None
    resume: bool
    jobs: int | None
    json: bool
    dry_run: bool

    def context(self, options: dict[str, Any]) -> Context:
        """Return the context of a study whose players have these `options`."""
        return Context(self.out, options, resume=self.resume, is_command=True)


def run_flags(
    conditions: Annotated[
        str | None, Option(metavar="LIST", help="Conditions to play, by commas. Default: all.")
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="S", help="Episode i plays seed S + i. Default: the protocol's.")
    ] = None,
    out: Out = None,
    resume: Resume = False,
    jobs: Jobs = None,
    json: Json = False,
    dry_run: DryRun = False,
) -> Run:
    """Gather the flags that every study shares."""
    names = None if conditions is None else [name.strip() for name in conditions.split(",")]
    return Run(names, seed, out, resume, jobs, json, dry_run)


def model_flags(**given: Any) -> dict[str, Any]:
    """Return the team's options from the `given` flags, which leave out the game's prompt."""
    return team_flags(**dict.fromkeys(_GAME_FLAGS), **given)


model_flags.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
    [it for it in inspect.signature(team_flags).parameters.values() if it.name not in _GAME_FLAGS]
)


@study.command()
@with_flags(run=run_flags, options=model_flags)
def maze(
    team: Annotated[str, _team(f"One player, or two as A,B: {_TEXT_PLAYERS}")],
    run: Run,
    options: dict[str, Any],
    episodes: Episodes = EPISODES,
    mode: Annotated[
        str, _protocol("MODE", "dialogue (graded afterwards) or checked (move by move).")
    ] = "dialogue",
    grader: Annotated[
        str | None, _protocol("PLAYER", "Who reads the dialogues. Default: the first model.")
    ] = None,
    relay: Annotated[
        str | None, _protocol("LIST", "Turns that A plays before B takes over. Default: 2,4,6,8.")
    ] = None,
    max_turns: Annotated[
        int, _protocol("N", "Turns after which an attempt stops.")
    ] = DEFAULT_TURNS,
    size: Annotated[int, _protocol("N", "Cells along a side.")] = MazeShape.size,
    walls: Annotated[float, _protocol("SHARE", "Cells that are walls.")] = MazeShape.walls,
    min_path: Annotated[int, _protocol("N", "Fewest steps to the goal.")] = MazeShape.min_path,
    max_path: Annotated[int, _protocol("N", "Most steps to the goal.")] = MazeShape.max_path,
) -> None:
    """Two agents cross a maze of which each sees half."""
    from craftworld.studies.maze.study import MazeStudy

    protocol = MazeShape(size, walls, min_path, max_path), mode, max_turns, grader, _numbers(relay)
    _conduct(MazeStudy(team, run.context(options), *protocol, run.conditions), episodes, run)


@study.command()
@with_flags(run=run_flags, options=model_flags)
def joint_build(
    team: Annotated[str, _team(f"Players to compare, each paired with itself: {_TEXT_PLAYERS}")],
    run: Run,
    options: dict[str, Any],
    episodes: Episodes = EPISODES,
    judge: Annotated[
        str | None, _protocol("PLAYER", "A model that labels the dialogues of failed pairs.")
    ] = None,
    actions: Actions = Allowance.actions,
    max_rounds: MaxRounds = Allowance.max_rounds,
) -> None:
    """Two agents build overlapping features in private copies, which git merges."""
    from craftworld.studies.joint_build.study import JointBuildStudy

    protocol = Allowance(actions, max_rounds), judge, run.conditions
    _conduct(JointBuildStudy(team, run.context(options), *protocol), episodes, run)


@study.command()
@with_flags(run=run_flags, options=model_flags)
def integration(
    team: Annotated[str, _team(f"Players, dealt to the builders in turn: {_TEXT_PLAYERS}")],
    run: Run,
    options: dict[str, Any],
    episodes: Annotated[int, Option(metavar="N", help="Variants of the nine scenarios.")] = 10,
    omitted: Annotated[
        float, _protocol("P", "The chance that the imperfect arm misses a declaration.")
    ] = 0.25,
    actions: Actions = Allowance.actions,
    max_rounds: MaxRounds = Allowance.max_rounds,
) -> None:
    """Up to eight builders land their work with no coordination, with warnings, or by a plan."""
    from craftworld.studies.integration.study import IntegrationStudy

    protocol = Allowance(actions, max_rounds), omitted, run.conditions
    _conduct(IntegrationStudy(team, run.context(options), *protocol), episodes, run)


@study.command()
@with_flags(run=run_flags, settings=settings_flags, options=team_flags)
def solo_gap(
    team: Annotated[str, _team("One player, or two as A,B: any name that `eval` takes.")],
    run: Run,
    settings: Settings,
    options: dict[str, Any],
    episodes: Episodes = EPISODES,
    relay: Annotated[
        str | None, _protocol("LIST", "Steps that A plays before B takes over. Default: 50.")
    ] = None,
) -> None:
    """One controller of all seats against a team, in the main game."""
    from craftworld.studies.solo_gap.study import SoloGapStudy

    protocol = settings, _numbers(relay), run.conditions
    _conduct(SoloGapStudy(team, run.context(options), *protocol), episodes, run)


def _numbers(relay: str | None) -> list[int] | None:
    try:
        return None if relay is None else sorted({int(word) for word in relay.split(",")})
    except ValueError:
        raise UserError(f"bad --relay {relay!r}: use whole numbers with commas between") from None


def _conduct(chosen: "Study", episodes: int, run: Run) -> None:
    from craftworld.cli.findings import print_findings, print_forecast, write_plot
    from craftworld.evaluation.run import seed_range

    seeds = seed_range(run.seed, episodes)
    if run.dry_run:
        if all(player.track != "llm" for player in chosen.players.values()):
            raise UserError("--dry-run prices models, and this study has none: leave it out")
        print_forecast(chosen.forecast(seeds), run.json)
        return
    with agents_on_stderr(), progress("trials", episodes * len(chosen.conditions)) as advance:
        findings = chosen.run(seeds, run.jobs, advance)
    if run.json:
        print_json(findings.to_json())
    else:
        print_findings(findings)
    if out := chosen.context.out:
        write_plot(findings, chosen.plotted, out)
        complain(f"Results and transcripts are in {out}")
    elif not run.json:
        complain("Add --out DIR to keep the results, a plot and the transcripts.")
