"""Work that no agent can do alone."""

from enum import IntEnum
from typing import Any, NamedTuple

from craftworld.rules.creatures import BOSS
from craftworld.rules.table import NOTHING, Amounts, ids
from craftworld.rules.tiles import FLOOR_GROUND


class Method(IntEnum):
    """How a task is done."""

    NONE = 0
    SYNC = 1  # enough agents interact on one step, and their packs together cover the cost
    HANDOVER = 2  # one turns the crank, and another works the tile before the window closes
    STRIKE = 3  # enough agents hit its elite on one step, until it falls
    RUNES = 4  # one opens an attempt and enters the runes that only the knower sees
    CROSSING = 5  # likewise, but the answer is the lane that the actor steps onto


class Stage(IntEnum):
    """The state that a task is in."""

    READY = 0
    LOCKED = 1  # until its timer ends
    ACTIVE = 2  # a window or an attempt is open until its timer ends
    DONE = 3
    SEALED = 4  # out of tries, for good


class Task(NamedTuple):
    """One row of TASKS."""

    name: str
    family: str
    method: Method
    tile: str = ""
    spot: str = ""  # the tile at its other end: a crank, or where the knower waits
    most_agents: int = 2  # if 3, each such task needs the third with chance α
    needs: Amounts = NOTHING  # of everyone who works its tile or crank
    cost: Amounts = NOTHING  # pooled
    gives: Amounts = NOTHING  # to everyone who took part
    alone: Amounts = NOTHING  # a soft task gives this for a lone try, as a forager's work
    becomes: str = "rubble"
    then: str = ""  # the task that takes its place
    creature: str = ""
    backlash: int = 0  # damage for a wrong answer
    lights_floor: bool = False


def _sync(name: str, pick: int, **gives: int) -> Task:
    needs = {"pick": pick}
    return Task(name, "sync", Method.SYNC, name, "", 3, needs, gives=gives, becomes=FLOOR_GROUND)


def _handover(name: str, needs: Amounts, **gives: int) -> Task:
    return Task(name, "handover", Method.HANDOVER, name, "crank", needs=needs, gives=gives)


def _site(name: str, cost: Amounts, **rest: Any) -> Task:
    tile = f"{name}_site"
    return Task(tile, "construction", Method.SYNC, tile, "", 3, cost=cost, becomes=name, **rest)


def _lair(creature: str, **gives: int) -> Task:
    return Task(creature, "combat", Method.STRIKE, most_agents=3, gives=gives, creature=creature)


def _secret(name: str, method: Method, tile: str, spot: str, **rest: Any) -> Task:
    return Task(name, "information", method, tile, spot, **rest)


TASKS = (
    Task("none", "", Method.NONE),
    Task(
        "great_tree",
        "sync",
        Method.SYNC,
        "great_tree",
        gives={"wood": 4},
        alone={"wood": 1},
        becomes=FLOOR_GROUND,
    ),
    _sync("boulder", 1, stone=4, coal=1),
    _sync("lode", 2, iron=2, coal=1),
    _sync("geode", 3, diamond=2),
    _handover("well", NOTHING, drink=9, ration=1),
    _handover("hoist", {"pick": 2}, coal=3, iron=1),
    _handover("vault", {"pick": 3}, diamond=1, iron=2),
    _site("shelter", {"wood": 12, "stone": 4}),
    _site("forge", {"stone": 12, "coal": 3}, then="forge"),
    _site("beacon", {"coal": 10, "iron": 2, "wood": 2}, lights_floor=True),
    Task(
        "forge",
        "construction",
        Method.SYNC,
        "forge",
        needs={"pick": 3},
        cost={"iron": 10, "diamond": 2},
        gives={"armour": 3},
        becomes="forge",
        then="forge",
    ),
    _lair("brute", ration=2),
    _lair("ogre", iron=2),
    _lair("revenant", diamond=1),
    _lair("titan", diamond=2),
    _lair(BOSS),
    _secret("rune_lock", Method.RUNES, "rune_lock", "tablet", gives={"iron": 1, "torch": 2}),
    _secret("crossing", Method.CROSSING, "bell", "lookout", gives={"ration": 2}, backlash=2),
    _secret(
        "warden",
        Method.RUNES,
        "warden",
        "mirror",
        needs={"sword": 1},
        gives={"coal": 2, "arrow": 3},
        backlash=2,
    ),
)
TASK = ids(TASKS)
