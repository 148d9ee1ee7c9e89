import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from craftworld.evaluation.results.statistics import (
    PERCENT,
    bootstrapped,
    clearly_greater,
    interquartile_interval,
    mean_interval,
    paired_interval,
    rate_interval,
    seeds_difference,
    seeds_interval,
    sign_flip_p,
)

SAMPLE = np.random.default_rng(0).gamma(2, 10, 20)


def test_a_mean_has_student_s_interval_within_its_bounds():
    ours = mean_interval(SAMPLE)
    assert (ours.low, ours.high) == pytest.approx(
        stats.ttest_1samp(SAMPLE, 0).confidence_interval()
    )
    assert mean_interval([0, 0, 0, 90], PERCENT).low == 0 > mean_interval([0, 0, 0, 90]).low


@pytest.mark.parametrize("won", [0, 3, 10])
def test_a_rate_has_the_exact_interval(won):
    ours = rate_interval([100] * won + [0] * (10 - won))
    theirs = stats.binomtest(won, 10).proportion_ci(method="exact")
    assert (ours.mean, ours.low / 100, ours.high / 100) == pytest.approx((10 * won, *theirs))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(-4, 4), min_size=2, max_size=11))
def test_the_sign_flip_test_is_scipy_s(points):
    exact = stats.permutation_test([points], np.sum, permutation_type="samples", n_resamples=np.inf)
    assert sign_flip_p(100 * np.array(points) / 37) == pytest.approx(exact.pvalue)


def test_many_worlds_get_nearly_the_same_p():
    gaps = np.random.default_rng(1).normal(0.3, 1, 60)
    drawn = stats.permutation_test([gaps], np.sum, permutation_type="samples", rng=0)
    assert sign_flip_p(gaps) == pytest.approx(drawn.pvalue, abs=0.01)


def test_the_bootstrap_that_earlier_releases_stored_never_changes():
    interval = bootstrapped(mean_interval([1, 2, 4, 8, 16, 32, 64]))
    assert (interval.low, interval.high) == pytest.approx((34 / 7, 248 / 7), rel=1e-12)


def test_pairing_finds_a_small_steady_gain_among_unequal_worlds():
    better = SAMPLE + np.linspace(0.5, 1.5, 20)
    assert mean_interval(better).low < mean_interval(SAMPLE).high
    gain = paired_interval(better, SAMPLE)
    assert 0.5 < gain.low < gain.mean == pytest.approx(1) and gain.significant


@pytest.mark.parametrize(
    ("gains", "p"), [([100] * 10, 2 / 1024), ([9, 8, 9, 7] + [0] * 16, 0.125), ([0] * 20, 1)]
)
def test_a_star_rests_on_how_many_worlds_differ(gains, p):
    zeros = [0] * len(gains)
    assert paired_interval(zeros, gains).p == p
    assert clearly_greater([gains, zeros]).tolist() == [[False, p < 0.05], [False, False]]


@pytest.mark.parametrize("worlds", [10, 20, 50])
@pytest.mark.parametrize("scores", ["smooth", "skewed", "won or lost"])
def test_with_no_true_difference_few_runs_get_a_star(worlds, scores):
    rng, size = np.random.default_rng(worlds), (2, 10_000, worlds)
    first, second = {
        "smooth": rng.normal(50, 10, size),
        "skewed": rng.gamma(0.5, 20, size),
        "won or lost": 100.0 * (rng.random(size) < 0.5),
    }[scores]
    assert 0.005 < np.mean([sign_flip_p(gaps) <= 0.05 for gaps in first - second]) <= 0.055


def test_a_claim_about_training_seeds_counts_their_spread():
    rng = np.random.default_rng(0)

    def method():
        return rng.normal(50, 8, (3, 1)) + rng.normal(0, 5, (3, 20))

    pairs = [(method(), method()) for _ in range(1000)]
    by_worlds = np.mean([paired_interval(a.mean(0), b.mean(0)).significant for a, b in pairs])
    assert by_worlds > 0.5 and np.mean([seeds_difference(*it).significant for it in pairs]) <= 0.055
    assert np.mean([(it := seeds_interval(a)).low <= 50 <= it.high for a, _ in pairs]) >= 0.92


def test_the_interquartile_mean_ignores_outliers_and_counts_the_seeds():
    values = np.random.default_rng(0).normal(50, 1, (3, 40))
    values[0, :5] = 0
    steady = interquartile_interval(values)
    assert steady.mean == pytest.approx(stats.trim_mean(values, 0.25, axis=None))
    erratic = interquartile_interval(values + np.array([[-20], [0], [20]]))
    assert steady.high - steady.low < 2 < 30 < erratic.high - erratic.low
