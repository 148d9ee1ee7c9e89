"""Which feature goes on which plot, and exactly where."""

import numpy as np

from craftworld import rules
from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.rng import below, shuffle
from craftworld.engine.space import FIRST_PLOT
from craftworld.engine.state import PLOTS, Record
from craftworld.engine.tables import table
from craftworld.rules.constants import PLOT_SIDE, PLOTS_ACROSS
from craftworld.rules.features import FEATURE, FEATURES
from craftworld.rules.floors import Floor

MIDDLE = PLOTS_ACROSS // 2
ARRIVAL = MIDDLE * PLOTS_ACROSS + MIDDLE
_RING_OF = np.abs(np.indices((PLOTS_ACROSS, PLOTS_ACROSS)) - MIDDLE).max(axis=0).ravel()
_NEAR_PLOTS, _FAR_PLOTS = np.flatnonzero(_RING_OF == 1), np.flatnonzero(_RING_OF == 2)


def _features(names: str, plots: np.ndarray) -> list[int]:
    listed = [FEATURE[name] for name in names.split()]
    return listed + [FEATURE["clearing"]] * (len(plots) - len(listed))


def _arrival(floor: Floor) -> int:
    return FEATURE[floor.arrival]


_PLANS = table(
    rules.FLOORS,
    arrival=_arrival,
    near=lambda floor: _features(floor.near, _NEAR_PLOTS),
    far=lambda floor: _features(floor.far, _FAR_PLOTS),
)
SHAPES = table(
    FEATURES,
    rows=lambda feature: len(feature.drawing.split()),
    columns=lambda feature: len(feature.drawing.split()[0]),
    task=lambda feature: rules.TASK[feature.task],
)


@noinline_kernel
def plan_floor(scratch: Record, depth: int) -> None:
    """Fill the scratch's `features`, and `rows` and `columns` with their middles."""
    scratch.features[ARRIVAL] = _PLANS[depth].arrival
    _scatter(scratch, _PLANS[depth].near, _NEAR_PLOTS)
    _scatter(scratch, _PLANS[depth].far, _FAR_PLOTS)
    for plot in range(PLOTS):
        shape = SHAPES[scratch.features[plot]]
        scratch.rows[plot] = _middle(scratch, plot // PLOTS_ACROSS, shape.rows)
        scratch.columns[plot] = _middle(scratch, plot % PLOTS_ACROSS, shape.columns)


@kernel
def _scatter(scratch: Record, features: np.ndarray, plots: np.ndarray) -> None:
    order = scratch.rows  # free until the features are placed
    shuffle(scratch, order, len(plots))
    for index in range(len(plots)):
        scratch.features[plots[index]] = features[order[index]]


@kernel
def _middle(scratch: Record, plot_line: int, size: int) -> int:
    """Place a drawing so that it and its ring lie within the plot."""
    start = FIRST_PLOT + plot_line * PLOT_SIDE + 1 + below(scratch, PLOT_SIDE - 1 - size)
    return start + size // 2
