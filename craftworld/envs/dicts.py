"""The byte observation as a dict of plain arrays, for `observation="dict"`."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from craftworld import rules
from craftworld.rules import constants as rule
from craftworld.rules.actions import Outcome
from craftworld.rules.goods import POTION_EFFECTS
from craftworld.rules.observation import OBSERVATION_SIZE, Bearing, Status, unpack
from craftworld.rules.tasks import Stage
from craftworld.rules.tiles import STATIONS
from craftworld.settings import MAX_AGENTS, MAX_SIGNALS, MAX_STEPS

_PREFIXES = {"teammates": "teammate", "tasks": "task"}
_TYPES = {"step": np.int32, "legal": np.uint8, "achievements": np.uint8}  # torch has no uint16 ops
_ENDS_APART = rule.PLOT_SIDE - 3  # a task's two ends lie in one drawing
_LISTS: dict[str, Any] = {  # what each id is a place in
    "tiles": rules.TILES,
    "occupants": rules.CREATURES,
    "role": rules.ROLES,
    "floor": rules.FLOORS,
    "action": rules.ACTIONS,
    "kind": rules.TASKS,
    "facing": rule.FACINGS,
    "status": Status,
    "outcome": Outcome,
    "bearing": Bearing,
    "stage": Stage,
    "detail": max(
        (rules.TILES, rules.CREATURES, rules.GOODS, rules.TASKS, POTION_EFFECTS), key=len
    ),
    **dict.fromkeys(("request", "offer", "received"), rules.GOODS),
}
_HIGHEST: dict[str, Any] = {
    **{name: len(rows) - 1 for name, rows in _LISTS.items()},
    **{good.name: good.most for good in rules.GOODS},
    **dict.fromkeys(("legal", "achievements", "dark"), 1),
    **dict.fromkeys(("row", "column"), rule.SIDE - 1),
    **dict.fromkeys(("progress", "goal"), 100),
    "goods": np.array([good.most for good in rules.GOODS]),
    "step": MAX_STEPS,
    "seat": MAX_AGENTS - 1,
    "hour": rule.DAY_LENGTH // 10 - 1,
    "kills_needed": max(floor.kills for floor in rules.FLOORS),
    "stations": 2 ** len(STATIONS) - 1,
    "hurt": 255,
    "secret": len(rule.RUNES),
    "signal": MAX_SIGNALS - 1,
    "agents": max(task.most_agents for task in rules.TASKS),
    "timer": max(*rule.LOCK_STEPS, *rule.HANDOVER_STEPS, *rule.ANSWER_STEPS),
    "tries": max(rule.TRIES),
    "teammate_south": rule.VIEW_ROWS // 2,
    "teammate_east": rule.VIEW_COLUMNS // 2,
    **dict.fromkeys(("south", "spot_south"), rule.VIEW_ROWS // 2 + _ENDS_APART),
    **dict.fromkeys(("east", "spot_east"), rule.VIEW_COLUMNS // 2 + _ENDS_APART),
}


def to_dict(observations: NDArray[np.uint8]) -> dict[str, NDArray[Any]]:
    """Return rows of byte observations as named arrays, each with the rows as its first axis.

    A single number has an axis of length 1, as stock feature extractors expect.
    """
    arrays: dict[str, NDArray[Any]] = {}
    for name, part in unpack(observations).items():
        if name in _PREFIXES:
            arrays |= {
                f"{_PREFIXES[name]}_{key}": part[key].copy() for key in part.dtype.names or ()
            }
        else:
            arrays[name] = (part if part.ndim > 1 else part[:, None]).astype(_TYPES.get(name, "u1"))
    return arrays


def dict_space() -> spaces.Dict:
    """Return the space of one observation, with bounds that hold under any settings."""
    boxes: dict[str, spaces.Space[Any]] = {}
    for name, (array,) in to_dict(np.zeros((1, OBSERVATION_SIZE), np.uint8)).items():
        field = name.removeprefix("teammate_").removeprefix("task_")
        high = np.full(array.shape, _HIGHEST.get(name, _HIGHEST[field]), array.dtype)
        low = -high if array.dtype == np.int8 else np.zeros_like(high)
        boxes[name] = spaces.Box(low, high, dtype=array.dtype)
    return spaces.Dict(boxes)
