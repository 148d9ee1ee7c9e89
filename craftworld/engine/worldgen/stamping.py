"""Drawing features onto the map, and setting up their tasks."""

import numpy as np

from craftworld import rules
from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.mechanics.spawning import add
from craftworld.engine.rng import happens
from craftworld.engine.space import light_up
from craftworld.engine.state import ELITE_SLOT, Floor, Task, World
from craftworld.engine.tables import FLOORS, STAIRS_DOWN, TASKS, TILES
from craftworld.engine.tasks.secrets import lay_causeway
from craftworld.engine.worldgen.plan import SHAPES
from craftworld.rules.constants import PLOT_SIDE
from craftworld.rules.features import FEATURES, Feature
from craftworld.rules.tasks import Method

_GROUND, _TREE, _TASK, _SPOT = -1, -2, -3, -4
_CODES = {tile.glyph: index for index, tile in enumerate(rules.TILES)}
_CODES |= {".": _GROUND, "t": _TREE, "X": _TASK, "Y": _SPOT}


def _codes(feature: Feature) -> np.ndarray:
    """Return a feature's drawing with its ring, in the corner of a plot-sized array."""
    codes = np.full((PLOT_SIDE, PLOT_SIDE), _GROUND, np.int16)
    for row, line in enumerate(feature.drawing.split(), start=1):
        codes[row, 1 : 1 + len(line)] = [_CODES[glyph] for glyph in line]
    return codes


_DRAWINGS = np.array([_codes(feature) for feature in FEATURES])


@noinline_kernel
def stamp(world: World, floor: Floor, plot: int) -> None:
    """Draw the feature that was planned for `plot` onto `floor`, and set up its task."""
    scratch, task = world.scratch, floor.tasks[plot]
    feature = scratch.features[plot]
    shape, drawing = SHAPES[feature], _DRAWINGS[feature]
    top = scratch.rows[plot] - shape.rows // 2 - 1
    left = scratch.columns[plot] - shape.columns // 2 - 1
    task.kind = shape.task
    for row in range(shape.rows + 2):
        for column in range(shape.columns + 2):
            _draw(floor, task, top + row, left + column, drawing[row, column])
    if task.kind:
        light_up(floor, top, left, shape.rows + 2, shape.columns + 2)
        _set_up(world, floor, task)


@kernel
def _draw(floor: Floor, task: Task, row: int, column: int, code: int) -> None:
    tile = FLOORS[floor.depth].ground
    if code == _GROUND:
        if TILES[floor.tiles[row, column]].ground:
            return
    elif code == _TREE:
        tile = FLOORS[floor.depth].tree
    elif code == _TASK:
        task.row, task.column = row, column
        tile = TASKS[task.kind].tile or tile
    elif code == _SPOT:
        task.spot_row, task.spot_column = row, column
        tile = TASKS[task.kind].spot
    else:
        tile = code
        if tile == STAIRS_DOWN:
            floor.down_row, floor.down_column = row, column
    floor.tiles[row, column] = tile


@kernel
def _set_up(world: World, floor: Floor, task: Task) -> None:
    kind, config = TASKS[task.kind], world.config
    # Always drawn, so that a seed gives the same map at every difficulty.
    needs_all = happens(world.scratch, config.alpha)
    task.agents = min(kind.most_agents, max(config.agents, 2)) if needs_all else 2
    if not kind.spot:
        task.spot_row, task.spot_column = task.row, task.column
    if kind.method == Method.STRIKE:
        floor.lair_row, floor.lair_column, task.goal = task.row, task.column, 100
        add(floor, ELITE_SLOT, kind.creature, task.row, task.column)
    elif kind.method == Method.RUNES or kind.method == Method.CROSSING:
        task.goal, task.tries = config.code_length, config.tries
        lay_causeway(floor, task)
