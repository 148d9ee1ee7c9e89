"""The ladder: reference teams, each with one more ability, whose scores say what a score means."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

from craftworld.documents import Part
from craftworld.evaluation.results.statistics import Interval
from craftworld.evaluation.results.suite import Suite
from craftworld.evaluation.results.summary import Scores, Summary


class Place(NamedTuple):
    """Where a rung's Coordination must lie on `hard`. Ten worlds' luck fits within it."""

    lowest: float
    highest: float
    meaning: str


PLACES = {
    "random": Place(0, 1, "Takes legal actions at random."),
    "blind": Place(
        3, 8, "Never sees a teammate, makes its own gear, and picks tasks by the clock."
    ),
    "following": Place(
        6, 13, "Follows a leader that ignores it, and strikes what the leader faces."
    ),
    "cooperating without timing": Place(
        42, 60, "Follows, trades and equips, but never times a strike or speaks."
    ),
    "muted": Place(55, 68, "The scripted team, with no channel."),
    "talking": Place(78, 97, "The scripted team, which signals the secrets."),
}
PLANNER = "planner"  # the top rung, which plays only missions
_PLANNER_MEANING = "Knows the map and the secrets, and moves every agent. It is no legal team."


class Rung(Part):
    """One reference team, and what it scored under each budget for which it was measured."""

    later_fields: ClassVar = ("scores", "missions")

    name: str
    team: str
    communication: str
    meaning: str
    scores: Scores | None = None  # in the full game
    sprint: Scores | None = None
    drills: Interval | None = None
    missions: dict[str, Interval] | None = None  # the "mission_score", and each mission's


class Ladder(Part):
    """The rungs, from the lowest, over `episodes` worlds, or `drill_episodes` in the suites."""

    difficulty: str
    episodes: int
    rungs: Sequence[Rung]
    drill_episodes: int | None = None


def measured_ladder(
    teams: Mapping[str, Summary],
    sprints: Mapping[str, Summary],
    suites: Mapping[str, Suite],
    missions: Mapping[str, Suite],
) -> Ladder:
    """Return the ladder, given the audit's full games, sprints, drills and missions by team."""
    rungs = []
    for name, place in PLACES.items():
        summary, channel = teams[name], teams[name].settings.communication
        rungs.append(
            Rung(
                name=name,
                team=summary.team,
                communication=channel,
                meaning=place.meaning,
                scores=summary.scores,
                sprint=sprints[name].scores if name in sprints else None,
                drills=suites[name].scores.score if name in suites else None,
                missions=_mission_scores(missions[name]) if name in missions else None,
            )
        )
    rungs.append(
        Rung(
            name=PLANNER,
            team=missions[PLANNER].team,
            communication="full",
            meaning=_PLANNER_MEANING,
            missions=_mission_scores(missions[PLANNER]),
        )
    )
    return Ladder(
        difficulty=str(summary.settings.difficulty),
        episodes=len(summary.episodes),
        rungs=rungs,
        drill_episodes=len(suites["talking"].seeds),
    )


def _mission_scores(suite: Suite) -> dict[str, Interval]:
    return {"mission_score": suite.scores.score, **suite.scores.missions}
