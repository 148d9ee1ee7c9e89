"""Sharing work among threads. Kernels and torch let other threads run, and Python does not."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import joblib

Item = TypeVar("Item")
Result = TypeVar("Result")
# Batch schedulers that set no hard limit say in these how many cores a job may use.
_ALLOWANCES = ("OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK", "NSLOTS", "LSB_DJOB_NUMPROC", "NCPUS")


def cores() -> int:
    """Return how many cores this process may use, by its affinity, its cgroup and its scheduler."""
    told = (os.environ.get(name, "") for name in _ALLOWANCES)
    return max(min([joblib.cpu_count(), *(int(it) for it in told if it.isdecimal())]), 1)


def shares(count: int, parts: int) -> list[slice]:
    """Cut `count` items into so many `parts`, as evenly as can be."""
    return [slice(part * count // parts, (part + 1) * count // parts) for part in range(parts)]


class Pool:
    """So many `threads`, the caller's included. They sleep when idle, unlike torch's own."""

    def __init__(self, threads: int = 1) -> None:
        self.threads = threads
        self._others = ThreadPoolExecutor(threads - 1) if threads > 1 else None

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Return `function` of each of `items`, of which there must be at least one."""
        if self._others is None:
            return [function(item) for item in items]
        first, *rest = items
        futures = [self._others.submit(function, item) for item in rest]
        try:
            results = [function(first)]
            # What no other thread has begun by now, as on a busy machine, is done here.
            for item, future in zip(rest, futures, strict=True):
                results.append(function(item) if future.cancel() else future.result())
            return results
        finally:
            wait([future for future in futures if not future.cancel()])
