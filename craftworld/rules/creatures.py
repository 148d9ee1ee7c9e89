"""What can stand on a tile."""

from enum import IntEnum
from typing import NamedTuple

from craftworld.rules.table import NOTHING, Amounts, ids


class Temper(IntEnum):
    """How a creature behaves."""

    NONE = 0  # not a creature
    PASSIVE = 1
    MELEE = 2
    RANGED = 3  # shoots along a clear row or column
    ELITE = 4  # keeps to its lair, and only joint strikes hurt it


class Creature(NamedTuple):
    """One row of CREATURES."""

    name: str
    glyph: str
    temper: Temper
    health: int = 0
    damage: int = 0
    element: str = "physical"
    resists: Amounts = NOTHING  # element -> percent stopped; below 0 is a weakness
    hide: int = 0  # taken off every strike
    pause: int = 4  # steps between its attacks
    gives: Amounts = NOTHING
    waves: int = 0  # times that it calls the floor's creatures as its health falls


def _passive(name: str, glyph: str, health: int) -> Creature:
    return Creature(name, glyph, Temper.PASSIVE, health, gives={"ration": 2})


def _melee(
    name: str, health: int, damage: int, element: str = "physical", **resists: int
) -> Creature:
    return Creature(name, "m", Temper.MELEE, health, damage, element, resists)


def _ranged(
    name: str, health: int, damage: int, element: str = "physical", **resists: int
) -> Creature:
    return Creature(name, "x", Temper.RANGED, health, damage, element, resists, pause=7)


def _elite(name: str, health: int, damage: int, hide: int) -> Creature:
    return Creature(name, "M", Temper.ELITE, health, damage, hide=hide, pause=5)


# The first three are not creatures, so that one id says whatever occupies a cell.
CREATURES = (
    Creature("nobody", " ", Temper.NONE),
    Creature("agent", "@", Temper.NONE),
    Creature("downed_agent", "+", Temper.NONE),
    _passive("deer", "p", 3),
    _passive("grub", "p", 4),
    _passive("toad", "p", 6),
    _melee("ghoul", 5, 3),
    _melee("gnawer", 8, 4),
    _melee("sentry", 11, 5),
    _melee("lurker", 14, 6, fire=-50),
    _melee("golem", 18, 8, physical=25),
    _melee("wight", 26, 11, frost=50, fire=-50),
    _melee("cinder_hound", 24, 7, "fire", physical=40, fire=100, frost=-50),
    _melee("yeti", 28, 15, physical=40, frost=100, fire=-50),
    _ranged("slinger", 3, 2),
    _ranged("spitter", 5, 3),
    _ranged("arbalist", 7, 4),
    _ranged("wisp", 8, 3, "frost", frost=50),
    _ranged("hurler", 12, 7),
    _ranged("hexer", 14, 5, "frost"),
    _ranged("imp", 14, 5, "fire", physical=25, fire=100, frost=-50),
    _ranged("rime_witch", 16, 6, "frost", physical=25, frost=100, fire=-50),
    _elite("brute", 16, 4, hide=1),
    _elite("ogre", 48, 6, hide=2),
    _elite("revenant", 100, 11, hide=3),
    _elite("titan", 150, 15, hide=4),
    Creature("hollow_king", "K", Temper.ELITE, 480, 18, hide=5, pause=5, waves=5),
)
CREATURE = ids(CREATURES)
BOSS = "hollow_king"
