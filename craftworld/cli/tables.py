"""Results as tables for a terminal."""

from collections.abc import Iterable, Mapping, Sequence

from rich.table import Table

from craftworld.cli.output import figure_text, stdout, table
from craftworld.evaluation.results.partial import Partial
from craftworld.evaluation.results.statistics import FEWEST_WORLDS, Interval
from craftworld.evaluation.results.suite import ConditionScores, Suite
from craftworld.evaluation.results.summary import Summary, added, effect, score_interval, seeds_text
from craftworld.printable import escaped
from craftworld.replay.record import Participant, Statistics
from craftworld.rules.drills import DRILLS
from craftworld.settings import Settings

_UNITS = {"success": "episodes won", "mission_score": "tasks finished"}
_RATES = {"parsed": "Parse rate", "illegal_actions": "Illegal actions"}  # as shares of the calls
_COUNTS = {
    "calls": ("Calls", "{:,}"),
    "input_tokens": ("Input tokens", "{:,}"),
    "output_tokens": ("Output tokens", "{:,}"),
    "reasoning_tokens": ("  of them reasoning", "{:,}"),
    "cost": ("Cost", "${:,.4f}"),
}


def heading(summary: Summary) -> str:
    """Return the team, the difficulty, any other setting off its default, and the worlds."""
    settings = _played_text(summary)
    return escaped(f"{summary.label or summary.team}: {settings}; {seeds_text(summary.seeds)}")


def suite_heading(suite: Suite) -> str:
    """Return the same as `heading` for a suite."""
    settings = _played_text(suite)
    level = "" if suite.level is None else f", drill_level {suite.level}"
    worlds = f"each {suite.kind.setting} in {seeds_text(suite.seeds)}"
    return escaped(f"{suite.label or suite.team}: {settings}{level}; {worlds}")


def _played_text(result: Summary | Suite) -> str:
    return settings_text(result.settings, result.players) + ", signals alone" * result.signals_alone


def measure_text(measure: str) -> str:
    """Return the label of a row for `measure`."""
    return measure.replace("_", " ").capitalize()


def settings_text(settings: Settings, players: Iterable[Participant] = ()) -> str:
    """Return the difficulty, any setting off its default, and the batch size of `players`."""
    shown = {"difficulty": settings.difficulty} | settings.model_dump(exclude_defaults=True)
    for player in players:
        if "batch" in player.details:
            shown["batch"] = player.details["batch"]
    return ", ".join(f"{name} {value}" for name, value in shown.items())


def print_summary(summary: Summary) -> None:
    """Print one result, with its heading and notes."""
    stdout.print(heading(summary), soft_wrap=True)
    print_summaries({"%": summary})
    print_notes(summary, paired=False)


def print_suite(suite: Suite) -> None:
    """Print a suite's percents, by task and family, and each condition's effect."""
    stdout.print(suite_heading(suite), soft_wrap=True)
    for name in suite.effects:
        print_tasks({it: suite.conditions[it] for it in ("full", name)})
    if not suite.effects:
        print_tasks({"%": suite.scores})
    print_notes(suite, paired=bool(suite.effects))


def print_tasks(columns: Mapping[str, ConditionScores]) -> None:
    """Print one column of a suite's tasks, or two and their difference."""
    scores = list(columns.values())
    paired = [scores[0].minus(scores[1])] if len(scores) == 2 else []
    grid = table("", *columns, *[" - ".join(columns)] * len(paired))
    every = (*scores, *paired)

    def add(label: str, figures: Sequence[Interval], decimals: int = 0) -> None:
        cells = [figure_text(it, decimals) for it in figures[: len(scores)]]
        grid.add_row(
            label, *cells, *(difference_text(it, decimals) for it in figures[len(scores) :])
        )

    add("Drill score" if scores[0].drills else "Mission score", [it.score for it in every], 1)
    for mission in scores[0].missions:
        add(f"  {mission}", [it.missions[mission] for it in every], 1)
    grid.add_section()
    for family in scores[0].families:
        add(family, [it.families[family] for it in every])
        for row in DRILLS:
            if row.family == family and row.name in scores[0].drills:
                add(f"  {row.name}", [it.drills[row.name] for it in every])
    if any(it.statistics for it in scores):
        grid.add_section()
    _add_statistics(grid, [[it.statistics] for it in scores])
    stdout.print(grid)


def print_partial(partial: Partial) -> None:
    """Print a paused run's score so far, marked so that it cannot pass for a result."""
    first = next(iter(partial.runs.values()))
    count, cut = len(first.episodes), f", cut at step {partial.steps:,}" if partial.steps else ""
    stdout.print(
        escaped(f"PARTIAL: {first.team} in {count} of {partial.episodes_wanted} worlds{cut}"),
        soft_wrap=True,
    )
    grid = table("Partial score", *map(measure_text, first.measures))
    for name, summary in partial.runs.items():
        figures = (score_interval(it, summary.values(it)) for it in first.measures)
        grid.add_row("so far" if name == "." else name, *map(figure_text, figures))
    stdout.print(grid)
    stdout.print("This is not the run's result: repeat the command to finish it.")


def print_summaries(columns: Mapping[str, Summary]) -> None:
    """Print one summary, or two of the same worlds and the first minus the second."""
    summaries = list(columns.values())
    first, is_pair = summaries[0], len(summaries) == 2
    count = len(first.episodes)
    grid = table("", *columns, *[" - ".join(columns)] * is_pair)
    for measure in first.by_world():
        figures = [score_interval(measure, it.values(measure)) for it in summaries]
        gap = [difference_text(effect(first, summaries[1], measure))] if is_pair else []
        if measure in first.measures:
            grid.add_row(measure_text(measure), *map(figure_text, figures), *gap)
        else:
            grid.add_row(measure, *(f"{it.mean:.1f}" for it in figures), *gap)
        if measure == first.measures[-1]:
            grid.add_section()
    endings = [[episode.ending for episode in it.episodes] for it in summaries]
    for ending in sorted({it for one in endings for it in one if it and it != "won"}):
        shares = (f"{100 * one.count(ending) / count:.1f}" for one in endings)
        grid.add_row(f"Lost: {ending.replace('_', ' ')}", *shares)
    grid.add_section()
    steps = ([episode.steps for episode in it.episodes] for it in summaries)
    grid.add_row("Mean steps", *(f"{sum(counts) / len(counts):,.0f}" for counts in steps))
    _add_statistics(grid, [[player.statistics for player in it.players] for it in summaries])
    stdout.print(grid)


def print_notes(*results: Summary | Suite, paired: bool) -> None:
    """Print what a reader needs to know below the tables of `results`, which may be `paired`."""
    first, worlds = results[0], len(results[0].seeds)
    if paired and worlds >= FEWEST_WORLDS:
        stdout.print("Differences are paired by world; * marks one that is unlikely to be luck.")
    elif paired:
        stdout.print(f"Differences are paired by world; a * takes {FEWEST_WORLDS} or more worlds.")
    if isinstance(first, Suite):
        unit = "drills won" if first.scores.drills else "tasks finished"
    else:
        unit = _UNITS.get(first.measures[0], "the points on offer")
    why = "was the same in every world" if worlds > 1 else "rests on one world"
    stdout.print(f"Percent of {unit}, with 95% intervals. A figure with no interval {why}.")
    if isinstance(first, Suite) and len(first.scores.tasks) < len(first.kind.tasks):
        covered = f"{len(first.scores.tasks)} of the {len(first.kind.tasks)} {first.kind.name}"
        stdout.print(f"This {first.kind.setting} score covers {covered}.")
    seats = Settings.of().num_agents
    if any(it.settings.num_agents != seats and not it.settings.mission for it in results):
        stdout.print(f"Scores are defined for {seats} agents, so these do not compare with others.")
    for reason in sorted({reason for result in results for reason in result.nonstandard}):
        stdout.print(escaped(f"Non-standard run: {reason}."))


def _add_statistics(grid: Table, columns: Sequence[Sequence[Statistics]]) -> None:
    """Add the rows of what agents counted. Each column is a list of counts to add up."""
    totals = [added(column) for column in columns]
    for key, label in _RATES.items():
        if any(key in it and "calls" in it for it in totals):
            grid.add_row(label, *(_rate(column, key) for column in columns))
    for key, (label, form) in _COUNTS.items():
        if any(key in it for it in totals):
            grid.add_row(label, *(_count(it, key, form) for it in totals))


def _rate(counts: Sequence[Statistics], key: str) -> str:
    """The calls of a seat that does not count `key` are left out."""
    totals = added(it for it in counts if key in it)
    part, calls = totals.get(key), totals.get("calls")
    if not totals or calls == 0:
        return "-"
    return f"{part / calls:.1%}" if calls and part is not None and 0 <= part <= calls else "unknown"


def _count(totals: Statistics, key: str, form: str) -> str:
    if key not in totals:
        return "-"
    if totals[key] is None:
        return "unknown"
    is_estimate = key != "calls" and totals.get("estimated_calls")  # a provider gave no usage
    return form.format(totals[key]) + (" (estimated)" if is_estimate else "")


def difference_text(interval: Interval, decimals: int = 1) -> str:
    """Return a paired difference, with a * if it is significant."""
    return figure_text(interval, decimals, signed=True) + (" *" if interval.significant else "  ")
