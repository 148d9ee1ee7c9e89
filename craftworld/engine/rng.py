"""Random numbers (SplitMix64). A generator is any record with a `random` field."""

from typing import Any

import numpy as np

from craftworld.engine.compiler.jit import kernel
from craftworld.engine.state import Record
from craftworld.settings import PER_MILLE

u64 = np.uint64
_GOLDEN = u64(0x9E3779B97F4A7C15)
_FIRST_MIX, _SECOND_MIX = u64(0xBF58476D1CE4E5B9), u64(0x94D049BB133111EB)

# Each use of a seed has a stream of its own. Floors take one each, from FLOOR_STREAM on.
PLAY_STREAM, CHANNEL_STREAM, RESEED_STREAM, FLOOR_STREAM = range(4)
DRILL_STREAM, MISSION_STREAM = 100, 101  # far above the floors'


@kernel
def _mix(bits: np.uint64) -> np.uint64:
    # The ufuncs wrap without a warning when kernels run as plain Python.
    bits = np.multiply(bits ^ (bits >> u64(30)), _FIRST_MIX)
    bits = np.multiply(bits ^ (bits >> u64(27)), _SECOND_MIX)
    return bits ^ (bits >> u64(31))


@kernel
def stream(seed: int, number: int) -> np.uint64:
    """Return the first state of the generator that has this `number` in the world of `seed`."""
    return _mix(np.add(_mix(np.add(u64(seed), _GOLDEN)), u64(number)))


@kernel
def next_seed(seed: int) -> Any:
    """Derive a seed of at least 2**61, far above the protocol's and any that people type."""
    return np.int64(stream(seed, RESEED_STREAM) >> u64(3)) + (1 << 61)


@kernel
def draw(generator: Record) -> Any:
    """Return 63 random bits."""
    generator.random = np.add(generator.random, _GOLDEN)
    return np.int64(_mix(generator.random) >> u64(1))


@kernel
def below(generator: Record, bound: int) -> int:
    """Draw a whole number from 0 to `bound` - 1."""
    return (draw(generator) >> 31) * bound >> 32


@kernel
def happens(generator: Record, per_mille: int) -> bool:
    """Return True with a chance of `per_mille` in 1,000."""
    return below(generator, PER_MILLE) < per_mille


@kernel
def shuffle(generator: Record, places: Any, count: int) -> None:
    """Fill the first `count` places with 0 to count - 1, in random order."""
    for index in range(count):
        other = below(generator, index + 1)
        places[index] = places[other]
        places[other] = index
