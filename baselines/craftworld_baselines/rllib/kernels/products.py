"""Products of small matrices, for use inside kernels."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from craftworld_baselines.rllib.jit import called, inlined, kernel
from craftworld_baselines.rllib.kernels.vectors import (
    LANES,
    at_least,
    load,
    never_inline,
    store,
    strided,
)

NO_FLOOR = np.float32(-np.inf)
_local = threading.local()
_LINE = 16  # floats in a cache line


def matrix(rows: int, columns: int) -> np.ndarray:
    """Return room for a matrix. Rows a power of two apart would evict each other from the cache."""
    return torch.empty(rows, columns + _LINE).numpy()[:, :columns]  # torch aligns it


@contextmanager
def fixed_weights() -> Iterator[None]:
    """While no weight changes, as in play, have `prepared` copy each layer only once."""
    _local.ready = {}
    try:
        yield
    finally:
        del _local.ready


def prepared(weights: Sequence[Tensor], biases: Sequence[Tensor]) -> np.ndarray:
    """Return one `layer` with the linear layers of these `weights` and `biases` side by side."""
    ready = getattr(_local, "ready", {})
    if weights[0] not in ready:
        ready[weights[0]] = layer(torch.cat(weights).T, torch.cat(biases))
    return ready[weights[0]]


def layer(weight: Tensor, bias: Tensor | None = None) -> np.ndarray:
    """Return a copy of `weight` [inputs, outputs] to multiply by, with `bias` or 0 as a last row.

    Columns of zeros bring its width to a whole number of LANES.
    """
    inputs, outputs = weight.shape
    copy = matrix(inputs + 1, outputs + -outputs % LANES)
    _copy(weight.detach().numpy(), copy)
    if bias is not None:
        copy[-1, :outputs] = bias.detach().numpy()
    return copy


@kernel
def _copy(source: Any, target: Any) -> None:
    rows, columns = source.shape
    for row in range(len(target)):
        filled = columns * (row < rows)
        for column in range(filled):
            target[row, column] = source[row, column]
        for column in range(filled, target.shape[1]):
            target[row, column] = 0


@inlined
def apply(rows: Any, weights: Any, floor: Any, out: Any) -> None:
    """Set `out` to `rows` through `weights`, which `layer` made, but at least `floor`."""
    multiply(rows, weights[:-1], weights[-1:], floor, out)


@inlined
def multiply(left: Any, right: Any, start: Any, floor: Any, out: Any) -> None:
    """Set `out` to `start + left @ right`, but at least `floor`.

    `start` may be `out` itself, or one row for all. The width is a whole number of LANES.
    """
    _multiply_in_tiles(strided(left), strided(right), strided(start), floor, strided(out))


@called
def _multiply_in_tiles(left: Any, right: Any, start: Any, floor: Any, out: Any) -> None:
    never_inline()
    for column in range(0, right.shape[1], 2 * LANES):
        if column + LANES < right.shape[1]:
            _wide_strip(left, right, start, floor, out, column)
        else:
            _narrow_strip(left, right, start, floor, out, column)


def _strip(lanes: int) -> Callable[..., None]:
    """Return a kernel for `lanes` columns of a product. It holds six rows of them in registers."""

    @inlined
    def strip(left: Any, right: Any, start: Any, floor: Any, out: Any, column: int) -> None:
        last, own = len(left) - 1, np.uint64(len(start) > 1)
        for row in range(0, len(left), 6):
            r0, r1, r2 = _within(row, last), _within(row + 1, last), _within(row + 2, last)
            r3, r4, r5 = _within(row + 3, last), _within(row + 4, last), _within(row + 5, last)
            s0, s1 = load(start, r0 * own, column, lanes), load(start, r1 * own, column, lanes)
            s2, s3 = load(start, r2 * own, column, lanes), load(start, r3 * own, column, lanes)
            s4, s5 = load(start, r4 * own, column, lanes), load(start, r5 * own, column, lanes)
            for inner in range(len(right)):
                line = load(right, inner, column, lanes)
                s0, s1 = s0 + left[r0, inner] * line, s1 + left[r1, inner] * line
                s2, s3 = s2 + left[r2, inner] * line, s3 + left[r3, inner] * line
                s4, s5 = s4 + left[r4, inner] * line, s5 + left[r5, inner] * line
            store(out, r0, column, at_least(s0, floor))
            store(out, r1, column, at_least(s1, floor))
            store(out, r2, column, at_least(s2, floor))
            store(out, r3, column, at_least(s3, floor))
            store(out, r4, column, at_least(s4, floor))
            store(out, r5, column, at_least(s5, floor))

    return strip


_narrow_strip, _wide_strip = _strip(LANES), _strip(2 * LANES)


@inlined
def _within(row: int, last: int) -> Any:
    """A tile that overhangs the matrix repeats its last row."""
    return np.uint64(min(row, last))  # numba tests a signed index for being negative


@called
def add_up(rows: Any, sums: Any) -> None:
    """Add all of `rows` to the one row of `sums`."""
    for column in range(0, rows.shape[1], LANES):
        running = load(sums, 0, column, LANES)
        for row in range(len(rows)):
            running += load(rows, row, column, LANES)
        store(sums, 0, column, running)
