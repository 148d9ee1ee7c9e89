"""Running the engine on several of numba's threads."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from craftworld.engine.batch import Outputs, advance, advance_in_parallel
from craftworld.engine.compiler.jit import bind
from craftworld.engine.state import LINE


def advancing(
    worlds: NDArray[Any], inputs: NDArray[Any], out: Outputs, threads: int = 1
) -> Callable[[], int]:
    """Return a function that advances the worlds, and counts the episodes that ended."""
    # One thread stays clear of OpenMP, whose GNU build kills a forked child.
    if threads == 1:
        return bind(advance, worlds, inputs, out, 0, len(worlds))
    _start_pool()
    pool = numba.config.NUMBA_NUM_THREADS
    cursors = np.zeros((min(threads, pool), LINE), np.int64)  # wide, so that none share a line
    run = bind(advance_in_parallel, worlds, inputs, out, cursors)
    return run if threads >= pool else functools.partial(_on_part_of_pool, threads, run)


def _start_pool() -> None:
    """Start numba's pool. That resets torch's thread count, so put it back."""
    torch = sys.modules.get("torch")
    before = torch.get_num_threads() if torch else 0
    numba.get_num_threads()
    if torch:
        torch.set_num_threads(before)


def _on_part_of_pool(threads: int, run: Callable[[], int]) -> int:
    """Keep the rest of the pool asleep: a thread that wakes to no work spins."""
    before = numba.get_num_threads()
    numba.set_num_threads(threads)
    try:
        return run()
    finally:
        numba.set_num_threads(before)
