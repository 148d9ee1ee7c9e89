"""Normalised return: the share of the possible points that a team earned, in percent."""

from collections.abc import Collection, Iterable

import numpy as np

from craftworld.rules.achievements import ACHIEVEMENTS, BASE, FAMILIES

SCORES = {"base": (BASE,), "coordination": FAMILIES[1:], "total": FAMILIES}


def points(names: Iterable[str], families: Collection[str] = FAMILIES) -> int:
    """Return the points that the named achievements are worth in the given families."""
    earned = set(names)
    if unknown := earned - _NAMES:
        raise ValueError(f"no achievement is named {min(unknown)!r}")
    return sum(row.points for row in ACHIEVEMENTS if row.name in earned and row.family in families)


def score(names: Collection[str]) -> dict[str, float]:
    """Return `base`, `coordination` and `total`."""
    return {part: _percent(names, families) for part, families in SCORES.items()}


def family_scores(names: Collection[str]) -> dict[str, float]:
    """Return the percent of each family's points that the achievements in `names` earn."""
    return {family: _percent(names, (family,)) for family in FAMILIES}


def _percent(names: Collection[str], families: Collection[str]) -> float:
    return 100 * points(names, families) / points(_NAMES, families)


_NAMES = frozenset(row.name for row in ACHIEVEMENTS)

# For the engine: each achievement's points in each of SCORES, and their sums
WORTH = np.array(
    [[row.points * (row.family in f) for f in SCORES.values()] for row in ACHIEVEMENTS]
)
POSSIBLE = WORTH.sum(axis=0)
