"""The rows of the rule tables that tokens name: those of release 1.0.

Stored policies depend on each token's number, so these never grow. A row that is appended to a
table moves no token, and a policy sees a stand-in for it.
"""

from collections import namedtuple
from itertools import accumulate
from typing import Any

import numpy as np

from craftworld import rules
from craftworld.rules.actions import Outcome

ACHIEVEMENTS = rules.ACHIEVEMENTS[:112]
CREATURES = rules.CREATURES[:27]
FLOORS = rules.FLOORS[:9]
GOODS = rules.GOODS[:33]
TASKS = rules.TASKS[:20]
TILES = rules.TILES[:63]
# By name, so that inserting one before it changes the fingerprint, which holds no outcome's name.
OUTCOMES = tuple(Outcome)[: Outcome.NO_PARTNER + 1]
_ROWS = sum(map(len, (CREATURES, FLOORS, GOODS, TASKS, TILES, OUTCOMES)))

# Columns of the whole tables, which several kernels read
PICK_NEEDED = np.array([task.needs.get("pick", 0) for task in rules.TASKS])
IS_VITAL = np.array([good.section == "vitals" for good in rules.GOODS])


def starts(blocks: dict[str, int]) -> Any:
    """Return each of `blocks`' first token, by name. numba reads a tuple as constants."""
    kind: Any = namedtuple("Starts", blocks)  # type: ignore[misc]
    return kind(*[0, *accumulate(blocks.values())][:-1])


def known(records: np.ndarray) -> np.ndarray:
    """Return the observation `records` with stand-ins for appended rows. They are not changed.

    A tile becomes grass or bedrock, and a floor the last known one. Anything else goes unseen.
    """
    tables: Any = rules.CREATURES, rules.FLOORS, rules.GOODS, rules.TASKS, rules.TILES, Outcome
    if sum(map(len, tables)) == _ROWS:
        return records
    seen = records.copy()
    for index, tile in enumerate(rules.TILES[len(TILES) :], len(TILES)):
        seen["tiles"][seen["tiles"] == index] = rules.TILE["grass" if tile.walkable else "bedrock"]
    seen["floor"] = seen["floor"].clip(max=len(FLOORS) - 1)
    mates, tasks = seen["teammates"], seen["tasks"]
    for ids, rows in (
        (seen["occupants"], CREATURES),
        (seen["outcome"], OUTCOMES),
        (tasks["kind"], TASKS),
        *((agent[name], GOODS) for agent in (seen, mates) for name in ("request", "offer")),
    ):
        ids[ids >= len(rows)] = 0
    unused_last = np.argsort(tasks["kind"] == 0, stable=True)
    seen["tasks"] = np.take_along_axis(tasks, unused_last, -1)
    return seen
