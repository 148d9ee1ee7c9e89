"""`craftworld diagnose`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from rich.style import Style
from rich.table import Table
from rich.text import Text
from typer import Argument, Option

from craftworld.cli.flags import Json
from craftworld.cli.output import print_json, progress, stdout, table
from craftworld.errors import UserError
from craftworld.printable import escaped
from craftworld.settings import Settings

if TYPE_CHECKING:
    from craftworld.diagnosis import MissionCounts, Moment
    from craftworld.diagnosis.runs import Run

_MOST_ILLEGAL_ROWS = 6
_FORMATS: dict[type, str] = {str: "", int: ",", float: ",.1f"}


def diagnose(
    path: Annotated[
        Path,
        Argument(metavar="DIR", help="A replay, or a folder from `eval`, `ablate` or a suite."),
    ],
    traces: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write the traces of the examples here, and link to them."),
    ] = None,
    json: Json = False,
) -> None:
    """Say what a team tried and why it failed, from its replays."""
    from craftworld.diagnosis.runs import diagnose_runs, replays_at

    if traces and traces.exists() and not traces.is_dir():
        raise UserError(f"{traces} is a file: give --traces a folder")
    replays = replays_at(path)
    with progress("diagnosing", len(replays) if len(replays) > 1 else None) as advance:
        runs = diagnose_runs(path, replays, advance)
    if traces:
        from craftworld.diagnosis.traces import write_traces

        write_traces(runs, traces)
    if json:
        print_json({"runs": [_RunReport(run, traces).to_json() for run in runs]})
        return
    for index, run in enumerate(runs):
        if index:
            stdout.print()
        _RunReport(run, traces).print()


class _RunReport:
    """One run's diagnosis, with a way to open each example."""

    def __init__(self, run: "Run", traces: Path | None) -> None:
        self._run = run
        self._found = run.diagnosis
        self._traces = traces

    def to_json(self) -> dict[str, Any]:
        run = self._run
        about = {"name": run.name, "team": run.team, "settings": run.settings}
        return about | self._with_links(self._found.to_json())

    def print(self) -> None:
        _say(self._heading())
        for finding in self._found.findings:
            _say(f"- {finding.text}")
            if finding.example and (way := self._way_to(finding.example)):
                _say(f"  {way}")
        if not self._found.findings:
            _say("No fault is common.")
        for grid in self._tables():
            if grid.row_count:
                stdout.print(grid)
        found = self._found
        _say("A turn is one agent's step. Counts are sums over the episodes.")
        _say(f"Illegal actions: {found.illegal_rate:.1%} of {found.turns:,} turns.")
        if example := next(self._run.examples(), None):
            way = self._way_to(example) or "add --traces DIR"
            _say(f"An example is EPISODE:STEP. To see {example.episode}:{example.step}: {way}")

    def _heading(self) -> str:
        run, found = self._run, self._found
        default = Settings.of(mission=run.settings.get("mission"))
        settings = ", ".join(
            f"{name} {value}"
            for name, value in run.settings.items()
            if name in ("difficulty", "mission") or value != getattr(default, name)
        )
        episodes = f"{found.episodes:,} episode{'s' * (found.episodes != 1)}"
        if found.unfinished:
            episodes += f" ({found.unfinished:,} unfinished)"
        name = f"[{run.name}] " if run.name else ""
        return f"{name}{run.team}: {settings}; {episodes}, {found.steps:,} steps"

    def _tables(self) -> Iterator[Table]:
        from craftworld.diagnosis.wording import CAUSES, LOSSES, SPEECH, reason_text

        found = self._found
        if found.mission:
            yield from self._mission_tables(found.mission)

        grid = table("Drill", "Ending", "Episodes", "Example")
        for drill, endings in found.drills.items():
            for ending, it in endings.items():
                self._add(grid, it.example, drill, ending, it.count)
        yield grid

        grid = table("Lost drill", "Because", "Episodes", "Example")
        for drill, reasons in found.losses.items():
            for reason, it in reasons.items():
                self._add(grid, it.example, drill, LOSSES[reason], it.count)
        yield grid

        grid = table("Tasks", "Seen", "Of them tried", "Of them finished", "Example untried")
        for family, tasks in () if found.mission else found.families.items():
            self._add(grid, tasks.untried.example, family, tasks.seen, tasks.tried, tasks.finished)
        yield grid

        grid = table("Tries", "Succeeded", "Only hurt an elite", "Failed", "All")
        for family, tasks in found.families.items():
            failed = sum(it.count for it in tasks.failures.values())
            if tasks.tries:
                figures = tasks.successes.count, tasks.landed.count, failed, tasks.tries
                grid.add_row(family, *(f"{it:,}" for it in figures))
        yield grid

        grid = table("Failed tries at", "Cause", "Tries", "Example")
        for task, tasks in found.tasks.items():
            for cause, it in tasks.failures.items():
                self._add(grid, it.example, task, CAUSES[cause], it.count)
        yield grid

        grid = table("The knower", "Secrets", "Of them right", "Example")
        for key, speech in found.secrets.items():
            self._add(grid, speech.example, SPEECH[key], speech.count, speech.right)
        yield grid

        grid = table("Went down by", "Times", "Example")
        for cause, it in found.deaths.items():
            self._add(grid, it.example, cause, it.count)
        yield grid

        grid = table("Left lying down", "Times", "Turns lost", "Example")
        for agent, left in found.left_down.items():
            self._add(grid, left.example, agent, left.count, left.turns)
        yield grid

        grid = table("Illegal action", "Reason", "Turns", "Example")
        for wrong in found.illegal_actions[:_MOST_ILLEGAL_ROWS]:
            action = wrong.action + (f" at {wrong.task}" if wrong.task else "")
            self._add(
                grid, wrong.example, action, reason_text(wrong.action, wrong.reason), wrong.count
            )
        if rest := found.illegal_actions[_MOST_ILLEGAL_ROWS:]:
            self._add(grid, None, "others (see --json)", "", sum(it.count for it in rest))
        yield grid

    def _mission_tables(self, mission: "MissionCounts") -> Iterator[Table]:
        from craftworld.diagnosis.wording import FATE_WORDS, USE_WORDS

        for subject, unit, parts, words in (
            ("Fate", "Tasks", mission.tasks, FATE_WORDS),
            ("Time spent", "Turns", mission.turns, USE_WORDS),
        ):
            grid = table(subject, unit, "Per episode", "%", "Example")
            for key, it in parts.items():
                self._add(grid, it.example, words[key], it.count, it.per_episode, 100 * it.share)
            if whole := sum(it.count for it in parts.values()):
                self._add(grid, None, "all", whole, whole / self._found.episodes, 100.0)
            yield grid

        grid = table("Tasks", "Finished", "Only tried", "Only seen", "Never found")
        for kind, fates in mission.kinds.items():
            grid.add_row(kind, *(f"{count:,}" for count in fates.values()))
        yield grid

    def _add(self, grid: Table, example: "Moment | None", *values: str | float) -> None:
        cells = [format(it, _FORMATS[type(it)]) for it in values]
        for column, value in zip(grid.columns, values, strict=False):
            column.justify = "left" if isinstance(value, str) else "right"
        label = Text()
        if example:
            link = Style(link=self._link(example))
            label = Text(escaped(f"{example.episode}:{example.step}"), link)
        grid.add_row(*cells, label)

    def _way_to(self, moment: "Moment") -> str | None:
        return self._link(moment) or self._run.command(moment)

    def _link(self, moment: "Moment") -> str | None:
        if self._traces is None:
            return None
        from craftworld.diagnosis.traces import trace_link

        return trace_link(self._run, moment, self._traces)

    def _with_links(self, value: Any) -> Any:
        from craftworld.diagnosis import Moment

        if isinstance(value, list):
            return [self._with_links(item) for item in value]
        if not isinstance(value, dict):
            return value
        linked = {key: self._with_links(item) for key, item in value.items()}
        if example := linked.get("example"):
            moment = Moment(**example)
            example["replay"] = str(self._run.sources[moment.episode].path)
            example["command"] = self._run.command(moment)
            example["trace"] = self._link(moment)
        return linked


def _say(line: str) -> None:
    stdout.print(escaped(line), soft_wrap=True)
