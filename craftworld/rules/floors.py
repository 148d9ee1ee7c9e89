"""The nine floors, from the surface down."""

from typing import NamedTuple

from craftworld.rules.table import NOTHING, Amounts

# Terrain is a height map. A band is the share of heights that it takes, in sixteenths from the
# lowest, and its mix of tiles, in thirty-seconds.
Band = tuple[int, Amounts]


class Floor(NamedTuple):
    """One row of FLOORS: a floor's land, creatures and features."""

    name: str
    ground: str
    tree: str
    terrain: tuple[Band, ...]
    creatures: tuple[str, str, str]  # passive, melee and ranged
    near: str  # the features of the eight plots around the arrival, in any order
    far: str  # those of the sixteen outer plots; the rest are clearings
    arrival: str = "stairs_up"
    rooms: bool = False  # rooms and straight corridors, rather than winding trails
    dark: bool = False
    kills: int = 6  # of melee and ranged creatures, to open the stairs down
    danger: int = 50  # each step, the chance in 1000 that a hostile creature comes
    night_danger: int = 0  # if set, the floor has nights, and this is their danger
    chest: Amounts = NOTHING  # besides a potion of any colour


def _solid(tile: str) -> Amounts:
    return {tile: 32}


FLOORS = (
    Floor(
        "meadow",
        "grass",
        "tree",
        (
            (4, _solid("water")),
            (1, _solid("sand")),
            (4, {"grass": 30, "tree": 1, "bush": 1}),
            (2, {"grass": 25, "tree": 7}),
            (5, {"rock": 29, "coal_ore": 2, "iron_ore": 1}),
        ),
        ("deer", "ghoul", "slinger"),
        near="pond grove quarry boulder well rune_lock shelter_site brute",
        far="stairs_down crossing warden forge_site beacon_site great_tree great_tree boulder"
        " lode hoist quarry quarry seam pond pond grove",
        arrival="camp",
        kills=0,
        danger=12,
        night_danger=90,
        chest={"torch": 2},
    ),
    Floor(
        "burrows",
        "dirt",
        "mushroom",
        (
            (3, _solid("water")),
            (5, {"dirt": 31, "mushroom": 1}),
            (8, {"rock": 28, "coal_ore": 3, "iron_ore": 1}),
        ),
        ("grub", "gnawer", "spitter"),
        near="pond grove seam boulder lode chest rune_lock hoist",
        far="stairs_down crossing beacon_site boulder ogre seam seam diamonds chest"
        " pond pond grove",
        dark=True,
        chest={"torch": 4, "ration": 1},
    ),
    Floor(
        "halls",
        "flagstone",
        "mushroom",
        ((16, _solid("brick")),),
        ("grub", "sentry", "arbalist"),
        near="pond grove chest well warden lode rune_lock seam",
        far="stairs_down vault boulder ogre chest chest diamonds pond pond grove",
        rooms=True,
        chest={"spells": 1, "arrow": 4},
    ),
    Floor(
        "fen",
        "moss",
        "tree",
        (
            (7, _solid("water")),
            (5, {"moss": 28, "mushroom": 3, "bush": 1}),
            (4, {"moss": 16, "tree": 16}),
        ),
        ("toad", "lurker", "wisp"),
        near="pond grove chest crossing geode shelter_site hoist quarry",
        far="stairs_down rune_lock lode ogre chest chest diamonds diamonds seam grove",
        chest={"spells": 2, "ration": 2},
    ),
    Floor(
        "mines",
        "gravel",
        "mushroom",
        (
            (3, _solid("chasm")),
            (4, _solid("gravel")),
            (9, {"rock": 26, "coal_ore": 3, "iron_ore": 2, "diamond_ore": 1}),
        ),
        ("grub", "golem", "hurler"),
        near="pond grove diamonds forge_site lode geode warden hoist",
        far="stairs_down crossing lode revenant crystals crystals chest seam pond pond grove",
        dark=True,
        kills=8,
        danger=65,
        chest={"torch": 4, "iron": 2},
    ),
    Floor(
        "crypt",
        "dust",
        "mushroom",
        ((16, _solid("brick")),),
        ("grub", "wight", "hexer"),
        near="pond grove chest altars crystals rune_lock vault warden",
        far="stairs_down beacon_site geode revenant chest chest seam pond pond grove",
        rooms=True,
        dark=True,
        kills=8,
        danger=80,
        chest={"spells": 3, "torch": 3},
    ),
    Floor(
        "caldera",
        "ash",
        "mushroom",
        (
            (6, _solid("lava")),
            (5, _solid("ash")),
            (5, {"basalt": 29, "coal_ore": 2, "fire_crystal": 1}),
        ),
        ("grub", "cinder_hound", "imp"),
        near="pond grove altars crossing geode vault chest diamonds",
        far="stairs_down rune_lock warden titan chest pond pond grove",
        kills=10,
        danger=80,
        chest={"frost_gem": 1, "ration": 2},
    ),
    Floor(
        "glacier",
        "snow",
        "tree",
        (
            (4, _solid("water")),
            (6, {"snow": 31, "tree": 1}),
            (6, {"ice": 31, "frost_crystal": 1}),
        ),
        ("deer", "yeti", "rime_witch"),
        near="pond grove altars warden geode vault chest rune_lock",
        far="stairs_down crossing titan chest pond grove",
        kills=10,
        danger=80,
        chest={"fire_gem": 1, "ration": 2},
    ),
    Floor(
        "throne",
        "marble",
        "mushroom",
        ((5, _solid("chasm")), (11, _solid("brick"))),
        ("toad", "wight", "hexer"),
        near="pond grove chest altars",
        far="hollow_king pond pond",
        rooms=True,
        kills=0,
        danger=15,
        chest={"ration": 3, "arrow": 6},
    ),
)
