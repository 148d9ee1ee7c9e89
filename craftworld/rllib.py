"""The RLlib baselines as classes, for Tune and for training loops of your own.

They are found through entry points, because the core imports none of the outer packages.
"""

from typing import Any

from craftworld.extras import from_trainer, require_extra

__all__ = ["IPPO", "MAPPO", "PQNVDN", "HyperMARL", "start_local"]  # noqa: F822


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_extra("train", "ray", "torch")
    return from_trainer(name)
