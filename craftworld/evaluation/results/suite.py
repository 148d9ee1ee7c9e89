"""The result of a suite: short episodes of several tasks, all played in the same worlds."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from craftworld.documents import Document, Part, first_difference
from craftworld.errors import UserError
from craftworld.evaluation.results.statistics import PERCENT, Interval, paired_interval
from craftworld.evaluation.results.summary import (
    Label,
    Summary,
    TeamName,
    added,
    have_signals_alone,
    mission_scores,
    nonstandard,
    score_interval,
)
from craftworld.replay.record import Participant, Statistics
from craftworld.rules.drills import DRILLS
from craftworld.rules.missions import MISSION_TASKS
from craftworld.settings import DRILL_NAMES, MISSION_NAMES, Settings

_OF_THE_TASK = {"drill", "drill_level", "mission"}  # the settings that a suite sets itself


class Kind(NamedTuple):
    """A suite. Its `name` is its command's and its file's, and `setting` chooses among `tasks`."""

    name: str
    setting: str
    tasks: tuple[str, ...]

    def playing(self, settings: Settings, task: str, level: int | None = None) -> Settings:
        """Return the suite's `settings` changed to play one `task`, at a drill's `level`."""
        chosen = {self.setting: task} | ({} if level is None else {"drill_level": level})
        given = settings.model_dump(exclude={"num_agents"} if self is MISSION_SUITE else None)
        return Settings.of(**given | chosen)


DRILL_SUITE = Kind("drills", "drill", DRILL_NAMES)
MISSION_SUITE = Kind("missions", "mission", MISSION_NAMES)
SUITES = (DRILL_SUITE, MISSION_SUITE)


class SuiteScores(Part):
    """A suite's percents, or the differences in them. Intervals are over whole worlds."""

    later_fields: ClassVar[tuple[str, ...]] = ("drills", "missions")

    score: Interval
    drills: dict[str, Interval] = Field({})
    missions: dict[str, Interval] = Field({})
    families: dict[str, Interval]

    @property
    def tasks(self) -> dict[str, Interval]:
        """The figure of each drill or mission."""
        return self.drills or self.missions


class ConditionScores(SuiteScores):
    """A team's suite under one condition."""

    later_fields: ClassVar = (*SuiteScores.later_fields, "won", "finished")

    won: dict[str, list[bool]] = Field({})  # by drill, for each seed
    finished: dict[str, list[list[str]]] = Field({})  # by mission, the tasks on each seed
    statistics: Statistics = Field(default_factory=dict)

    def by_world(self) -> dict[str, list[float]]:
        """Return the percent on each seed: as the "score", in each family, and in each task."""
        return _by_world(self.won, self.finished)

    def minus(self, other: "ConditionScores") -> SuiteScores:
        """Return the differences, seed by seed. The caller has checked that the seeds match."""
        if self.tasks.keys() != other.tasks.keys():
            raise UserError("cannot pair suites of different tasks: play both with the same --only")
        theirs = other.by_world()
        gaps = {
            it: paired_interval(own, theirs[it], PERCENT) for it, own in self.by_world().items()
        }
        return SuiteScores(**_grouped(gaps))


class Suite(Document):
    """A team's result in a suite. An effect is `full` minus the condition."""

    later_fields: ClassVar = ("label", "level")

    team: TeamName
    label: Label | None = None
    settings: Settings  # those of the first condition, without its task
    level: int | None = None  # the drills'
    seeds: list[int] = Field(min_length=1)
    conditions: dict[str, ConditionScores] = Field(min_length=1)
    effects: dict[str, SuiteScores]
    players: list[Participant]

    @model_validator(mode="after")
    def _hold_each_seed(self) -> Self:
        for scores in self.conditions.values():
            played: Mapping[str, list[Any]] = scores.won or scores.finished
            named = played.keys() == scores.tasks.keys() <= set(self.kind.tasks)
            done = {it for seeds in scores.finished.values() for one in seeds for it in one}
            whole = {len(seeds) for seeds in played.values()} == {len(self.seeds)}
            if not (named and whole and done <= set(MISSION_TASKS)):
                raise ValueError("each condition should hold the result of each task on each seed")
        return self

    @property
    def kind(self) -> Kind:
        """Which suite it is."""
        return MISSION_SUITE if self.level is None else DRILL_SUITE

    @property
    def scores(self) -> ConditionScores:
        """The scores under the first condition, which is `full` if that was played."""
        return next(iter(self.conditions.values()))

    @property
    def nonstandard(self) -> list[str]:
        """The players' departures from their track's standard harness, such as macros."""
        counted = (name for scores in self.conditions.values() for name in scores.statistics)
        return nonstandard(self.players, counted, in_mission=self.kind is MISSION_SUITE)

    @property
    def signals_alone(self) -> bool:
        """Whether it is of missions that models played with no text."""
        return self.kind is MISSION_SUITE and have_signals_alone(self.players)

    @classmethod
    def of(cls, summaries: Mapping[Any, Summary]) -> Self:
        """Score `summaries` of the same tasks on the same seeds, keyed by (condition, task)."""
        by_condition: dict[str, dict[str, Summary]] = {}
        for (condition, task), summary in summaries.items():
            by_condition.setdefault(condition, {})[task] = summary
        _require_one_suite(by_condition)
        conditions = {name: _condition(by_task) for name, by_task in by_condition.items()}
        full, first = conditions.get("full"), next(iter(summaries.values()))
        return cls(
            team=first.team,
            label=first.label,
            settings=Settings.of(**_shared(first.settings)),
            level=first.settings.drill_level if first.settings.drill else None,
            seeds=first.seeds,
            conditions=conditions,
            effects={
                name: full.minus(it) for name, it in conditions.items() if full and it is not full
            },
            players=[player.model_copy(update={"statistics": {}}) for player in first.players],
        )


def _condition(summaries: Mapping[str, Summary]) -> ConditionScores:
    drills, missions = (
        {n: it.episodes for n, it in summaries.items() if n in kind.tasks} for kind in SUITES
    )
    won = {name: [bool(it.success) for it in episodes] for name, episodes in drills.items()}
    finished = {name: [it.finished or [] for it in episodes] for name, episodes in missions.items()}
    scores = {it: score_interval(it, values) for it, values in _by_world(won, finished).items()}
    statistics = added(summary.statistics for summary in summaries.values())
    return ConditionScores(**_grouped(scores), won=won, finished=finished, statistics=statistics)


def _by_world(
    won: Mapping[str, list[bool]], finished: Mapping[str, list[list[str]]]
) -> dict[str, list[float]]:
    """Each part is the mean of the tasks that count towards it."""
    parts: dict[str, list[list[float]]] = {}
    for drill in (row for row in DRILLS if row.name in won):
        for part in ("score", drill.family, drill.name):
            parts.setdefault(part, []).append([100.0 * it for it in won[drill.name]])
    for mission, seeds in finished.items():
        rows = [mission_scores(tasks) for tasks in seeds]
        for measure in rows[0]:
            for part in ("score", mission) if measure == "mission_score" else (measure,):
                parts.setdefault(part, []).append([row[measure] for row in rows])
    return {part: np.mean(tasks, axis=0).tolist() for part, tasks in parts.items()}


def _grouped(figures: Mapping[str, Interval]) -> dict[str, Any]:
    """Return the `figures` of `by_world` as the fields of a `SuiteScores`."""
    groups: dict[str, Any] = {"score": figures["score"], "families": {}}
    for part in list(figures)[1:]:
        group = next((kind.name for kind in SUITES if part in kind.tasks), "families")
        groups.setdefault(group, {})[part] = figures[part]
    return groups


def _shared(settings: Settings) -> dict[str, Any]:
    return settings.model_dump(
        exclude=_OF_THE_TASK | ({"num_agents"} if settings.mission else set())
    )


def _require_one_suite(summaries: Mapping[str, Mapping[str, Summary]]) -> None:
    def described(summary: Summary, team: Summary) -> dict[str, Any]:
        players = [it.model_dump(mode="json", exclude={"statistics"}) for it in team.players]
        alike = all(player == players[0] for player in players)  # missions differ in their seats
        return {
            "settings": _shared(summary.settings) | {"drill_level": summary.settings.drill_level},
            "players": players[:1] if alike else players,
            "seeds": summary.seeds,
        }

    first_tasks = next(iter(summaries.values()))
    first = next(iter(first_tasks.values()))
    for condition, by_task in summaries.items():
        if by_task.keys() != first_tasks.keys():
            raise UserError(f"the condition {condition} has other tasks than the first")
        of_agent = condition.startswith("no-")  # it changes the players, and not the channel
        wanted = described(first, next(iter(by_task.values())) if of_agent else first)
        wanted["settings"]["communication"] = "full" if of_agent else condition
        for task, summary in by_task.items():
            found = described(summary, summary) | {"task": summary.settings.task}
            if difference := first_difference(found, wanted | {"task": task}):
                raise UserError(f"{condition}/{task} is not of the same suite: {difference}")
