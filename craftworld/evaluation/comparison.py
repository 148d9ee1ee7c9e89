"""Lines up any number of verified results, with a row for each team, condition and game."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from craftworld.errors import UserError
from craftworld.evaluation.results.checking import Result
from craftworld.evaluation.results.statistics import (
    PERCENT,
    Interval,
    interquartile_interval,
    runs_difference,
    seeds_interval,
)
from craftworld.evaluation.results.suite import Suite
from craftworld.evaluation.results.summary import NO_MESSAGES, Ablation, Summary, score_interval
from craftworld.printable import not_a_formula
from craftworld.settings import Settings


class Row(NamedTuple):
    """One team under one condition in one game. Results with one label are its training seeds."""

    name: str
    condition: str
    game: str  # rows pair only if they have the same game and the same worlds
    level: int | None  # the drills'
    seeds: tuple[int, ...]
    runs: list[dict[str, list[float]]]  # for each result, by measure and world; the headline first
    nonstandard: list[str]

    @property
    def heading(self) -> str:
        """Its game, and how many worlds it was played in."""
        return f"{self.game}; {len(self.seeds)} world{'s' * (len(self.seeds) > 1)}"

    @property
    def title(self) -> str:
        """Its name, with any condition but full communication."""
        return self.name if self.condition == "full" else f"{self.name} ({self.condition})"

    @property
    def marked_title(self) -> str:
        """Its title, with any departures from the standard harness."""
        return f"{self.title} [{', '.join(self.nonstandard)}]" if self.nonstandard else self.title

    @property
    def measures(self) -> list[str]:
        """The names of its figures, the headline first."""
        return list(self.runs[0])

    def values(self, measure: str) -> np.ndarray:
        """Return `measure`, shaped [runs, worlds]."""
        return np.array([run[measure] for run in self.runs])

    def score(self, measure: str) -> Interval:
        """Return the mean of `measure`, over its worlds and its runs."""
        if len(self.runs) == 1:
            return score_interval(measure, self.runs[0][measure])
        return seeds_interval(self.values(measure), PERCENT)

    @property
    def interquartile_mean(self) -> Interval | None:
        """That of its headline over all runs and worlds, if it has several runs."""
        return interquartile_interval(self.values(self.measures[0])) if self.runs[1:] else None

    def minus(self, other: "Row") -> Interval:
        """Return its headline minus that of `other`, which played the same game and worlds."""
        return runs_difference(self.values(self.measures[0]), other.values(self.measures[0]))


def rows_of(results: Sequence[Result]) -> list[Row]:
    """Return the rows of `results`, game by game, and otherwise in the order given."""
    rows: dict[tuple[Any, ...], Row] = {}
    counted = []
    for number, result in enumerate(results):
        for row, source in _rows(result):
            key = (row.game, row.seeds, row.marked_title, source.label or number)
            # Two training seeds may score alike, so only one team's repeated run is left out.
            # Nothing shows whether two runs of a user's own agent had the same weights.
            is_own = any(player.track == "custom" for player in source.players)
            team = id(source) if is_own else [(it.name, it.details) for it in source.players]
            if (run := (key, team, row.runs[0])) not in counted:
                counted.append(run)
                rows.setdefault(key, row._replace(runs=[])).runs.extend(row.runs)
    games = list(dict.fromkeys(key[:2] for key in rows))
    return sorted(rows.values(), key=lambda row: games.index((row.game, row.seeds)))


def differences(rows: Sequence[Row]) -> list[Interval | None]:
    """Return each row's headline minus that of the first of its game, and None for the first."""
    firsts = {(row.game, row.seeds): row for row in reversed(rows)}
    leaders = (firsts[row.game, row.seeds] for row in rows)
    return [None if row is it else row.minus(it) for row, it in zip(rows, leaders, strict=True)]


def records(rows: Sequence[Row]) -> list[dict[str, Any]]:
    """Return `rows` as flat JSON objects, with the mean of every measure after the headline."""
    flat = []
    for row, gap in zip(rows, differences(rows), strict=True):
        (headline, *others), middle = row.measures, row.interquartile_mean
        flat.append(
            {
                **{key: getattr(row, key) for key in ("name", "condition", "game", "level")},
                "worlds": len(row.seeds),
                "first_seed": row.seeds[0],
                "runs": len(row.runs),
                "nonstandard": ", ".join(row.nonstandard),
                "measure": headline,
                **row.score(headline).to_json(),
                **{f"difference_{key}": gap and getattr(gap, key) for key in Interval.model_fields},
                **{
                    f"iqm_{key}": middle and getattr(middle, key) for key in ("mean", "low", "high")
                },
                **{measure: row.score(measure).mean for measure in others},
            }
        )
    return flat


def as_csv(rows: Sequence[Row]) -> str:
    """Return the `records` of `rows` as a CSV file."""
    flat, text = records(rows), io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for it in flat for key in it)))
    writer.writeheader()
    writer.writerows({key: not_a_formula(value) for key, value in it.items()} for it in flat)
    return text.getvalue()


def _rows(result: Result) -> Iterator[tuple[Row, Summary | Suite]]:
    """Yield each condition's row, and the summary or suite that it is from."""
    if isinstance(result, Ablation):
        for condition, summary in result.conditions.items():
            ((row, _),) = _rows(summary)
            yield row._replace(condition=_condition(condition, summary)), summary
        return
    if isinstance(result, Suite):
        kind, tasks, level = result.kind, list(result.scores.tasks), result.level
        what = kind.name if len(tasks) == len(kind.tasks) else "+".join(tasks)
        conditions = {name: it.by_world() for name, it in result.conditions.items()}
    elif isinstance(result, Summary):
        what = result.settings.task or "game"
        level = result.settings.drill_level if result.settings.drill else None
        headline = result.measures[-1]
        conditions = {result.settings.communication: {headline: []} | result.by_world()}
    else:
        raise UserError("cannot compare cross-play: name its pairings, as in DIR/1-with-2")
    game, name = _game(what, result.settings, level), result.label or result.team
    for condition, run in conditions.items():
        played = _condition(condition, result)
        yield Row(name, played, game, level, tuple(result.seeds), [run], result.nonstandard), result


def _condition(name: str, result: Summary | Suite) -> str:
    """With signals alone a mission is standard, so nothing else tells it from one with text."""
    if not result.signals_alone or name == NO_MESSAGES:
        return name
    return NO_MESSAGES if name == "full" else f"{NO_MESSAGES}, {name}"


def _game(what: str, settings: Settings, level: int | None) -> str:
    told = {"difficulty", "communication", "drill", "drill_level", "mission"}
    odd = settings.model_dump(exclude_defaults=True, exclude=told)
    rest = [
        f"{name} {it}" for name, it in odd.items() if name != "num_agents" or not settings.mission
    ]
    return ", ".join(
        [what, str(settings.difficulty), *rest, *[f"level {level}"] * (level is not None)]
    )
