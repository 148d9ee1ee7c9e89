"""What `craftworld compare` prints."""

from typing import Any

from craftworld.cli import tables
from craftworld.cli.output import figure_text, print_json, stdout, table
from craftworld.documents import first_difference
from craftworld.errors import UserError
from craftworld.evaluation import comparison
from craftworld.evaluation.results.checking import Result
from craftworld.evaluation.results.suite import Suite
from craftworld.evaluation.results.summary import Summary, effect, effects, require_same_worlds
from craftworld.printable import complain, escaped
from craftworld.rules import FAMILIES


def print_comparison(results: list[Result], rows: list[comparison.Row], json: bool) -> None:
    """Print `results`, whose `rows` these are, as a table or as `json`."""
    first, last = results[0], results[-1]
    # Two results get every difference, unless they are two training seeds under one label.
    is_pair = len(results) == 2 and (first is last or all(len(row.runs) == 1 for row in rows))
    if is_pair and isinstance(first, Summary | Suite) and type(first) is type(last):
        _print_pair(first, last, rows, json)
    elif json:
        print_json({"rows": comparison.records(rows)})
    else:
        _print_rows(rows)


def _print_rows(rows: list[comparison.Row]) -> None:
    grid = table("", "%", "Minus the first")
    for column in grid.columns[1:]:
        column.no_wrap = True
    for row, gap in zip(rows, comparison.differences(rows), strict=True):
        if gap is None:
            grid.add_section()
            grid.add_row(row.heading, style="bold")
        runs = f", {len(row.runs)} runs" if len(row.runs) > 1 else ""
        grid.add_row(
            escaped(f"  {row.marked_title}{runs}"),
            figure_text(row.score(row.measures[0])),
            tables.difference_text(gap) if gap else "",
        )
        if middle := row.interquartile_mean:
            grid.add_row("    interquartile mean", figure_text(middle), style="dim")
    stdout.print(grid)
    stdout.print(
        "Percent, with 95% intervals; in the ordinary game it is Total. A difference is paired by "
        "world with the first row of its game, and * marks one that is unlikely to be luck. "
        "Results with one --label are one row's runs, whose spread is counted too. "
        "A figure with no interval was the same in every world."
    )


def _print_pair(first: Any, second: Any, rows: list[comparison.Row], json: bool) -> None:
    """Both are summaries, or both are suites, of which the first conditions are compared."""
    require_same_worlds(first.seeds, second.seeds)
    is_suite = isinstance(first, Suite)
    figures: dict[str, Any]
    if is_suite:
        figures = {"differences": first.scores.minus(second.scores).to_json()}
    elif first.measures != second.measures:
        raise UserError("cannot compare a drill, a mission and the ordinary game with each other")
    else:
        gaps = {it: effect(first, second, it).to_json() for it in first.by_world()}
        figures = {
            "differences": effects(first, second).to_json()
            | {it: gaps[it] for it in first.measures},
            "families": {it: gaps[it] for it in FAMILIES if it in gaps},
        }
    if difference := first_difference(_game(first), _game(second)):
        complain(f"warning: they played different games, as A's {difference} like B's")
    if json:
        both = {"a": first.to_json(), "b": second.to_json()}
        print_json(both | figures | {"rows": comparison.records(rows)})
        return
    heading: Any = tables.suite_heading if is_suite else tables.heading
    stdout.print(f"A is {heading(first)}\nB is {heading(second)}", soft_wrap=True)
    if is_suite:
        tables.print_tasks({"A": first.scores, "B": second.scores})
    else:
        tables.print_summaries({"A": first, "B": second})
    tables.print_notes(first, second, paired=True)


def _game(result: Summary | Suite) -> dict[str, Any]:
    game = {name: value for name, value in result.settings if name != "communication"}
    return game | ({"drill_level": result.level} if isinstance(result, Suite) else {})
