"""The one scorer: from episodes' records to a summary, and from two summaries to an effect."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, Field, field_validator

from craftworld.documents import Document, Part, first_difference
from craftworld.errors import UserError
from craftworld.evaluation.results.statistics import (
    PERCENT,
    Interval,
    mean_interval,
    paired_interval,
    rate_interval,
)
from craftworld.private import public_team, team_name
from craftworld.replay.record import (
    MAX_COUNT,
    AchievementName,
    EndingName,
    Header,
    Participant,
    Percent,
    Record,
    Statistics,
)
from craftworld.rules import FAMILIES, TASK, TASKS
from craftworld.rules.missions import MISSION_TASKS, mission_score
from craftworld.rules.scoring import SCORES, family_scores
from craftworld.settings import DRILL_NAMES, MAX_LABEL, Settings

MEASURES = tuple(SCORES)
SIGNALS_ALONE = "no messages"  # a model's departure that is a standard channel in missions
NO_MESSAGES = "no-messages"  # the condition that makes it
TeamName = Annotated[str, AfterValidator(public_team)]
Label = Annotated[str, Field(min_length=1, max_length=MAX_LABEL)]
# Counts that show that a run was not played by one harness throughout
_MIXTURES = {"other_wording_calls": "mixed wording", "other_model_calls": "mixed models"}


class Scores(Part):
    """The three scores, or the differences in them, each with its interval."""

    base: Interval
    coordination: Interval
    total: Interval


class EpisodeResult(Part):
    """One episode's line in a summary."""

    later_fields: ClassVar = ("ending", "finished")

    seed: int
    steps: int
    base: Percent
    coordination: Percent
    total: Percent
    achievements: list[AchievementName]
    statistics: Statistics = Field(default_factory=dict)
    ending: EndingName | None = None  # how a drill ended
    finished: list[str] | None = None  # the names of a mission's finished tasks, in order

    @property
    def success(self) -> bool | None:
        """Whether the drill was won, or None in the ordinary game."""
        return None if self.ending is None else self.ending == "won"


class Summary(Document):
    """A team's result, in percent of the points on offer. Equal runs give equal summaries."""

    later_fields: ClassVar[tuple[str, ...]] = ("partial", "label", "success", "mission_score")

    partial: bool = False  # true in the score of a paused run, which is no result
    team: TeamName
    label: Label | None = None  # the user's name for the team, in tables and plots
    settings: Settings
    success: Interval | None = None  # in a drill, the percent of episodes that were won
    mission_score: Interval | None = None  # in a mission, the percent of its tasks finished
    scores: Scores
    families: dict[str, Percent]
    statistics: Statistics = Field(default_factory=dict)
    players: list[Participant]
    episodes: list[EpisodeResult] = Field(min_length=1, repr=False)

    @field_validator("families")
    @classmethod
    def _hold_each_family(cls, families: dict[str, float]) -> dict[str, float]:
        if families.keys() != set(FAMILIES):
            raise ValueError(f"it should hold {', '.join(FAMILIES)}")
        return {family: families[family] for family in FAMILIES}

    @property
    def seeds(self) -> list[int]:
        """Each episode's seed, in rising order."""
        return [episode.seed for episode in self.episodes]

    @property
    def nonstandard(self) -> list[str]:
        """The players' departures from their track's standard harness, such as macros."""
        return nonstandard(self.players, in_mission=bool(self.settings.mission))

    @property
    def signals_alone(self) -> bool:
        """Whether it is of a mission that models played with no text."""
        return bool(self.settings.mission) and have_signals_alone(self.players)

    @property
    def measures(self) -> tuple[str, ...]:
        """The names of the scores by which its kind of game is judged."""
        if self.settings.mission:
            return ("mission_score",)
        return ("success",) if self.settings.drill else MEASURES

    def by_world(self) -> dict[str, list[float]]:
        """Return each episode's percent in each of its `measures`, and then in each family."""
        if self.settings.drill:
            return {"success": [100.0 * bool(episode.success) for episode in self.episodes]}
        if self.settings.mission:
            rows = [mission_scores(episode.finished or ()) for episode in self.episodes]
        else:
            rows = [
                {name: getattr(it, name) for name in MEASURES} | family_scores(it.achievements)
                for it in self.episodes
            ]
        return {name: [row[name] for row in rows] for name in rows[0]}

    def values(self, measure: str) -> list[float]:
        """Return each episode's "base", "coordination" or "total", or a figure of `by_world`."""
        if measure not in MEASURES:
            return self.by_world()[measure]
        return [getattr(episode, measure) for episode in self.episodes]


class Ablation(Document):
    """The same worlds under several conditions. An effect is `full` minus the condition."""

    later_fields: ClassVar = ("success_effects", "mission_effects")

    conditions: dict[str, Summary]
    effects: dict[str, Scores]
    success_effects: dict[str, Interval] | None = None  # in a drill, on the percent won
    mission_effects: dict[str, Interval] | None = None  # in a mission, on its score

    @classmethod
    def of(cls, conditions: dict[str, Summary]) -> "Ablation":
        """Pair the summary of each of `conditions` with the one named "full"."""
        full = conditions["full"]
        others = {name: summary for name, summary in conditions.items() if name != "full"}
        headline = {name: effect(full, it, full.measures[0]) for name, it in others.items()}
        return cls(
            conditions=conditions,
            effects={name: effects(full, it) for name, it in others.items()},
            success_effects=headline if full.settings.drill else None,
            mission_effects=headline if full.settings.mission else None,
        )


def summarise(episodes: Iterable[Record | Header], label: str | None = None) -> Summary:
    """Score `episodes`, records or headers, of the team with this `label` under one setting."""
    headers = [it.header if isinstance(it, Record) else it for it in episodes]
    headers.sort(key=lambda header: header.seed)
    first = headers[0]
    common = setup(first.settings, first.players)
    for header in headers:
        if difference := first_difference(setup(header.settings, header.players), common):
            raise UserError(f"episode {header.seed} is not of the same run: {difference}")
    by_family = [family_scores(header.achievements) for header in headers]
    players = [
        player.model_copy(update={"statistics": _add(h.players[seat] for h in headers)})
        for seat, player in enumerate(first.players)
    ]
    scores = {m: mean_interval([getattr(h.score, m) for h in headers], PERCENT) for m in MEASURES}
    won = [100.0 * bool(header.success) for header in headers]
    done = [header.mission_score or 0 for header in headers]
    return Summary(
        team=team_name([player.name for player in players]),
        label=label,
        settings=first.settings,
        success=rate_interval(won) if first.settings.drill else None,
        mission_score=mean_interval(done, PERCENT) if first.settings.mission else None,
        scores=Scores(**scores),
        families={f: math.fsum(it[f] for it in by_family) / len(headers) for f in FAMILIES},
        statistics=_add(players),
        players=players,
        episodes=[_result(header) for header in headers],
    )


def mission_scores(finished: Iterable[str]) -> dict[str, float]:
    """Return the percent of a mission's tasks that are `finished`: of all, and of each family."""
    done, every = (
        Counter(TASKS[TASK[it]].family for it in one) for one in (finished, MISSION_TASKS)
    )
    by_family = {name: 100 * done[name] / every[name] for name in FAMILIES if name in every}
    return {"mission_score": mission_score(done.total()), **by_family}


def score_interval(measure: str, values: Sequence[float]) -> Interval:
    """Return the mean of the `values` of a `measure`. One drill's rate has an exact interval."""
    is_rate = measure == "success" or measure in DRILL_NAMES
    return rate_interval(values) if is_rate else mean_interval(values, PERCENT)


def effect(first: Summary, second: Summary, measure: str) -> Interval:
    """Return first minus second in `measure`, world by world."""
    require_same_worlds(first.seeds, second.seeds)
    return paired_interval(first.values(measure), second.values(measure), PERCENT)


def effects(first: Summary, second: Summary) -> Scores:
    """Return first minus second in the three scores, world by world."""
    return Scores(**{measure: effect(first, second, measure) for measure in MEASURES})


def setup(settings: Settings, players: Sequence[Participant]) -> dict[str, Any]:
    """Return what all episodes of a run have in common."""
    return {
        "team": team_name([player.name for player in players]),
        "settings": settings.model_dump(),
        "players": [player.model_dump(mode="json", exclude={"statistics"}) for player in players],
    }


def nonstandard(
    players: Sequence[Participant], counted: Iterable[str] = (), in_mission: bool = False
) -> list[str]:
    """Return the ways in which any of `players` departs from its track's standard harness.

    `counted` names any of their statistics that are kept apart from them.
    """
    counts = {*counted, *(name for player in players for name in player.statistics)}
    reasons = {it for player in players for it in _departures(player)}
    reasons |= {reason for name, reason in _MIXTURES.items() if name in counts}
    is_channel = in_mission and have_signals_alone(players)
    return sorted(reasons - {SIGNALS_ALONE} if is_channel else reasons)


def have_signals_alone(players: Sequence[Participant]) -> bool:
    """Return whether text was taken from any of `players`, and no model among them kept it."""
    silent = [it for it in players if SIGNALS_ALONE in _departures(it)]
    return bool(silent) and all(it in silent for it in players if it.track == "llm")


def _departures(player: Participant) -> list[str]:
    listed = player.details.get("nonstandard") or []
    return [str(it) for it in (listed if isinstance(listed, list) else [listed])]


def seeds_text(seeds: Sequence[int]) -> str:
    """Return words for a run of consecutive `seeds`, such as "3 episodes (seeds 5 to 7)"."""
    if len(seeds) == 1:
        return f"1 episode (seed {seeds[0]})"
    return f"{len(seeds)} episodes (seeds {seeds[0]} to {seeds[-1]})"


def require_same_worlds(first: Sequence[int], second: Sequence[int]) -> None:
    """Refuse to pair two results unless their lists of seeds are equal."""
    if list(first) != list(second):
        raise UserError(
            f"cannot pair {seeds_text(first)} with {seeds_text(second)}: "
            "play both with the same --seed and --episodes"
        )


def _result(header: Header) -> EpisodeResult:
    return EpisodeResult(
        seed=header.seed,
        steps=header.steps,
        **header.score.to_json(),
        achievements=header.achievements,
        statistics=_add(header.players),
        ending=header.ending,
        finished=header.finished,
    )


def _add(players: Iterable[Participant]) -> Statistics:
    return added(player.statistics for player in players)


def added(statistics: Iterable[Statistics]) -> Statistics:
    """Sum each count. A sum with an unknown part is unknown, as is one too large to store."""
    totals: Statistics = {}
    for counts in statistics:
        for name, count in counts.items():
            so_far = totals.get(name, 0)
            totals[name] = None if count is None or so_far is None else so_far + count
    totals = {name: None if abs(it or 0) > MAX_COUNT else it for name, it in totals.items()}
    totals.pop("parse_rate", None)
    calls, parsed = totals.get("calls"), totals.get("parsed")
    if calls and parsed is not None and abs(parsed) <= abs(calls) * MAX_COUNT:
        totals["parse_rate"] = parsed / calls
    return totals
