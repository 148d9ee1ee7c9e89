"""Asking for the memory of the worlds that come next, while this one is being played.

A step touches some eighty scattered cache lines, and a large batch does not fit in the cache.
A processor waits for only about twenty lines at once, so callers spread these through their work.
They are hints: one that is wrong or missing costs time, and changes nothing else.
"""

from typing import Any

from craftworld.engine.compiler.intrinsics import prefetch
from craftworld.engine.compiler.jit import kernel
from craftworld.engine.mechanics.channel import RING
from craftworld.engine.space import is_dark, task_at
from craftworld.engine.state import AGENT, FLOOR, LINE, TEAM, WORLD, World, offset
from craftworld.rules.constants import VIEW_COLUMNS, VIEW_ROWS

_UP, _LEFT = VIEW_ROWS // 2, VIEW_COLUMNS // 2

# The bytes of each record that every step uses
_OF_WORLD = offset(WORLD, "random"), offset(WORLD, "team") + offset(TEAM, "potions")
_OF_AGENT = 0, offset(AGENT, "borrowed")
_OF_FLOOR = offset(FLOOR, "depth"), offset(FLOOR, "light")


@kernel
def fetch_team(world: World, seats: int) -> None:
    """Ask for what lies at a fixed place. The others read it, so this comes a world earlier."""
    _fetch_span(world, *_OF_WORLD)
    for seat in range(seats):
        _fetch_span(world.agents[seat], *_OF_AGENT)


@kernel
def fetch_surroundings(world: World, seat: int) -> None:
    """Ask for the tiles, tasks and light around the agent in `seat`."""
    agent = world.agents[seat]
    floor = world.floors[agent.floor]
    _fetch_view(floor.tiles, agent.row)
    _fetch_span(floor, *_OF_FLOOR)
    for row in (agent.row - _UP, agent.row + _UP):
        prefetch(task_at(floor, row, agent.column - _LEFT), 0)
        prefetch(task_at(floor, row, agent.column + _LEFT), 0)
        if is_dark(world, agent.floor):
            prefetch(floor.light, row * floor.light.itemsize)


@kernel
def fetch_company(world: World, seat: int) -> None:
    """Ask for the occupants around the agent in `seat`, and the channel's next slot."""
    agent = world.agents[seat]
    _fetch_view(world.floors[agent.floor].occupants, agent.row)
    prefetch(world.channel.sent[(world.team.step + 1) % RING], 0)


@kernel
def fetch_row(array: Any, row: int, size: int) -> None:
    """Ask for a row of `size` bytes, which may lie past the array's end."""
    for byte in range(0, size, LINE):
        prefetch(array, row * size + byte)


@kernel
def _fetch_view(layer: Any, middle_row: int) -> None:
    for south in range(-_UP, _UP + 1):
        prefetch(layer, (middle_row + south) * LINE)


@kernel
def _fetch_span(record: Any, start: int, stop: int) -> None:
    for byte in range(start, stop, LINE):
        prefetch(record, byte)
