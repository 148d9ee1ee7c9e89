"""Many episodes at once: across processes, or on one event loop for teams that wait on I/O."""

import asyncio
import functools
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Awaitable, Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import joblib

from craftworld.errors import UserError
from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.play.lockstep import batches, play_batch
from craftworld.evaluation.play.loop import Loop
from craftworld.evaluation.players import Context, Paused
from craftworld.evaluation.teams.team import Team
from craftworld.replay.record import Record
from craftworld.replay.simulate import replay_bytes
from craftworld.settings import Settings, is_integer

T = TypeVar("T")

CONCURRENT_EPISODES = 8
MOST_CONCURRENT = 1000  # episodes on one event loop, whatever `jobs` asks for
_WORTH_PROCESSES = 6.0  # seconds of work left; starting them takes about two


class Job(NamedTuple):
    """One episode to play. The fields are the arguments of `Episode`."""

    team: Team
    settings: Settings
    seed: int
    key: str | None = None
    folder: Path | None = None
    donor: Record | None = None


class Played(NamedTuple):
    """An episode that has ended, or that a pause has stopped."""

    job: int  # its index in the list of jobs
    record: Record
    replay: bytes | None  # the content of its replay file, if that was wanted


def play_episodes(
    team: Team,
    settings: Settings,
    seeds: Sequence[int],
    jobs: int | None = None,
    on_finish: Callable[[Record], object] | None = None,
) -> list[Record]:
    """Play `team` in the world of each seed, and return the records in that order.

    Nothing is written, and no frames are made. `jobs` is how many to play at once, and
    `on_finish` is given each record as its episode ends.
    """
    records = {}

    def keep(played: Played) -> None:
        records[played.job] = played.record
        if on_finish and played.record.complete:
            on_finish(played.record)

    if pause := play_jobs([Job(team, settings, seed) for seed in seeds], keep, at_once=jobs):
        raise pause
    return [records[index] for index in range(len(seeds))]


def play_jobs(
    jobs: Sequence[Job],
    keep: Callable[[Played], None],
    *,
    at_once: int | None = None,
    replays: bool = False,
    on_step: Callable[[], None] = lambda: None,
) -> Paused | None:
    """Play episodes whose teams share a context, and call `keep` in this process as each ends.

    If the run pauses, `keep` is also given the episodes that were under way, and the pause is
    returned. `at_once` is the command's `--jobs`, and `replays` asks for each one's replay file.
    Only async and batched teams report `on_step`.
    """
    if at_once is not None and not (is_integer(at_once) and at_once >= 1):
        raise UserError(f"bad jobs {at_once!r}: use a whole number from 1")
    if any(job.team.sequential for job in jobs):
        at_once = 1
    running: dict[int, Episode] = {}

    def finish(index: int) -> None:
        keep(_played(index, running.pop(index), replays))

    try:
        if any(job.team.concurrent for job in jobs):
            _play_on_loop(jobs, running, finish, at_once or CONCURRENT_EPISODES, on_step)
        elif any(job.team.batch for job in jobs):
            _play_in_batches(jobs, running, finish, on_step)
        else:
            with closing(_play_on_cores(jobs, running, at_once, replays)) as finished:
                for played in finished:
                    keep(played)
    except Paused as pause:
        for index in [index for index, episode in running.items() if episode.game.steps]:
            finish(index)
        return pause
    return None


def run_concurrently(
    jobs: Iterable[Callable[[], Awaitable[T]]], limit: int, context: Context
) -> list[T]:
    """Run `limit` jobs at a time, and return their results in order.

    After a fault no job starts, and `context.stopping` asks the others to stop. They are never
    cancelled, so no paid call is lost. Then the first fault is raised.
    """
    queue = enumerate(jobs)
    results: dict[int, T] = {}
    faults: list[Exception] = []

    async def work() -> None:
        for index, job in queue:
            if context.stopping:
                return
            try:
                results[index] = await job()
            except Exception as fault:
                faults.append(fault)
                context.stopping = True

    async def work_together() -> None:
        try:
            await asyncio.gather(*(work() for _ in range(min(limit, MOST_CONCURRENT))))
        finally:
            await context.aclose()

    context.stopping = False
    with closing(Loop()) as loop:
        try:
            loop.run(work_together())
        except KeyboardInterrupt:
            context.stopping = True  # a notebook's loop goes on in its thread until told
            raise
    context.stopping = False
    if faults:
        raise faults[0]
    return [results[index] for index in sorted(results)]


def _play_on_loop(
    jobs: Sequence[Job],
    running: dict[int, Episode],
    finish: Callable[[int], None],
    at_once: int,
    on_step: Callable[[], None],
) -> None:
    # Where a pause loses nothing, all episodes take turns, so that it leaves a score over every
    # world. A suite's are short, and there it is whole seeds that give a useful score.
    in_step = all(
        team.journalled and not (team.sequential or settings.task) for team, settings, *_ in jobs
    )
    turns = asyncio.Semaphore(at_once)

    async def play(index: int) -> None:
        running[index] = episode = Episode(*jobs[index])
        await episode.play_async(on_step, turns)
        finish(index)

    episodes = (functools.partial(play, index) for index in range(len(jobs)))
    run_concurrently(episodes, len(jobs) if in_step else at_once, jobs[0].team.context)


def _play_in_batches(
    jobs: Sequence[Job],
    running: dict[int, Episode],
    finish: Callable[[int], None],
    on_step: Callable[[], None],
) -> None:
    by_setup: dict[tuple[Team, Settings], list[int]] = {}
    for index, job in enumerate(jobs):
        by_setup.setdefault((job.team, job.settings), []).append(index)
    for (team, _), indices in by_setup.items():
        for batch in batches(indices, team.batch):
            running.update({index: Episode(*jobs[index]) for index in batch})
            play_batch([running[index] for index in batch], on_step)
            for index in batch:
                finish(index)


def _play_on_cores(
    jobs: Sequence[Job], running: dict[int, Episode], at_once: int | None, replays: bool
) -> Generator[Played, None, None]:
    """Start here, which compiles the engine once, and spread out once enough work is in sight."""
    cores = joblib.cpu_count()
    workers = min(at_once or cores, max(cores, 2))  # more would cost memory and gain nothing
    teams = dict.fromkeys(job.team for job in jobs)
    # A worker imports other modules afresh, without what the user's program has changed in them.
    is_safe = at_once or all(team.pinned or team.context.is_command for team in teams)
    pickled = {team: team.pickled() for team in teams if workers > 1 and is_safe}
    may_spread = pickled and all(pickled.values())
    spent = 0.0

    def finish(index: int) -> Played:
        running[index].play()
        return _played(index, running.pop(index), replays)

    for index, job in enumerate(jobs):
        running[index], rest = Episode(*job), range(index + 1, len(jobs))
        started = time.perf_counter()
        if may_spread and rest:
            # Past this, the episodes so far show that the rest are worth starting workers for.
            patience = 0.0 if at_once else _WORTH_PROCESSES * (index + 1) / len(rest) - spent
            running[index].play_until(started + patience)
            if time.perf_counter() >= started + patience:
                calls = [(it, pickled[jobs[it].team], jobs[it][1:], replays) for it in rest]
                with _in_workers(calls, workers, job.team.context) as others:
                    yield finish(index)
                    yield from others
                return
        yield finish(index)
        spent += time.perf_counter() - started


@contextmanager
def _in_workers(
    calls: Sequence[tuple[Any, ...]], workers: int, context: Context
) -> Iterator[Iterator[Played]]:
    # joblib's workers are not forked, which torch's threads would not survive, and they need
    # no `__main__` guard. It keeps them while `initargs` stay the same: here, for one command.
    played = joblib.Parallel(
        n_jobs=max(2, min(workers, len(calls))),  # with 1 it would play them here
        return_as="generator_unordered",
        batch_size=1,
        initializer=_start_worker,
        initargs=(os.getpid(), context.token),
    )(joblib.delayed(_play)(*call) for call in calls)
    try:
        yield played
    except BrokenExecutor as error:
        raise UserError(
            "a worker process died or could not load the team: repeat with --jobs 1"
        ) from error
    finally:
        with warnings.catch_warnings(action="ignore"):  # that unfinished episodes are dropped
            played.close()


def _play(index: int, team: bytes, episode: tuple[Any, ...], replays: bool) -> Played:
    record = Episode(_unpickled(team), *episode).play()
    return Played(index, record, replay_bytes(record) if replays else None)


_unpickled = functools.cache(Team.unpickled)  # a worker loads a team once, for all its episodes


def _played(index: int, episode: Episode, replays: bool) -> Played:
    record = episode.record()
    return Played(index, record, replay_bytes(record) if replays else None)


def _start_worker(parent: int, token: str) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    # What an agent or its subprocess prints must not mix with `--json`.
    sys.stdout = sys.stderr
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=follow_parent, daemon=True).start()
