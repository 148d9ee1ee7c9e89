"""What one seat has seen of the meadow for itself."""

import functools

import numpy as np

from craftworld.rules import ROLES, TILE, TILES
from craftworld.rules.missions import GEAR, MISSION_TASKS
from craftworld.rules.tasks import Stage
from craftworld.rules.tiles import FLOOR_GROUND
from craftworld.settings import Settings
from craftworld_baselines.scripted.grid import WIDTH, gap
from craftworld_baselines.scripted.maps import FloorMaps
from craftworld_baselines.scripted.mind import Mind
from craftworld_baselines.scripted.missions.meadow import PROOFS, STOCK, plot_of, room_for_a_task
from craftworld_baselines.scripted.missions.schedule import Errand, Goal
from craftworld_baselines.scripted.percept import Job, Percept
from craftworld_baselines.scripted.search import UNSEEN

_NO_ROOM = 10  # percent of the room for a task, below which a plot counts as empty
_CLOSE = 3  # moves, beyond which a creature will have moved on before it is met


def can_clear(role: int, tile: int) -> bool:
    """Return whether an agent of this `role` never fails to turn `tile` into ground and goods."""
    row = TILES[tile]
    return row.role == ROLES[role] and row.becomes == FLOOR_GROUND and row.pick <= GEAR["pick"]


@functools.cache
def _as_walked(role: int) -> np.ndarray:
    """Return what each tile is to a walk. What the role can clear costs what UNSEEN does: two."""
    tiles = np.array([UNSEEN if can_clear(role, tile) else tile for tile in range(len(TILES))])
    tiles[UNSEEN] = TILE["grass"]  # new ground is worth the risk of a dead end
    return tiles.astype(np.uint8)


class _CrewMaps(FloorMaps):
    """A crew walks in file, so only a teammate that stands still is worth going round."""

    def __init__(self) -> None:
        super().__init__()
        self._stood: set[tuple[int, int]] = set()

    def _terrain(self) -> np.ndarray:
        return _as_walked(self._now.role).take(self.tiles)

    def _teammates_in_the_way(self, now: Percept) -> list[int]:
        before, self._stood = self._stood, {(mate.seat, mate.cell) for mate in now.mates}
        tasks = {job.cell for job in now.jobs}
        return [m.cell for m in now.mates if (m.seat, m.cell) in before or m.ahead in tasks]


class MissionMind(Mind):
    """`jobs` holds, by plot, the tasks that were still to be done when it last saw them."""

    def __init__(self, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(settings, rng)
        self.maps = _CrewMaps()
        self.jobs: dict[int, Job] = {}
        self.errand: Errand | None = None
        self.answer = 0  # that it has been given for the open attempt, and has yet to enter
        self._met: set[int] = set()  # plots where it has ever seen a task

    def perceive(self, observation: np.ndarray, now: Percept) -> None:
        """Take in this step's `observation`, of which `now` is the readable form."""
        now.jobs = [job for job in now.jobs if job.rule.name in MISSION_TASKS]
        now.creatures = {at: it for at, it in now.creatures.items() if gap(at, now.cell) <= _CLOSE}
        super().perceive(observation, now)
        self._met |= {plot_of(job.cell) for job in now.jobs}
        self.jobs = {
            plot_of(job.cell): job
            for job in self.maps.jobs.values()
            if job.stage != Stage.SEALED
            and not (job.rule.name in PROOFS and now.earned(PROOFS[job.rule.name]))
        }

    @property
    def pack(self) -> list[int]:
        """How much it holds of each of STOCK."""
        return [self.now[good] for good in STOCK]

    def is_settled(self, plot: int, goal: Goal) -> bool:
        """Return whether it has seen that nobody need go to `goal`."""
        if goal.kind is None:
            return plot in self._met or room_for_a_task(self.maps.tiles, plot) < _NO_ROOM
        if goal.kind.creature:  # it strays, so to find it gone proves nothing
            return self.now.earned(PROOFS[goal.kind.name])
        row, column = divmod(goal.cell, WIDTH)
        around = self.maps.tiles.reshape(WIDTH, WIDTH)[row - 2 : row + 3, column - 2 : column + 3]
        return plot not in self.jobs and (plot in self._met or UNSEEN not in around)
