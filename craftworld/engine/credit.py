"""Turning deeds into achievements and rewards, and telling agents how their actions went.

A deed is anything that an achievement counts, such as felling a tree or finishing a task.
"""

import numpy as np

from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.state import Agent, World
from craftworld.engine.tables import ACHIEVEMENTS, COUNTED_BY
from craftworld.rules.constants import HEALTH_PER_POINT
from craftworld.settings import MAX_AGENTS

# A crew is a set of agents, as a bit for each seat.
CREW_SIZE = np.array([crew.bit_count() for crew in range(1 << MAX_AGENTS)], np.int16)


@kernel
def seat_bit(agent: Agent) -> int:
    """Return the crew that holds only `agent`."""
    return 1 << agent.seat


@kernel
def in_crew(crew: int, seat: int) -> bool:
    """Return whether `seat` is one of `crew`."""
    return crew >> seat & 1 == 1


@noinline_kernel
def credit(world: World, deed: int, crew: int) -> None:
    """Count a deed once for the team, and reward the crew for what is new to each of them."""
    for index in COUNTED_BY[deed]:
        if index < 0:
            return
        times = ACHIEVEMENTS[index].times
        world.team.tallies[index] = min(world.team.tallies[index] + 1, times)
        if world.team.tallies[index] == times:
            _award(world, index, crew)


@kernel
def _award(world: World, index: int, crew: int) -> None:
    byte, bit = index // 8, np.uint8(1 << index % 8)
    world.team.achievements[byte] |= bit
    for seat in range(world.config.agents):
        agent = world.agents[seat]
        if in_crew(crew, seat) and not agent.earned[byte] & bit:
            agent.earned[byte] |= bit
            agent.reward += ACHIEVEMENTS[index].points * HEALTH_PER_POINT


@kernel
def report(agent: Agent, outcome: int, detail: int) -> None:
    """Tell `agent` the `outcome` of its action. `Outcome` says what `detail` then holds."""
    agent.outcome, agent.detail = outcome, detail


@noinline_kernel
def report_to_crew(world: World, crew: int, outcome: int, detail: int) -> None:
    """Like `report`, for each agent of `crew`."""
    for seat in range(world.config.agents):
        if in_crew(crew, seat):
            report(world.agents[seat], outcome, detail)
