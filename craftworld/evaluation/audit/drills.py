"""The audit of the drills."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from craftworld.evaluation.audit.lines import Line, Relation
from craftworld.evaluation.play.schedule import play_episodes
from craftworld.evaluation.results.suite import DRILL_SUITE, Suite
from craftworld.evaluation.results.summary import summarise
from craftworld.evaluation.teams.team import Team
from craftworld.rules.drills import DRILL, DRILLS
from craftworld.settings import Settings

_SECRETS = tuple(drill.name for drill in DRILLS if drill.family == "information")
_TIMED = ("boulder", "shelter")
_DIFFICULTIES = ("easy", "medium", "hard")


class Entrant(NamedTuple):
    """A team as typed, its drills, and the settings that it changes."""

    team: str
    changes: Mapping[str, str] = {}
    drills: tuple[str, ...] = tuple(DRILL)


ENTRANTS = {
    "random": Entrant("random"),
    "strikers": Entrant("probe:strikers", drills=_TIMED),
    "muted": Entrant("scripted", {"communication": "none"}),
    "talking": Entrant("scripted"),
    "timing code, scrambled": Entrant(
        "probe:timing_code", {"communication": "scrambled"}, _SECRETS
    ),
    "timing code, noise": Entrant("probe:timing_code", {"communication": "noise"}, _SECRETS),
    **{f"slipping, {it}": Entrant("probe:slipping", {"difficulty": it}) for it in _DIFFICULTIES},
}
EPISODES_A_SEED = sum(len(entrant.drills) for entrant in ENTRANTS.values())


def play(
    settings: Settings, seeds: Sequence[int], jobs: int | None, progress: Callable[[], None]
) -> dict[str, Suite]:
    """Return each entrant's suite, which has one condition. The arguments are `run_audit`'s."""
    suites = {}
    for name, entrant in ENTRANTS.items():
        team, changed = Team.parse(entrant.team), settings.model_copy(update=entrant.changes)
        summaries = {
            (changed.communication, drill): summarise(
                play_episodes(
                    team, DRILL_SUITE.playing(changed, drill), seeds, jobs, lambda _: progress()
                )
            )
            for drill in entrant.drills
        }
        suites[name] = Suite.of(summaries)
    return suites


def judge(suites: Mapping[str, Suite]) -> list[Line]:
    """Check `suites`, which holds one for each of ENTRANTS."""
    scores = {name: suite.scores for name, suite in suites.items()}

    def each(team: str, drills: Sequence[str], relation: Relation, bound: float) -> list[Line]:
        won = scores[team].drills
        return [Line.of(team, f"{it} drills won", won[it].mean, relation, bound) for it in drills]

    def score(team: str, relation: Relation, bound: float) -> Line:
        return Line.of(team, "drill score", scores[team].score.mean, relation, bound)

    def fall(easier: str, harder: str) -> Line:
        lost = scores[f"slipping, {easier}"].minus(scores[f"slipping, {harder}"]).score
        return Line.of("slipping", f"{easier} minus {harder}, low end of 95%", lost.low, ">", 0)

    return [
        *each("talking", tuple(DRILL), ">=", 90),
        score("random", "<=", 3),
        *each("muted", _SECRETS, "<=", 2),
        *each("strikers", _TIMED, "<=", 15),
        score("timing code, scrambled", ">=", 50),
        *each("timing code, noise", _SECRETS, "<=", 2),
        *(fall(easier, harder) for easier, harder in pairwise(_DIFFICULTIES)),
    ]
