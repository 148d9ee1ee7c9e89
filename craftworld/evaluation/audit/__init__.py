"""The audit: checks that the scores measure coordination, and that part of it needs the channel."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from pydantic import Field

from craftworld.documents import Document
from craftworld.evaluation.audit import drills, game, missions
from craftworld.evaluation.audit.ladder import Ladder, measured_ladder
from craftworld.evaluation.audit.lines import Line
from craftworld.evaluation.results.suite import Suite
from craftworld.evaluation.results.summary import Summary
from craftworld.settings import Settings


class Audit(Document):
    """Every check with its verdict, and the results on which they rest."""

    later_fields: ClassVar = ("missions",)

    passed: bool
    lines: list[Line]
    teams: dict[str, Summary]
    drills: dict[str, Suite]
    ladder: Ladder
    missions: dict[str, Suite] = Field({})


def episode_count(seeds: int, drill_seeds: int) -> int:
    """Return how many episodes an audit plays on so many `seeds` and `drill_seeds`."""
    in_suites = drills.EPISODES_A_SEED + missions.EPISODES_A_SEED
    return seeds * len(game.ENTRANTS) + drill_seeds * in_suites


def run_audit(
    settings: Settings,
    seeds: Sequence[int],
    drill_seeds: Sequence[int],
    jobs: int | None = None,
    progress: Callable[[], None] = lambda: None,
) -> Audit:
    """Play every team of the audit, and judge the results.

    Args:
        settings: the game's. The bounds are meant for `hard`.
        seeds: the worlds that each team plays in the ordinary game.
        drill_seeds: those that it plays in each drill and mission.
        jobs: how many episodes to play at once.
        progress: is called as each episode ends.
    """
    in_missions = missions.play(settings, drill_seeds, jobs, progress)
    suites = drills.play(settings, drill_seeds, jobs, progress)
    teams, sprints = game.play(settings, seeds, jobs, progress)
    lines = game.judge(teams) + drills.judge(suites) + missions.judge(in_missions)
    return Audit(
        passed=all(line.holds for line in lines),
        lines=lines,
        teams=teams,
        drills=suites,
        ladder=measured_ladder(teams, sprints, suites, in_missions),
        missions=in_missions,
    )
