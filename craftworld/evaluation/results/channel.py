"""Checks that a condition which takes the channel away really did."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import special

from craftworld.evaluation.results.summary import Summary, setup
from craftworld.replay.record import Record
from craftworld.replay.recorder import Recorder
from craftworld.replay.simulate import resimulate
from craftworld.replay.tries import Result, TryFinder
from craftworld.replay.verify import Mismatch
from craftworld.rules import ACHIEVEMENTS, TASKS
from craftworld.rules.constants import RUNES
from craftworld.rules.observation import as_records
from craftworld.settings import SHUFFLED, Settings

FALSE_ALARMS = 1e-6  # the chance that an honest team's condition is called a leak, at most
MOST_EXAMINED = 200  # worlds of each task, which are plenty
_WITHOUT_CHANNEL = ("none", "noise", "drop:1", SHUFFLED)  # scrambled still carries timing
_OF_SECRETS = {row.name for row in ACHIEVEMENTS if row.family == "information"}
_RIGHT = (Result.ANSWERED, Result.FINISHED)
# A knower may leave whenever the answer is not an agreed one, so that counts as a wrong guess.
_WRONG = (Result.WRONG, Result.KNOWER_LEFT)

Read = Callable[[Any, int], Record]  # gives the record of a run's episode on a seed


class Leak(Mismatch):
    """Secrets passed between seats that had no channel."""

    status = 1


def lacks_channel(settings: Settings) -> bool:
    """Return whether nothing that a seat knows can reach a teammate under `settings`."""
    return settings.communication in _WITHOUT_CHANNEL


def donor_seed(seeds: Sequence[int], seed: int) -> int:
    """Return the world whose talk is heard in the world `seed` under `shuffled`.

    It is the one before among `seeds`, so that more worlds can be added. The first has the second.
    """
    return seeds[abs(seeds.index(seed) - 1)]


def check_channel(runs: Iterable[Summary], read: Read, name: object) -> None:
    """Refuse finished `runs` of one team if a muted one leaks, or a shuffled one is not shuffled.

    An error begins with `name`.
    """
    runs = list(runs)
    for run in (run for run in runs if run.settings.communication == SHUFFLED):
        wanted = setup(run.settings.model_copy(update={"communication": "full"}), run.players)
        for talking in (it for it in runs if setup(it.settings, it.players) == wanted):
            _require_shuffled(run, talking, read, name)
    conditions: dict[tuple[str, object], list[Summary]] = {}
    for run in (run for run in runs if lacks_channel(run.settings)):
        conditions.setdefault((run.settings.communication, run.settings.difficulty), []).append(run)
    for (condition, _), muted in conditions.items():
        _refuse_leak(muted, read, f"{name}: the condition {condition}")


def guesses(record: Record) -> Mapping[bool, int]:
    """Return how many secrets of an episode were answered rightly (True) and wrongly (False)."""
    recorder = Recorder(record.settings, record.seed)
    frames = as_records(
        np.stack([recorder.game.observations for _ in resimulate(record, recorder)])
    )
    tries = TryFinder().add(frames[:-1], frames[1:], 1) if record.steps else []
    results = [it.result for it in tries if TASKS[it.task].family == "information"]
    return {True: sum(map(results.count, _RIGHT)), False: sum(map(results.count, _WRONG))}


def _refuse_leak(runs: Sequence[Summary], read: Read, name: str) -> None:
    examined = [(run, it) for run in runs for it in run.episodes[:MOST_EXAMINED]]
    if not any(_OF_SECRETS.intersection(it.achievements) for _, it in examined):
        return  # no score has gained from a secret
    counts = [guesses(read(run, it.seed)) for run, it in examined]
    right, wrong = (sum(it[was_right] for it in counts) for was_right in (True, False))
    if right and special.bdtrc(right - 1, right + wrong, 1 / len(RUNES)) <= FALSE_ALARMS:
        raise Leak(
            f"{name} is a leak, so it has no effect to report: with no channel, {right} of "
            f"{right + wrong} secrets were answered rightly, where chance gives 1 in {len(RUNES)}. "
            "The seats share something, such as a global, a class attribute, a file or a "
            "client's memory"
        )


def _require_shuffled(run: Summary, talking: Summary, read: Read, name: object) -> None:
    if run.seeds != talking.seeds or len(run.seeds) < 2:
        raise Mismatch(f"{name}: shuffled needs the same two or more worlds as full")
    seeds = run.seeds
    for seed in seeds:
        record, donor = read(run, seed), read(talking, donor_seed(seeds, seed))
        if not np.array_equal(record.signals, donor.signals[np.arange(record.steps) % donor.steps]):
            raise Mismatch(f"{name}: shuffled episode {seed} lacks the signals of {donor.seed}")
