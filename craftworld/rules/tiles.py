"""What a cell of the map can be."""

from enum import IntEnum
from typing import NamedTuple

from craftworld.rules.table import NOTHING, Amounts, ids


class Use(IntEnum):
    """What `interact` does to a tile."""

    NONE = 0
    HARVEST = 1
    CHEST = 2
    DESCEND = 3
    ASCEND = 4
    TASK = 5


STATIONS = ("bench", "furnace", "fire_altar", "frost_altar", "shelter")
FLOOR_GROUND = "ground"  # stands for whichever ground the floor has


class Tile(NamedTuple):
    """One row of TILES."""

    name: str
    glyph: str
    group: str  # ground, path, wall, plant, ore, liquid, fixture or task
    use: Use = Use.NONE
    gives: Amounts = NOTHING
    pick: int = 0  # the level that harvesting needs
    role: str = ""  # who harvests it without fail
    becomes: str = ""  # once used; by default it stays
    grows_into: str = ""  # by chance, while an agent is near
    stations: tuple[str, ...] = ()  # what it serves as for the eight cells around it

    @property
    def walkable(self) -> bool:
        """Whether an agent can stand on it."""
        return self.group in ("ground", "path")  # creatures keep to the ground

    @property
    def stops_shots(self) -> bool:
        """Whether it blocks arrows and spells."""
        return not self.walkable and self.group != "liquid"


def _ore(name: str, glyph: str, good: str, pick: int, group: str = "ore") -> Tile:
    return Tile(name, glyph, group, Use.HARVEST, {good: 1}, pick, "miner", FLOOR_GROUND)


def _plant(name: str, glyph: str, gives: Amounts, becomes: str = FLOOR_GROUND) -> Tile:
    return Tile(name, glyph, "plant", Use.HARVEST, gives, role="forager", becomes=becomes)


def _task(name: str, glyph: str) -> Tile:
    return Tile(name, glyph, "task", Use.TASK)


TILES = (
    Tile("dark", " ", "wall"),  # only in observations: a cell that the agent cannot see
    Tile("bedrock", "█", "wall"),
    Tile("brick", "#", "wall"),
    _ore("rock", "%", "stone", 1, "wall"),
    _ore("basalt", "▓", "stone", 2, "wall"),
    _ore("block", "■", "stone", 1, "wall"),
    Tile("ice", "▒", "wall"),
    Tile("grass", ".", "ground"),
    Tile("sand", ":", "ground"),
    Tile("dirt", ".", "ground"),
    Tile("flagstone", ".", "ground"),
    Tile("moss", ".", "ground"),
    Tile("gravel", ".", "ground"),
    Tile("dust", ".", "ground"),
    Tile("ash", ".", "ground"),
    Tile("snow", ".", "ground"),
    Tile("marble", ".", "ground"),
    Tile("bridge", "=", "path"),
    Tile("torch", "!", "path"),
    Tile("sprout", ",", "path", grows_into="crop"),
    Tile("tablet", "?", "path"),
    Tile("lookout", "^", "path"),
    Tile("mirror", "○", "path"),
    _plant("tree", "T", {"wood": 1}),
    _plant("mushroom", "♠", {"wood": 1}),
    _plant("bush", "*", {"ration": 2, "sapling": 1}, "bare_bush"),
    Tile("bare_bush", "'", "plant", grows_into="bush"),
    _plant("crop", '"', {"ration": 3}, "sprout"),
    _ore("coal_ore", "c", "coal", 1),
    _ore("iron_ore", "i", "iron", 2),
    _ore("diamond_ore", "d", "diamond", 3),
    _ore("fire_crystal", "f", "fire_gem", 4),
    _ore("frost_crystal", "r", "frost_gem", 4),
    Tile("water", "~", "liquid", Use.HARVEST, {"drink": 3}),
    Tile("lava", "≈", "liquid"),
    Tile("chasm", "░", "liquid"),
    Tile("causeway", "-", "liquid"),  # untested: a right step turns its column into bridge
    Tile("bench", "B", "fixture", stations=("bench",)),
    Tile("furnace", "F", "fixture", stations=("furnace",)),
    Tile("fire_altar", "A", "fixture", stations=("fire_altar",)),
    Tile("frost_altar", "Å", "fixture", stations=("frost_altar",)),
    Tile("shelter", "⌂", "fixture", stations=("shelter",)),
    Tile("beacon", "☼", "fixture"),
    Tile("chest", "$", "fixture", Use.CHEST, becomes="open_chest"),
    Tile("open_chest", "_", "fixture"),
    Tile("stairs_down", ">", "fixture", Use.DESCEND),
    Tile("stairs_up", "<", "fixture", Use.ASCEND),
    Tile("rubble", "&", "fixture"),  # what is left of most finished tasks
    _task("great_tree", "♣"),
    _task("boulder", "O"),
    _task("lode", "I"),
    _task("geode", "D"),
    _task("crank", "/"),
    _task("well", "U"),
    _task("hoist", "H"),
    _task("vault", "V"),
    _task("shelter_site", "S"),
    _task("forge_site", "G"),
    _task("beacon_site", "E"),
    Tile("forge", "Ω", "task", Use.TASK, stations=("bench", "furnace")),
    _task("rune_lock", "L"),
    _task("bell", "♪"),
    _task("warden", "W"),
)
TILE = ids(TILES)
