"""An entry's scores in one shape for every budget: a value of each measure in each world."""

import functools
from dataclasses import dataclass, field, replace

import numpy as np

from craftworld.evaluation.results.statistics import (
    PERCENT,
    Interval,
    runs_difference,
    seeds_interval,
)
from craftworld.evaluation.results.suite import Suite
from craftworld.evaluation.results.summary import (
    NO_MESSAGES,
    added,
    mission_scores,
    score_interval,
)
from craftworld.replay.record import Participant, Statistics
from craftworld.rules import FAMILIES
from craftworld.settings import MISSION_NAMES
from craftworld_leaderboard.protocol import (
    SUITE_OF,
    Budget,
    Run,
    budget_of,
    condition_of,
    run_label,
)
from craftworld_leaderboard.submission import Submission

TEAM_FAMILIES = FAMILIES[1:]  # all but `base`, which is a score of its own
_OF_MISSIONS, _OF_GAMES = ("mission_score", *MISSION_NAMES), ("total", "base", "coordination")
# All of each budget's scores, in the order in which they are shown. Ranks follow the first.
SCORES: dict[Budget, tuple[str, ...]] = {
    "signals": _OF_MISSIONS,
    "missions": _OF_MISSIONS,
    "full": _OF_GAMES,
    "sprint": _OF_GAMES,
    "drills": ("score",),
    "drills-0": ("score",),
}
RANKED_BY = {budget: scores[0] for budget, scores in SCORES.items()}
FAMILIES_OF = {
    budget: tuple(it for it in TEAM_FAMILIES if scores != _OF_MISSIONS or it in mission_scores(()))
    for budget, scores in SCORES.items()
}


@dataclass(eq=False)
class Result:
    """What one entry scored under one budget, difficulty and condition.

    A measure is a score, a family or, in a suite, one task. All are percentages.
    """

    budget: Budget
    # For each training seed in turn, a single run, or one for each task of a suite
    runs: list[Run] = field(default_factory=list)
    # The full runs, if this is a sprint scored from their replays
    cut_from: list[Run] = field(default_factory=list)

    @property
    def repeats(self) -> list[list[Run]]:
        """Its runs, by training seed. An untrained team has one list."""
        return [[it for it in self.runs if it.repeat == n] for n in range(self.runs[-1].repeat + 1)]

    @property
    def difficulty(self) -> str:
        """The name of its difficulty."""
        return str(self.runs[0].settings.difficulty)

    @property
    def communication(self) -> str:
        """Its condition, such as `full` or `none`."""
        return condition_of(self.runs[0])

    @property
    def players(self) -> list[Participant]:
        """Who played each seat, for each training seed in turn."""
        return [player for runs in self.repeats for player in runs[0].players]

    @property
    def seeds(self) -> list[int]:
        """Its worlds."""
        return self.runs[0].seeds

    @property
    def submitted(self) -> list[Run]:
        """The runs in the submission that hold its episodes."""
        return self.cut_from or self.runs

    @property
    def statistics(self) -> Statistics:
        """The agents' own counts. They are unknown in a sprint cut from longer episodes."""
        return added(run.statistics for run in self.runs)

    @functools.cached_property
    def values(self) -> dict[str, np.ndarray]:
        """For each measure, its values, shaped [training seeds, worlds]."""
        repeats = list(map(self._by_world, self.repeats))
        return {measure: np.array([it[measure] for it in repeats]) for measure in repeats[0]}

    def _by_world(self, runs: list[Run]) -> dict[str, list[float]]:
        if self.budget not in SUITE_OF:
            return runs[0].by_world()
        tasks = {(run.settings.communication, run.settings.task): run for run in runs}
        by_world = Suite.of(tasks).scores.by_world()
        return {RANKED_BY[self.budget]: by_world.pop("score")} | by_world

    @functools.cached_property
    def _intervals(self) -> dict[str, Interval]:
        return {
            name: seeds_interval(it, PERCENT) if len(it) > 1 else score_interval(name, it[0])
            for name, it in self.values.items()
        }

    @property
    def headline(self) -> Interval:
        """The score that ranks follow: Total, or a suite's score."""
        return self.score(RANKED_BY[self.budget])

    def score(self, measure: str) -> Interval:
        """Return the mean of `measure` over worlds and training seeds, with its 95% interval."""
        return self._intervals[measure]

    def minus(self, other: "Result", measure: str) -> Interval:
        """Return by how much `measure` is higher here than in `other`, on the same worlds."""
        return runs_difference(self.values[measure], other.values[measure])


def results_of(entry: Submission) -> list[dict[str, Result]]:
    """Return what `entry` has for each table, by condition. The one that is ranked comes first.

    Each full run also gives a sprint, and a model may have played missions on both channels.
    """
    tables: dict[tuple[Budget, object], dict[str, Result]] = {}

    def add(budget: Budget, run: Run, *cut_from: Run) -> None:
        results = tables.setdefault((budget, run.settings.difficulty), {})
        result = results.setdefault(condition_of(run), Result(budget))
        result.runs.append(run)
        result.cut_from += cut_from

    for run in sorted(entry.runs, key=_place):
        add(budget_of(run), run)
        if budget_of(run) == "full":
            add("sprint", entry.sprints[run_label(run)], run)
    found = []
    for (budget, _), results in tables.items():
        if budget != "missions":
            found.append(results)
            continue
        has_text = "full" in results and any(map(entry.has_text, results["full"].runs))
        if has_text and NO_MESSAGES in results:
            # An ablation pairs with the channel that it hinders. Muted, the two are alike.
            silent = {name for name, it in results.items() if it.runs[0].signals_alone}
            both = {"none"}
            text = {n: it for n, it in results.items() if n not in silent - both - {NO_MESSAGES}}
            found += [text, _as_signals({n: it for n, it in results.items() if n in silent | both})]
        else:
            found.append(results if has_text else _as_signals(results))
    return found


def _as_signals(results: dict[str, Result]) -> dict[str, Result]:
    return {name: replace(it, budget="signals") for name, it in results.items()}


def _place(run: Run) -> tuple[int, ...]:
    """Talking runs come first and muted ones next, with a suite's tasks in its order."""
    task, condition = run.settings.task, condition_of(run)
    order = SUITE_OF[budget_of(run)].tasks.index(task) if task else 0
    return condition != "full", condition != NO_MESSAGES, condition != "none", run.repeat, order
