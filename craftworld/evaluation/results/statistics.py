"""Every 95% interval that craftworld reports, and the test behind every star and rank."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import BaseModel, PrivateAttr
from scipy import special  # far quicker to import than scipy.stats

from craftworld.documents import Part

Values = Sequence[float] | np.ndarray
Bounds = tuple[float, float]

PERCENT: Bounds = (0, 100)
UNBOUNDED: Bounds = (-math.inf, math.inf)
LEVEL = 0.05  # the chance of a star when there is no true difference, at most
FEWEST_WORLDS = 6  # that must differ, for any difference to get a star
_TAILS = (LEVEL / 2, 1 - LEVEL / 2)
_MOST_EXACT = 32  # differences whose every choice of signs is counted
_RESAMPLES = 10_000
_DRAWS_AT_ONCE = 1_000_000
_DUST = 1e-9


class Interval(Part):
    """A mean and the ends of its 95% interval. A difference also has its test's `p`."""

    later_fields: ClassVar = ("p",)

    mean: float
    low: float
    high: float
    p: float | None = None
    _sample: tuple[float, ...] = PrivateAttr(())  # what it was worked out from: see `bootstrapped`

    @property
    def significant(self) -> bool:
        """Whether it is a difference that earns a star."""
        return self.p is not None and self.p <= LEVEL

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Interval) and dict(self) == dict(other)

    def __hash__(self) -> int:
        return hash(tuple(self))


def mean_interval(values: Values, bounds: Bounds = UNBOUNDED) -> Interval:
    """Return the mean with Student's interval, cut to the `bounds` that it cannot pass."""
    sample = np.asarray(values, float)
    if not len(sample):
        raise ValueError("an interval needs at least one value")
    return _student(sample, [sample], bounds)


def rate_interval(values: Values, whole: float = 100) -> Interval:
    """Return the mean of `values` that are each 0 or `whole`, with the exact binomial interval."""
    won, lost = (int(count) for count in (np.count_nonzero(values), np.equal(values, 0).sum()))
    low = special.betaincinv(won, lost + 1, _TAILS[0]) if won else 0
    high = special.betaincinv(won + 1, lost, _TAILS[1]) if lost else 1
    return _interval(values, whole * low, whole * high)


def paired_interval(first: Values, second: Values, bounds: Bounds = UNBOUNDED) -> Interval:
    """Return the mean of first minus second, world by world, and its sign-flip test.

    `bounds` are those of each value.
    """
    gaps = np.array([a - b for a, b in zip(first, second, strict=True)], float)
    reach = bounds[1] - bounds[0]
    return _student(gaps, [gaps], (-reach, reach)).model_copy(update={"p": sign_flip_p(gaps)})


def seeds_interval(values: np.ndarray, bounds: Bounds = UNBOUNDED) -> Interval:
    """Return the mean of `values`, shaped [training seeds, worlds], counting the spread of both."""
    worlds = values.mean(axis=0)
    return _student(worlds, [worlds, values.mean(axis=1)], bounds)


def interquartile_interval(values: np.ndarray) -> Interval:
    """Return the mean of the middle half of `values`, shaped as for `seeds_interval`.

    Its interval is a percentile bootstrap that draws both the seeds and the worlds anew.
    """

    def middle(drawn: np.ndarray) -> float:
        ordered, quarter = np.sort(drawn, axis=None), drawn.size // 4
        return float(ordered[quarter : drawn.size - quarter].mean())

    generator = np.random.RandomState(0)
    draws = (np.ix_(*(generator.randint(n, size=n) for n in values.shape)) for _ in range(2000))
    low, high = np.quantile([middle(values[it]) for it in draws], _TAILS)
    return Interval(mean=middle(values), low=low, high=high)


def seeds_difference(first: np.ndarray, second: np.ndarray) -> Interval:
    """Return first minus second, each shaped as for `seeds_interval`, with Welch's test.

    The second may have one row of zeros, to test the first against zero.
    """
    gaps = first.mean(axis=0) - second.mean(axis=0)
    spreads = [gaps, first.mean(axis=1), second.mean(axis=1)]
    error, freedom = _standard_error(spreads)
    by_seeds = 2 * special.stdtr(freedom, -abs(gaps.mean()) / error) if error else 0
    return _student(gaps, spreads, UNBOUNDED).model_copy(
        update={"p": max(float(by_seeds), sign_flip_p(gaps))}
    )


def runs_difference(first: np.ndarray, second: np.ndarray) -> Interval:
    """Return first minus second: percents shaped [training seeds, worlds], of one seed or more."""
    if len(first) == len(second) == 1:
        return paired_interval(first[0], second[0], PERCENT)
    return seeds_difference(first, second)


def sign_flip_p(gaps: Values) -> float:
    """Return the chance of a sum as far from zero as that of `gaps`, if each sign were a coin's.

    It is what scipy's `permutation_test` gives when it tries every choice of signs, which for 20
    worlds takes it seconds. The site's compare.js counts in the same way.
    """
    sizes = np.abs(np.asarray(gaps, float))
    sizes, total = sizes[sizes > _DUST], abs(math.fsum(gaps))
    if total <= _DUST:
        return 1.0
    if len(sizes) > _MOST_EXACT:  # the sum of so many is close to normal
        return float(2 * special.ndtr(-total / math.sqrt(math.fsum(sizes**2))))
    left, right = _signed_sums(sizes[::2]), np.sort(_signed_sums(sizes[1::2]))
    reaching = len(right) - np.searchsorted(right, total - _DUST - left)
    return 2 * int(reaching.sum()) / 2 ** len(sizes)


def clearly_greater(samples: Sequence[Values]) -> np.ndarray:
    """Return a matrix that is true at [i, j] if i minus j is positive, and earns a star.

    A sample has a value for each world, or a row of those for each training seed.
    """
    values = [np.array(it, float, ndmin=2) for it in samples]
    means = np.array([it.mean() for it in values])
    greater = np.zeros((len(values), len(values)), bool)
    for first, second in np.argwhere(means[:, None] > means):
        greater[first, second] = runs_difference(values[first], values[second]).significant
    return greater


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


def bootstrapped(result: Any) -> Any:
    """Return a `result` that was just worked out, with percentile bootstrap intervals.

    Earlier releases stored those, so `verify` accepts them in place of today's.
    """
    if isinstance(result, Interval):
        low, high = np.quantile(_resampled_means(np.array(result._sample)), _TAILS)
        return Interval(mean=result.mean, low=low, high=high)
    if isinstance(result, BaseModel):
        return result.model_copy(update=bootstrapped(dict(result)))
    if isinstance(result, dict):
        return {key: bootstrapped(value) for key, value in result.items()}
    return [bootstrapped(value) for value in result] if isinstance(result, list) else result


def _student(sample: np.ndarray, spreads: Sequence[np.ndarray], bounds: Bounds) -> Interval:
    error, freedom = _standard_error(spreads)
    mean, reach = math.fsum(sample) / len(sample), error * special.stdtrit(freedom, _TAILS[1])
    return _interval(sample, max(mean - reach, bounds[0]), min(mean + reach, bounds[1]))


def _standard_error(spreads: Sequence[np.ndarray]) -> tuple[float, float]:
    """Return the error of a mean to which each of `spreads` adds, and its degrees of freedom."""
    parts = [(it.var(ddof=1) / len(it), len(it) - 1) for it in spreads if np.ptp(it) > _DUST]
    variance = sum(part for part, _ in parts)
    if not parts:
        return 0, 1
    return math.sqrt(variance), variance**2 / sum(part**2 / freedom for part, freedom in parts)


def _interval(sample: Values, low: float, high: float) -> Interval:
    interval = Interval(mean=math.fsum(sample) / len(sample), low=low, high=high)
    interval._sample = tuple(sample)
    return interval


def _signed_sums(sizes: np.ndarray) -> np.ndarray:
    sums = np.zeros(1)
    for size in sizes:
        sums = np.concatenate([sums - size, sums + size])
    return sums


def _resampled_means(sample: np.ndarray) -> np.ndarray:
    """Return the mean of each resample. Samples of one size share their draws, so they pair."""
    return np.concatenate([sample[block].mean(axis=1) for block in _draws(len(sample))])


def _draws(size: int) -> Iterator[np.ndarray]:
    # Only RandomState's stream is frozen for good.
    generator = np.random.RandomState(0)
    rows = max(1, _DRAWS_AT_ONCE // size)
    for start in range(0, _RESAMPLES, rows):
        yield generator.randint(size, size=(min(rows, _RESAMPLES - start), size), dtype=np.int32)
