"""What an agent can do. Most actions are recipes: they spend goods and make something."""

from enum import IntEnum
from typing import Any, NamedTuple

from craftworld.rules.constants import FACINGS, RUNES
from craftworld.rules.goods import MATERIALS, OFFERED, POTIONS, TOOLS
from craftworld.rules.table import NOTHING, Amounts, ids


class Effect(IntEnum):
    """The handler that carries an action out, and what it reads as the row's `subject`."""

    WAIT = 0
    MOVE = 1  # a facing
    INTERACT = 2
    SLEEP = 3
    MAKE = 4  # a good; `amount` is added to it, or is its new level
    PLACE = 5  # a tile
    SHOOT = 6  # an element; `amount` is the damage, to which focus adds one a point
    QUAFF = 7  # a potion
    REQUEST = 8  # a good
    GIVE = 9
    OFFER = 10  # a good
    ACCEPT = 11
    ANSWER = 12  # a rune


class Action(NamedTuple):
    """One row of ACTION_ROWS. Its `effect` says how `subject` and `amount` are read."""

    name: str
    effect: Effect
    subject: str = ""
    amount: int = 1
    cost: Amounts = NOTHING
    needs: Amounts = NOTHING  # held but not spent
    stations: tuple[str, ...] = ()
    role: str = ""  # who does it without fail
    onto: tuple[str, ...] = ()  # tiles, or groups of tiles, that must lie ahead


def _make(name: str, good: str, amount: int, cost: Amounts, **rest: Any) -> Action:
    return Action(name, Effect.MAKE, good, amount, cost, **rest)


def _craft(name: str, good: str, amount: int, *stations: str, **cost: int) -> Action:
    return _make(f"craft_{name}", good, amount, cost, stations=stations, role="smith")


def _place(name: str, tile: str, onto: tuple[str, ...] = ("ground",), **cost: int) -> Action:
    return Action(name, Effect.PLACE, tile, cost=cost, onto=onto)


def _enchant(name: str, good: str, level: int, element: str, gear: str) -> Action:
    cost = {f"{element}_gem": 1, "mana": 6}
    return _make(name, good, level, cost, needs={gear: 1}, stations=(f"{element}_altar",))


# At most 63 rows: the engine holds a mask in one signed word.
ACTION_ROWS = (
    Action("wait", Effect.WAIT),
    *(Action(facing, Effect.MOVE, facing) for facing in FACINGS),
    Action("interact", Effect.INTERACT),
    Action("sleep", Effect.SLEEP),
    _make("eat", "food", 4, {"ration": 1}),
    _place("place_bench", "bench", wood=2),
    _place("place_furnace", "furnace", stone=3),
    _place("place_block", "block", stone=1),
    _place("place_bridge", "bridge", ("water", "lava"), wood=1),
    _place("place_torch", "torch", torch=1),
    _place("plant_sapling", "sprout", ("grass", "dirt", "moss"), sapling=1),
    _craft("wood_pick", "pick", 1, "bench", wood=1),
    _craft("stone_pick", "pick", 2, "bench", wood=1, stone=2),
    _craft("iron_pick", "pick", 3, "bench", "furnace", wood=1, coal=1, iron=2),
    _craft("diamond_pick", "pick", 4, "bench", "furnace", wood=1, coal=1, diamond=2),
    _craft("wood_sword", "sword", 1, "bench", wood=1),
    _craft("stone_sword", "sword", 2, "bench", wood=1, stone=2),
    _craft("iron_sword", "sword", 3, "bench", "furnace", wood=1, coal=1, iron=2),
    _craft("diamond_sword", "sword", 4, "bench", "furnace", wood=1, coal=1, diamond=2),
    _craft("iron_armour", "armour", 1, "bench", "furnace", coal=1, iron=3),
    _craft("diamond_armour", "armour", 2, "bench", "furnace", coal=1, diamond=3),
    _craft("bow", "bow", 1, "bench", wood=3),
    _craft("arrows", "arrow", 5, "bench", wood=1, stone=1),
    _craft("torches", "torch", 4, "bench", wood=1, coal=1),
    Action("shoot_arrow", Effect.SHOOT, "physical", 4, {"arrow": 1}, {"bow": 1}),
    Action("cast_fire", Effect.SHOOT, "fire", 6, {"mana": 2}, {"spells": 1}),
    Action("cast_frost", Effect.SHOOT, "frost", 6, {"mana": 2}, {"spells": 2}),
    _make("cast_mend", "health", 6, {"mana": 5}, needs={"spells": 3}),
    *(Action(f"drink_{potion}", Effect.QUAFF, potion, cost={potion: 1}) for potion in POTIONS),
    _enchant("enchant_fire", "enchantment", 1, "fire", "sword"),
    _enchant("enchant_frost", "enchantment", 2, "frost", "sword"),
    _enchant("enchant_ward", "ward", 1, "frost", "armour"),
    *(
        _make(f"train_{name}", name, 1, {"points": 1})
        for name in ("strength", "toughness", "focus")
    ),
    *(Action(f"request_{good}", Effect.REQUEST, good) for good in MATERIALS + TOOLS),
    Action("give", Effect.GIVE),
    *(Action(f"offer_{good}", Effect.OFFER, good, needs={good: 1}) for good in OFFERED),
    Action("accept", Effect.ACCEPT),
    *(Action(f"rune_{rune}", Effect.ANSWER, rune) for rune in RUNES),
)
ACTION = ids(ACTION_ROWS)
ACTIONS = tuple(ACTION)


class Outcome(IntEnum):
    """What came of an agent's last action. A comment says what the `detail` byte then holds."""

    NONE = 0  # waited
    MOVED = 1
    TURNED = 2  # the way was blocked
    DONE = 3  # made, placed, requested, offered or fell asleep
    HARVESTED = 4  # the tile
    HIT = 5  # the creature
    DEFEATED = 6  # the creature
    MISSED = 7
    QUAFFED = 8  # the place in POTION_EFFECTS
    CLIMBED = 9
    REVIVED = 10  # the teammate's seat
    GAVE = 11  # the good
    SWAPPED = 12  # the good received
    STARTED = 13  # the task
    ANSWERED = 14  # the task; the answer was right
    COMPLETED = 15  # the task

    # The action was legal, but failed.
    FUMBLED = 16  # another role's work
    CONTESTED = 17  # a teammate changed things first
    TOO_FEW = 18  # the task, which is now locked
    TOO_EARLY = 19  # the task, whose lock starts again
    POOL_SHORT = 20  # the task; the workers' packs do not cover its cost
    NO_KNOWER = 21  # the task; nobody waited on its marked spot
    WRONG = 22  # the task
    SHRUGGED_OFF = 23  # the creature; too few struck it, or too weakly

    # The action was masked, and did nothing.
    UNABLE = 24  # asleep or down
    LACKS_GOODS = 25  # what the action spends or needs, or the tool for what lies ahead
    NO_GAIN = 26  # it is full, or no better than what the agent has
    NO_STATION = 27
    NO_TARGET = 28  # nothing ahead suits the action now
    NO_PARTNER = 29  # no teammate in sight suits it, or an offer has no request


FIRST_FAILURE = Outcome.FUMBLED
FIRST_MASKED = Outcome.UNABLE
