"""How kernels are compiled and cached, and the machine-level helpers that they call."""
