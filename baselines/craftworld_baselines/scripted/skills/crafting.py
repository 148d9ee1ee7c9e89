"""Equipping the team, and trying each new thing once."""

from collections import Counter
from typing import NamedTuple

from craftworld.rules import ACHIEVEMENTS, ACTION, ACTION_ROWS, GOOD, GOODS, TILES
from craftworld.rules.actions import Action, Effect
from craftworld.rules.constants import FACINGS
from craftworld.rules.goods import TOOLS
from craftworld.rules.tiles import STATIONS
from craftworld_baselines.scripted.grid import AHEAD, AROUND
from craftworld_baselines.scripted.mind import Mind
from craftworld_baselines.scripted.skills.supply import NO_SOURCE, shop
from craftworld_baselines.scripted.skills.travel import is_overdue, wander


class Order(NamedTuple):
    """A piece of gear that the leader makes."""

    action: str
    floor: int  # the first on which it is worth the trouble
    for_all: bool = True  # or else just once


BASICS = (  # enough for every task on the surface that costs nothing
    Order("craft_wood_pick", 0),
    Order("craft_wood_sword", 0, for_all=False),
    Order("craft_stone_sword", 0),
    Order("craft_stone_pick", 0),
)
ORDERS = (
    *BASICS,
    Order("craft_iron_sword", 0),
    Order("craft_iron_pick", 0),
    Order("craft_torches", 0, for_all=False),
    Order("craft_bow", 0, for_all=False),
    Order("craft_arrows", 0, for_all=False),
    Order("craft_iron_armour", 1),
    Order("craft_diamond_sword", 1),
    Order("craft_diamond_pick", 4),
    Order("craft_diamond_armour", 4, for_all=False),
    Order("enchant_ward", 5, for_all=False),
    Order("enchant_fire", 5, for_all=False),
    Order("enchant_frost", 5, for_all=False),
    Order("craft_diamond_armour", 5),
)

_ROWS = {row.name: row for row in ACTION_ROWS}
_TRAINING = ("train_strength", "train_toughness", "train_focus")
_NOVELTIES = [  # actions that earn something the first time, and need no planning
    (1 << ACTION[deed[3:]], index, _ROWS[deed[3:]])
    for index, achievement in enumerate(ACHIEVEMENTS)
    for deed in achievement.deeds
    if deed.startswith("do:")
    and not _ROWS[deed[3:]].stations
    and deed[3:] not in ("eat", "place_bench", "place_furnace")
]


def equip_with_basics(mind: Mind) -> str | None:
    """Like `equip_team`, for the gear that the surface's free tasks need."""
    return equip_team(mind, BASICS)


def equip_team(mind: Mind, orders: tuple[Order, ...] = ORDERS) -> str | None:
    """Carry out the first order that is due and can be supplied."""
    if is_overdue(mind):
        return None
    for order in orders:
        if (
            order.floor > mind.now.floor
            or mind.is_timing(order)
            or not (count := _due(mind, order))
        ):
            continue
        action = _carry_out(mind, _ROWS[order.action], count)
        if action and action != NO_SOURCE and mind.streak(order, 20) < 250:
            return action
        mind.start_timer(order, 60)
    return None


def _due(mind: Mind, order: Order) -> int:
    now, row = mind.now, _ROWS[order.action]
    if not order.for_all:
        outclassed = row.subject in TOOLS and now[row.subject] >= row.amount
        return not now.earned(order.action) and not outclassed
    levels = [getattr(mate, row.subject) for mate in mind.last_seen.values() if not mate.down]
    return sum(level < row.amount for level in (now[row.subject], *levels))


def _carry_out(mind: Mind, row: Action, count: int) -> str | None:
    now = mind.now
    if row.subject in TOOLS and now[row.subject] >= row.amount:  # a teammate is about to ask for it
        return "wait" if mind.streak("handing over") < 8 else None
    if now.can(row.name):
        return row.name
    lacking = [name for name in row.stations if not now.stations >> STATIONS.index(name) & 1]
    bill = Counter({good: amount * count for good, amount in row.cost.items() if good != "mana"})
    for station in lacking:
        if f"place_{station}" in _ROWS:
            bill.update(_ROWS[f"place_{station}"].cost)
        elif not mind.maps.find((station,)):
            return None
    # The scarcest goods come first, so that nothing is gathered in vain.
    scarce_first = sorted(bill, key=GOOD.__getitem__, reverse=True)
    action = shop(mind, {good: min(bill[good], GOODS[GOOD[good]].most) for good in scarce_first})
    if action == NO_SOURCE and count > 1:
        return _carry_out(mind, row, 1)
    return action or (_reach_station(mind, lacking[0]) if lacking else None)


def _reach_station(mind: Mind, station: str) -> str | None:
    now, maps = mind.now, mind.maps
    if f"place_{station}" not in _ROWS:
        return maps.face(maps.find((station,)), "wait")
    if now.can(f"place_{station}") and maps.can_block(now.ahead):
        return f"place_{station}"
    for facing, step in zip(FACINGS, AHEAD, strict=True):
        stand, site = now.cell + step, now.cell + 2 * step
        keeps_bench = any(TILES[maps.tiles[stand + near]].stations for near in AROUND)
        room = maps.is_free(stand) and maps.is_free(site) and maps.can_block(site)
        if room and TILES[maps.tiles[site]].group == "ground" and (keeps_bench or not now.stations):
            return facing
    return wander(mind)


def try_something_new(mind: Mind) -> str | None:
    """Take a legal action that earns an achievement the first time."""
    now = mind.now
    for bit, achievement, row in _NOVELTIES:
        if now.legal & bit and not now.achievements >> achievement & 1:
            in_the_way = row.name == "place_block" and not mind.maps.can_block(now.ahead)
            if not in_the_way and (row.effect != Effect.QUAFF or now["health"] > 12):
                return row.name
    return None


def train(mind: Mind) -> str | None:
    """Spend a point on the lower of strength and toughness, and at last on focus."""
    if not mind.now["points"]:
        return None
    order = sorted(_TRAINING[:2], key=lambda name: mind.now[_ROWS[name].subject])
    return next((name for name in (*order, _TRAINING[2]) if mind.now.can(name)), None)


def farm(mind: Mind) -> str | None:
    """Plant while the team stands at a bench, until one crop has come in."""
    now = mind.now
    if now.earned("harvest_crop") or mind.role != "forager":
        return None
    if crop := mind.maps.find(("crop",), 8):
        return mind.maps.face(crop, "interact")
    if now.can("plant_sapling") and mind.maps.find(("bench",), 4):
        return "plant_sapling"
    return None
