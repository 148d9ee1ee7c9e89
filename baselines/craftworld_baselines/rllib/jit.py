"""How the trainer's numba functions are compiled. Python calls a `kernel`, which calls the rest."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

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


@intrinsic(prefer_literal=True)
def _on_stack(_: Any, size: Any, kind: Any) -> Any:
    array = numba.types.Array(kind.instance_type, 1, "C")

    def build(context: Any, builder: Any, *_: Any) -> Any:
        item, made = context.get_data_type(array.dtype), context.make_array(array)(context, builder)
        data = cgutils.alloca_once(builder, item, size=size.literal_value)
        shape, step = (
            cgutils.intp_t(size.literal_value),
            cgutils.intp_t(context.get_abi_sizeof(item)),
        )
        populate_array(made, data, [shape], [step], step, meminfo=None)
        return made._getvalue()

    return array(size, kind), build


# In a kernel, `scratch(size, kind)` is room for a constant number of values, until it returns.
scratch: Any = np.empty if numba.config.DISABLE_JIT else _on_stack
