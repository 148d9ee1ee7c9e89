"""How kernels are compiled. Only this file, cache.py and intrinsics.py use numba internals."""

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from craftworld.engine.compiler.cache import Cache

Function = TypeVar("Function", bound=Callable[..., Any])
Instructions = Callable[..., Any]

# Without numba's runtime a kernel cannot allocate, and counts no references.
_OPTIONS = {"nopython": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_bound: dict[Callable[..., Any], Callable[..., Any]] = {}


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call, into its callers."""
    return _inner(function, forceinline=True)


def noinline_kernel(function: Function) -> Function:
    """Like `kernel`, but not inlined by force: for code that is large, or off the hot path."""
    return _inner(function)


def entry(notice: str = "", **options: bool) -> Callable[[Function], Function]:
    """Compile a function that Python calls, and cache it. `notice` announces a compilation."""

    def decorate(function: Function) -> Function:
        if numba.config.DISABLE_JIT:
            return function
        dispatcher = CPUDispatcher(function, targetoptions={**_OPTIONS, "nogil": True, **options})
        dispatcher._cache = Cache(function, notice)
        return cast(Function, dispatcher)

    return decorate


def bind(function: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    """Like `functools.partial` for an entry, but its calls skip numba's slow look at the types.

    So every binding of one entry must give it arguments of the same types.
    """
    if numba.config.DISABLE_JIT:
        return functools.partial(function, *arguments)
    if function not in _bound:
        kinds = tuple(map(numba.typeof, arguments))
        _bound[function] = cast(CPUDispatcher, function).compile(kinds)
    return functools.partial(_bound[function], *arguments)


def lowered(instructions: Instructions) -> Callable[[Function], Function]:
    """Have kernels' calls of a function replaced by what `instructions(builder, *arguments)` emits.

    Integers arrive as int64, and records and contiguous arrays as their addresses.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        return instructions(builder, *values) or context.get_dummy_value()

    def decorate(function: Function) -> Function:
        result = types.int64 if function.__annotations__["return"] is int else types.void

        class Typing(AbstractTemplate):
            key = function

            def generic(self, args: Any, kws: Any) -> Any:
                return result(*map(_widened, args))

        infer_global(function, types.Function(Typing))
        lower_builtin(function, types.VarArg(types.Any))(generate)
        return function

    return decorate


def _inner(function: Function, **options: bool) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    inner = {**_OPTIONS, "no_cpython_wrapper": True, "no_rewrites": True, **options}
    return cast(Function, _Kernel(function, targetoptions=inner, pipeline_class=_Deferring))


def _widened(kind: Any) -> Any:
    is_integer = isinstance(kind, types.Integer | types.IntEnumMember)
    return types.int64 if is_integer and kind != types.uint64 else types.unliteral(kind)


class _Kernel(CPUDispatcher):
    """Takes every integer as int64, or numba would compile anew for each width and constant."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(tuple(map(_widened, args)), kws)

    def __call__(self, *args: Any) -> Any:
        raise TypeError(f"{self.py_func.__name__} is a kernel: call it from an entry")


class _Deferring(Compiler):
    """Leaves optimising and assembling to the entry.

    numba would otherwise do both for each kernel with all that it calls, at every level.
    """

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _LinkOnly(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _LinkOnly(JITCodeLibrary):
    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0
