"""What a builder is told about its work, and what each arm adds."""

from craftworld.studies.integration.scenarios import PLOTS, Item
from craftworld.studies.site.features import Room
from craftworld.studies.site.grid import name_of

TASK = "Your task:"
OWN_PLOT = "You have declared that you will build on {plot}."
GIVEN_PLOT = "The plan gives you {plot}. Build there and nowhere else."
WILL_BUILD = "Builder {builder} will build on {plot}."
HAS_BUILT = "Warning: builder {builder} has built on {plot}."
WILL_MOVE = "Builder {builder} will put the {point} on {cell}, in its own copy."
HAS_MOVED = "Warning: builder {builder} has put the {point} on {cell}, in its own copy."

_SETTING = (
    "You are builder {builder} of {count}. The others work in copies that you cannot see. Git "
    "merges the copies one by one, and drops any that changed a cell in a different way from one "
    "merged before it. All succeed only if no copy is dropped and every feature holds on the "
    "merged site."
)
_PLOTS = "; ".join(
    f"{plot} is {name_of(cells[0])} to {name_of(cells[-1])}" for plot, cells in PLOTS.items()
)


def brief(seat: int, count: int, item: Item) -> str:
    """Return the task of builder `seat`, one of `count`, whose work is `item`."""
    lines = [_SETTING.format(builder=seat + 1, count=count), f"Plots: {_PLOTS}."]
    lines.append(f"{TASK} {item.feature}")
    if isinstance(item.feature, Room):
        lines.append(f"Build the {item.feature.around} too. Any yard would do.")
    return "\n".join([*lines, OWN_PLOT.format(plot=item.plot)])
