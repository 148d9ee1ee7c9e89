"""Drills: short episodes that start a team near one coordination task, and end with it."""

from enum import IntEnum
from typing import NamedTuple

from craftworld.rules.missions import MISSION, MISSIONS
from craftworld.rules.table import NOTHING, Amounts, ids
from craftworld.settings import DIFFICULTIES, Settings


class Ending(IntEnum):
    """How a drill ended."""

    NONE = 0  # it goes on, or the episode is no drill
    WON = 1
    FAILED_TRY = 2  # a try locked the task: see `is_strict`
    OUT_OF_TRIES = 3  # an information task was sealed
    AGENT_DOWN = 4  # an agent went down, besides the one that `rescue` starts with
    OUT_OF_TIME = 5


class Drill(NamedTuple):
    """The seed deals three parts to the seats. A part decides an agent's post and its gear.

    A post is where an agent must stand to work. Part 1's is at the task's other end, if it has
    one, and the rest are beside its tile. With no task, all are around the camp's middle.
    """

    name: str
    family: str
    goal: str
    task: str  # a name in TASKS; "none" if the drill is about teammates
    achievement: str  # the drill is won when the team has done `times` of its deeds
    gear: tuple[Amounts, Amounts, Amounts] = (NOTHING, NOTHING, NOTHING)  # by part
    times: int = 1
    parts_are_roles: bool = False  # the forager, miner and smith take parts 0, 1 and 2
    starts_down: bool = False  # part 0 lies at the post, and part 1 cannot see it from level 5 on


def _each(**goods: int) -> tuple[Amounts, Amounts, Amounts]:
    return goods, goods, goods


DRILLS = (
    Drill("great_tree", "sync", "Fell the great tree together.", "great_tree", "fell_great_tree"),
    Drill(
        "boulder", "sync", "Split the boulder together.", "boulder", "split_boulder", _each(pick=1)
    ),
    Drill(
        "well",
        "handover",
        "Work the well: one agent turns its crank, and another draws from it in time.",
        "well",
        "draw_well",
    ),
    Drill(
        "hoist",
        "handover",
        "Work the hoist: one agent turns its crank, and another unloads it in time.",
        "hoist",
        "raise_hoist",
        _each(pick=2),
    ),
    Drill(
        "shelter",
        "construction",
        "Raise the shelter together, from the goods in your packs.",
        "shelter_site",
        "build_shelter",
        _each(wood=8, stone=3),
    ),
    Drill(
        "forge",
        "construction",
        "Raise the forge together, from the goods in your packs.",
        "forge_site",
        "build_forge",
        _each(stone=8, coal=2),
    ),
    Drill(
        "swap",
        "supply",
        "Make three swaps of the forager's wood for the miner's stone.",
        "none",
        "swap_5_times",
        ({"wood": 5}, {"stone": 5}, NOTHING),
        times=3,
        parts_are_roles=True,
    ),
    Drill(
        "rescue",
        "supply",
        "Revive the teammate who is down. One agent holds the ration that this takes.",
        "none",
        "revive_teammate",
        (NOTHING, {"ration": 1}, NOTHING),
        starts_down=True,
    ),
    Drill("brute", "combat", "Defeat the brute together.", "brute", "defeat_brute", _each(sword=2)),
    Drill(
        "rune_lock",
        "information",
        "Open the rune lock. Only an agent that waits on its tablet sees the runes.",
        "rune_lock",
        "open_rune_lock",
    ),
    Drill(
        "causeway",
        "information",
        "Cross the causeway. Only an agent that waits on its lookout sees the safe lanes.",
        "crossing",
        "cross_causeway",
    ),
    Drill(
        "warden",
        "information",
        "Break the warden. Only an agent that waits on its mirror sees the runes.",
        "warden",
        "break_warden",
        _each(sword=1),
    ),
)
DRILL = ids(DRILLS)


class Level(NamedTuple):
    """Each agent starts `nearest` to `farthest` moves from its post, unless `at_camp`."""

    nearest: int
    farthest: int
    steps: int  # the limit
    at_camp: bool = False  # the team starts where an ordinary episode does


# Below FULL_LEVEL the task is easier than the difficulty makes it. From there on it is the real
# task: at that level someone sees it from the start, and above it nobody does.
FULL_LEVEL = 5
THIRD_AGENT_LEVEL = 3  # below this, no task needs more than two agents
LEVELS = (
    Level(0, 0, 20),
    Level(0, 1, 24),
    Level(0, 2, 28),
    Level(1, 4, 32),
    Level(2, 6, 36),
    Level(3, 8, 40),
    Level(7, 12, 80),
    Level(10, 18, 140),
    Level(14, 26, 220),
    Level(0, 0, 400, at_camp=True),
)
STRICT_ALPHA = DIFFICULTIES["hard"]


def step_limit(settings: Settings) -> int:
    """Return the step at which an episode under these settings is truncated."""
    if settings.mission is not None:
        return min(settings.max_steps, MISSIONS[MISSION[settings.mission]].steps)
    if settings.drill is None:
        return settings.max_steps
    return min(settings.max_steps, LEVELS[settings.drill_level].steps)


def is_strict(settings: Settings) -> bool:
    """Return whether a try that locks the task ends the drill.

    A lock ends for everyone on the same step, which would hand the team its timing.
    """
    return (
        settings.drill is not None
        and settings.drill_level >= FULL_LEVEL
        and settings.alpha >= STRICT_ALPHA
    )
