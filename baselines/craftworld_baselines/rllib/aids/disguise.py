"""Disguises: making a drill look like the middle of an ordinary episode.

A drill starts at dawn, with an empty pack and no achievements. A policy learns to tell that from
the ordinary game, and then uses its skill in drills alone.
"""

from typing import Any

import numpy as np

from craftworld.rules import ACTION_ROWS
from craftworld.rules.actions import Effect
from craftworld_baselines.rllib.aids.curriculum import ORDINARY
from craftworld_baselines.rllib.config import DRILL_HAS_TASK
from craftworld_baselines.rllib.features.vocabulary import IS_VITAL
from craftworld_baselines.rllib.jit import kernel

_HAS_TASK = np.array([*DRILL_HAS_TASK, False])  # the last is ORDINARY's
_OF_THE_SPOT = (Effect.INTERACT, Effect.ANSWER)  # whether these are legal is part of the task
_BORROWED = sum(1 << at for at, row in enumerate(ACTION_ROWS) if row.effect not in _OF_THE_SPOT)
NOBODY = -1  # in place of a lender


@kernel
def find_lenders(chosen: Any, drills: Any, lenders: Any) -> None:
    """Set each world's lender: an ordinary world, if it is `chosen` and plays one of `drills`.

    Drills about goods and teammates alone are never disguised, and nor is any while no world plays
    the ordinary game. Lenders take turns.
    """
    lender, any_ordinary = -1, False
    for drill in drills:
        any_ordinary |= drill == ORDINARY
    for world in range(len(drills)):
        lenders[world] = NOBODY
        if any_ordinary and chosen[world] and _HAS_TASK[drills[world]]:
            lender = (lender + 1) % len(drills)
            while drills[lender] != ORDINARY:
                lender = (lender + 1) % len(drills)
            lenders[world] = lender


@kernel
def dress(team: Any, lending: Any) -> None:
    """Give the observation records of a `team` the looks of the `lending` one's.

    It shows the lender's hour, vitals and achievements, the better of their goods, and the actions
    that either may take. So its mask must come from the true observation.
    """
    for seat in range(len(team)):
        own, lent = team[seat], lending[seat]
        own.hour = lent.hour
        own.legal |= lent.legal & _BORROWED
        for byte in range(len(own.achievements)):
            own.achievements[byte] |= lent.achievements[byte]
        for good in range(len(IS_VITAL)):
            own.goods[good] = max(own.goods[good] * (not IS_VITAL[good]), lent.goods[good])
