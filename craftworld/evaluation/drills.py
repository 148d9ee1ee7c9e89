"""The drill suite: every drill on the same seeds, scored by the percent won."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from craftworld.documents import Document, Part, first_difference
from craftworld.errors import UserError, suggestion
from craftworld.evaluation.arms import Arm, Progress, play_arms
from craftworld.evaluation.run import ablation_arms
from craftworld.evaluation.statistics import Interval, mean_interval
from craftworld.evaluation.summary import Label, Summary, TeamName, added, nonstandard, setup
from craftworld.evaluation.teams import Team
from craftworld.replay.record import Participant, Statistics
from craftworld.rules.drills import DRILL, DRILLS
from craftworld.settings import DEFAULT_DRILL_LEVEL, PROTOCOL_SEEDS, Settings

SUITE_SEEDS = PROTOCOL_SEEDS[:10]


class DrillScores(Part):
    """The percent of drills won, or a difference in it. Intervals resample whole seeds."""

    score: Interval
    drills: dict[str, Interval]
    families: dict[str, Interval]


class ConditionScores(DrillScores):
    """A team's drills under one condition."""

    won: dict[str, list[bool]]  # by drill, for each seed
    statistics: Statistics = Field(default_factory=dict)

    def values(self, part: str = "score") -> list[float]:
        """Return the percent won on each seed: in all, or in the drill or family named `part`."""
        return _by_seed(_table(self), part).tolist()


class Suite(Document):
    """A team's result in the drill suite. An effect is `full` minus the condition."""

    later_fields: ClassVar = ("label",)

    team: TeamName
    label: Label | None = None
    settings: Settings  # those of the first condition, without the drill and its level
    level: int
    seeds: list[int] = Field(min_length=1)
    conditions: dict[str, ConditionScores] = Field(min_length=1)
    effects: dict[str, DrillScores]
    players: list[Participant]

    @model_validator(mode="after")
    def _hold_each_seed(self) -> Self:
        for scores in self.conditions.values():
            families = {row.family for row in DRILLS if row.name in scores.won}
            named = scores.won.keys() == scores.drills.keys() <= DRILL.keys()
            whole = {len(won) for won in scores.won.values()} == {len(self.seeds)}
            if not (named and whole and families == scores.families.keys()):
                raise ValueError("each condition should hold the result of each drill on each seed")
        return self

    @property
    def scores(self) -> ConditionScores:
        """The scores under the first condition, which is `full` if that was played."""
        return next(iter(self.conditions.values()))

    @property
    def nonstandard(self) -> list[str]:
        """The players' departures from their track's standard harness, such as macros."""
        counted = (name for scores in self.conditions.values() for name in scores.statistics)
        return nonstandard(self.players, counted)

    @classmethod
    def of(cls, summaries: Mapping[str, Mapping[str, Summary]]) -> Self:
        """Score `summaries`, which holds the same drills on the same seeds for each condition."""
        _require_one_suite(summaries)
        conditions = {name: _condition(by_drill) for name, by_drill in summaries.items()}
        full = conditions.get("full")
        first = next(iter(next(iter(summaries.values())).values()))
        return cls(
            team=first.team,
            label=first.label,
            settings=with_drill(first.settings, None),
            level=first.settings.drill_level,
            seeds=first.seeds,
            conditions=conditions,
            effects={
                name: suite_effects(full, scores)
                for name, scores in conditions.items()
                if full and name != "full"
            },
            players=[player.model_copy(update={"statistics": {}}) for player in first.players],
        )


def run_drills(
    team: Team,
    settings: Settings,
    seeds: Sequence[int] = SUITE_SEEDS,
    only: Iterable[str] | None = None,
    conditions: Sequence[str] = (),
    out: Path | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    *,
    level: int = DEFAULT_DRILL_LEVEL,
) -> Suite:
    """Play the drill suite, as `craftworld drills` does.

    Args:
        team: who plays, such as `Team.parse("scripted")`.
        settings: the game's, with no drill. The standard is `Settings.of(difficulty="hard")`.
        seeds: the worlds in which each drill is played.
        only: the names of the drills to play; by default all.
        conditions: ablations to pair with `full`, such as "none".
        out: a result folder. Calling again with it resumes the run.
        jobs: how many episodes to play at once.
        progress: is told how the run goes.
        level: the drills' level, from 0 to 9.
    """
    by_key = drill_arms(team, settings, only, conditions, level)
    arms = {"/".join(key): arm for key, arm in by_key.items()}

    def conclude(summaries: dict[str, Summary]) -> Suite:
        return Suite.of(by_condition(summaries))

    whole, fixed = Arm(team, settings), {"drill_level": int(level)}
    return play_arms("drills", whole, arms, seeds, conclude, out, jobs, progress, fixed)


def drill_arms(
    team: Team,
    settings: Settings,
    only: Iterable[str] | None,
    conditions: Sequence[str],
    level: int = DEFAULT_DRILL_LEVEL,
) -> dict[tuple[str, str], Arm]:
    """Return what `run_drills` plays for these arguments, by condition and drill."""
    if settings.drill:
        raise UserError(f"the suite sets the drill itself: use --only {settings.drill}")
    names = list(DRILL if only is None else only)
    for name in names or [""]:
        if name not in DRILL:
            raise UserError(f"unknown drill {name!r}: {suggestion(name, DRILL)}")
    arms = {settings.communication: Arm(team, settings)}
    if set(conditions) - {"full"}:
        arms = ablation_arms(team, settings, conditions)
    return {
        (condition, drill): Arm(arm.team, with_drill(arm.settings, drill, level))
        for drill in DRILL
        if drill in names
        for condition, arm in arms.items()
    }


def by_condition(summaries: Mapping[str, Summary]) -> dict[str, dict[str, Summary]]:
    """Nest `summaries` that are named as their folders are, such as "full/boulder"."""
    nested: dict[str, dict[str, Summary]] = {}
    for name, summary in summaries.items():
        condition, _, drill = name.partition("/")
        nested.setdefault(condition, {})[drill] = summary
    return nested


def suite_effects(first: ConditionScores, second: ConditionScores) -> DrillScores:
    """Return `first` minus `second`, seed by seed. The caller has checked that the seeds match."""
    if first.won.keys() != second.won.keys():
        raise UserError("cannot pair suites of different drills: play both with the same --only")
    a, b = _table(first), _table(second)
    return DrillScores(**_intervals({drill: a[drill] - b[drill] for drill in a}))


def with_drill(settings: Settings, drill: str | None, level: int = DEFAULT_DRILL_LEVEL) -> Settings:
    """Return `settings` changed to play `drill` at `level`, or the ordinary game for None."""
    return Settings.of(**settings.model_dump() | {"drill": drill, "drill_level": level})


def _condition(summaries: Mapping[str, Summary]) -> ConditionScores:
    table = {drill: np.array(summaries[drill].values("success")) for drill in summaries}
    return ConditionScores(
        **_intervals(table),
        won={drill: (row > 0).tolist() for drill, row in table.items()},
        statistics=added(summary.statistics for summary in summaries.values()),
    )


def _table(scores: ConditionScores) -> dict[str, np.ndarray]:
    return {drill: 100.0 * np.array(won) for drill, won in scores.won.items()}


def _intervals(table: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """`table` holds a value for each seed, by drill."""
    played = [row for row in DRILLS if row.name in table]
    return {
        "score": mean_interval(_by_seed(table, "score")),
        "drills": {row.name: mean_interval(table[row.name]) for row in played},
        "families": {
            family: mean_interval(_by_seed(table, family))
            for family in dict.fromkeys(row.family for row in played)
        },
    }


def _by_seed(table: Mapping[str, np.ndarray], part: str) -> np.ndarray:
    rows = (row for row in DRILLS if row.name in table and part in ("score", row.name, row.family))
    return np.mean([table[row.name] for row in rows], axis=0)


def _require_one_suite(summaries: Mapping[str, Mapping[str, Summary]]) -> None:
    first_drills = next(iter(summaries.values()))
    first = next(iter(first_drills.values()))
    for condition, by_drill in summaries.items():
        if by_drill.keys() != first_drills.keys():
            raise UserError(f"the condition {condition} has other drills than the first")
        players = next(iter(by_drill.values())).players
        of_agent = condition.startswith("no-")  # it changes the players, and not the channel
        for drill, summary in by_drill.items():
            wanted = setup(first.settings, players if of_agent else first.players)
            wanted["settings"] |= {
                "drill": drill,
                "communication": "full" if of_agent else condition,
            }
            difference = first_difference(
                setup(summary.settings, summary.players) | {"seeds": summary.seeds},
                wanted | {"seeds": first.seeds},
            )
            if difference:
                raise UserError(f"{condition}/{drill} is not of the same suite: {difference}")
