"""Making one floor."""

from craftworld.engine.compiler.jit import noinline_kernel
from craftworld.engine.rng import FLOOR_STREAM, stream
from craftworld.engine.state import PLOTS, World
from craftworld.engine.worldgen.plan import ARRIVAL, plan_floor
from craftworld.engine.worldgen.stamping import stamp
from craftworld.engine.worldgen.terrain import raise_terrain
from craftworld.engine.worldgen.trails import cut_trails


@noinline_kernel
def make_floor(world: World, depth: int) -> None:
    """Generate a floor, unless this episode already has."""
    if world.team.floors_made >> depth & 1:
        return
    world.team.floors_made |= 1 << depth
    floor, scratch = world.floors[depth], world.scratch
    floor.depth = depth
    scratch.random = stream(world.seed, FLOOR_STREAM + depth)
    raise_terrain(scratch, floor)
    plan_floor(scratch, depth)
    cut_trails(scratch, floor)
    for plot in range(PLOTS):
        stamp(world, floor, plot)
    floor.up_row, floor.up_column = scratch.rows[ARRIVAL], scratch.columns[ARRIVAL]
