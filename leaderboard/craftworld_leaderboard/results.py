"""An entry's scores in one shape for all three budgets: a value of each measure in each world."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

from craftworld.evaluation.drills import Suite
from craftworld.evaluation.statistics import Interval, mean_interval, paired_interval, significant
from craftworld.evaluation.summary import MEASURES, Summary, added
from craftworld.replay.record import Participant, Statistics
from craftworld.rules import FAMILIES
from craftworld.rules.drills import DRILLS
from craftworld.rules.scoring import family_scores
from craftworld_leaderboard.protocol import Budget, budget_of, run_label
from craftworld_leaderboard.submission import Submission

TEAM_FAMILIES = FAMILIES[1:]  # all but `base`, which is a score of its own
RANKED_BY: dict[Budget, str] = {"full": "total", "sprint": "total", "drills": "score"}
# All of each budget's scores, in the order in which they are shown
SCORES: dict[Budget, tuple[str, ...]] = {
    "full": ("total", "base", "coordination"),
    "sprint": ("total", "base", "coordination"),
    "drills": ("score",),
}


class Difference(NamedTuple):
    """One result minus another, world by world."""

    interval: Interval
    clear: bool  # whether it is large and steady enough to be marked as real


@dataclass(eq=False)
class Result:
    """What one entry scored under one budget, difficulty and communication setting.

    A measure is a score, a family or, for the drills, one drill. All are percentages.
    """

    budget: Budget
    runs: list[Summary]  # a single run, or one for each drill
    cut_from: Summary | None = None  # the full run, if this is a sprint scored from its replays

    @property
    def difficulty(self) -> str:
        """The name of its difficulty."""
        return str(self.runs[0].settings.difficulty)

    @property
    def communication(self) -> str:
        """Its communication setting, such as `full` or `none`."""
        return self.runs[0].settings.communication

    @property
    def players(self) -> list[Participant]:
        """Who played each seat."""
        return self.runs[0].players

    @property
    def seeds(self) -> list[int]:
        """Its worlds."""
        return self.runs[0].seeds

    @property
    def submitted(self) -> list[Summary]:
        """The runs in the submission that hold its episodes."""
        return [self.cut_from] if self.cut_from else self.runs

    @property
    def statistics(self) -> Statistics:
        """The agents' own counts. They are unknown in a sprint cut from longer episodes."""
        return added(run.statistics for run in self.runs)

    @functools.cached_property
    def by_world(self) -> dict[str, list[float]]:
        """For each measure, its value in each world."""
        if self.budget == "drills":
            by_drill = {str(run.settings.drill): run for run in self.runs}
            scores = Suite.of({self.communication: by_drill}).scores
            return {it: scores.values(it) for it in ("score", *TEAM_FAMILIES, *by_drill)}
        (run,) = self.runs
        families = [family_scores(episode.achievements) for episode in run.episodes]
        return {
            **{measure: run.values(measure) for measure in MEASURES},
            **{family: [world[family] for world in families] for family in TEAM_FAMILIES},
        }

    @functools.cached_property
    def _intervals(self) -> dict[str, Interval]:
        return {measure: mean_interval(values) for measure, values in self.by_world.items()}

    @property
    def headline(self) -> Interval:
        """The score that ranks follow: Total, or the drill score."""
        return self.score(RANKED_BY[self.budget])

    def score(self, measure: str) -> Interval:
        """Return the mean of `measure` over the worlds, with its 95% interval."""
        return self._intervals[measure]

    def minus(self, other: "Result", measure: str) -> Difference:
        """Return by how much `measure` is higher here than in `other`, on the same worlds."""
        interval = paired_interval(self.by_world[measure], other.by_world[measure])
        return Difference(interval, significant(interval, len(self.seeds)))


def results_of(entry: Submission) -> list[Result]:
    """Return every result in `entry`. Each of its full runs also gives a sprint."""
    results, suites = [], dict[tuple[object, str], list[Summary]]()
    for run in entry.runs:
        budget = budget_of(run)
        if budget == "drills":
            suites.setdefault((run.settings.difficulty, run.settings.communication), []).append(run)
            continue
        results.append(Result(budget, [run]))
        if budget == "full":
            results.append(Result("sprint", [entry.sprints[run_label(run)]], cut_from=run))
    order = [drill.name for drill in DRILLS]
    for runs in suites.values():
        results.append(
            Result("drills", sorted(runs, key=lambda it: order.index(str(it.settings.drill))))
        )
    return results
