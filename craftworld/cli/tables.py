"""Summaries as tables for a terminal."""

from collections.abc import Mapping

from craftworld.cli.output import interval_text, stdout, table
from craftworld.evaluation.statistics import Interval
from craftworld.evaluation.summary import MEASURES, Summary, effects, family_effects, seeds_text
from craftworld.printable import escaped
from craftworld.settings import Settings

_FEW_EPISODES = 10
_STATISTICS = {
    "parse_rate": ("Parse rate", "{:.1%}"),
    "calls": ("Calls", "{:,}"),
    "input_tokens": ("Input tokens", "{:,}"),
    "output_tokens": ("Output tokens", "{:,}"),
    "cost": ("Cost", "${:,.4f}"),
}


def heading(summary: Summary) -> str:
    """Return the team, the difficulty, any other setting off its default, and the worlds."""
    shown = summary.settings.model_dump(exclude_defaults=True)
    shown = {"difficulty": summary.settings.difficulty} | shown
    settings = ", ".join(f"{name} {value}" for name, value in shown.items())
    return escaped(f"{summary.team}: {settings}; {seeds_text(summary.seeds)}")


def print_summary(summary: Summary) -> None:
    stdout.print(heading(summary), soft_wrap=True)
    _print_columns({"%": summary}, {})
    _print_notes(summary)


def print_pair(names: tuple[str, str], first: Summary, second: Summary) -> None:
    """Print two summaries of the same worlds, and the first minus the second."""
    differences = dict(effects(first, second)) | family_effects(first, second)
    _print_columns({names[0]: first, names[1]: second}, differences)


def print_pair_notes(*summaries: Summary) -> None:
    if len(summaries[0].episodes) > 1:
        stdout.print("Differences are paired by world; * marks an interval that excludes zero.")
    _print_notes(*summaries)


def _print_columns(columns: Mapping[str, Summary], differences: Mapping[str, Interval]) -> None:
    summaries = list(columns.values())
    alone = len(summaries[0].episodes) == 1
    grid = table("", *columns, *([" - ".join(columns)] if differences else []))

    def add(label: str, cells: list[str], key: str = "") -> None:
        if key in differences:
            difference = differences[key]
            mark = " *" if difference.excludes_zero and not alone else "  "
            cells.append(_figure(difference, alone, signed=True) + mark)
        grid.add_row(label, *cells)

    for measure in MEASURES:
        cells = [_figure(getattr(it.scores, measure), alone) for it in summaries]
        add(measure.capitalize(), cells, measure)
    grid.add_section()
    for family in summaries[0].families:
        if family not in MEASURES:
            add(family, [f"{it.families[family]:.1f}" for it in summaries], family)
    grid.add_section()
    steps = ([episode.steps for episode in it.episodes] for it in summaries)
    add("Mean steps", [f"{sum(counts) / len(counts):,.0f}" for counts in steps])
    for key, (label, form) in _STATISTICS.items():
        if any(key in it.statistics for it in summaries):
            add(label, [_statistic(it, key, form) for it in summaries])
    stdout.print(grid)


def _figure(interval: Interval, alone: bool, *, signed: bool = False) -> str:
    text = interval_text(interval, signed=signed)
    return text.split()[0] if alone else text


def _statistic(summary: Summary, key: str, form: str) -> str:
    if key not in summary.statistics:
        return "-"
    value = summary.statistics[key]
    return "unknown" if value is None else form.format(value)


def _print_notes(*summaries: Summary) -> None:
    if len(summaries[0].episodes) == 1:
        stdout.print("Percent of the points on offer. One episode gives no interval.")
    else:
        stdout.print("Percent of the points on offer, with 95% bootstrap intervals.")
    if 1 < len(summaries[0].episodes) < _FEW_EPISODES:
        stdout.print("With so few episodes the intervals are much too narrow: play 20 or more.")
    seats = Settings.of().num_agents
    if any(summary.settings.num_agents != seats for summary in summaries):
        stdout.print(f"Scores are defined for {seats} agents, so these do not compare with others.")
    for reason in sorted({reason for summary in summaries for reason in summary.nonstandard}):
        stdout.print(escaped(f"Non-standard run: {reason}."))
