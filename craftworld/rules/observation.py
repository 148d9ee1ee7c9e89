"""The one true observation: what each of its bytes means."""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from craftworld.errors import UserError
from craftworld.rules.achievements import ACHIEVEMENTS
from craftworld.rules.actions import ACTIONS
from craftworld.rules.constants import VIEW_COLUMNS, VIEW_ROWS
from craftworld.rules.goods import GOODS
from craftworld.settings import MAX_AGENTS

TASKS_IN_VIEW = 6  # a view overlaps at most this many plots
ACHIEVEMENT_BYTES = 16


class Status(IntEnum):
    """Whether an agent can act."""

    UP = 0
    ASLEEP = 1
    DOWN = 2


class Bearing(IntEnum):
    """Where a teammate is: in view, past an edge of the view, or on another floor."""

    ABSENT = 0  # the team has no such seat
    IN_VIEW = 1
    NORTH_WEST = 2
    NORTH = 3
    NORTH_EAST = 4
    WEST = 5
    EAST = 6
    SOUTH_WEST = 7
    SOUTH = 8
    SOUTH_EAST = 9
    ABOVE = 10
    BELOW = 11


def record(*fields: tuple[Any, ...]) -> np.dtype:
    """Return an aligned structured dtype whose fields also read as attributes."""
    # numpy forgets a record's alignment, so nested ones are placed as their plain twins would be.
    layout = _plain(np.dtype(list(fields)))
    spec: Any = {
        "names": layout.names,
        "formats": [np.dtype([field])[0] for field in fields],
        "offsets": [layout.fields[name][1] for name, *_ in fields],
        "itemsize": layout.itemsize,
    }
    return np.dtype((np.record, np.dtype(spec, align=True)))


def _plain(kind: np.dtype) -> Any:
    if kind.subdtype:
        return np.dtype((_plain(kind.base), kind.shape))
    return (
        np.dtype([(name, _plain(kind[name])) for name in kind.names], True) if kind.names else kind
    )


TEAMMATE = record(
    ("bearing", "u1"),
    ("seat", "u1"),
    ("role", "u1"),
    ("status", "u1"),  # out of view, a sleeper reads as up
    ("signal", "u1"),
    # The rest is 0 unless the teammate is in view.
    ("south", "i1"),
    ("east", "i1"),
    ("facing", "u1"),
    ("request", "u1"),
    ("offer", "u1"),
    ("health", "u1"),
    ("food", "u1"),
    ("pick", "u1"),
    ("sword", "u1"),
    ("armour", "u1"),
)

# An unfinished task with either end in view
TASK_IN_VIEW = record(
    ("kind", "u1"),  # 0 in unused entries, which come last
    ("stage", "u1"),
    ("agents", "u1"),  # how many it needs
    ("timer", "u1"),  # the steps for which its stage still holds
    ("progress", "u1"),  # right answers so far, or the percent of an elite's health that is gone
    ("goal", "u1"),  # the progress that finishes it
    ("tries", "u1"),
    ("south", "i1"),
    ("east", "i1"),
    ("spot_south", "i1"),  # a task with no spot repeats its own place
    ("spot_east", "i1"),
)

OBSERVATION = record(
    ("tiles", "u1", (VIEW_ROWS, VIEW_COLUMNS)),  # north is row 0; the agent is in the middle
    ("occupants", "u1", (VIEW_ROWS, VIEW_COLUMNS)),  # ids in CREATURES
    ("step", "<u2"),
    ("legal", "<i8"),  # bit i is set if action i is unmasked
    ("achievements", "u1", (ACHIEVEMENT_BYTES,)),  # the team's, as bits, lowest first
    ("goods", "u1", (len(GOODS),)),
    ("seat", "u1"),
    ("role", "u1"),
    ("status", "u1"),
    ("floor", "u1"),
    ("row", "u1"),
    ("column", "u1"),
    ("facing", "u1"),
    ("hour", "u1"),  # tens of steps since dawn
    ("dark", "u1"),
    ("kills_needed", "u1"),  # to open this floor's stairs down
    ("stations", "u1"),  # bit i is set if STATIONS[i] is in reach
    ("action", "u1"),  # the last one chosen, masked or not
    ("outcome", "u1"),
    ("detail", "u1"),
    ("hurt", "u1"),  # damage taken from creatures and wrong answers in the last step
    ("request", "u1"),
    ("offer", "u1"),
    ("received", "u1"),  # the good that a teammate's `give` or `accept` just brought
    ("secret", "u1"),  # for a knower, the rune or the lane from the north, from 1; otherwise 0
    ("teammates", TEAMMATE, (MAX_AGENTS - 1,)),  # from the next seat on, wrapping round
    ("tasks", TASK_IN_VIEW, (TASKS_IN_VIEW,)),
)
OBSERVATION_SIZE = OBSERVATION.itemsize


def as_records(observation: ArrayLike) -> NDArray[Any]:
    """View byte observations, of any batch shape, as OBSERVATION records."""
    array = np.asarray(observation)
    if array.dtype != np.uint8 or array.shape[-1:] != (OBSERVATION_SIZE,):
        raise UserError(
            f"expected {OBSERVATION_SIZE} uint8 values, not {array.dtype} shaped {array.shape}: "
            'make the environment with observation="bytes"'
        )
    return np.ascontiguousarray(array).view(OBSERVATION)[..., 0]


def unpack(observation: ArrayLike) -> dict[str, NDArray[Any]]:
    """Return the named parts of a byte observation, or of a batch of them.

    `legal` and `achievements` come as booleans, in the order of ACTIONS and ACHIEVEMENTS.
    """
    records = as_records(observation)
    parts = {name: records[name] for name in OBSERVATION.names or ()}
    parts["legal"] = action_mask(observation).astype(bool)
    parts["achievements"] = _bits(parts["achievements"], len(ACHIEVEMENTS)).astype(bool)
    return parts


def action_mask(observation: ArrayLike) -> NDArray[np.int8]:
    """Return 1 for each action that is legal in a byte `observation`, or in a batch of them."""
    legal = as_records(observation)["legal"]
    return _bits(np.ascontiguousarray(legal[..., None]).view(np.uint8), len(ACTIONS)).view(np.int8)


def achievement_names(bits: NDArray[np.uint8]) -> list[str]:
    """Return the names of the achievements in `bits`, an observation's `achievements` bytes."""
    return [ACHIEVEMENTS[index].name for index in np.flatnonzero(_bits(bits, len(ACHIEVEMENTS)))]


def _bits(packed: NDArray[np.uint8], count: int) -> NDArray[np.uint8]:
    return np.unpackbits(packed, axis=-1, count=count, bitorder="little")
