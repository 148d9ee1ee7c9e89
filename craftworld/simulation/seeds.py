"""The seeds of resets that are given none."""

import secrets

from craftworld.engine.compiler.jit import entry
from craftworld.engine.rng import next_seed


@entry()
def _following(seed: int) -> int:
    return next_seed(seed)


def seed_after(seed: int | None) -> int:
    """Return a seed derived from the last, or at first from chance. It is never a protocol seed."""
    return int(_following(secrets.randbits(63) if seed is None else seed))
