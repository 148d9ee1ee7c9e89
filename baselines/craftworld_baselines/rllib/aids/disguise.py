"""Disguises: making a drill look like the middle of an ordinary episode.

A drill starts at dawn, with an empty pack and no achievements. A policy learns to tell that from
the ordinary game, and then uses its skill in drills alone.
"""

from typing import Any

import numpy as np

from craftworld.rules import ACTION_ROWS
from craftworld.rules.actions import Effect
from craftworld.rules.observation import as_records
from craftworld_baselines.rllib.aids.curriculum import ORDINARY
from craftworld_baselines.rllib.config import DRILL_HAS_TASK
from craftworld_baselines.rllib.features.vocabulary import IS_VITAL
from craftworld_baselines.rllib.jit import kernel

_HAS_TASK = np.array([*DRILL_HAS_TASK, False])  # the last is ORDINARY's
_OF_THE_SPOT = (Effect.INTERACT, Effect.ANSWER)  # whether these are legal is part of the task
_BORROWED = sum(1 << at for at, row in enumerate(ACTION_ROWS) if row.effect not in _OF_THE_SPOT)


class Disguises:
    """Lends looks to the drills among the worlds that are `chosen`, a boolean for each.

    `drills` holds each world's drill. Those about goods and teammates alone are never disguised,
    and nor is any while no world plays the ordinary game.
    """

    def __init__(self, chosen: np.ndarray, drills: np.ndarray) -> None:
        ordinary = np.flatnonzero(drills == ORDINARY)
        self.count = len(drills)
        self.wearers = np.flatnonzero(chosen & _HAS_TASK[drills] & bool(len(ordinary)))
        self.lenders = ordinary[self.wearers % max(len(ordinary), 1)]

    def observations(self, true: np.ndarray) -> np.ndarray:
        """Return the `true` byte observations, a row for each seat, as the network sees them.

        A wearer shows its lender's hour, vitals and achievements, the better of their goods, and
        the actions that either may take. Its mask must come from the true observation.
        """
        if not len(self.wearers):
            return true
        shown = true.copy()
        _dress(as_records(shown).reshape(self.count, -1), self.wearers, self.lenders)
        return shown

    def lend(self, rows: np.ndarray) -> None:
        """Give each wearer's seats their lenders' `rows`, in place."""
        by_world = rows.reshape(self.count, -1)
        by_world[self.wearers] = by_world[self.lenders]

    def wiped(self, first: np.ndarray) -> np.ndarray:
        """Return which of the `first` steps wipe the memory. An empty one gives a drill away."""
        wiped = first.copy()
        wiped[self.wearers] = False
        return wiped


@kernel
def _dress(records: Any, wearers: np.ndarray, lenders: np.ndarray) -> None:
    for index in range(len(wearers)):
        for seat in range(records.shape[1]):
            own, lent = records[wearers[index], seat], records[lenders[index], seat]
            own.hour = lent.hour
            own.legal |= lent.legal & _BORROWED
            for byte in range(len(own.achievements)):
                own.achievements[byte] |= lent.achievements[byte]
            for good in range(len(IS_VITAL)):
                own.goods[good] = max(own.goods[good] * (not IS_VITAL[good]), lent.goods[good])
