"""A study's findings and its forecast as tables for a terminal, and the findings as a plot."""

from collections.abc import Mapping
from pathlib import Path

from craftworld.cli.output import interval_text, print_json, stdout, table
from craftworld.errors import UserError
from craftworld.evaluation.results.statistics import Interval
from craftworld.evaluation.results.summary import added, seeds_text
from craftworld.extras import require_extra
from craftworld.files import write_atomically
from craftworld.printable import complain, escaped
from craftworld.studies.forecast import Forecast
from craftworld.studies.study import Figure, Findings, Table

PLOT = "plot.png"


def print_findings(findings: Findings) -> None:
    """Print a study's conditions, differences, details and notes."""
    mode = f", {findings.settings['mode']} mode" if "mode" in findings.settings else ""
    stdout.print(f"{findings.study}{mode}: {seeds_text(findings.seeds)}")
    for role, player in findings.players.items():
        stdout.print(escaped(f"{role}: {player.name}"), soft_wrap=True)
    _print_table("conditions", findings.conditions, findings)
    _print_table("differences", findings.effects, findings, signed=True)
    for title, rows in findings.details.items():
        _print_table(title, rows, findings)
    if len(findings.seeds) == 1:
        stdout.print("One episode gives no interval.")
    else:
        stdout.print(
            "95% intervals. Differences are paired by seed; * marks one unlikely to be luck."
        )
    if counts := {name: value for name, value in findings.statistics.items() if value != 0}:
        shown = (f"{_words(name)} {_count(name, value)}" for name, value in counts.items())
        stdout.print(escaped(f"In all: {', '.join(shown)}."))
    if findings.statistics.get("estimated_calls"):
        stdout.print("Tokens and cost are estimated, as some replies did not say what they used.")
    for note in findings.notes:
        stdout.print(escaped(note))


def print_forecast(forecast: Forecast, json: bool) -> None:
    """Print a study's first prompt and likely cost, as tables or with `json` as one object."""
    low, high = (bills | {"all": added(bills.values())} for bills in (forecast.low, forecast.high))
    if json:
        print_json(forecast._replace(low=low, high=high)._asdict())
        return
    print("\n".join(map(escaped, forecast.prompt.splitlines())))
    for title, bills in (("Low", low), ("High", high)):
        grid = table(title, *map(_words, bills["all"]))
        for name, counts in bills.items():
            grid.add_row(name, *(_count(key, value) for key, value in counts.items()))
        stdout.print(grid)
    stdout.print(f"{forecast.assumptions} Long replies and hidden reasoning cost more.")


def write_plot(findings: Findings, labels: Mapping[str, str], out: Path) -> None:
    """Plot the figures that `labels` names into the folder `out`, if matplotlib is installed."""
    try:
        require_extra("viewer", "matplotlib")
    except UserError as error:
        complain(f"warning: no plot, as {error}")
        return
    from craftworld.studies.plot import plot

    write_atomically(out / PLOT, plot(findings, labels))


def _print_table(title: str, rows: Table, findings: Findings, signed: bool = False) -> None:
    seeds = len(findings.seeds)
    columns = {key: [row[key] for row in rows.values()] for key in next(iter(rows.values()), ())}
    cells = {
        _words(key): [_cell(figure, _decimals(findings, key), seeds, signed) for figure in figures]
        for key, figures in columns.items()
        if len(columns) == 1 or any(figure is not None for figure in figures)
    }
    # A table too wide for the terminal goes on below, rather than breaking its figures.
    room = stdout.width - max(map(len, [title, *rows])) - 2
    pages: list[list[str]] = []
    used = room
    for header, texts in cells.items():
        width = max(map(len, [header, *texts])) + 3
        if not pages or used + width > room:
            pages.append([])
            used = 0
        pages[-1].append(header)
        used += width
    for headers in pages:
        grid = table(_words(title).capitalize(), *headers)
        for place, name in enumerate(rows):
            grid.add_row(name, *(cells[header][place] for header in headers))
        stdout.print(grid)


def _decimals(findings: Findings, key: str) -> int:
    """Shares get two decimals, and so do their differences."""
    figures = (row.get(key) for row in findings.conditions.values())
    means = [it.mean if isinstance(it, Interval) else it or 0 for it in figures]
    return 2 if max(map(abs, means)) <= 1 else 1


def _cell(figure: Figure, decimals: int, seeds: int, signed: bool) -> str:
    if figure is None:
        return "-"
    if not isinstance(figure, Interval):
        return str(figure) if isinstance(figure, int) else f"{figure:.{decimals}f}"
    text = interval_text(figure, signed=signed, decimals=decimals)
    if seeds == 1:
        return text.split()[0]
    return text + (" *" if figure.significant else "  ") if signed else text


def _count(name: str, value: float | None) -> str:
    if value is None:
        return "unknown"
    return {"cost": "${:,.4f}", "parse_rate": "{:.2f}"}.get(name, "{:,}").format(value)


def _words(key: str) -> str:
    return key.replace("_", " ")
