"""One training run: resumed or begun, evaluated as it goes, and saved until it stops."""

import gc
import math
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os.path import lexists
from pathlib import Path

from craftworld.documents import first_difference
from craftworld.errors import UserError
from craftworld.evaluation.results.folder import RUN, ResultFolder, Run, read_document
from craftworld.printable import complain
from craftworld.settings import Settings
from craftworld_baselines.rllib.config import NetworkSettings, TrainConfig
from craftworld_baselines.rllib.learning.checks import check_network
from craftworld_baselines.rllib.learning.episodes import FIGURES, errors, successes, summarise
from craftworld_baselines.rllib.networks.catalogue import Classes, new_network
from craftworld_baselines.rllib.planning import Resources
from craftworld_baselines.rllib.policies.fingerprints import rules_fingerprint
from craftworld_baselines.rllib.policies.snapshot import (
    POLICY_FILE,
    STATE_FILE,
    Header,
    Point,
    Snapshot,
    Stage,
    load_state,
)
from craftworld_baselines.rllib.policies.warm_start import inherited_stages
from craftworld_baselines.rllib.runs.metrics import METRICS_FILE
from craftworld_baselines.rllib.runs.reporting import reporting

CURVE_FILE = "curve.png"
DRAFTS = f".{'[0-9a-f]' * 32}.tmp"  # what a kill in the middle of a save leaves
LONGEST_UNEVALUATED = 10**7  # world steps


def train(
    config: TrainConfig,
    resources: Resources,
    out: Path,
    origin: Path | None = None,
    own: Classes = (),
) -> Header:
    """Train under `config` until its schedule ends or `resources.stop_at`, in the folder `out`.

    A run that `out` already holds is resumed. Otherwise it starts from the state at `origin`, or
    from scratch. Ctrl-C saves, then raises KeyboardInterrupt. `own` holds the class of the
    network, if that is the user's.
    """
    identity = {"command": "train", **config.flat(), "from": origin and str(origin.resolve())}
    _refuse_changed_settings(config, out)
    inherited_stages(config)  # so that a bad warm start leaves no folder
    if own:
        check_network(new_network(config, own))
    with ResultFolder(out, identity):
        for draft in out.glob(DRAFTS):
            draft.unlink()
        goal = min(config.steps, resources.stop_at or config.steps)
        state = _starting_state(config, out, origin, goal, own)
        if state and resources.label:
            state = replace(
                state, header=state.header.model_copy(update={"label": resources.label})
            )
        if state and state.header.steps >= goal:
            complain(f"nothing to do: {state.header.steps:,} steps are trained already")
            _save(state, out)
            return state.header
        return _run(config, resources, out, state, goal, own)


def _refuse_changed_settings(config: TrainConfig, out: Path) -> None:
    """run.json leaves later settings out at their defaults, which its folder would call None."""
    if not (lexists(out / RUN) and any(lexists(out / it) for it in (STATE_FILE, METRICS_FILE))):
        return
    before = read_document(Run, out / RUN).identity
    for model in (TrainConfig, Settings):
        before = {name: model.model_fields[name].default for name in model.later_fields} | before
    now = config.every_setting()
    if difference := first_difference({name: before.get(name) for name in now}, now):
        raise UserError(
            f"{out} holds another run, whose {difference}: "
            "repeat that run to resume it, or change --out"
        )


def _starting_state(
    config: TrainConfig, out: Path, origin: Path | None, goal: int, own: Classes
) -> Snapshot | None:
    if (out / STATE_FILE).exists():
        state = load_state(out, own)
        if state.header.recipe != config:
            raise UserError(f"{out / STATE_FILE} belongs to another run: give it to --from instead")
        if state.header.rules_fingerprint != rules_fingerprint():
            raise UserError(
                f"{out} was trained on rules that play differently from these: "
                "to go on all the same, give it to --from with a new --out"
            )
        return state
    if (out / POLICY_FILE).exists():
        raise UserError(f"{out} holds a policy but no {STATE_FILE} to resume: change --out")
    return _adopted(load_state(origin, own), config, goal) if origin else None


def _adopted(state: Snapshot, config: TrainConfig, goal: int) -> Snapshot:
    """Put another run's state under `config`, on record if that or the rules differ."""
    old = state.header
    before, after = old.recipe.every_setting(), config.every_setting()
    for name in ("algorithm", "preset", "signals", *NetworkSettings.model_fields):
        if before[name] != after[name]:
            raise UserError(
                f"--from has {name} {before[name]!r}, which cannot change to {after[name]!r}"
            )
    if old.steps >= goal:  # its weights would be saved under settings that they never met
        flag = "--steps" if old.steps >= config.steps else "--stop-at"
        raise UserError(f"--from has trained {old.steps:,} steps already: raise {flag} above that")
    earlier = old.earlier
    if old.rules_fingerprint != rules_fingerprint():
        complain("warning: --from was trained on rules that play differently from these")
    if (old.recipe, old.rules_fingerprint) != (config, rules_fingerprint()):
        earlier += (
            Stage(steps=old.steps, recipe=old.recipe, rules_fingerprint=old.rules_fingerprint),
        )
    header = Header(
        recipe=config,
        steps=old.steps,
        curve=old.curve,
        earlier=earlier,
        levels=old.levels,
        inherited=old.inherited,
    )
    return Snapshot(header, state.network, state.optimizer)


def _run(
    config: TrainConfig,
    resources: Resources,
    out: Path,
    state: Snapshot | None,
    goal: int,
    own: Classes,
) -> Header:
    # Imported late, as Ray takes seconds to import.
    from craftworld_baselines.rllib.ray_glue.algorithms import running
    from craftworld_baselines.rllib.ray_glue.cluster import STOP_SIGNALS

    header = (
        state.header
        if state
        else Header(recipe=config, label=resources.label, inherited=inherited_stages(config))
    )
    curve = list(header.curve)
    with (
        running(config, resources, own) as algorithm,
        reporting(out, header, goal) as report,
        _interrupts(STOP_SIGNALS) as interrupted,
    ):

        def is_wanted() -> bool:
            return algorithm.steps >= goal or not interrupted.is_set()

        def evaluate() -> None:
            played = algorithm.evaluation_episodes(is_wanted)
            if not is_wanted():  # a scheduler may leave no time for it
                return
            figures = summarise(config, played)
            scores = {name: figures.get(name) for name in (*FIGURES, "mission_score")}
            spread = {"success": successes(figures), "errors": errors(config, played)}
            curve.append(Point.model_validate({"steps": algorithm.steps, **scores, **spread}))
            report.evaluation(curve[-1], figures)

        if state:
            complain(f"going on from {header.steps:,} steps")
            algorithm.continue_from(state.network, state.optimizer, header.steps, header.levels)
        else:
            evaluate()
        every = resources.evaluate_every or min(math.ceil(config.steps / 10), LONGEST_UNEVALUATED)
        saved, done = time.monotonic(), False
        while not done:
            before = algorithm.steps
            report.iteration(algorithm.train(), algorithm.history.figures)
            if algorithm.steps >= goal or algorithm.steps // every > before // every:
                evaluate()
            done = algorithm.steps >= goal or interrupted.is_set()
            if done or time.monotonic() - saved >= resources.checkpoint_seconds:
                now = {
                    "steps": algorithm.steps,
                    "curve": tuple(curve),
                    "levels": algorithm.history.levels,
                }
                header = header.model_copy(update=now)
                _save(Snapshot(header, algorithm.network(), algorithm.optimizer_state()), out)
                saved = time.monotonic()
    if header.steps < goal:
        complain(f"saved at {header.steps:,} steps: run the same command to go on")
        raise KeyboardInterrupt
    return header


def _save(state: Snapshot, out: Path) -> None:
    """The state goes first: the other two can be made again from it."""
    from craftworld_baselines.rllib.runs.plotting import write_curves  # slow to import

    state.save(out / STATE_FILE)
    Snapshot(state.header, state.network).save(out / POLICY_FILE)
    write_curves([state.header], out / CURVE_FILE)
    gc.collect()  # a figure is megabytes of cycles, and training seldom sets off a full collection


@contextmanager
def _interrupts(stop_signals: Sequence[int]) -> Iterator[threading.Event]:
    """Turn `stop_signals` into a request to stop after this iteration. A second Ctrl-C acts now."""
    requested = threading.Event()

    def request(number: int, _: object) -> None:
        if requested.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        requested.set()

    on_main = threading.current_thread() is threading.main_thread()
    # Under nohup, a closed terminal is no reason to stop.
    is_nohup = (
        signal.getsignal(hangup := getattr(signal, "SIGHUP", signal.SIGINT)) == signal.SIG_IGN
    )
    numbers = [it for it in stop_signals if on_main and not (is_nohup and it == hangup)]
    previous = {number: signal.signal(number, request) for number in numbers}
    try:
        yield requested
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
