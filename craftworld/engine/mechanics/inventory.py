"""Gaining and spending goods. A bundle is a table's (good, amount) pairs."""

from typing import Any

from craftworld.engine.compiler.jit import kernel, noinline_kernel
from craftworld.engine.state import Agent
from craftworld.engine.tables import BUNDLE, GOODS


@kernel
def gain(agent: Agent, good: int, amount: int) -> None:
    """Add as much as fits. For a levelled good the amount is a level, taken only if higher."""
    if not GOODS[good].levelled:
        agent.goods[good] = min(agent.goods[good] + amount, GOODS[good].most)
    elif amount > agent.goods[good]:
        agent.goods[good], agent.borrowed[good] = amount, 0


@kernel
def spend(agent: Agent, good: int, amount: int) -> None:
    """Take goods away, the agent's own before those that it was given."""
    agent.goods[good] = max(agent.goods[good] - amount, 0)
    agent.borrowed[good] = min(agent.borrowed[good], agent.goods[good])


@kernel
def has_room(agent: Agent, good: int) -> bool:
    """Return whether `agent` can hold one more of `good`."""
    return agent.goods[good] < GOODS[good].most


@noinline_kernel
def gain_all(agent: Agent, bundle: Any) -> None:
    """Give `agent` as much of `bundle` as fits."""
    for line in range(BUNDLE):
        gain(agent, bundle[line, 0], bundle[line, 1])


@noinline_kernel
def spend_all(agent: Agent, bundle: Any) -> None:
    """Take `bundle` from `agent`."""
    for line in range(BUNDLE):
        spend(agent, bundle[line, 0], bundle[line, 1])


@kernel
def holds_all(agent: Agent, bundle: Any) -> bool:
    """Return whether `agent` holds at least `bundle`."""
    short = False
    for line in range(BUNDLE):
        short |= agent.goods[bundle[line, 0]] < bundle[line, 1]
    return not short


@kernel
def has_room_for_any(agent: Agent, bundle: Any) -> bool:
    """Return whether `agent` could hold more of some good in `bundle`."""
    room = False
    for line in range(BUNDLE):
        room |= bundle[line, 1] > 0 and has_room(agent, bundle[line, 0])
    return room
