"""A world is one record of small integers. This is its layout.

Numbers that take part in arithmetic are signed, as numba makes unsigned differences wrap.
"""

from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from craftworld.errors import UserError
from craftworld.rules import ACHIEVEMENTS, FLOORS, GOODS
from craftworld.rules import constants as rule
from craftworld.rules.drills import DRILL
from craftworld.rules.goods import POTIONS
from craftworld.rules.missions import MISSION, MISSION_TASKS
from craftworld.rules.observation import ACHIEVEMENT_BYTES, record
from craftworld.settings import DRILL_AGENTS, MAX_AGENTS, MAX_DELAY, PER_MILLE, SHUFFLED, Settings

# Records have no static type, so these names only say which record a kernel expects.
Record: TypeAlias = Any
World: TypeAlias = Any
Agent: TypeAlias = Any
Floor: TypeAlias = Any
Task: TypeAlias = Any
Creature: TypeAlias = Any
Bytes: TypeAlias = NDArray[np.uint8]

LINE = 64  # bytes in a cache line

# Maps have a rim of bedrock, so that a view needs no bounds test. Positions include the rim.
RIM = 5
MAP_ROWS, MAP_COLUMNS = rule.SIDE + 2 * RIM, LINE
PLOTS = rule.PLOTS_ACROSS**2
RELIEF_STEP = 4  # tiles between the heights that terrain is blended from
RELIEF_SIDE = rule.SIDE // RELIEF_STEP + 1

# Creature slots: the elite, then passive, melee and ranged creatures
ELITE_SLOT, FIRST_PASSIVE, FIRST_MELEE, FIRST_RANGED, SLOTS = 0, 1, 4, 8, 10


class Phase(IntEnum):
    """What the next call of `advance` does with a world."""

    NEW = 0  # starts the episode of its seed
    RUNNING = 1  # takes a step
    OVER = 2  # starts the episode of a seed derived from the last
    EDITED = 3  # only observes: for worlds that were changed by hand


class Mode(IntEnum):
    """The communication setting's kind."""

    FULL = 0
    NONE = 1
    SCRAMBLED = 2
    DELAY = 3
    DROP = 4
    RANGE = 5
    NOISE = 6


def _numbers(names: str, kind: str = "<i2") -> list[tuple[str, str]]:
    return [(name, kind) for name in names.split()]


def offset(kind: Any, field: str) -> int:
    """Return the byte at which `field` starts in the record type `kind`."""
    return kind.fields[field][1]


def _padded(*fields: tuple[Any, ...]) -> tuple[tuple[Any, ...], ...]:
    """Fill the last of the fields' cache lines, so that whatever follows starts on a new one."""
    used = offset(record(*fields, ("padding", "u1")), "padding")
    return *fields, ("padding", "u1", (LINE - used % LINE,))


def _in_lines(*fields: tuple[Any, ...]) -> np.dtype:
    return record(*_padded(*fields))


# Each gate is a bit mask of actions. An action is legal if it passes all, and the first that it
# fails is why it was masked.
GATES = record(*_numbers("able goods gain station target partner", "<i8"))

AGENT = _in_lines(
    ("legal", "<i8"),
    ("gates", GATES),
    *_numbers("seat role status floor row column facing stations deepest"),
    *_numbers("action doing outcome detail hurt received"),  # `doing` is `wait` if it was masked
    *_numbers("request request_steps offer"),
    *_numbers("hunger thirst fatigue recovery meditation"),  # steps towards the next point
    ("reward", "<i2"),  # this step's, in health
    ("goods", "<i2", (len(GOODS),)),
    ("borrowed", "<i2", (len(GOODS),)),  # how many of them came from teammates
    ("earned", "u1", (ACHIEVEMENT_BYTES,)),
)

CREATURE = record(*_numbers("kind row column health pause strikers wounds"))

TASK = record(
    *_numbers("kind stage agents row column spot_row spot_column"),
    *_numbers("progress goal tries secret"),
    ("workers", "<i2"),  # this step's crew: a bit for each seat that worked it
    ("partner", "<i2"),  # the seat that turned the crank, or the knower
    ("until", "<i4"),  # the last step of a timed stage
)

FLOOR = _in_lines(
    ("tiles", "u1", (MAP_ROWS, MAP_COLUMNS)),
    ("occupants", "u1", (MAP_ROWS, MAP_COLUMNS)),
    ("tasks", TASK, (PLOTS,)),  # by plot
    *_numbers("depth kills up_row up_column down_row down_column lair_row lair_column"),
    ("creatures", CREATURE, (SLOTS,)),
    ("light", "<i8", (MAP_ROWS,)),  # a bit for each column
)

CONFIG = record(
    *_numbers("agents max_steps signals shared_reward mode mode_amount alpha", "<i4"),
    *_numbers("lock_steps handover_steps code_length answer_steps tries", "<i4"),  # set by `reset`
    *_numbers("next_drill next_level next_mission"),  # what the next episode will be
)

TEAM = record(
    *_numbers("step night won floors_made", "<i4"),
    *_numbers("drill level ending"),  # `drill` counts from 1, and is 0 in the ordinary game
    *_numbers("mission tasks_finished"),  # so does `mission`
    ("step_limit", "<i4"),
    ("busy", "<i4", (len(FLOORS),)),  # a bit for each plot whose task is being worked or timed
    ("order", "<i2", (MAX_AGENTS,)),  # who wins this step's conflicts
    ("achievements", "u1", (ACHIEVEMENT_BYTES,)),
    ("potions", "<i2", (len(POTIONS),)),  # each colour's effect
    ("tallies", "<i2", (len(ACHIEVEMENTS),)),
    ("drill_plots", "<i4"),  # a bit for each plot of the meadow whose task wins the drill
    ("mission_plots", "<i4"),  # likewise, for each whose task the mission has yet to finish
    ("finished", "u1", (len(MISSION_TASKS),)),  # the kinds of its finished tasks, in order
    ("salt", "<i8"),  # set in a reseeded copy, so that its next episode is not the original's
)

# What each seat sent, and a bit for each seat that it reaches, by step in a ring
SENT = record(("signal", "u1", (MAX_AGENTS,)), ("reach", "u1", (MAX_AGENTS,)))
CHANNEL = record(("random", "<u8"), ("sent", SENT, (MAX_DELAY + 1,)))

# World generation's generator and scratch space
WORLDGEN_SCRATCH = record(
    ("random", "<u8"),
    *((name, "<i2", (PLOTS,)) for name in ("features", "rows", "columns")),
    ("relief", "<i2", (RELIEF_SIDE, RELIEF_SIDE)),
)

# The same for setting up a drill or a mission. Its sets of cells have a word for each row.
DRILL_SCRATCH = _in_lines(
    ("random", "<u8"),
    *((name, "<i8", (MAP_ROWS,)) for name in ("open", "reached", "too_near")),
    ("seats", "<i2", (DRILL_AGENTS,)),  # by part
    ("camp", TASK),
)

WORLD = record(
    *_padded(
        ("random", "<u8"),
        ("seed", "<i8"),
        ("phase", "<i4"),
        ("config", CONFIG),
        ("team", TEAM),
        ("channel", CHANNEL),
        ("scratch", WORLDGEN_SCRATCH),
    ),
    ("agents", AGENT, (MAX_AGENTS,)),
    ("floors", FLOOR, (len(FLOORS),)),
    ("drill_scratch", DRILL_SCRATCH),
)


def aligned_zeros(count: int, kind: np.dtype) -> NDArray[Any]:
    """Like `np.zeros`, but starting on a cache line."""
    space = np.zeros(count * kind.itemsize + LINE, np.uint8)
    return np.frombuffer(space, kind, count, offset=-space.ctypes.data % LINE)


def worlds_from(saved: Bytes) -> NDArray[Any]:
    """Return a copy of worlds, given as bytes: a copy of records leaves their padding undefined."""
    if len(saved) % WORLD.itemsize:
        raise UserError("an environment unpickles only in the release of craftworld that saved it")
    worlds = aligned_zeros(len(saved) // WORLD.itemsize, WORLD)
    worlds.view(np.uint8)[:] = saved
    return worlds


def drill_id(name: str | None) -> int:
    """Return the engine's number for the drill of this name, which is 0 for the ordinary game."""
    return 0 if name is None else DRILL[name] + 1


def mission_id(name: str | None) -> int:
    """Return the engine's number for the mission of this name, which is 0 for none."""
    return 0 if name is None else MISSION[name] + 1


def new_worlds(settings: Settings, count: int) -> NDArray[Any]:
    """Return worlds that start their first episodes once they are given seeds and advanced."""
    worlds = aligned_zeros(count, WORLD)
    values = {
        "agents": settings.num_agents,
        "max_steps": settings.max_steps,
        "signals": settings.signals,
        "shared_reward": settings.shared_reward,
        "mode": Mode[settings.channel.mode.replace(SHUFFLED, "full").upper()],
        "mode_amount": settings.channel.amount,
        "alpha": round(settings.alpha * PER_MILLE),
        "next_drill": drill_id(settings.drill),
        "next_level": settings.drill_level,
        "next_mission": mission_id(settings.mission),
    }
    for name, value in values.items():
        worlds["config"][name] = value
    return worlds
