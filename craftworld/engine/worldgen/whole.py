"""All nine floors at once, for maps and checks. Play itself makes floors as it reaches them."""

from typing import Any

from numpy.typing import NDArray

from craftworld.engine.compiler.jit import entry
from craftworld.engine.tables import FLOORS
from craftworld.engine.worldgen.floor import make_floor


@entry()
def make_every_floor(worlds: NDArray[Any]) -> None:
    """Generate each floor of `worlds` that is not made yet."""
    for world in worlds:
        for depth in range(len(FLOORS)):
            make_floor(world, depth)
