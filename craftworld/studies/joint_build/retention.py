"""How much of its solo ability a model keeps in a pair, across task difficulty."""

import numpy as np

from craftworld.evaluation.results.statistics import Interval, derived_interval

BUCKETS = 10


def buckets_of(solo: np.ndarray) -> np.ndarray:
    """Return each task's bucket of difficulty, from `solo` successes shaped [models, tasks]."""
    failures = len(solo) - solo.sum(axis=0).astype(int)
    return np.minimum(failures * BUCKETS // len(solo), BUCKETS - 1)


def retention(buckets: np.ndarray, solo: np.ndarray, pair: np.ndarray) -> Interval | None:
    """Return the pair's area under success-by-difficulty over the solo's; None if that is 0.

    `buckets`, `solo` and `pair` hold each task's bucket and its success alone and in a pair. The
    interval resamples whole tasks, each with its bucket.
    """
    inside = np.arange(BUCKETS)[:, None] == buckets
    return derived_interval(
        _ratio_of_areas, np.vstack([inside * 1.0, inside * solo, inside * pair])
    )


def _ratio_of_areas(means: np.ndarray) -> np.ndarray:
    tasks, solo, pair = np.hsplit(means, 3)
    alone = _areas(tasks, solo)
    return _areas(tasks, pair) / np.where(alone > 0, alone, np.nan)


def _areas(tasks: np.ndarray, successes: np.ndarray) -> np.ndarray:
    """Return each row's trapezoid area over the buckets that hold tasks, or a lone one's height."""
    areas = np.empty(len(tasks))
    for filled in np.unique(tasks > 0, axis=0):
        rows = ((tasks > 0) == filled).all(axis=1)
        heights = successes[rows][:, filled] / tasks[rows][:, filled]
        middles = (np.flatnonzero(filled) + 0.5) / BUCKETS
        areas[rows] = np.trapezoid(heights, middles) if len(middles) > 1 else heights[:, 0]
    return areas
