"""Cheap builds for a feature alone, and for several at once."""

import heapq
import itertools
import random
from collections.abc import Collection, Iterator, Sequence

from craftworld.studies.cells import Cell, around, beside, rectangle
from craftworld.studies.site.features import BARRIERS, Feature, Link, Move, Room
from craftworld.studies.site.grid import GROUND, Edits, Site

_ROOM_SIDES = (1, 2, 3)
_JOINT_TRIES = 4


def solve(
    site: Site,
    feature: Feature,
    rng: random.Random,
    within: Collection[Cell] | None = None,
    careful: bool = False,
) -> Edits | None:
    """Return a cheapest build of `feature` on `site`, or None if there is none.

    `rng` breaks ties, and `within` limits the cells that it may change. A `careful` build replaces
    nothing that stands, and bridges what it must cross.
    """
    free = set(filter(site.can_build, site.cells if within is None else within))
    match feature:
        case Link():
            builds = _links(site, feature, rng, free, careful)
        case Room():
            builds = _rooms(site, feature, rng, free, careful)
        case Move():
            builds = iter([feature.made(site).changes_from(site)])
    return next((edits for edits in builds if feature.holds(site.edited(edits))), None)


def solve_jointly(site: Site, features: Sequence[Feature]) -> list[Edits] | None:
    """Return each feature's share of the cheapest build found on `site` with all `features`.

    The answer depends only on the site and on which features there are, so partners can each work
    it out for themselves. Shares never disagree about a cell.
    """
    rng = random.Random(site.picture())
    indices = sorted(range(len(features)), key=lambda index: str(features[index]))
    orders = list(itertools.permutations(indices)) * _JOINT_TRIES
    found = (_solve_in_order(site, features, order, rng) for order in orders)
    return min(filter(None, found), key=lambda shares: len(set().union(*shares)), default=None)


def solve_alone(site: Site, feature: Feature) -> Edits | None:
    """Return the build of `feature` on `site` by one who knows of no other. It never varies."""
    return solve(site, feature, random.Random(f"{feature}\n{site.picture()}"))


def _solve_in_order(
    site: Site, features: Sequence[Feature], order: Sequence[int], rng: random.Random
) -> list[Edits] | None:
    shares: dict[int, Edits] = {}
    for index in order:
        edits = solve(site, features[index], rng, careful=bool(shares))
        if edits is None:
            return None
        shares[index], site = edits, site.edited(edits)
    if not all(feature.holds(site) for feature in features):
        return None
    return [{cell: site[cell] for cell in shares[index]} for index in sorted(shares)]


def _links(
    site: Site, link: Link, rng: random.Random, free: set[Cell], careful: bool
) -> Iterator[Edits]:
    """Yield the cheapest way from source to target, by Dijkstra's search with random ties."""

    def laid_on(cell: Cell) -> str | None:
        if site[cell] in (link.block, "bridge"):
            return site[cell]
        if cell not in free:
            return None
        if site[cell] == GROUND or not careful:
            return link.block
        return "bridge" if site[cell] in ("road", "channel") else None

    ends = {near for cell in site.find(link.target) for near in beside(cell)}
    frontier: list[tuple[int, float, Cell, Edits]] = [
        (0, 0.0, cell, {}) for cell in site.find(link.source)
    ]
    seen = set(site.find(link.source))
    while frontier:
        _, _, cell, edits = heapq.heappop(frontier)
        if cell in ends and site[cell] != link.source:
            yield edits
            return
        for near in beside(cell):
            if near not in seen and (block := laid_on(near)):
                seen.add(near)
                longer = edits if block == site[near] else edits | {near: block}
                heapq.heappush(frontier, (len(longer), rng.random(), near, longer))


def _rooms(
    site: Site, room: Room, rng: random.Random, free: set[Cell], careful: bool
) -> Iterator[Edits]:
    """Yield rectangular rooms, cheapest first. They place the enclosed block if none stands."""
    builds = []
    for centre in site.find(room.around) or sorted(free):
        for inside in _floors(centre, room.area):
            ring = {near for cell in inside for near in around(cell)} - set(inside)
            walls = {cell: "wall" for cell in sorted(ring) if site[cell] not in BARRIERS}
            if site[centre] != room.around:
                walls[centre] = room.around
            if free.issuperset(walls) and not (careful and walls.keys() & site.blocks.keys()):
                doors = [near for cell in inside for near in beside(cell) if near in ring & free]
                builds += [walls | {door: "door"} for door in doors]
    rng.shuffle(builds)
    yield from sorted(builds, key=len)


def _floors(centre: Cell, area: int) -> Iterator[list[Cell]]:
    for height, width in itertools.product(_ROOM_SIDES, repeat=2):
        if area <= height * width <= area + 2:
            for up, left in rectangle(0, 0, height, width):
                yield rectangle(centre[0] - up, centre[1] - left, height, width)
