"""Running the engine, or another kernel, on several of numba's threads."""

import contextlib
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from craftworld.engine.batch import Outputs, advance, advance_in_parallel
from craftworld.engine.compiler.jit import bind
from craftworld.engine.state import LINE

Job = Callable[..., Any]
# numba's workqueue layer aborts the process if two threads use it at once.
_WORKQUEUE = threading.Lock()
# The pool's threads do not survive a fork, and GNU OpenMP kills a child that asks for them.
_pool_was_lost = False


def advancing(
    worlds: NDArray[Any], inputs: NDArray[Any], out: Outputs, threads: int = 1
) -> Callable[[], int]:
    """Return a function that advances `worlds` by `inputs` into `out`, on up to `threads` threads.

    It returns the number of episodes that ended.
    """

    def together(count: int) -> Callable[[], int]:
        cursors = np.zeros((count, LINE), np.int64)  # wide, so that none share a cache line
        return bind(advance_in_parallel, worlds, inputs, out, cursors)

    return on_threads(threads, bind(advance, worlds, inputs, out, 0, len(worlds)), together)


def on_threads(threads: int, alone: Job, together: Callable[[int], Job]) -> Job:
    """Return a job that runs on up to `threads` of numba's, wherever that is safe.

    `alone` does it on one thread, and `together(count)` returns what does it on so many.
    """
    if threads == 1 or _pool_was_lost:
        return alone
    with one_torch_thread():  # starting numba's pool resets torch's count, which this puts back
        numba.get_num_threads()
    threads = min(threads, numba.config.NUMBA_NUM_THREADS)
    shared = together(threads)
    if threads < numba.config.NUMBA_NUM_THREADS:
        shared = functools.partial(_on_part_of_pool, threads, shared)
    turn = _WORKQUEUE if numba.threading_layer() == "workqueue" else contextlib.nullcontext()

    def run(*arguments: Any) -> Any:
        if _pool_was_lost:
            return alone(*arguments)
        with turn:
            return shared(*arguments)

    return run


@contextlib.contextmanager
def one_torch_thread() -> Iterator[None]:
    """Keep torch, if it is loaded, on one thread, and then give it back those that it had.

    Its other threads spin while they wait, which on a busy machine wastes most of it.
    """
    torch = sys.modules.get("torch")
    if torch is None:
        yield
        return
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _on_part_of_pool(threads: int, run: Job, *arguments: Any) -> Any:
    """Keep the rest of the pool asleep: a thread that wakes to no work spins."""
    before = numba.get_num_threads()
    numba.set_num_threads(threads)
    try:
        return run(*arguments)
    finally:
        numba.set_num_threads(before)


def _note_fork() -> None:
    global _pool_was_lost
    with contextlib.suppress(ValueError):  # raised if no pool was started
        _pool_was_lost = bool(numba.threading_layer())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
