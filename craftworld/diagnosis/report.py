"""A diagnosis: the counts of any number of episodes, added up and arranged."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import ClassVar, Self

from pydantic import Field

from craftworld.diagnosis.counts import EpisodeCounts, Key, Moment
from craftworld.diagnosis.faults import COMMON, MOSTLY, TASKS_HELD, TRIED, UNITS, is_common
from craftworld.diagnosis.missions import FATES, USES
from craftworld.diagnosis.tallying import tally
from craftworld.diagnosis.tasks import FAMILY_OF
from craftworld.diagnosis.wording import CAUSES, SPEECH, finding_text, loss_text
from craftworld.documents import Part
from craftworld.replay import Record
from craftworld.rules.achievements import BASE, FAMILIES
from craftworld.rules.drills import DRILLS, Ending
from craftworld.rules.missions import MISSION_TASKS


class Count(Part):
    """How often something happened, and its first moment in the first episode that has one."""

    count: int
    example: Moment | None


class TaskCounts(Part):
    """How the team did at one kind of task, or at a family of them."""

    seen: int  # these three count a task once in an episode, however often it was tried
    tried: int
    finished: int
    untried: Count  # seen, but never tried
    tries: int  # the successes, the landed strikes and the failures
    successes: Count
    landed: Count  # joint strikes that hurt an elite, and left it standing
    failures: dict[str, Count]  # by a key of CAUSES


class Speech(Count):
    """The secrets at which the knower did the same, and how many were answered rightly."""

    right: int


class LeftDown(Count):
    """The times that one agent was left lying down for long."""

    turns: int  # that it lost in them


class IllegalAction(Count):
    """An action that was masked for one reason."""

    action: str
    reason: str  # the outcome's name in lower case, or "not_told"
    task: str  # the task that an `interact` faced, if any


class Finding(Count):
    """A fault that was common: it came `count` times in `out_of` chances.

    For a drill, `count` is its lost episodes and `fault` is their most frequent reason.
    """

    fault: str
    family: str  # empty if it belongs to none
    drill: str = ""  # the drill that was lost, if the finding is about one
    out_of: int
    text: str


class Share(Count):
    """A count that is one part of a whole."""

    share: float  # from 0 to 1
    per_episode: float


class MissionCounts(Part):
    """Where the tasks and the turns of some missions went. Each table adds up to its whole."""

    tasks: dict[str, Share]  # finished, tried, seen and never_found
    kinds: dict[str, dict[str, int]]  # the same, for each kind of task
    turns: dict[str, Share]  # walking, waiting, working, down and other


class Diagnosis(Part):
    """What a team tried in some episodes, and why it failed."""

    later_fields: ClassVar = ("mission", "left_down")

    episodes: int
    unfinished: int  # episodes whose recording stopped before the game did
    steps: int
    turns: int  # one for each agent in each step
    findings: list[Finding]  # the largest share first
    families: dict[str, TaskCounts]
    tasks: dict[str, TaskCounts]  # those that were seen
    secrets: dict[str, Speech]  # by a key of SPEECH
    illegal: Count
    illegal_rate: float  # of all turns, from 0 to 1
    illegal_actions: list[IllegalAction]  # the most frequent first
    deaths: dict[str, Count]  # by cause, the most frequent first
    endings: dict[str, Count]  # how drills ended
    drills: dict[str, dict[str, Count]]  # the same, for each drill
    losses: dict[str, dict[str, Count]]  # for each drill, by reason, the most frequent first
    mission: MissionCounts | None = None  # of the episodes that are missions, if any are
    left_down: dict[str, LeftDown] = Field(default={})  # by agent, the most frequent first

    @classmethod
    def of(cls, tallies: Iterable[EpisodeCounts]) -> Self:
        """Add up `tallies`, which `tally` made from one episode each."""
        total = _Total(tallies)
        illegal, turns = total.of(total.keys("illegal")), total.counts["turns",]
        families = [family for family in FAMILIES if family != BASE]
        if total.counts["missions",] == total.counts["episodes",] > 0:
            families = [it for it in families if it in map(FAMILY_OF.get, MISSION_TASKS)]
        drills = {drill.name: _endings(total, [drill.name]) for drill in DRILLS}
        losses = {drill.name: _losses(total, drill.name) for drill in DRILLS}
        findings = [*_lost_drills(drills, losses), *_common_faults(total)]
        return cls(
            episodes=total.counts["episodes",],
            unfinished=total.counts["unfinished",],
            steps=total.counts["steps",],
            turns=turns,
            findings=sorted(findings, key=lambda it: -_weight(it, total)),
            families={
                family: _task_counts(total, [it for it in FAMILY_OF if FAMILY_OF[it] == family])
                for family in families
            },
            tasks={it: _task_counts(total, [it]) for it in FAMILY_OF if total.counts["seen", it]},
            secrets={
                key: Speech(**dict(count), right=total.counts["right", key])
                for key in SPEECH
                if (count := total.of([("speech", key)])).count
            },
            illegal=illegal,
            illegal_rate=illegal.count / max(turns, 1),
            illegal_actions=[
                IllegalAction(**dict(total.of([key])), action=key[1], reason=key[2], task=key[3])
                for key in total.keys("illegal")
            ],
            deaths={key[1]: total.of([key]) for key in total.keys("death")},
            endings=_endings(total, list(drills)),
            drills={drill: endings for drill, endings in drills.items() if endings},
            losses={drill: reasons for drill, reasons in losses.items() if reasons},
            mission=_mission(total) if total.counts["missions",] else None,
            left_down={
                key[1]: LeftDown(
                    **dict(total.of([key])), turns=total.counts["turns_left_down", key[1]]
                )
                for key in total.keys("left_down")
            },
        )


def diagnose(records: Iterable[Record]) -> Diagnosis:
    """Return the diagnosis of `records`, taken together. They need no frames."""
    return Diagnosis.of(map(tally, records))


class _Total:
    def __init__(self, tallies: Iterable[EpisodeCounts]) -> None:
        self.counts: Counter[Key] = Counter()
        self._examples: dict[Key, tuple[int, int, Moment]] = {}  # each after its episode and step
        for index, episode in enumerate(tallies):
            self.counts.update(episode.counts)
            for key, moment in episode.examples.items():
                self._examples.setdefault(key, (index, moment.step, moment))

    def keys(self, topic: str) -> list[Key]:
        """Return a topic's keys, the most frequent first."""
        keys = (key for key in self.counts if key[0] == topic)
        return sorted(keys, key=lambda key: (-self.counts[key], key))

    def of(self, keys: list[Key]) -> Count:
        examples = [self._examples[key] for key in keys if key in self._examples]
        first = min(examples, key=lambda it: it[:2])[2] if examples else None
        return Count(count=sum(self.counts[key] for key in keys), example=first)


def _weight(finding: Finding, total: _Total) -> float:
    """In missions, a failure at the one task that was tried weighs no more than any lost task."""
    held = total.counts["chances", TASKS_HELD, ""]
    of_tasks = held and not finding.drill and finding.fault not in UNITS
    return finding.count / (held if of_tasks else finding.out_of)


def _task_counts(total: _Total, tasks: list[str]) -> TaskCounts:
    def over_tasks(topic: str, *rest: str) -> Count:
        return total.of([(topic, task, *rest) for task in tasks])

    successes, landed = over_tasks("succeeded"), over_tasks("landed")
    failures = {cause: it for cause in CAUSES if (it := over_tasks("failed", cause)).count}
    return TaskCounts(
        seen=over_tasks("seen").count,
        tried=over_tasks("tried").count,
        finished=over_tasks("finished").count,
        untried=over_tasks("untried"),
        tries=sum(it.count for it in (successes, landed, *failures.values())),
        successes=successes,
        landed=landed,
        failures=failures,
    )


def _mission(total: _Total) -> MissionCounts:
    def shares(parts: dict[str, Count]) -> dict[str, Share]:
        whole, episodes = sum(it.count for it in parts.values()) or 1, total.counts["missions",]
        return {
            name: Share(**dict(it), share=it.count / whole, per_episode=it.count / episodes)
            for name, it in parts.items()
        }

    kinds = [name for name in FAMILY_OF if name in MISSION_TASKS]
    return MissionCounts(
        tasks=shares({it: total.of([("fate", it, kind) for kind in kinds]) for it in FATES}),
        kinds={kind: {it: total.counts["fate", it, kind] for it in FATES} for kind in kinds},
        turns=shares({use: total.of([("use", use)]) for use in USES}),
    )


def _endings(total: _Total, drills: list[str]) -> dict[str, Count]:
    names = (ending.name.lower() for ending in Ending)
    counts = {name: total.of([("ending", drill, name) for drill in drills]) for name in names}
    return {name: it for name, it in counts.items() if it.count}


def _losses(total: _Total, drill: str) -> dict[str, Count]:
    return {key[2]: total.of([key]) for key in total.keys("lost") if key[1] == drill}


def _lost_drills(
    endings: dict[str, dict[str, Count]], losses: dict[str, dict[str, Count]]
) -> Iterator[Finding]:
    """Judge each drill alone, or wins at the rest of its family would hide it."""
    for drill in DRILLS:
        reasons = {key: it.count for key, it in losses[drill.name].items()}
        ended = sum(it.count for it in endings[drill.name].values())
        if reasons and (lost := sum(reasons.values())) >= ended * COMMON:
            fault, commonest = next(iter(losses[drill.name].items()))
            yield Finding(
                count=lost,
                example=commonest.example,
                fault=fault,
                family=drill.family,
                drill=drill.name,
                out_of=ended,
                text=loss_text(drill.name, reasons, ended),
            )


def _common_faults(total: _Total) -> Iterator[Finding]:
    for key in total.keys("fault"):
        _, fault, family = key
        found, chances = total.of([key]), total.counts["chances", UNITS.get(fault, TRIED), family]
        if is_common(fault, found.count, chances) or _leads_many_causes(total, key):
            seat = found.example.seat if found.example else 0
            text = finding_text(fault, family, found.count, chances, seat)
            yield Finding(**dict(found), fault=fault, family=family, out_of=chances, text=text)


def _leads_many_causes(total: _Total, key: Key) -> bool:
    """A family that mostly fails is named, though no one cause be common."""
    family = key[2]
    causes = [it for it in total.keys("fault") if it[2] == family and it[1] not in UNITS]
    unfinished = total.of(causes).count
    return causes[:1] == [key] and unfinished >= total.counts["chances", TRIED, family] * MOSTLY
