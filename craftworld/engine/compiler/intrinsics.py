"""The few operations on memory and bits that numba cannot make fast by itself.

Each is written in plain Python, which is its definition, and again as LLVM instructions.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import register_jitable
from numpy.typing import NDArray

from craftworld.engine.compiler.jit import Instructions, lowered
from craftworld.engine.state import Bytes, Record
from craftworld.rules import ACTIONS
from craftworld.rules.constants import VIEW_COLUMNS

RUN = 16  # items in one vector copy
_ACTIONS = len(ACTIONS)
_BIT, _BYTE, _INT = ir.IntType(1), ir.IntType(8), ir.IntType(32)


def _indexing(instructions: Instructions) -> Callable[[Any], Any]:
    """Like `lowered`, but when numba checks bounds the definition is compiled instead."""
    return register_jitable if numba.config.BOUNDSCHECK else lowered(instructions)


def _clear(builder: Any, record: Any) -> None:
    cgutils.memset(builder, record, cgutils.intp_t(record.type.pointee.count), 0)


@lowered(_clear)
def clear(record: Record) -> None:
    """Set all of a record to zero."""
    for name in record.dtype.names:
        record[name] = 0


def _prefetch(builder: Any, address: Any, offset: Any) -> None:
    byte = builder.gep(builder.bitcast(address, _BYTE.as_pointer()), [offset])
    kind = ir.FunctionType(ir.VoidType(), [byte.type, _INT, _INT, _INT])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    to_read, into_every_level, data = _INT(0), _INT(3), _INT(1)
    builder.call(hint, [byte, to_read, into_every_level, data])


@lowered(_prefetch)
def prefetch(place: Any, offset: int) -> None:
    """Hint that the byte `offset` into a record or an array is needed soon. It cannot fault."""


def _copy_run(builder: Any, target: Any, at: Any, source: Any, start: Any) -> None:
    _store(builder, _load(builder, builder.gep(source, [start]), RUN), builder.gep(target, [at]))


@_indexing(_copy_run)
def copy_run(target: NDArray[Any], at: int, source: NDArray[Any], start: int) -> None:
    """Copy RUN values from `source[start:]` to `target[at:]`."""
    for index in range(RUN):
        target[at + index] = source[start + index]


def _copy_visible(builder: Any, target: Any, source: Any, start: Any, visible: Any) -> None:
    cells = _load(builder, builder.gep(source, [start]), RUN)  # the maps' rim leaves room for it
    seen = builder.select(_as_lanes(builder, visible, RUN), cells, cells.type(None))
    _store_first(builder, seen, target, VIEW_COLUMNS)


@_indexing(_copy_visible)
def copy_visible(target: Bytes, source: Bytes, start: int, visible: int) -> None:
    """Copy one row of a view from `source[start:]`, with 0 where a bit of `visible` is unset."""
    for column in range(VIEW_COLUMNS):
        target[column] = source[start + column] if visible >> column & 1 else 0


def _spread_bits(builder: Any, mask: Any, legal: Any) -> None:
    flags = builder.zext(_as_lanes(builder, legal, 64), ir.VectorType(_BYTE, 64))
    _store_first(builder, flags, mask, _ACTIONS)


@_indexing(_spread_bits)
def spread_bits(mask: NDArray[Any], legal: int) -> None:
    """Write a byte for each action's bit."""
    for action in range(_ACTIONS):
        mask[action] = legal >> action & 1


@lowered(lambda builder, bits: builder.cttz(bits, cgutils.true_bit))
def lowest_bit(bits: int) -> int:
    """Return the place of the lowest bit that is set. One must be."""
    return int(bits & -bits).bit_length() - 1


@lowered(lambda builder, counter, amount: builder.atomic_rmw("add", counter, amount, "monotonic"))
def atomic_add(counter: NDArray[Any], amount: int) -> int:
    """Add to `counter[0]` and return what it was, in one move that no other thread can split."""
    counter[0] += amount
    return counter[0] - amount


def _as_lanes(builder: Any, bits: Any, lanes: int) -> Any:
    return builder.bitcast(builder.trunc(bits, ir.IntType(lanes)), ir.VectorType(_BIT, lanes))


def _load(builder: Any, address: Any, lanes: int) -> Any:
    vector = ir.VectorType(address.type.pointee, lanes)
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=1)


def _store(builder: Any, vector: Any, address: Any) -> None:
    builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=1)


def _store_first(builder: Any, vector: Any, address: Any, count: int) -> None:
    """Store `count` lanes, as two overlapping halves of a size that the processor has."""
    half = 1 << count.bit_length() - 1
    for start in (0, count - half):
        lanes = ir.VectorType(_INT, half)(list(range(start, start + half)))
        part = builder.shuffle_vector(vector, vector, lanes)
        _store(builder, part, builder.gep(address, [_INT(start)]))
