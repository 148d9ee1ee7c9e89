"""What earns points.

The engine reports deeds, and an achievement is earned when the team has done any of its deeds
`times` times in all. A deed is `do:ACTION`, `use:TILE`, `defeat:CREATURE`, `reach:FLOOR`,
`finish:TASK` or one of `Deed`.
"""

from enum import IntEnum
from typing import NamedTuple

from craftworld.rules.constants import STARVING
from craftworld.rules.creatures import BOSS
from craftworld.rules.floors import FLOORS
from craftworld.rules.goods import POTIONS

BASE = "base"
FAMILIES = (BASE, "sync", "handover", "construction", "supply", "combat", "information")


class Deed(IntEnum):
    """The deeds that no table row stands for."""

    WAKE = 0
    DAWN = 1
    CLEAR_FLOOR = 2
    TRIO = 3
    GIFT = 4
    FEED = 5
    REVIVE = 6
    SWAP = 7
    TOOL_GIFT = 8
    FINE_TOOL_GIFT = 9


class Achievement(NamedTuple):
    """A team earns its `points` once, when it has done any of its `deeds` `times` times in all."""

    name: str
    points: int
    family: str
    about: str
    deeds: tuple[str, ...]
    times: int = 1


def _row(
    family: str, name: str, points: int, about: str, deeds: str, times: int = 1
) -> Achievement:
    return Achievement(name, points, family, about, tuple(deeds.split()), times)


def _base(name: str, points: int, about: str, deeds: str, times: int = 1) -> Achievement:
    return _row(BASE, name, points, about, deeds, times)


def _actions(**points: int) -> list[Achievement]:
    return [_base(name, worth, f"Use `{name}`", f"do:{name}") for name, worth in points.items()]


def _defeats(family: str = BASE, /, **points: int) -> list[Achievement]:
    return [
        _row(
            family,
            f"defeat_{name}",
            worth,
            f"Defeat the {name.replace('_', ' ')}",
            f"defeat:{name}",
        )
        for name, worth in points.items()
    ]


def _finish(
    family: str, name: str, points: int, about: str, tasks: str, times: int = 1
) -> Achievement:
    deeds = " ".join(f"finish:{task}" for task in tasks.split())
    return _row(family, name, points, about, deeds, times)


_HARD_SYNC = "boulder lode geode"
_HANDOVERS = "well hoist vault"
_SITES = "shelter_site forge_site beacon_site"

ACHIEVEMENTS = (
    _base("collect_wood", 1, "Cut a tree or a mushroom", "use:tree use:mushroom"),
    _base("pick_berries", 1, "Pick a bush", "use:bush"),
    _base("drink_water", 1, "Drink from water", "use:water"),
    _base("eat_ration", 1, "Eat a ration", "do:eat"),
    _base("wake_rested", 1, "Sleep until energy is full", "WAKE"),
    _base("see_second_dawn", 2, "Be up on the surface at two dawns", "DAWN", 2),
    _base("harvest_crop", 2, "Harvest a sapling that has grown", "use:crop"),
    _base("collect_stone", 1, "Mine rock or basalt", "use:rock use:basalt"),
    _base("collect_coal", 1, "Mine coal", "use:coal_ore"),
    _base("collect_iron", 2, "Mine iron", "use:iron_ore"),
    _base("collect_diamond", 3, "Mine a diamond", "use:diamond_ore"),
    _base("collect_fire_gem", 5, "Mine a fire crystal", "use:fire_crystal"),
    _base("collect_frost_gem", 5, "Mine a frost crystal", "use:frost_crystal"),
    _base("open_chest", 2, "Open a chest", "use:chest"),
    _base("open_10_chests", 5, "Open 10 chests", "use:chest", 10),
    _base("drink_potion", 2, "Drink any potion", " ".join(f"do:drink_{p}" for p in POTIONS)),
    *_actions(place_bench=1, place_furnace=1, place_block=1, place_bridge=1, place_torch=2),
    *_actions(plant_sapling=1, craft_torches=1, craft_bow=2, craft_arrows=1, shoot_arrow=2),
    *_actions(craft_wood_pick=1, craft_stone_pick=2, craft_iron_pick=3, craft_diamond_pick=5),
    *_actions(craft_wood_sword=1, craft_stone_sword=2, craft_iron_sword=3, craft_diamond_sword=5),
    *_actions(craft_iron_armour=3, craft_diamond_armour=5),
    *_actions(cast_fire=3, cast_frost=3, cast_mend=5),
    *_actions(enchant_fire=5, enchant_frost=5, enchant_ward=5),
    *_actions(train_strength=2, train_toughness=2, train_focus=2),
    *(
        _base(f"reach_{floor.name}", points, f"Reach the {floor.name}", f"reach:{floor.name}")
        for floor, points in zip(FLOORS[1:], (2, 3, 3, 4, 5, 5, 6, 8), strict=True)
    ),
    _base("clear_floor", 3, "Open a floor's stairs by defeating its creatures", "CLEAR_FLOOR"),
    *_defeats(deer=1, grub=2, toad=3, ghoul=1, slinger=2, gnawer=2, spitter=2),
    *_defeats(sentry=3, arbalist=3, lurker=3, wisp=3, golem=4, hurler=4, wight=5, hexer=5),
    *_defeats(cinder_hound=5, imp=5, yeti=6, rime_witch=6),
    _finish("sync", "fell_great_tree", 1, "Fell a great tree together", "great_tree"),
    _finish("sync", "split_boulder", 3, "Split a boulder", "boulder"),
    _finish("sync", "crack_lode", 4, "Crack a lode", "lode"),
    _finish("sync", "open_geode", 6, "Open a geode", "geode"),
    _row("sync", "sync_as_three", 3, "Break a boulder, lode or geode with three agents", "TRIO"),
    _finish("sync", "sync_5_times", 5, "Break 5 boulders, lodes or geodes", _HARD_SYNC, 5),
    _finish("sync", "sync_12_times", 8, "Break 12 boulders, lodes or geodes", _HARD_SYNC, 12),
    _finish("handover", "draw_well", 1, "Work a well", "well"),
    _finish("handover", "raise_hoist", 4, "Work a hoist", "hoist"),
    _finish("handover", "open_vault", 6, "Open a vault", "vault"),
    _finish("handover", "hand_over_4_times", 5, "Finish 4 handovers", _HANDOVERS, 4),
    _finish("handover", "hand_over_8_times", 8, "Finish 8 handovers", _HANDOVERS, 8),
    _finish("construction", "build_shelter", 4, "Raise a shelter", "shelter_site"),
    _finish("construction", "build_forge", 5, "Raise a forge", "forge_site"),
    _finish("construction", "build_beacon", 6, "Raise a beacon", "beacon_site"),
    _finish("construction", "forge_plate", 8, "Forge plate armour together", "forge"),
    _finish("construction", "build_5_structures", 8, "Raise 5 structures", _SITES, 5),
    _row("supply", "fill_request", 1, "Give a teammate a material that you gathered", "GIFT"),
    _row(
        "supply",
        "feed_teammate",
        1,
        f"Give your own ration to a teammate with food {STARVING} or less",
        "FEED",
    ),
    _row("supply", "revive_teammate", 2, "Revive a downed teammate", "REVIVE"),
    _row("supply", "swap_goods", 3, "Swap a forager's own goods for a miner's", "SWAP"),
    _row("supply", "swap_5_times", 4, "Make 5 such swaps", "SWAP", 5),
    _row("supply", "equip_teammate", 3, "Give a teammate gear that you made", "TOOL_GIFT"),
    _row("supply", "equip_with_diamond", 6, "Give diamond gear that you made", "FINE_TOOL_GIFT"),
    *_defeats("combat", brute=3, ogre=5, revenant=6, titan=8),
    _finish("combat", "defeat_5_elites", 6, "Defeat 5 elites", "brute ogre revenant titan", 5),
    *_defeats("combat", **{BOSS: 12}),
    _finish("information", "open_rune_lock", 6, "Open a rune lock", "rune_lock"),
    _finish("information", "open_3_rune_locks", 8, "Open 3 rune locks", "rune_lock", 3),
    _finish("information", "open_5_rune_locks", 10, "Open 5 rune locks", "rune_lock", 5),
    _finish("information", "cross_causeway", 6, "Cross a causeway", "crossing"),
    _finish("information", "cross_3_causeways", 8, "Cross 3 causeways", "crossing", 3),
    _finish("information", "cross_5_causeways", 10, "Cross 5 causeways", "crossing", 5),
    _finish("information", "break_warden", 6, "Break a warden", "warden"),
    _finish("information", "break_3_wardens", 8, "Break 3 wardens", "warden", 3),
    _finish("information", "break_5_wardens", 10, "Break 5 wardens", "warden", 5),
)
