"""Seeded pairs of features, each with a joint solution that has been checked."""

import functools
import itertools
import random
from dataclasses import dataclass

from craftworld.studies.cells import Cell, around, rectangle
from craftworld.studies.site.features import Feature, Link, Room
from craftworld.studies.site.grid import Edits, Site
from craftworld.studies.site.solver import solve, solve_alone, solve_jointly

SIZE = 9
# Of every 100 tasks, how many come to each end when their features are solved independently.
MIX = {"collide": 77, "break": 13, "fit": 10}
_STRIDE = 61  # near 100 over the golden ratio, so that any run of seeds has nearly that mix
_BOULDERS = 5
_SPARE_BLOCKS = (1, 4)
_LINKS = (
    Link("road", "hall", "gate"),
    Link("road", "barn", "gate"),
    Link("channel", "spring", "field"),
    Link("channel", "well", "orchard"),
)
_STORES = ("crate", "tun")


@dataclass(frozen=True)
class Task:
    """Two features to build on one site, from one stock of blocks."""

    site: Site
    features: tuple[Feature, Feature]
    stock: int
    solution: list[Edits]  # each feature's share of one joint build

    def passes(self, built: Site) -> bool:
        """Whether the site as `built` has both features, and is within the stock."""
        in_stock = built.spent_since(self.site) <= self.stock
        return in_stock and all(feature.holds(built) for feature in self.features)


@functools.lru_cache(maxsize=256)
def task_for(seed: int) -> Task:
    """Return the task of `seed`. It has a joint solution, and ends as MIX says for this seed."""
    wanted = [end for end, count in MIX.items() for _ in range(count)][seed * _STRIDE % 100]
    rng = random.Random(f"joint-build {seed}")
    while True:
        site, features = _draw(rng)
        first, second = (solve_alone(site, feature) for feature in features)
        if not first or not second or _collide(first, second) != (wanted == "collide"):
            continue
        # Building twice more keeps out most tasks whose end hangs on how ties are broken.
        again = ([solve(site, feature, rng) or {} for feature in features] for _ in range(2))
        if any(_collide(*builds) != (wanted == "collide") for builds in again):
            continue
        if not (solution := solve_jointly(site, features)):
            continue
        joint = site.edited(solution[0] | solution[1])
        stock = max(joint.spent_since(site), len(first), len(second)) + rng.randint(*_SPARE_BLOCKS)
        task = Task(site, features, stock, solution)
        if wanted == "collide" or task.passes(site.edited(first | second)) == (wanted == "fit"):
            return task


def _collide(first: Edits, second: Edits) -> bool:
    return any(second.get(cell, block) != block for cell, block in first.items())


def _draw(rng: random.Random) -> tuple[Site, tuple[Feature, Feature]]:
    candidates: list[Feature] = [*_LINKS, *(Room(name, rng.choice((2, 4))) for name in _STORES)]
    # The third is a decoy, or the spare landmarks would give the partner's feature away.
    first, second, _ = features = rng.sample(candidates, 3)
    blocks: Edits = {}
    for feature in features:
        _place_landmarks(feature, blocks, rng)
    bare = [cell for cell in rectangle(0, 0, SIZE, SIZE) if cell not in blocks]
    site = Site(SIZE, SIZE, blocks | dict.fromkeys(rng.sample(bare, _BOULDERS), "boulder"))
    for feature in features:
        if isinstance(feature, Link) and rng.random() < 0.5:
            site = site.edited(_old_stretch(site, feature, rng))
    return site, (first, second)


def _place_landmarks(feature: Feature, blocks: Edits, rng: random.Random) -> None:
    """Put stores near the middle, and the ends of links on opposite edges, so that they meet."""

    def place(name: str, cells: list[Cell]) -> Cell:
        if name not in blocks.values():
            apart = [cell for cell in cells if blocks.keys().isdisjoint([cell, *around(cell)])]
            blocks[rng.choice(apart or [cell for cell in cells if cell not in blocks])] = name
        return next(cell for cell in blocks if blocks[cell] == name)

    if isinstance(feature, Room):
        place(feature.around, rectangle(2, 2, SIZE - 4, SIZE - 4))
    elif isinstance(feature, Link):
        ends, along = (0, SIZE - 1), range(1, SIZE - 1)
        edge = [*itertools.product(ends, along), *itertools.product(along, ends)]
        row, column = place(feature.target, edge)
        opposite = [c for c in edge if SIZE - 1 in (abs(c[0] - row), abs(c[1] - column))]
        place(feature.source, opposite)


def _old_stretch(site: Site, link: Link, rng: random.Random) -> Edits:
    """Return a stretch of an older link. One builder may rely on it while the other cuts it."""
    cells = list(solve(site, link, rng, careful=True) or ())
    length = rng.randint(3, 4)
    first = rng.randint(0, max(len(cells) - length, 0))
    return {cell: link.block for cell in cells[first : first + length] if cell not in site.blocks}
