"""Everything that an agent has a number of: vitals, pack, gear and traits."""

from typing import NamedTuple

from craftworld.rules.table import ids

ROLES = ("forager", "miner", "smith")
ELEMENTS = ("physical", "fire", "frost")
POTIONS = tuple(f"{c}_potion" for c in ("red", "amber", "green", "blue", "violet", "white"))
TIERS = ("wood", "stone", "iron", "diamond")


class Good(NamedTuple):
    """One row of GOODS. An agent holds from 0 to `most` of it."""

    name: str
    section: str  # vitals, pack, gear or traits
    most: int = 9
    start: int = 0
    role: str = ""  # whose trade it is
    levels: tuple[str, ...] = ()  # if set, the number is a level with these names, from 1


def _levelled(name: str, section: str, *levels: str, role: str = "") -> Good:
    return Good(name, section, len(levels), role=role, levels=levels)


GOODS = (
    Good("health", "vitals", 20, start=20),
    Good("food", "vitals", start=9),
    Good("drink", "vitals", start=9),
    Good("energy", "vitals", start=9),
    Good("mana", "vitals", start=9),
    Good("wood", "pack", role="forager"),
    Good("ration", "pack", role="forager"),
    Good("stone", "pack", role="miner"),
    Good("coal", "pack", role="miner"),
    Good("iron", "pack", role="miner"),
    Good("diamond", "pack", role="miner"),
    Good("fire_gem", "pack", role="miner"),
    Good("frost_gem", "pack", role="miner"),
    Good("sapling", "pack", role="forager"),
    Good("torch", "pack"),
    Good("arrow", "pack", 20),
    *(Good(potion, "pack") for potion in POTIONS),
    _levelled("pick", "gear", *TIERS, role="smith"),
    _levelled("sword", "gear", *TIERS, role="smith"),
    _levelled("armour", "gear", "iron", "diamond", "plate", role="smith"),
    Good("bow", "gear", 1, role="smith"),
    _levelled("spells", "traits", "fire", "fire and frost", "fire, frost and mend"),
    _levelled("enchantment", "traits", *ELEMENTS[1:]),
    Good("ward", "traits", 1),
    Good("points", "traits"),  # one for each new floor reached; spent on the three below
    Good("strength", "traits", 3),
    Good("toughness", "traits", 3),
    Good("focus", "traits", 3),
)
GOOD = ids(GOODS)

# Requests and offers name a good by its id. Health, id 0, is never traded, so 0 means none.
OFFERED = ("wood", "ration", "stone", "coal", "iron")
MATERIALS = (*OFFERED, "diamond")
TOOLS = ("pick", "sword", "armour")

# Each world deals these to the six colours afresh.
POTION_EFFECTS = (
    ("health", 10),
    ("health", -4),
    ("mana", 9),
    ("mana", -5),
    ("energy", 6),
    ("energy", -3),
)
