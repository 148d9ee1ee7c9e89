"""Which runs may be submitted: those that were played exactly as everyone else's were.

A run is one team's episodes under one set of settings. It belongs to a budget: the missions, the
full game, the sprint (the full game's first 1,000 steps), or the drills at level 5 or 0. A suite
has a run for each of its tasks. A trained method may repeat its runs, once for each training seed.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, ClassVar, Literal, Self

from pydantic import Field

from craftworld.documents import first_difference
from craftworld.evaluation.results.checking import refuse_doubles
from craftworld.evaluation.results.suite import DRILL_SUITE, MISSION_SUITE, Kind
from craftworld.evaluation.results.summary import NO_MESSAGES, Summary, nonstandard, seeds_text
from craftworld.evaluation.sprint import SPRINT_STEPS
from craftworld.replay.verify import Mismatch
from craftworld.settings import (
    DEFAULT_DRILL_LEVEL,
    DIFFICULTIES,
    PROTOCOL_SEEDS,
    SUITE_SEEDS,
    Settings,
)
from craftworld_leaderboard.training import policies_of

Budget = Literal["signals", "missions", "full", "sprint", "drills", "drills-0"]
BUDGETS: dict[Budget, str] = {
    "signals": "Missions with signals alone",
    "missions": "Missions with text",
    "full": "Full game",
    "sprint": "Sprint",
    "drills": "Drills",
    "drills-0": "Drills at level 0",
}
SUITE_OF: dict[Budget, Kind] = {
    "signals": MISSION_SUITE,
    "missions": MISSION_SUITE,
    "drills": DRILL_SUITE,
    "drills-0": DRILL_SUITE,
}
FULL_STEPS = Settings.of().max_steps


class Run(Summary):
    """A run in a submission."""

    later_fields: ClassVar[tuple[str, ...]] = (*Summary.later_fields, "repeat")

    repeat: int = Field(0, ge=0)  # which of the entry's training seeds played it

    @classmethod
    def of(cls, summary: Summary, repeat: int = 0) -> Self:
        """Return `summary` as this `repeat` of its run."""
        return cls.model_validate(dict(summary) | {"repeat": repeat})


def budget_of(run: Summary) -> Budget:
    """Return the budget that `run` was played for. Any mission's is "missions"."""
    settings = run.settings
    if settings.task:
        return "missions" if settings.mission else "drills" if settings.drill_level else "drills-0"
    return "sprint" if settings.max_steps == SPRINT_STEPS else "full"


def condition_of(run: Summary) -> str:
    """Return the communication setting of `run`, or NO_MESSAGES."""
    communication = run.settings.communication
    return NO_MESSAGES if run.signals_alone and communication == "full" else communication


def run_label(run: Run, condition: str | None = None, task: str | None = None) -> str:
    """Return the name of `run` in a submission, such as `hard/none` or `hard/full/boulder`.

    A later training seed's is `hard-repeat1/none`. Given a `condition` or a `task`, return the name
    of the run that differs from it in those.
    """
    settings = run.settings
    level = "level-0" if budget_of(run) == "drills-0" else None
    top = str(settings.difficulty) + f"-repeat{run.repeat}" * bool(run.repeat)
    parts = top, condition or condition_of(run), level, task or settings.task
    return "/".join(filter(None, parts))


def check_run(run: Summary, name: object) -> None:
    """Refuse `run` unless it is finished, and has its budget's settings and seeds.

    `name` says in the error which run is meant.
    """
    settings, budget = run.settings, budget_of(run)
    if run.partial:
        raise _breach(name, "it is a partial result, and must first be played to its end")
    if settings.difficulty not in DIFFICULTIES:
        levels = ", ".join(DIFFICULTIES)
        raise _breach(name, f"its difficulty is {settings.difficulty}, not one of {levels}")
    standard = Settings.of(
        difficulty=settings.difficulty,
        communication=settings.communication,
        drill=settings.drill,
        drill_level=0 if budget == "drills-0" else DEFAULT_DRILL_LEVEL,
        mission=settings.mission,
        max_steps=SPRINT_STEPS if budget == "sprint" else FULL_STEPS,
    )
    if difference := first_difference(dict(settings), dict(standard)):
        sprint = budget == "full" and difference.startswith("max_steps")
        others = f", or {SPRINT_STEPS} for a sprint" * sprint + ", or 0" * ("level" in difference)
        raise _breach(name, f"its {difference}{others}")
    refuse_doubles(run.seeds, name)
    required = SUITE_SEEDS if budget in SUITE_OF else PROTOCOL_SEEDS
    for seed in sorted(set(run.seeds).symmetric_difference(required))[:1]:
        fault = "is missing from" if seed in required else "is not among"
        remedy = "play it with the default --episodes and --seed"
        if kind := SUITE_OF.get(budget):
            remedy = (
                f"an entry plays all the {kind.name}, as `craftworld {kind.name}` does by default"
            )
        raise _breach(name, f"seed {seed} {fault} the {seeds_text(required)} required: {remedy}")


def check_runs(runs: Sequence[Run], name: object) -> None:
    """Refuse the `runs` of the submission called `name` unless each and all follow the protocol.

    Every run needs one with full communication beside it, played by the same team, and a task of
    a suite needs all the others. Missions may instead be played muted alone.
    """
    for run in runs:
        check_run(run, f"{name}: {run_label(run)}")
    games = [run for run in runs if not run.settings.task]
    sprinted = {run.settings.difficulty for run in games if budget_of(run) == "sprint"}
    for run in games:
        if budget_of(run) == "full" and run.settings.difficulty in sprinted:
            raise _breach(
                name,
                f"on {run.settings.difficulty} it holds both a sprint and a full run: leave out "
                "the sprint, as a full run also gets a sprint score",
            )
    by_label: dict[str, Run] = {}
    for run in runs:
        if by_label.setdefault(run_label(run), run) is not run:
            remedy = "leave one out, or give --training-seeds if they are those of one method"
            raise _breach(name, f"it holds the run {run_label(run)} twice: {remedy}")
    for run in runs:
        if run.settings.task:
            _check_suite(run, by_label, name)
        _check_same_team(run, _reference(run, by_label, name), name)
    _check_repeats(runs, name)


def _check_repeats(runs: Sequence[Run], name: object) -> None:
    """Require each training seed to play all the runs of its table, with a policy of its own."""
    alike: dict[str, list[Run]] = {}
    counts: dict[object, int] = {}
    for run in runs:
        alike.setdefault(run_label(Run.of(run)), []).append(run)
        table = budget_of(run), run.settings.difficulty
        counts[table] = max(counts.get(table, 1), run.repeat + 1)
    for label, repeats in alike.items():
        count = counts[budget_of(repeats[0]), repeats[0].settings.difficulty]
        if len(repeats) != count:
            cause = f"only {len(repeats)} of its {count} training seeds played {label}"
            raise _breach(name, f"{cause}: give each the same --conditions")
        for first, second in combinations(repeats, 2):
            if reason := _why_not_two_seeds(first, second):
                pair = f"{run_label(first)} and {run_label(second)}"
                raise _breach(name, f"{pair} are not two training seeds of one method: {reason}")


def _why_not_two_seeds(first: Run, second: Run) -> str | None:
    tracks = {player.track for run in (first, second) for player in run.players}
    if tracks not in ({"marl"}, {"custom"}):
        return "only trained policies and your own agents have training seeds"
    ones, others = policies_of(first.players), policies_of(second.players)
    if len(ones) != len(others):
        return "they have different numbers of policies"
    for one, other in zip(ones, others, strict=True):
        if one.seeds == other.seeds:
            return f"both have the training seed {', '.join(map(str, one.seeds[-1:]))}"
        if difference := first_difference(other.method, one.method, "recipe"):
            return difference
    # Nothing but their play tells apart two runs of a user's own agent.
    if not ones and (first.players, first.episodes) == (second.players, second.episodes):
        return "their episodes are the same"
    return None


def _check_suite(run: Run, by_label: dict[str, Run], name: object) -> None:
    kind = SUITE_OF[budget_of(run)]
    if missing := [it for it in kind.tasks if run_label(run, task=it) not in by_label]:
        raise _breach(
            name,
            f"the {kind.name} of {run_label(run).rpartition('/')[0]} lack {', '.join(missing)}: "
            f"play all {len(kind.tasks)} with `craftworld {kind.name}`, without --only",
        )


def _reference(run: Run, by_label: dict[str, Run], name: object) -> Run:
    """Return the ranked run, whose team `run` must have."""
    first = SUITE_OF[budget_of(run)].tasks[0] if run.settings.task else None
    may_be_alone = run.settings.mission and condition_of(run) == "none"
    ranked = ("full", NO_MESSAGES, "none") if may_be_alone else ("full", NO_MESSAGES)
    for label in (run_label(run, condition, first) for condition in ranked):
        if label in by_label:
            return by_label[label]
    raise _breach(name, f"{run_label(run)} has no run with full communication to pair with")


def _check_same_team(run: Run, reference: Run, name: object) -> None:
    if difference := first_difference(_team(run), _team(reference)):
        cause = f"in {run_label(run)}, {difference} as in {run_label(reference)}"
        by_mission = run.settings.mission != reference.settings.mission
        remedy = ": for a policy for each mission, play checkpoint:PATH with {mission} in PATH"
        raise _breach(name, cause + remedy * by_mission)


def _team(run: Summary) -> dict[str, Any]:
    players = [it.model_dump(mode="json", exclude={"statistics"}) for it in run.players]
    if not run.settings.mission:
        return {"team": run.team, "players": players}
    # Missions differ in their seats, and a model's prompt differs between the two channels.
    for player, seat in zip(players, run.players, strict=True):
        departures = nonstandard([seat.model_copy(update={"statistics": {}})], in_mission=True)
        player["details"] |= {"prompt_hash": None, "nonstandard": departures}
    return {"team": run.team, "players": players[:1] if players[1:] == players[:-1] else players}


def _breach(name: object, cause: str) -> Mismatch:
    return Mismatch(f"{name} breaks the protocol: {cause}")
