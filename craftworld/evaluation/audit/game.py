"""The audit of the ordinary game."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from craftworld.evaluation.audit.ladder import PLACES
from craftworld.evaluation.audit.lines import Line, Relation
from craftworld.evaluation.play.schedule import play_episodes
from craftworld.evaluation.results.summary import Summary, effects, summarise
from craftworld.evaluation.sprint import SPRINT_STEPS, sprint_summary
from craftworld.evaluation.teams.team import Team
from craftworld.rules import FAMILIES
from craftworld.settings import Settings


class Entrant(NamedTuple):
    """A team as typed, and the communication setting under which it plays."""

    team: str
    communication: str = "full"


ENTRANTS = {
    "random": Entrant("random"),
    "huddle": Entrant("probe:huddle"),
    "barterers": Entrant("probe:barterers"),
    "loners": Entrant("probe:loners"),
    "blind": Entrant("probe:rota"),
    "following": Entrant("probe:trailers"),
    "cooperating without timing": Entrant("probe:hitters"),
    "mimes": Entrant("probe:mimes", "none"),
    "muted": Entrant("scripted", "none"),
    "talking": Entrant("scripted"),
}


def play(
    settings: Settings, seeds: Sequence[int], jobs: int | None, progress: Callable[[], None]
) -> tuple[dict[str, Summary], dict[str, Summary]]:
    """Return each entrant's summary, and each rung's sprint. The arguments are `run_audit`'s."""
    teams, sprints = {}, {}
    for name, (team, communication) in ENTRANTS.items():
        played = settings.model_copy(update={"communication": communication})
        records = play_episodes(Team.parse(team), played, seeds, jobs, lambda _: progress())
        teams[name] = summarise(records)
        if name in PLACES and settings.max_steps >= SPRINT_STEPS:
            sprints[name] = sprint_summary(records)
    return teams, sprints


def judge(teams: Mapping[str, Summary]) -> list[Line]:
    """Check `teams`, which holds a summary for each of ENTRANTS."""

    def mean(team: str, measure: str, relation: Relation, bound: float) -> Line:
        return Line.of(team, measure, getattr(teams[team].scores, measure).mean, relation, bound)

    def family(team: str, name: str, relation: Relation, bound: float) -> Line:
        return Line.of(team, name, teams[team].families[name], relation, bound)

    def lead(upper: str, lower: str) -> Line:
        gap = effects(teams[upper], teams[lower]).coordination.mean
        return Line.of(upper, f"coordination above {lower}", gap, ">", 0)

    a_fifth = teams["talking"].families["information"] / 5
    loss = effects(teams["talking"], teams["muted"]).coordination
    return [
        mean("random", "total", "<=", 3),
        mean("huddle", "coordination", "<=", 3),
        mean("barterers", "coordination", "<=", 3),
        mean("loners", "coordination", "<=", 3),
        mean("loners", "base", ">=", 15),
        mean("talking", "total", ">=", 50),
        *(family("talking", name, ">", 0) for name in FAMILIES),
        family("muted", "information", "<=", a_fifth),
        Line.of("muted", "coordination lost, low end of 95%", loss.low, ">", 10),
        family("mimes", "information", "<=", a_fifth),
        *(mean(name, "coordination", "<=", it.highest) for name, it in PLACES.items()),
        *(mean(name, "coordination", ">=", it.lowest) for name, it in PLACES.items() if it.lowest),
        *(lead(upper, lower) for lower, upper in pairwise(PLACES)),
    ]
