"""Where a floor's plots lie."""

import numpy as np

from craftworld.rules.constants import PLOT_SIDE, PLOTS_ACROSS, SIDE
from craftworld_baselines.rllib.jit import inlined

PLOTS = PLOTS_ACROSS**2
STALE = 600  # steps after which a plot is worth another visit
_VISIT = 3  # an agent visits a plot when it is this near to the middle, along both axes
_MARGIN = (SIDE - PLOTS_ACROSS * PLOT_SIDE) // 2
MIDDLES = _MARGIN + PLOT_SIDE // 2 + PLOT_SIDE * np.array([*np.ndindex(PLOTS_ACROSS, PLOTS_ACROSS)])


@inlined
def plot_at(row: int, column: int) -> int:
    """Return the plot that holds this `row` and `column`, or is nearest to them."""
    down = min(max(row - _MARGIN, 0) // PLOT_SIDE, PLOTS_ACROSS - 1)
    return down * PLOTS_ACROSS + min(max(column - _MARGIN, 0) // PLOT_SIDE, PLOTS_ACROSS - 1)


@inlined
def visited_plot(row: int, column: int) -> int:
    """Return the plot that an agent at `row` and `column` visits, or -1 between plots."""
    plot = plot_at(row, column)
    gap = max(abs(MIDDLES[plot, 0] - row), abs(MIDDLES[plot, 1] - column))
    return plot if gap <= _VISIT else -1
