"""Results as tables for a terminal."""

from collections.abc import Iterable, Mapping, Sequence

from rich.table import Table

from craftworld.cli.output import figure_text, interval_text, stdout, table
from craftworld.evaluation.drills import ConditionScores, Suite, suite_effects
from craftworld.evaluation.partial import Partial
from craftworld.evaluation.statistics import FEWEST_EPISODES, Interval, significant
from craftworld.evaluation.summary import (
    MEASURES,
    Summary,
    added,
    effects,
    family_effects,
    seeds_text,
    success_effect,
)
from craftworld.printable import escaped
from craftworld.replay.record import Participant, Statistics
from craftworld.rules.drills import DRILLS
from craftworld.settings import Settings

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
    settings = settings_text(summary.settings, summary.players)
    return escaped(f"{summary.label or summary.team}: {settings}; {seeds_text(summary.seeds)}")


def suite_heading(suite: Suite) -> str:
    """Return the same as `heading` for a drill suite."""
    settings = settings_text(suite.settings, suite.players)
    worlds = f"each drill in {seeds_text(suite.seeds)}"
    return escaped(f"{suite.label or suite.team}: {settings}, drill_level {suite.level}; {worlds}")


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
    _print_columns({"%": summary}, {})
    _print_notes(summary)


def print_pair(names: tuple[str, str], first: Summary, second: Summary) -> None:
    """Print two summaries of the same worlds under these `names`, and first minus second."""
    differences = dict(effects(first, second)) | family_effects(first, second)
    if first.success:
        differences = {"success": success_effect(first, second)}
    _print_columns({names[0]: first, names[1]: second}, differences)


def print_pair_notes(*summaries: Summary) -> None:
    """Print what a reader needs to know below the tables of `print_pair`."""
    _print_marks_note(len(summaries[0].episodes))
    _print_notes(*summaries)


def print_suite(suite: Suite) -> None:
    """Print the percent of drills won, by drill and family, and each condition's effect."""
    stdout.print(suite_heading(suite), soft_wrap=True)
    for name in suite.effects:
        print_drills({it: suite.conditions[it] for it in ("full", name)}, len(suite.seeds))
    if not suite.effects:
        print_drills({"% won": next(iter(suite.conditions.values()))}, len(suite.seeds))
    print_suite_notes(suite, paired=bool(suite.effects))


def print_drills(columns: Mapping[str, ConditionScores], seeds: int) -> None:
    """Print one column of drills played on this many `seeds`, or two and their difference."""
    scores = list(columns.values())
    paired = [suite_effects(*scores)] if len(scores) == 2 else []
    grid = table("", *columns, *[" - ".join(columns)] * len(paired))

    def add(label: str, figures: Sequence[Interval], decimals: int = 0) -> None:
        cells = [figure_text(it, decimals) for it in figures[: len(scores)]]
        cells += [difference_text(it, seeds, decimals) for it in figures[len(scores) :]]
        grid.add_row(label, *cells)

    add("Drill score", [it.score for it in (*scores, *paired)], decimals=1)
    grid.add_section()
    for family in scores[0].families:
        add(family, [it.families[family] for it in (*scores, *paired)])
        for row in DRILLS:
            if row.family == family and row.name in scores[0].drills:
                add(f"  {row.name}", [it.drills[row.name] for it in (*scores, *paired)])
    if any(it.statistics for it in scores):
        grid.add_section()
    _add_statistics(grid, [[it.statistics] for it in scores])
    stdout.print(grid)


def print_suite_notes(*suites: Suite, paired: bool) -> None:
    """Print what a reader needs to know below the tables of `print_drills`."""
    seeds, played = len(suites[0].seeds), len(next(iter(suites[0].conditions.values())).drills)
    if paired:
        _print_marks_note(seeds)
    _print_interval_note("Percent of drills won", seeds)
    if played < len(DRILLS):
        stdout.print(f"This drill score covers {played} of the {len(DRILLS)} drills.")
    scores = (condition for suite in suites for condition in suite.conditions.values())
    _print_unanimity_note([it for score in scores for it in score.drills.values()], seeds)
    _print_nonstandard(suites)


def print_partial(partial: Partial) -> None:
    """Print a paused run's score so far, marked so that it cannot pass for a result."""
    first = next(iter(partial.runs.values()))
    count, cut = len(first.episodes), f", cut at step {partial.steps:,}" if partial.steps else ""
    stdout.print(
        escaped(f"PARTIAL: {first.team} in {count} of {partial.episodes_wanted} worlds{cut}"),
        soft_wrap=True,
    )
    measures = ("success",) if first.success else MEASURES
    grid = table("Partial score", *(it.capitalize() for it in measures))
    for name, summary in partial.runs.items():
        figures = [summary.success] if summary.success else dict(summary.scores).values()
        grid.add_row("so far" if name == "." else name, *(figure_text(it) for it in figures))
    stdout.print(grid)
    stdout.print("This is not the run's result: repeat the command to finish it.")


def _print_columns(columns: Mapping[str, Summary], differences: Mapping[str, Interval]) -> None:
    summaries = list(columns.values())
    count = len(summaries[0].episodes)
    grid = table("", *columns, *([" - ".join(columns)] if differences else []))

    def add(label: str, cells: list[str], key: str = "") -> None:
        if key in differences:
            cells.append(difference_text(differences[key], count))
        grid.add_row(label, *cells)

    if summaries[0].success:
        add("Success", [figure_text(it.success) for it in summaries if it.success], "success")
        grid.add_section()
        endings = [[episode.ending for episode in it.episodes] for it in summaries]
        for ending in sorted({it for one in endings for it in one if it and it != "won"}):
            shares = [f"{100 * one.count(ending) / count:.1f}" for one in endings]
            add(f"Lost: {ending.replace('_', ' ')}", shares)
    else:
        for measure in MEASURES:
            cells = [_score_text(getattr(it.scores, measure), count) for it in summaries]
            add(measure.capitalize(), cells, measure)
        grid.add_section()
        for family in summaries[0].families:
            if family not in MEASURES:
                add(family, [f"{it.families[family]:.1f}" for it in summaries], family)
    grid.add_section()
    steps = ([episode.steps for episode in it.episodes] for it in summaries)
    add("Mean steps", [f"{sum(counts) / len(counts):,.0f}" for counts in steps])
    _add_statistics(grid, [[player.statistics for player in it.players] for it in summaries])
    stdout.print(grid)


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


def _score_text(score: Interval, episodes: int) -> str:
    return figure_text(score) if episodes == 1 else interval_text(score)


def difference_text(interval: Interval, episodes: int, decimals: int = 1) -> str:
    """Return a paired difference over this many `episodes`, with a * if it is significant."""
    mark = " *" if significant(interval, episodes) else "  "
    return figure_text(interval, decimals, signed=True) + mark


def _print_marks_note(episodes: int) -> None:
    if episodes >= FEWEST_EPISODES:
        stdout.print("Differences are paired by world; * marks an interval that excludes zero.")
        stdout.print("A difference that is the same in every world has no interval, and no *.")
    elif episodes > 1:
        stdout.print(
            f"Differences are paired by world; a * takes {FEWEST_EPISODES} or more worlds."
        )


def _print_notes(*summaries: Summary) -> None:
    count, won = len(summaries[0].episodes), [it.success for it in summaries if it.success]
    _print_interval_note("Percent of episodes" if won else "Percent of the points on offer", count)
    _print_unanimity_note(won, count)
    seats = Settings.of().num_agents
    if any(summary.settings.num_agents != seats for summary in summaries):
        stdout.print(f"Scores are defined for {seats} agents, so these do not compare with others.")
    _print_nonstandard(summaries)


def _print_interval_note(unit: str, episodes: int) -> None:
    if episodes == 1:
        stdout.print(f"{unit}. One episode gives no interval.")
    else:
        stdout.print(f"{unit}, with 95% bootstrap intervals.")
    if 1 < episodes < FEWEST_EPISODES:
        stdout.print("With so few episodes the intervals are much too narrow: play 20 or more.")


def _print_unanimity_note(shares: Iterable[Interval], episodes: int) -> None:
    if episodes > 1 and any(share.low == share.high for share in shares):
        reach = 100 * (1 - 0.025 ** (1 / episodes))  # the exact binomial interval of 0 in n
        stdout.print(
            f"A figure with no interval was the same in all {episodes} worlds. "
            f"A drill's true rate could still be {reach:.2g} points away."
        )


def _print_nonstandard(results: Sequence[Summary | Suite]) -> None:
    for reason in sorted({reason for result in results for reason in result.nonstandard}):
        stdout.print(escaped(f"Non-standard run: {reason}."))
