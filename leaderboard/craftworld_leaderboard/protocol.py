"""What a submission's runs must have in common with everyone else's."""

from collections.abc import Sequence

from craftworld.documents import first_difference
from craftworld.evaluation.checking import refuse_doubles
from craftworld.evaluation.summary import Summary, seeds_text, setup
from craftworld.replay.verify import Mismatch
from craftworld.settings import DIFFICULTIES, PROTOCOL_SEEDS, Settings


def check_run(run: Summary, name: object) -> None:
    """Require the default settings at a named difficulty, and exactly the protocol's seeds."""
    settings = run.settings
    if settings.difficulty not in DIFFICULTIES:
        levels = ", ".join(DIFFICULTIES)
        raise _breach(name, f"its difficulty is {settings.difficulty}, not one of {levels}")
    standard = Settings.of(difficulty=settings.difficulty, communication=settings.communication)
    if difference := first_difference(settings.model_dump(), standard.model_dump()):
        raise _breach(name, f"its {difference}")
    refuse_doubles(run.seeds, name)
    for seed in sorted(set(run.seeds).symmetric_difference(PROTOCOL_SEEDS))[:1]:
        fault = "is missing from" if seed in PROTOCOL_SEEDS else "is not among"
        raise _breach(name, f"seed {seed} {fault} the {seeds_text(PROTOCOL_SEEDS)} required")


def check_runs(runs: Sequence[Summary], name: object) -> None:
    """Require one `full` run at each difficulty, and the same players in its ablations."""
    labels = [run_label(run) for run in runs]
    full = {run.settings.difficulty: run for run in runs if run.settings.communication == "full"}
    for run, label in zip(runs, labels, strict=True):
        check_run(run, f"{name}: {label}")
        if labels.count(label) > 1:
            raise _breach(name, f"it holds the run {label} twice")
        talking = full.get(run.settings.difficulty)
        if talking is None:
            raise _breach(name, f"{label} has no run with full communication to pair with")
        ablated, whole = (setup(talking.settings, it.players) for it in (run, talking))
        if difference := first_difference(ablated, whole):
            raise _breach(name, f"in {label}, {difference} as in {run_label(talking)}")


def run_label(run: Summary) -> str:
    return f"{run.settings.difficulty}/{run.settings.communication}"


def _breach(name: object, cause: str) -> Mismatch:
    return Mismatch(f"{name} breaks the protocol: {cause}")
