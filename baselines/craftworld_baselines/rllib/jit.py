"""How the trainer's numba functions are compiled. Python calls a `kernel`, which calls the rest."""

import numba

# Without numba's runtime a kernel cannot allocate, and counts no references.
kernel = numba.njit(error_model="numpy", forceinline=False, _nrt=False)
inlined = numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)
