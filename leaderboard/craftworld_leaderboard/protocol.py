"""Which runs may be submitted: those that were played exactly as everyone else's were.

A run is one team's episodes under one set of settings. It belongs to one of three budgets: the
full game, the sprint (the full game's first 1,000 steps) or the drills (a run for each drill).
"""

from collections.abc import Sequence
from typing import Literal

from craftworld.documents import first_difference
from craftworld.evaluation.checking import refuse_doubles
from craftworld.evaluation.drills import SUITE_SEEDS
from craftworld.evaluation.sprint import SPRINT_STEPS
from craftworld.evaluation.summary import Summary, seeds_text, setup
from craftworld.replay.verify import Mismatch
from craftworld.rules.drills import DRILLS
from craftworld.settings import DIFFICULTIES, PROTOCOL_SEEDS, Settings

Budget = Literal["full", "sprint", "drills"]
BUDGETS: dict[Budget, str] = {"full": "Full game", "sprint": "Sprint", "drills": "Drills"}
FULL_STEPS = Settings.of().max_steps


def budget_of(run: Summary) -> Budget:
    """Return the budget that `run` was played for, judging by its settings."""
    if run.settings.drill:
        return "drills"
    return "sprint" if run.settings.max_steps == SPRINT_STEPS else "full"


def run_label(run: Summary) -> str:
    """Return the name of `run` in a submission, such as `hard/none` or `hard/full/boulder`."""
    settings = run.settings
    return "/".join(
        filter(None, (str(settings.difficulty), settings.communication, settings.drill))
    )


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
        max_steps=SPRINT_STEPS if budget == "sprint" else FULL_STEPS,
    )
    if difference := first_difference(dict(settings), dict(standard)):
        sprint = budget == "full" and difference.startswith("max_steps")
        raise _breach(name, f"its {difference}" + f", or {SPRINT_STEPS} for a sprint" * sprint)
    refuse_doubles(run.seeds, name)
    required = SUITE_SEEDS if budget == "drills" else PROTOCOL_SEEDS
    for seed in sorted(set(run.seeds).symmetric_difference(required))[:1]:
        fault = "is missing from" if seed in required else "is not among"
        raise _breach(name, f"seed {seed} {fault} the {seeds_text(required)} required")


def check_runs(runs: Sequence[Summary], name: object) -> None:
    """Refuse the `runs` of the submission called `name` unless each and all follow the protocol.

    Every run needs one with full communication beside it, played by the same team, and every drill
    needs the other eleven.
    """
    for run in runs:
        check_run(run, f"{name}: {run_label(run)}")
    games = [run for run in runs if not run.settings.drill]
    sprinted = {run.settings.difficulty for run in games if budget_of(run) == "sprint"}
    for run in games:
        if budget_of(run) == "full" and run.settings.difficulty in sprinted:
            raise _breach(
                name,
                f"on {run.settings.difficulty} it holds both a sprint and a full run: leave out "
                "the sprint, as a full run also gets a sprint score",
            )
    by_label: dict[str, Summary] = {}
    for run in runs:
        if by_label.setdefault(run_label(run), run) is not run:
            raise _breach(name, f"it holds the run {run_label(run)} twice")
    for run in runs:
        if run.settings.drill:
            _check_suite(run, by_label, name)
        _check_same_team(run, _reference(run, by_label, name), name)


def _check_suite(run: Summary, by_label: dict[str, Summary], name: object) -> None:
    suite = run_label(run).rpartition("/")[0]
    if missing := [it.name for it in DRILLS if f"{suite}/{it.name}" not in by_label]:
        raise _breach(
            name,
            f"the drills of {suite} lack {', '.join(missing)}: "
            f"play all {len(DRILLS)} with `craftworld drills`, without --only",
        )


def _reference(run: Summary, by_label: dict[str, Summary], name: object) -> Summary:
    """Return the run with full communication whose team `run` must have."""
    label = f"{run.settings.difficulty}/full" + f"/{DRILLS[0].name}" * bool(run.settings.drill)
    if label not in by_label:
        raise _breach(name, f"{run_label(run)} has no run with full communication to pair with")
    return by_label[label]


def _check_same_team(run: Summary, reference: Summary, name: object) -> None:
    found, wanted = (setup(reference.settings, it.players) for it in (run, reference))
    if difference := first_difference(found, wanted):
        raise _breach(name, f"in {run_label(run)}, {difference} as in {run_label(reference)}")


def _breach(name: object, cause: str) -> Mismatch:
    return Mismatch(f"{name} breaks the protocol: {cause}")
