"""What any player can know of the meadow beforehand: its plots, and the shapes of its tasks."""

import functools
import math

import numpy as np

from craftworld.rules import ACHIEVEMENTS, FLOORS, TASK, TASKS, TILES
from craftworld.rules.constants import PLOT_SIDE, PLOTS_ACROSS
from craftworld.rules.features import FEATURE, FEATURES
from craftworld.rules.missions import MISSION_TASKS
from craftworld.rules.tasks import Task
from craftworld_baselines.scripted.grid import PLOT_MIDDLES, WIDTH, offset
from craftworld_baselines.scripted.search import UNSEEN, Array

PLOTS = len(PLOT_MIDDLES)
CAMP = PLOTS // 2
KINDS = tuple(TASKS[TASK[name]] for name in dict.fromkeys(MISSION_TASKS))
STOCK = ("wood", "stone", "coal", "iron")  # the goods that sites spend
# The achievement that tells everyone that a task is finished, if the meadow has only one such
PROOFS = {
    kind.name: row.name
    for kind in KINDS
    for row in ACHIEVEMENTS
    if MISSION_TASKS.count(kind.name) == row.times == 1
    and {f"finish:{kind.name}", f"defeat:{kind.name}"} & set(row.deeds)
}


# The plots around the camp and the outer ones, each with how many tasks it holds
_NEAR = [CAMP + south * PLOTS_ACROSS + east for south in (-1, 0, 1) for east in (-1, 0, 1)]
RINGS = {
    frozenset(plots): sum(name in MISSION_TASKS for name in features.split())
    for plots, features in (
        (set(_NEAR) - {CAMP}, FLOORS[0].near),
        (set(range(PLOTS)) - set(_NEAR), FLOORS[0].far),
    )
}


def plot_of(cell: int) -> int:
    """Return the plot that holds `cell`, or is nearest to it."""
    row, column = (
        min(max((way + PLOT_SIDE // 2) // PLOT_SIDE, 0), PLOTS_ACROSS - 1)
        for way in offset(PLOT_MIDDLES[0], cell)
    )
    return row * PLOTS_ACROSS + column


def _drawing(kind: Task) -> Array:
    return np.array([list(line) for line in FEATURES[FEATURE[kind.name]].drawing.split()])


def _to_spot(kind: Task) -> int:
    cells = {glyph: row * WIDTH + column for (row, column), glyph in np.ndenumerate(_drawing(kind))}
    return cells.get("Y", cells["X"]) - cells["X"]


TO_SPOT = {kind.name: _to_spot(kind) for kind in KINDS}  # from a task's tile to its other end

# What a cell can show, as bits: bare ground, a part of some task, or anything else
_BARE, _BUILT, _WILD = 1, 2, 4
_BUILT_TILES = ("chasm", "causeway", "bridge", "chest")
_SHOWS = np.array(
    [
        _BARE if tile.group == "ground" else _BUILT if tile.name in _BUILT_TILES else _WILD
        for tile in TILES
    ],
    np.uint8,
)
_SHOWS[UNSEEN] = 0


def _placements(kind: Task) -> list[Array]:
    """Return, for each way that the task can lie in a plot, what each cell then cannot show."""
    shape = np.where(_drawing(kind) == ".", _WILD, _WILD | _BARE)
    shape = np.pad(shape, 1, constant_values=_WILD).astype(np.uint8)
    rows, columns = (PLOT_SIDE - side for side in shape.shape)
    return [
        np.pad(shape, ((top, rows - top), (left, columns - left)))
        for top in range(rows + 1)
        for left in range(columns + 1)
    ]


_WAYS = [_placements(TASKS[TASK[name]]) for name in MISSION_TASKS]
_CANNOT_SHOW = np.array([way.ravel() for ways in _WAYS for way in ways])
# Each task weighs the same. The weights are whole, so that every machine adds them up alike.
_WEIGHTS = np.array([math.lcm(*map(len, _WAYS)) // len(ways) for ways in _WAYS for _ in ways])


def room_for_a_task(tiles: Array, plot: int) -> int:
    """Return the percent of the ways for a task to lie in `plot` that `tiles` leave open."""
    top, left = (line - PLOT_SIDE // 2 for line in divmod(PLOT_MIDDLES[plot], WIDTH))
    seen = tiles.reshape(WIDTH, WIDTH)[top : top + PLOT_SIDE, left : left + PLOT_SIDE]
    return _room(seen.tobytes())


@functools.lru_cache(maxsize=256)  # most plots look as they did a step before
def _room(seen: bytes) -> int:
    ruled_out = (_CANNOT_SHOW & _SHOWS[np.frombuffer(seen, np.uint8)]).any(axis=1)
    return int(100 * _WEIGHTS[~ruled_out].sum() // _WEIGHTS.sum())
