"""The drill suite, for Python programs."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from craftworld.evaluation.play.arms import Progress
from craftworld.evaluation.results.suite import DRILL_SUITE, Suite
from craftworld.evaluation.run import run_suite, suite_arms
from craftworld.evaluation.teams.team import Team
from craftworld.settings import DEFAULT_DRILL_LEVEL, SUITE_SEEDS, Settings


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
        settings: the game's, with no drill. If they were given no difficulty, it is `hard`.
        seeds: the worlds in which each drill is played.
        only: the names of the drills to play; by default all.
        conditions: ablations to pair with `full`, such as "none".
        out: a result folder. Calling again with it resumes the run.
        jobs: how many episodes to play at once.
        progress: is told how the run goes.
        level: the drills' level, from 0 to 9.
    """
    arms = suite_arms(DRILL_SUITE, team, settings, only, conditions, level)
    return run_suite(arms, seeds, out, jobs, progress)
