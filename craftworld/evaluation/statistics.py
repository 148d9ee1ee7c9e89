"""Every 95% interval that craftworld reports."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from craftworld.documents import Part

RESAMPLES = 10_000
FEWEST_EPISODES = 10  # for a difference to be marked as significant
_TAILS = (0.025, 0.975)
_DRAWS_AT_ONCE = 1_000_000
_DUST = 1e-12


class Interval(Part):
    """A mean, and the ends of its 95% interval."""

    mean: float
    low: float
    high: float

    @property
    def excludes_zero(self) -> bool:
        """Whether both ends are on one side of zero. See `significant` before marking it."""
        return self.low > 0 or self.high < 0


def significant(difference: Interval, episodes: int) -> bool:
    """Whether a paired `difference` over this many `episodes` earns a significance mark.

    A bootstrap interval from a handful of episodes is far too narrow. One with no width says only
    that all the differences were equal, and nothing of how far others might stray.
    """
    has_width = difference.high - difference.low > _DUST
    return difference.excludes_zero and has_width and episodes >= FEWEST_EPISODES


def mean_interval(values: Sequence[float] | np.ndarray) -> Interval:
    """Return the mean with its percentile bootstrap interval."""
    sample = np.asarray(values, float)
    if not len(sample):
        raise ValueError("an interval needs at least one value")
    mean = math.fsum(sample) / len(sample)
    if sample.min() == sample.max():
        return Interval(mean=sample[0], low=sample[0], high=sample[0])
    low, high = np.quantile(_resampled_means(sample), _TAILS)
    return Interval(mean=mean, low=_without_dust(low), high=_without_dust(high))


def paired_interval(
    first: Sequence[float] | np.ndarray, second: Sequence[float] | np.ndarray
) -> Interval:
    """Return the mean of first minus second, resampling whole pairs."""
    return mean_interval([a - b for a, b in zip(first, second, strict=True)])


def derived_interval(
    derive: Callable[[np.ndarray], np.ndarray], samples: np.ndarray
) -> Interval | None:
    """Return a figure of several paired samples' means, with its percentile bootstrap interval.

    `derive` turns rows of means, a column for each sample, into figures, or NaN for no figure.
    """
    (figure,) = derive(samples.mean(axis=1)[None])
    if np.isnan(figure):
        return None
    resampled = derive(np.stack([_resampled_means(sample) for sample in samples], axis=1))
    low, high = np.nanquantile(resampled, _TAILS)
    return Interval(mean=figure, low=low, high=high)


def wilson_interval(successes: int, trials: int) -> Interval:
    """Return a share from 0 to 1 with its Wilson score interval."""
    from scipy.stats import binomtest  # takes a second to import

    low, high = binomtest(successes, trials).proportion_ci(method="wilson")
    return Interval(mean=successes / trials, low=low, high=high)


def always_greater(samples: Sequence[Sequence[float]]) -> np.ndarray:
    """Return a matrix that is true at [i, j] if i exceeds j in every episode, rounding aside."""
    values = np.array(samples, float)
    return (values[:, None] - values > _DUST).all(axis=2)


def clearly_greater(samples: Sequence[Sequence[float]]) -> np.ndarray:
    """Return a matrix that is true at [i, j] if i minus j is positive and `significant`."""
    if len(samples) and len(samples[0]) < FEWEST_EPISODES:
        return np.zeros((len(samples), len(samples)), bool)
    values = np.array(samples, float)
    means = np.array([_resampled_means(np.asarray(sample, float)) for sample in samples])
    greater = np.zeros((len(means), len(means)), bool)
    # An interval is above zero when fewer than 2.5% of its resamples are at or below zero.
    # Exactly at this count the quantile falls between two of them, and must be computed.
    tail_size = math.ceil(_TAILS[0] * (RESAMPLES - 1))
    for index, own in enumerate(means):
        # Counting settles nearly every pair, and is far quicker than a quantile.
        resamples_lost = np.count_nonzero(means >= own - _DUST, axis=1)
        greater[index] = resamples_lost < tail_size
        for other in np.flatnonzero(resamples_lost == tail_size).tolist():
            greater[index, other] = paired_interval(samples[index], samples[other]).low > 0
        greater[index] &= np.ptp(values[index] - values, axis=1) > _DUST
    return greater


def resample_indices(size: int) -> np.ndarray:
    """Return the episodes that each resample of `size` episodes draws, shaped [RESAMPLES, size]."""
    return np.concatenate(list(_draws(size)))


def _resampled_means(sample: np.ndarray) -> np.ndarray:
    """Return the mean of each resample. Samples of one size share their draws, so they pair."""
    size = len(sample)
    blocks = _kept_draws(size) if size * RESAMPLES <= _DRAWS_AT_ONCE else _draws(size)
    return np.concatenate([sample[block].mean(axis=1) for block in blocks])


def _draws(size: int) -> Iterator[np.ndarray]:
    # `verify` recomputes stored intervals, and only RandomState's stream is frozen for good.
    generator = np.random.RandomState(0)
    rows = max(1, _DRAWS_AT_ONCE // size)
    for start in range(0, RESAMPLES, rows):
        yield generator.randint(size, size=(min(rows, RESAMPLES - start), size), dtype=np.int32)


@functools.lru_cache(maxsize=2)
def _kept_draws(size: int) -> tuple[np.ndarray, ...]:
    return tuple(_draws(size))


def _without_dust(bound: float) -> float:
    """Gains and losses that cancel leave 1e-16, which must not pass for a real effect."""
    return 0.0 if abs(bound) < _DUST else bound
