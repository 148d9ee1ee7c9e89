"""How the trainer's numba functions are compiled. Python calls a `kernel`, which calls the rest."""

from collections.abc import Callable
from typing import Any

import numba

from craftworld.engine.compiler.jit import entry

# Both are cached on disk, and let other threads run. Only the second can allocate.
kernel: Any = entry()
allocating_kernel: Any = entry(_nrt=True)
inlined = numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)
called = numba.njit(error_model="numpy", forceinline=False, no_cpython_wrapper=True, _nrt=False)


def kernel_for(size: int) -> Callable[[Any], Any]:
    """Make a `kernel` of a closure over `size`. Cached code is found by name, so each gets one."""

    def decorate(function: Any) -> Any:
        function.__qualname__ += f"_{size}"
        return kernel(function)

    return decorate
