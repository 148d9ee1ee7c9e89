"""Plays the arms of a run into result folders that resume.

An arm is one team under one set of settings. An `eval` has one, an ablation has one for each
condition, and the drill suite has one for each drill under each condition.
"""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from craftworld.documents import Document, first_difference
from craftworld.errors import UserError
from craftworld.evaluation.batch import Job, Played, play_jobs
from craftworld.evaluation.batched import batches
from craftworld.evaluation.episode import Episode, episode_key, participant
from craftworld.evaluation.folder import (
    PARTIAL,
    RESULT_FILES,
    SUMMARY,
    ResultFolder,
    condition_path,
    forget_earlier,
    set_aside,
)
from craftworld.evaluation.partial import Partial, partial_score
from craftworld.evaluation.players import Paused
from craftworld.evaluation.summary import Summary, setup, summarise
from craftworld.evaluation.teams import Team
from craftworld.files import write_atomically, write_json
from craftworld.replay import episode_path, find_replays, read_record
from craftworld.replay.record import Header, Record
from craftworld.replay.verify import verify_record
from craftworld.settings import Settings

Result = TypeVar("Result", bound=Document)
Progress = Callable[[int, str], None]  # given the episodes just finished, and a note
WHOLE_FOLDER = "."  # the name of the arm of an `eval`


class Arm(NamedTuple):
    """One team under one set of settings."""

    team: Team
    settings: Settings


def play_arms(
    command: str,
    whole: Arm,
    arms: Mapping[str, Arm],
    seeds: Sequence[int],
    conclude: Callable[[dict[str, Summary]], Result],
    out: Path | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    fixed: Mapping[str, Any] | None = None,
) -> Result:
    """Play every arm on every seed, apart from what `out` holds already, and return the result.

    Args:
        command: "eval", "ablate" or "drills", which names the result's file.
        whole: the team and settings as the user gave them. A resumed run must repeat them.
        arms: what to play, by the name of its folder within `out`.
        seeds: the worlds.
        conclude: makes the result from each arm's summary.
        out: the result folder, if the results are to be kept.
        jobs: how many episodes to play at once.
        progress: is told how the run goes.
        fixed: anything else that a resumed run must repeat, as JSON values.
    """
    out = out and Path(out).absolute()  # as an agent may change the working directory
    kept = {name: _Episodes(arm, out and condition_path(out, name)) for name, arm in arms.items()}
    identity = {"command": command, **_setup(whole), "seed": seeds[0], **(fixed or {})}
    with _claimed(out, identity, whole.team, kept):
        wanted = {name: episodes.missing(seeds) for name, episodes in kept.items()}
        # Seed by seed, so that a paused run has the same worlds in every arm.
        order = [(name, seed) for seed in seeds for name in arms if seed in wanted[name]]
        if out and order:
            set_aside(out, [it.folder for name, it in kept.items() if wanted[name] and it.folder])
        report = progress or (lambda count, note: None)
        report(len(arms) * len(seeds) - len(order), "")
        steps = 0

        def keep(played: Played) -> None:
            episodes = kept[order[played.job][0]]
            episodes.add(played.record, played.replay)
            report(played.record.complete, "")

        def count_step() -> None:
            nonlocal steps
            steps += 1
            report(0, f"{steps:,} steps")

        todo = [kept[name].job(seed) for name, seed in order]
        try:
            play_jobs(todo, keep, at_once=jobs, replays=bool(out), on_step=count_step)
        except Paused as pause:
            pause.partial = _pause(kept, seeds, whole.settings.max_steps, out)
            raise
        summaries = {name: episodes.conclude() for name, episodes in kept.items()}
        result = conclude(summaries)
        if out:
            write_json(out / RESULT_FILES[command], result.to_json())
            (out / PARTIAL).unlink(missing_ok=True)
            forget_earlier(out)
        return result


class _Episodes:
    """The furthest that one arm has come in each world, in its folder or else in memory."""

    def __init__(self, arm: Arm, folder: Path | None):
        self.arm, self.folder = arm, folder
        self.setup = _setup(arm)
        self.first_max_steps: int | None = None  # the limit that an extended run began with
        self.headers: dict[int, Header] = {}
        self._records: dict[int, Record] = {}

    def missing(self, seeds: Sequence[int]) -> set[int]:
        """Read what an earlier start left, and return the seeds that are still to be played."""
        if self.folder:
            self._load(self.folder, seeds)
        # A batch's episodes share their random draws, so it is played whole or not at all.
        unfinished = (
            batch
            for batch in batches(seeds, self.arm.team.batch)
            if not all(map(self._is_finished, batch))
        )
        return {seed for batch in unfinished for seed in batch}

    def job(self, seed: int) -> Job:
        key = episode_key(self.arm.settings, seed, self.first_max_steps)
        return Job(*self.arm, seed, key, self.folder)

    def add(self, record: Record, replay: bytes | None) -> None:
        self._require_setup(record, "the team changed during the run")
        earlier = self.headers.get(record.seed)
        if earlier and not record.complete and record.steps <= earlier.steps:
            return
        if self.folder and replay:
            write_atomically(episode_path(self.folder, record.seed), replay)
        elif self.arm.team.concurrent:  # other teams seldom pause, and play far more steps
            self._records[record.seed] = record.without_reasoning()
        self.headers[record.seed] = record.header

    def readable(self) -> dict[int, Header]:
        """Return the headers of the episodes that `read` can give."""
        return self.headers if self.folder else {s: it.header for s, it in self._records.items()}

    def read(self, seed: int) -> Record:
        return read_record(episode_path(self.folder, seed)) if self.folder else self._records[seed]

    def has_finished(self, seeds: Sequence[int]) -> bool:
        return all(map(self._is_finished, seeds))

    def conclude(self) -> Summary:
        summary = summarise(self.headers.values(), self.arm.team.context.label)
        if self.folder:
            write_json(self.folder / SUMMARY, summary.to_json())
        return summary

    def _is_finished(self, seed: int) -> bool:
        header = self.headers.get(seed)
        return header is not None and header.complete and header.settings == self.arm.settings

    def _load(self, folder: Path, seeds: Sequence[int]) -> None:
        """Each episode is re-simulated before it is believed."""
        wanted = {episode_path(folder, seed): seed for seed in seeds}
        found = find_replays(folder / "episodes")
        for path in found:
            if path not in wanted:
                raise UserError(
                    f"{folder} holds {len(found)} episodes, and {path.stem} is not among the "
                    f"{len(seeds)} asked for: raise --episodes, or change --out"
                )
        for path in found:
            try:
                record = read_record(path)
                if record.seed != wanted[path]:
                    raise UserError(f"{path} is not the episode of that seed")
                self._require_setup(record, f"{path} is from another run")
                verify_record(record, path)
            except UserError as error:
                raise UserError(f"{error}; delete it to play that episode again") from None
            if self._stands(record):
                self.headers[record.seed] = record.header

    def _stands(self, record: Record) -> bool:
        team = self.arm.team
        if team.sequential or not team.context.wants_rehearsal():
            return True
        return Episode(*self.job(record.seed), rehearsal=True).rehearse(record)

    def _require_setup(self, record: Record, cause: str) -> None:
        """The record's limit may be lower than the arm's, as a run can be extended."""
        played = setup(record.settings, record.header.players)
        played["settings"]["max_steps"] = max(
            record.settings.max_steps, self.arm.settings.max_steps
        )
        if difference := first_difference(played, self.setup):
            raise UserError(f"{cause}: {difference}")


@contextmanager
def _claimed(
    out: Path | None, identity: dict[str, Any], team: Team, kept: Mapping[str, _Episodes]
) -> Iterator[None]:
    """Lock the run's folders."""
    if out is None:
        yield
        return
    # A drill's prompt names its limit, so there a new limit would mean new calls.
    is_drill = any(episodes.arm.settings.drill for episodes in kept.values())
    unwilling = (it for it in team.players if is_drill and it.journalled)
    fixed = next((player.name for player in unwilling), None)
    claim = functools.partial(ResultFolder, extends=True)
    with ExitStack() as stack:
        top = stack.enter_context(
            claim(out, identity, fingerprint=team.fingerprint, fixed_by=fixed)
        )
        # A study's runs share one client, whose counts belong in the study's own folder.
        is_own = team.context.out in (None, out) or (
            team.context.is_spare and team.context.out not in out.parents
        )
        stack.enter_context(top.noting_usage(team.context.usage if is_own else dict))
        for episodes in kept.values():
            episodes.first_max_steps = top.first_max_steps
            if episodes.folder and episodes.folder != out:
                own = {"command": "eval", **episodes.setup, "seed": identity["seed"]}
                inner = claim(episodes.folder, own, first_max_steps=top.first_max_steps)
                stack.enter_context(stack.enter_context(inner).noting_usage(dict))
        yield


def _pause(
    kept: Mapping[str, _Episodes], seeds: Sequence[int], max_steps: int, out: Path | None
) -> Partial | None:
    """Write the summaries of the arms that have finished, and the partial score of the run."""
    for episodes in kept.values():
        if episodes.has_finished(seeds):
            episodes.conclude()
    headers = {name: episodes.readable() for name, episodes in kept.items()}
    partial = partial_score(headers, seeds, max_steps, lambda name, seed: kept[name].read(seed))
    if out and partial:
        write_json(out / PARTIAL, partial.to_json())
    return partial


def _setup(arm: Arm) -> dict[str, Any]:
    players = arm.team.seated(arm.settings.num_agents)
    described = {player: participant(player) for player in players}
    return setup(arm.settings, [described[player] for player in players])
