"""From the scopes that work items declare to a plan under which they do not meet."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Scope(NamedTuple):
    """What a work item declares: where it builds, and what it relies on."""

    writes: frozenset[str]  # plots
    consumes: frozenset[str] = frozenset()  # connection points


class Plan(NamedTuple):
    """Where each item builds, and in what order. Items are numbered by their place in `scopes`."""

    scopes: list[Scope]  # after claimants have been moved
    edges: set[tuple[int, int]]  # from producer to consumer
    broken: set[tuple[int, int]]  # the edges given up to break cycles
    batches: list[list[int]]  # the merge order; a batch's items can be built at once


def plan(scopes: Sequence[Scope], homes: Mapping[str, str], alike: Sequence[str]) -> Plan:
    """Return a plan under which no two items that run at once get in each other's way.

    Args:
        scopes: what each item declares.
        homes: the plot on which each connection point lies.
        alike: the plots that can stand in for one another.
    """
    settled = _one_owner_each(scopes, alike)
    edges = {
        (producer, consumer)
        for consumer, wants in enumerate(settled)
        for producer, makes in enumerate(settled)
        if producer != consumer and makes.writes & {homes[point] for point in wants.consumes}
    }
    order, broken = _topological_order(len(settled), edges)
    return Plan(settled, edges, broken, _batches(order, settled, edges))


def _one_owner_each(scopes: Sequence[Scope], alike: Sequence[str]) -> list[Scope]:
    """Leave each plot to its first claimant. One with nowhere to go stays, and waits its turn."""
    spare = [plot for plot in alike if not any(plot in scope.writes for scope in scopes)]
    owned: set[str] = set()
    settled = []
    for scope in scopes:
        writes = frozenset(
            spare.pop(0) if plot in owned and plot in alike and spare else plot
            for plot in sorted(scope.writes)
        )
        owned |= writes
        settled.append(scope._replace(writes=writes))
    return settled


def _topological_order(
    count: int, edges: set[tuple[int, int]]
) -> tuple[list[int], set[tuple[int, int]]]:
    waiting = {item: {a for a, b in edges if b == item} for item in range(count)}
    order, broken = [], set()
    while waiting:
        upstream = {item: _upstream(item, waiting) for item in waiting}
        # An item that merely waits behind a cycle is no place to break it.
        heads = [item for item in waiting if all(item in upstream[up] for up in upstream[item])]
        chosen = min(heads, key=lambda item: len(waiting[item]))
        broken |= {(producer, chosen) for producer in waiting.pop(chosen)}
        order.append(chosen)
        for producers in waiting.values():
            producers.discard(chosen)
    return order, broken


def _upstream(item: int, producers: Mapping[int, set[int]]) -> set[int]:
    found: set[int] = set()
    frontier = producers[item]
    while frontier:
        found |= frontier
        frontier = {up for near in frontier for up in producers[near]} - found
    return found


def _batches(order: list[int], scopes: list[Scope], edges: set[tuple[int, int]]) -> list[list[int]]:
    """Put each item just after the last earlier one that it shares a plot or an edge with."""
    batches: list[list[int]] = []
    for item in order:
        blocking = [
            place
            for place, batch in enumerate(batches)
            for other in batch
            if {(other, item), (item, other)} & edges or scopes[other].writes & scopes[item].writes
        ]
        place = max(blocking, default=-1) + 1
        if place == len(batches):
            batches.append([])
        batches[place].append(item)
    return batches
