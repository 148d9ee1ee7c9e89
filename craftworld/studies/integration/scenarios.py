"""The nine scenarios, all on one layout of plots. A seed varies who builds what, and where."""

import random
from dataclasses import dataclass
from typing import NamedTuple

from craftworld.studies.cells import rectangle
from craftworld.studies.integration.planner import Scope
from craftworld.studies.site.features import Feature, Link, Move, Room
from craftworld.studies.site.grid import MATERIALS, WORKSHOPS, Site

HEIGHT, WIDTH = 13, 15
_FARM_ROWS, _WELL_COLUMN = 5, 7
YARDS = tuple(f"yard-{number}" for number in range(1, 9))
PLOTS = {
    "west-farm": rectangle(0, 0, _FARM_ROWS, _WELL_COLUMN),
    "waterworks": rectangle(0, _WELL_COLUMN, _FARM_ROWS, 1),
    "east-farm": rectangle(0, _WELL_COLUMN + 1, _FARM_ROWS, WIDTH - _WELL_COLUMN - 1),
} | {
    yard: rectangle(_FARM_ROWS + 1 + 4 * (index // 4), 4 * (index % 4), 3, 3)
    for index, yard in enumerate(YARDS)
}
HOMES = {"well": "waterworks"}

# Each scenario's work, in the stages in which it starts when nobody plans it.
SCENARIOS = {
    "shared-in-turn": [["hub"], ["hub"]],
    "shared-at-once": [["hub", "hub"]],
    "moved-in-turn": [["producer"], ["consumer"]],
    "moved-at-once": [["producer", "consumer"]],
    "fan-out": [["producer"], ["consumer", "consumer", "apart"]],
    "independent": [["apart", "apart", "apart"]],
    "hub-2": [["hub"] * 2],
    "hub-4": [["hub"] * 4],
    "hub-8": [["hub"] * 8],
}


class Item(NamedTuple):
    """One builder's work."""

    feature: Feature
    plot: str
    stage: int

    @property
    def scope(self) -> Scope:
        """The plot that it declares, and the connection point that it needs, if any."""
        consumes = [self.feature.source] if isinstance(self.feature, Link) else []
        return Scope(frozenset([self.plot]), frozenset(consumes))


@dataclass(frozen=True)
class Scenario:
    """A site before any work, and each builder's item."""

    site: Site
    items: list[Item]


def scenario(name: str, seed: int) -> Scenario:
    """Return the variant that `seed` gives of the scenario `name`, a key of SCENARIOS."""
    rng = random.Random(f"integration {name} {seed}")
    old, new = rng.choice(
        [(a, b) for a, b in rectangle(0, 0, _FARM_ROWS, _FARM_ROWS) if abs(a - b) > 1]
    )
    # Farms lie nearly level with the old well, so no channel to it passes the new one by luck.
    west, east = rng.choices([row for row in range(_FARM_ROWS) if abs(row - old) <= 1], k=2)
    blocks = {
        (old, _WELL_COLUMN): "well",
        (west, rng.randrange(3)): "field",
        (east, WIDTH - 1 - rng.randrange(3)): "orchard",
    }
    farms = rng.sample([("field", "west-farm"), ("orchard", "east-farm")], 2)
    workshops = rng.sample(WORKSHOPS, len(WORKSHOPS))
    hub, *yards = rng.sample(YARDS, len(YARDS))

    def item(work: str, stage: int) -> Item:
        if work == "producer":
            return Item(Move("well", (new, _WELL_COLUMN)), HOMES["well"], stage)
        if work == "consumer":
            target, plot = farms.pop()
            return Item(Link("channel", "well", target), plot, stage)
        return Item(Room(workshops.pop()), hub if work == "hub" else yards.pop(), stage)

    items = [item(work, stage) for stage, works in enumerate(SCENARIOS[name]) for work in works]
    rng.shuffle(items)
    return Scenario(Site(HEIGHT, WIDTH, blocks, (*MATERIALS, "well", *WORKSHOPS)), items)
