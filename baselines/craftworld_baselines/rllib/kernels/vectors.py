"""Vectors of float32 for numba, which stay in the CPU's registers.

Left to itself, the compiler uses half of a wide register, and keeps no matrix tile in registers.
A vector's size is a constant of the kernel. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import llvmlite.binding
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from craftworld_baselines.rllib.jit import inlined

# Six rows of twice this many floats fill three quarters of the vector registers.
LANES = 32 if llvmlite.binding.get_host_cpu_features().get("avx512f") else 8
_FLOAT, _INT, _BIT = ir.FloatType(), ir.IntType(32), ir.IntType(1)
_LEAST_EXPONENT = -60.0  # far from denormal numbers, which are slow
_LOG2_E = float(np.log2(np.e))
_EXP2 = tuple(  # a polynomial for 2 ** x on [0, 1], highest power first
    np.polyfit(np.linspace(0, 1, 256), np.exp2(np.linspace(0, 1, 256)), 6).astype(np.float32)
)


class _Vector(types.Type):
    def __init__(self, size: int) -> None:
        self.size, self.lanes = size, 1 << (size - 1).bit_length()
        self.held = ir.VectorType(_FLOAT, self.lanes)
        super().__init__(f"float32x{size}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, kind.held)


def _call(builder: Any, name: str, result: Any, *arguments: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [it.type for it in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, arguments, **flags)


def _address(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """Return where a matrix, a row and a column point. A row's items must be adjacent."""
    matrix = context.make_array(kinds[0])(context, builder, values[0])
    row, column = (context.cast(builder, values[at], kinds[at], types.intp) for at in (1, 2))
    offset = builder.mul(row, builder.extract_value(matrix.strides, 0))
    start = builder.gep(builder.bitcast(matrix.data, cgutils.voidptr_t), [offset])
    return builder.gep(builder.bitcast(start, matrix.data.type), [column])


def _used_lanes(vector: _Vector) -> Any:
    used = [lane < vector.size for lane in range(vector.lanes)]
    return ir.VectorType(_BIT, vector.lanes)(used)


@intrinsic(prefer_literal=True)
def load(_: Any, matrix: Any, row: Any, column: Any, size: Any) -> Any:
    """Return `size` items of a float32 or uint8 `matrix`, from `row` and `column` on."""
    vector, is_float = _Vector(size.literal_value), matrix.dtype == types.float32

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.VectorType(context.get_data_type(matrix.dtype), vector.lanes)
        place = builder.bitcast(
            _address(context, builder, signature.args, values), kind.as_pointer()
        )
        name = f"masked.load.v{vector.lanes}{'f32' if is_float else 'i8'}.p0"
        loaded = _call(builder, name, kind, place, _INT(1), _used_lanes(vector), kind(None))
        return loaded if is_float else builder.uitofp(loaded, vector.held)

    return vector(matrix, row, column, size), generate


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """Write `vector` into a float32 `matrix`, from `row` and `column` on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = _address(context, builder, signature.args, values)
        place = builder.bitcast(place, vector.held.as_pointer())
        name = f"masked.store.v{vector.lanes}f32.p0"
        _call(builder, name, ir.VoidType(), values[3], place, _INT(1), _used_lanes(vector))
        return context.get_dummy_value()

    return types.void(matrix, row, column, vector), generate


@intrinsic
def strided(_: Any, matrix: Any) -> Any:
    """Return `matrix` with its layout forgotten, so that one compiled kernel serves them all."""
    return matrix.copy(layout="A")(matrix), lambda context, builder, signature, values: values[0]


@intrinsic
def never_inline(_: Any) -> Any:
    """Keep the calling kernel apart from its callers, whose constants would take its registers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.function.attributes.add("noinline")
        return context.get_dummy_value()

    return types.void(), generate


@intrinsic(prefer_literal=True)
def zeros(_: Any, size: Any) -> Any:
    """Return a vector of `size` zeros."""
    vector = _Vector(size.literal_value)
    return vector(size), lambda *_: vector.held(None)


def _lanewise(instructions: Callable[[Any, Any, Any], Any]) -> Any:
    """Make a function of two vectors, of which either may be a number that stands for all lanes."""

    @intrinsic
    def function(_: Any, left: Any, right: Any) -> Any:
        vector = left if isinstance(left, _Vector) else right

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def widened(kind: Any, value: Any) -> Any:
                if kind == vector:
                    return value
                number = context.cast(builder, value, kind, types.float32)
                first = builder.insert_element(vector.held(None), number, _INT(0))
                return builder.shuffle_vector(first, first, ir.VectorType(_INT, vector.lanes)(None))

            return instructions(builder, *map(widened, signature.args, values))

        return vector(left, right), generate

    return function


def _define(operation: Any, in_place: Any, instruction: str) -> None:
    function = _lanewise(lambda it, *pair: getattr(it, instruction)(*pair, flags=["contract"]))

    def choose(left: Any, right: Any) -> Any:
        def apply(left: Any, right: Any) -> Any:
            return function(left, right)

        return apply if isinstance(left, _Vector) or isinstance(right, _Vector) else None

    for name in (operation, in_place):
        overload(name, jit_options={"forceinline": True, "no_cpython_wrapper": True})(choose)


_define(operator.add, operator.iadd, "fadd")
_define(operator.sub, operator.isub, "fsub")
_define(operator.mul, operator.imul, "fmul")
_define(operator.truediv, operator.itruediv, "fdiv")
# In these three, a NaN on the left passes through.
at_least = _lanewise(lambda it, x, low: it.select(it.fcmp_ordered("<", x, low), low, x))
at_most = _lanewise(lambda it, x, high: it.select(it.fcmp_ordered(">", x, high), high, x))
where_positive = _lanewise(
    lambda it, x, test: it.select(it.fcmp_ordered(">", test, x.type(None)), x, x.type(None))
)


def _reduction(name: str, neutral: float, flags: tuple[str, ...]) -> Any:
    @intrinsic
    def function(_: Any, vector: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            used = builder.select(_used_lanes(vector), values[0], vector.held(neutral))
            start = [_FLOAT(0)] if name == "fadd" else []
            full_name = f"vector.reduce.{name}.v{vector.lanes}f32"
            return _call(builder, full_name, _FLOAT, *start, used, fastmath=flags)

        return types.float32(vector), generate

    return function


total = _reduction("fadd", 0.0, ("reassoc",))
largest = _reduction("fmax", -np.inf, ("nnan",))


@intrinsic
def _whole_and_its_power(_: Any, vector: Any) -> Any:
    """Return each lane rounded down, and 2 to that power."""
    pair = types.UniTuple(vector, 2)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        integers = ir.VectorType(_INT, vector.lanes)
        whole = _call(builder, f"floor.v{vector.lanes}f32", vector.held, values[0])
        exponent = builder.add(builder.fptosi(whole, integers), integers(127))
        power = builder.bitcast(builder.shl(exponent, integers(23)), vector.held)
        return context.make_tuple(builder, pair, [whole, power])

    return pair(vector), generate


@inlined
def exp(vector: Any) -> Any:
    """Return e to the power of each lane of `vector`, which is first held within ±60."""
    scaled = at_most(at_least(vector, _LEAST_EXPONENT), -_LEAST_EXPONENT) * _LOG2_E
    whole, power = _whole_and_its_power(scaled)
    part = scaled - whole
    a, b, c, d, e, f, g = _EXP2
    return ((((((a * part + b) * part + c) * part + d) * part + e) * part + f) * part + g) * power
