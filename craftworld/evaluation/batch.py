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
from typing import TypeVar

import cloudpickle
import joblib

from craftworld.errors import UserError
from craftworld.evaluation.episode import Episode
from craftworld.evaluation.loop import Loop
from craftworld.evaluation.players import Context
from craftworld.evaluation.teams import Team
from craftworld.replay.record import Record
from craftworld.replay.simulate import replay_bytes
from craftworld.settings import Settings, is_integer

T = TypeVar("T")
Played = tuple[Record, bytes | None]  # with the content of its replay file, if that was wanted

CONCURRENT_EPISODES = 8
_WORTH_PROCESSES = 6.0  # seconds of work left; starting them takes about two


def play_episodes(
    team: Team,
    settings: Settings,
    seeds: Sequence[int],
    jobs: int | None = None,
    on_finish: Callable[[Record], object] | None = None,
) -> list[Record]:
    """Return each seed's record, in order. Nothing is written, and no frames are made."""
    records = {}

    def keep(record: Record, _: bytes | None) -> None:
        records[record.seed] = record
        if on_finish:
            on_finish(record)

    play_each(team, settings, seeds, keep, jobs=jobs)
    return [records[seed] for seed in seeds]


def play_each(
    team: Team,
    settings: Settings,
    seeds: Sequence[int],
    finish: Callable[[Record, bytes | None], None],
    *,
    jobs: int | None = None,
    replays: bool = False,
    on_step: Callable[[], None] | None = None,
) -> None:
    """Call `finish` in this process as each episode ends. Only slow teams report `on_step`."""
    if jobs is not None and not (is_integer(jobs) and jobs >= 1):
        raise UserError(f"bad jobs {jobs!r}: use a whole number from 1")
    if not team.concurrent:
        with closing(_play_on_cores(team, settings, seeds, jobs, replays)) as finished:
            for played in finished:
                finish(*played)
        return

    async def play(seed: int) -> None:
        record = await Episode(team, settings, seed).play_async(on_step)
        finish(record, replay_bytes(record) if replays else None)

    episodes = (functools.partial(play, seed) for seed in seeds)
    run_concurrently(episodes, jobs or CONCURRENT_EPISODES, team.context)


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
            await asyncio.gather(*(work() for _ in range(limit)))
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


def _play_on_cores(
    team: Team, settings: Settings, seeds: Sequence[int], jobs: int | None, replays: bool
) -> Generator[Played, None, None]:
    """Start here, which compiles the engine once, and spread out once enough work is in sight."""
    workers = jobs or joblib.cpu_count()
    may_spread = workers > 1 and _is_picklable(team)
    spent = 0.0
    for begun, seed in enumerate(seeds, 1):
        episode, rest = Episode(team, settings, seed), seeds[begun:]
        started = time.perf_counter()
        if may_spread and rest:
            # Past this, the episodes so far show that the rest are worth starting workers for.
            patience = 0.0 if jobs else _WORTH_PROCESSES * begun / len(rest) - spent
            episode.play_until(started + patience)
            if time.perf_counter() >= started + patience:
                with _in_workers(team, settings, rest, workers, replays) as others:
                    yield _finish(episode, replays)
                    yield from others
                return
        yield _finish(episode, replays)
        spent += time.perf_counter() - started


@contextmanager
def _in_workers(
    team: Team, settings: Settings, seeds: Sequence[int], workers: int, replays: bool
) -> Iterator[Iterator[Played]]:
    # joblib's workers are not forked, which torch's threads would not survive, and they need
    # no `__main__` guard. It keeps them while `initargs` stay the same: here, for one team.
    played = joblib.Parallel(
        n_jobs=max(2, min(workers, len(seeds))),  # with 1 it would play them here
        return_as="generator_unordered",
        batch_size=1,
        initializer=_start_worker,
        initargs=(os.getpid(), team.token),
    )(joblib.delayed(_play)(team, settings, seed, replays) for seed in seeds)
    try:
        yield played
    except BrokenExecutor as error:
        raise UserError(
            "a worker process died or could not load the team: repeat with --jobs 1"
        ) from error
    finally:
        with warnings.catch_warnings(action="ignore"):  # that unfinished episodes are dropped
            played.close()


def _is_picklable(team: Team) -> bool:
    try:
        cloudpickle.dumps(team)
    except Exception:  # such as a factory that holds a lock or a socket
        return False
    return True


def _play(team: Team, settings: Settings, seed: int, replays: bool) -> Played:
    return _finish(Episode(team, settings, seed), replays)


def _finish(episode: Episode, replays: bool) -> Played:
    record = episode.play()
    return record, replay_bytes(record) if replays else None


def _start_worker(parent: int, token: str) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    sys.stdout = sys.stderr  # an agent's prints must not mix with `--json`
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=follow_parent, daemon=True).start()
