import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from craftworld.evaluation.results.statistics import (
    Interval,
    clearly_greater,
    mean_interval,
    paired_interval,
    significant,
    wilson_interval,
)

SAMPLE = np.random.default_rng(0).gamma(2, 10, 20)


@pytest.mark.parametrize("size", [20, 300])
def test_the_bootstrap_agrees_with_scipy(size):
    sample = np.random.default_rng(size).gamma(2, 10, size)
    theirs = stats.bootstrap([sample], np.mean, method="percentile", rng=0).confidence_interval
    ours = mean_interval(sample)
    assert ours.mean == pytest.approx(sample.mean())
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=0.03 * (ours.high - ours.low))


def test_the_bootstrap_never_changes():
    # Stored results are verified against it, so these figures are part of the format.
    interval = mean_interval([1, 2, 4, 8, 16, 32, 64])
    assert (interval.low, interval.high) == pytest.approx((34 / 7, 248 / 7), rel=1e-12)


def test_pairing_finds_a_small_steady_gain_among_unequal_worlds():
    better = SAMPLE + np.linspace(0.5, 1.5, 20)
    assert mean_interval(better).low < mean_interval(SAMPLE).high
    gain = paired_interval(better, SAMPLE)
    assert 0.5 < gain.low < gain.mean == pytest.approx(1)


def test_no_difference_is_no_effect():
    assert paired_interval(SAMPLE, SAMPLE) == Interval(mean=0, low=0, high=0)
    assert not paired_interval(SAMPLE, SAMPLE).excludes_zero


def test_wilson_matches_the_worked_example():
    interval = wilson_interval(8, 10)
    assert (interval.mean, interval.low, interval.high) == pytest.approx(
        (0.8, 0.49, 0.943), abs=1e-3
    )


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.lists(st.integers(0, 4), min_size=10, max_size=10), min_size=1, max_size=4))
def test_the_matrix_of_clear_wins_agrees_with_paired_intervals(points):
    samples = [[100 * point / 37 for point in row] for row in points]
    intervals = [[paired_interval(a, b) for b in samples] for a in samples]
    expected = [[it.low > 0 and significant(it, 10) for it in row] for row in intervals]
    assert clearly_greater(samples).tolist() == expected


@pytest.mark.parametrize(
    ("gains", "marked"), [([5, 6] * 5, True), ([5, 6] * 4, False), ([5] * 20, False)]
)
def test_a_mark_takes_ten_episodes_and_an_interval_with_width(gains, marked):
    zeros = [0] * len(gains)
    assert paired_interval(gains, zeros).excludes_zero
    assert significant(paired_interval(zeros, gains), len(gains)) == marked
    assert clearly_greater([gains, zeros]).tolist() == [[False, marked], [False, False]]
