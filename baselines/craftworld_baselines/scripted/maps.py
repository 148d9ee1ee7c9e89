"""One agent's memory of the floors, and its ways about them."""

import functools
from collections.abc import Iterable

import numpy as np

from craftworld.rules import FLOORS, TILE, TILES
from craftworld.rules.actions import Outcome
from craftworld.rules.constants import FACINGS
from craftworld.rules.tiles import Use
from craftworld_baselines.scripted import search
from craftworld_baselines.scripted.grid import AHEAD, AROUND, CELLS, RIM, WIDTH, gap, in_view
from craftworld_baselines.scripted.percept import Job, Percept
from craftworld_baselines.scripted.search import FAR

ANYWHERE = 4 * WIDTH  # as a limit on a walk
# What a cell costs besides its move: beside an elite, occupied, or by one who has not made way
_LAIR_TOLL, _CROWD_TOLL, _BLOCKER_TOLL = 1, 5, 24


class FloorMaps:
    """Methods that lead somewhere return an action's name, or None if there is no way."""

    def __init__(self) -> None:
        maps = np.full((len(FLOORS), WIDTH, WIDTH), TILE["bedrock"], np.uint8)
        maps[:, RIM:-RIM, RIM:-RIM] = search.UNSEEN
        self._maps = list(maps.reshape(len(FLOORS), CELLS))
        self._jobs: list[dict[tuple[str, int], Job]] = [{} for _ in FLOORS]
        self._taken, self._tolls = np.zeros(CELLS, np.uint8), np.zeros(CELLS, np.uint8)
        self._costs, self._firsts = np.zeros(CELLS, np.int16), np.zeros(CELLS, np.uint8)
        self._queue = np.zeros(search.QUEUE, np.int16)
        self._marked: list[int] = []
        self._blocker = self._blocked_at = 0

    def update(self, observation: np.ndarray, now: Percept) -> None:
        """Add what `observation` shows to the map. `now` is its readable form."""
        self._now, self._flooded = now, 0
        self.tiles, self.jobs = self._maps[now.floor], self._jobs[now.floor]
        search.remember(self.tiles, observation, now.cell)
        self._mark_occupants(now)
        for key in [key for key, job in self.jobs.items() if _shows(job, now.cell)]:
            del self.jobs[key]
        self.jobs.update({job.key: job for job in now.jobs})

    def _mark_occupants(self, now: Percept) -> None:
        for cell in self._marked:
            self._taken[cell] = self._tolls[cell] = 0
        occupied = [*now.creatures, *self._teammates_in_the_way(now)]
        tolls = {
            job.cell + step: _LAIR_TOLL for job in now.jobs if job.rule.creature for step in AROUND
        }
        tolls |= dict.fromkeys(occupied, _CROWD_TOLL)
        if now.outcome == Outcome.TURNED and now.ahead in occupied:
            self._blocker, self._blocked_at = now.ahead, now.step
        if self._blocker in occupied and now.step < self._blocked_at + 8:
            tolls[self._blocker] = _BLOCKER_TOLL
        for cell, toll in tolls.items():
            self._taken[cell], self._tolls[cell] = cell in occupied, toll
        self._marked = list(tolls)

    def _teammates_in_the_way(self, now: Percept) -> list[int]:
        return [mate.cell for mate in now.mates]

    def cost(self, cell: int, limit: int = ANYWHERE) -> int:
        """Return about how many moves it takes to reach a cell, or FAR if more than `limit`."""
        self._flood(limit)
        cost = self._costs.item(cell)
        return cost if cost <= limit else FAR

    def is_free(self, cell: int) -> bool:
        """Return whether `cell` is known to be walkable, and nobody stands on it."""
        return TILES[self.tiles.item(cell)].walkable and not self._taken[cell]

    def find(self, tiles: tuple[str, ...], limit: int = ANYWHERE, around: int = 0) -> int:
        """Return the nearest such tile within `limit` of here, and of `around`; or 0."""
        wanted = _wanted(tiles)
        self._flood(limit)
        cell = search.nearest(
            self.tiles, self._taken, self._costs, wanted, around or self._now.cell, limit
        )
        return cell if cell and self.cost_beside(cell, limit) < FAR else 0

    def cost_beside(self, cell: int, limit: int = ANYWHERE) -> int:
        """Like `cost`, for the nearest of the four cells beside `cell`."""
        return min(self.cost(cell + step, limit) for step in AHEAD)

    def go(self, cells: Iterable[int], limit: int = ANYWHERE) -> str | None:
        """Take a step towards the nearest of the cells, or wait on it."""
        cells = list(cells)
        for reach in (min(limit, 12), limit):  # most walks are short, and short floods are cheap
            cost, cell = min(((self.cost(cell, reach), cell) for cell in cells), default=(FAR, 0))
            if cost < FAR:
                return FACINGS[self._firsts.item(cell)] if cost else "wait"
        return None

    def face(self, cell: int, then: str, limit: int = ANYWHERE) -> str | None:
        """Walk up to a solid cell or a creature, turn to it, and then do `then`."""
        here = self._now.cell
        if self._now.ahead == cell:
            return then
        if cell - here in AHEAD:
            return FACINGS[AHEAD.index(cell - here)]
        return self.go((cell + step for step in AHEAD if not self._taken[cell + step]), limit)

    def approach(self, cell: int, within: int) -> str | None:
        """Take a step towards any cell near the given one."""
        span = range(-within, within + 1)
        cells = (cell + south * WIDTH + east for south in span for east in span)
        return self.go(
            c for c in cells if 0 <= c < CELLS and gap(c, cell) <= within and not self._taken[c]
        )

    def can_block(self, cell: int) -> bool:
        """Return whether something solid here would cut no path and crowd no task or stairs."""
        ring = [TILES[self.tiles.item(cell + step)] for step in AROUND]
        changes = sum(tile.walkable != ring[place - 1].walkable for place, tile in enumerate(ring))
        return changes <= 2 and not any(
            tile.use > Use.HARVEST or tile.group == "path" for tile in ring
        )

    def _flood(self, limit: int) -> None:
        if self._flooded < limit:
            self._flooded = limit = max(limit, 12)
            here = self._now.cell
            search.flood(
                self._terrain(), self._tolls, here, limit, self._costs, self._firsts, self._queue
            )

    def _terrain(self) -> np.ndarray:
        """Return the tiles as a walk reckons with them."""
        return self.tiles


def _shows(job: Job, viewer: int) -> bool:
    """Return whether the task would be in view, were it still there. An elite may have strayed."""
    if job.rule.creature:
        return gap(viewer, job.cell) <= 2
    return in_view(viewer, job.cell) or in_view(viewer, job.spot)


@functools.cache
def _wanted(names: tuple[str, ...]) -> np.ndarray:
    return np.array([tile.name in names for tile in TILES])
