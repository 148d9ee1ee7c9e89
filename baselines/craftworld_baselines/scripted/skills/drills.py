"""What a scripted seat does in a drill. Only secrets need signals: the rest goes by sight.

Nobody leads. Each seat works out the same division of labour from where the three of them stand.
"""

import numpy as np

from craftworld.rules import GOOD, ROLES
from craftworld.rules.actions import Outcome
from craftworld.rules.constants import SIDE
from craftworld.rules.drills import DRILL, DRILLS, LEVELS
from craftworld.rules.tasks import Method, Stage
from craftworld.settings import Settings
from craftworld_baselines.scripted.grid import LEFT, RIM, UP, WIDTH, gap
from craftworld_baselines.scripted.mind import Mind
from craftworld_baselines.scripted.percept import Job, Percept
from craftworld_baselines.scripted.skills import fighting, secrets, travel

_ROWS, _COLUMNS = np.indices((WIDTH, WIDTH))
_ON_MAP = (np.minimum(_ROWS, _COLUMNS) >= RIM) & (np.maximum(_ROWS, _COLUMNS) < RIM + SIDE)
_PLACES_TRIED = 8


class DrillMind(Mind):
    """A mind that also knows the drill, and where its task may still be."""

    def __init__(self, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(settings, rng)
        self.drill, level = DRILLS[DRILL[str(settings.drill)]], LEVELS[settings.drill_level]
        self._reach = 2 * SIDE if level.at_camp else level.farthest + 1
        self.unsearched = _ON_MAP.copy()
        self.opened = False  # whether it opened the attempt or the window that is running

    def perceive(self, observation: np.ndarray, now: Percept) -> None:
        """Take in this step's observation, of which `now` is the readable form."""
        super().perceive(observation, now)
        if now.step == 0:
            self.unsearched &= _gaps(now.cell) <= self._reach
        row, column = divmod(now.cell, WIDTH)
        self.unsearched[row - UP : row + UP + 1, column - LEFT : column + LEFT + 1] = False
        known = [job for job in self.maps.jobs.values() if job.rule.name == self.drill.task]
        places = now.cell, *self.whereabouts.values()
        self.job = min(known, key=lambda it: sum(gap(it.cell, at) for at in places), default=None)
        running = self.job is not None and self.job.stage == Stage.ACTIVE
        self.opened = running and (self.opened or now.outcome == Outcome.STARTED)


def search(mind: DrillMind) -> str | None:
    """Head for the unsearched place that is nearest to the whole team, as the task draws them."""
    if not mind.unsearched.any():  # the land made this start farther than the level's
        mind.unsearched = _ON_MAP.copy()
    costs = sum(map(_gaps, mind.whereabouts.values()), _gaps(mind.now.cell))
    cells = np.flatnonzero(mind.unsearched)
    for cell in cells[np.argsort(costs.flat[cells], kind="stable")[:_PLACES_TRIED]].tolist():
        if action := mind.maps.approach(cell, 1):
            return action
        mind.unsearched.flat[cell] = False
    return travel.wander(mind)


def keep_time(mind: DrillMind) -> str | None:
    """Play the moves that cannot wait, even for a fight."""
    now, job = mind.now, mind.job
    if now.secret:
        return secrets.tell(mind)
    if job is None:
        return None
    if job.rule.method == Method.SYNC:
        # Everyone at the tile sees the same, and so strikes on the same step.
        crew = 1 + sum(mate.ahead == job.cell for mate in now.mates)
        ready = now.ahead == job.cell and job.stage == Stage.READY and crew >= job.agents
        return "interact" if ready else None
    if job.stage != Stage.ACTIVE:
        return None
    if job.rule.method == Method.HANDOVER:
        return "wait" if mind.opened else mind.maps.face(job.cell, "interact")
    return secrets.answer(mind, job) if mind.opened else None


def take_post(mind: DrillMind) -> str | None:
    """Go to this seat's end of the task, and open a window or an attempt once it is time."""
    job = mind.job
    if job is None:
        return None
    if job.rule.creature:
        return (
            fighting.strike(mind, job.cell, 40) if job.cell in mind.now.creatures else _near(mind)
        )
    if job.rule.method == Method.SYNC:
        return mind.maps.face(job.cell, "wait")
    if job.rule.method == Method.HANDOVER:
        return _hand_over(mind, job)
    if job.stage == Stage.READY and _seats_from_spot(mind, job)[-1] == mind.now.seat:
        return mind.maps.face(job.cell, "interact")
    return secrets.attend(mind, job)


def swap(mind: DrillMind) -> str | None:
    """The forager proposes the deal, and the miner accepts it."""
    now, partner = mind.now, {"forager": "miner", "miner": "forager"}.get(mind.role)
    mate = next((mate for mate in now.mates if ROLES[mate.role] == partner), None)
    if mate is None:
        return "wait"
    if not mate.cell:
        return travel.seek(mind, mate)
    if mind.role == "miner":
        agreed = (mate.request, mate.offer) == (GOOD["stone"], GOOD["wood"])
        return "accept" if agreed and now.can("accept") else "wait"
    if now.request != GOOD["stone"]:
        return "request_stone"
    return "offer_wood" if now.offer != GOOD["wood"] and now.can("offer_wood") else "wait"


def fend_off(mind: DrillMind) -> str | None:
    """Hit back at a creature that is next to this seat."""
    beside = (cell for cell in fighting.threats(mind) if gap(mind.now.cell, cell) == 1)
    return next((mind.maps.face(cell, "interact") for cell in beside), None)


def _near(mind: DrillMind) -> str | None:
    return mind.maps.approach(mind.job.cell, 1) if mind.job else None


def _hand_over(mind: DrillMind, job: Job) -> str | None:
    if _seats_from_spot(mind, job)[0] != mind.now.seat:
        return mind.maps.face(job.cell, "wait")
    # Only from the crank's east side is the other end in view.
    inner = job.spot + 1
    if mind.now.cell != inner:
        return mind.maps.go([inner])
    manned = any(mate.ahead == job.cell for mate in mind.now.mates)
    return mind.maps.face(job.spot, "interact" if manned and job.stage == Stage.READY else "wait")


def _seats_from_spot(mind: DrillMind, job: Job) -> list[int]:
    """Return the seats, from the best placed for the spot to the best placed for the tile."""
    places = {mind.now.seat: mind.now.cell, **mind.whereabouts}
    leanings = {seat: gap(at, job.spot) - gap(at, job.cell) for seat, at in places.items()}
    return sorted(places, key=lambda seat: (leanings[seat], -gap(places[seat], job.cell), seat))


def _gaps(cell: int) -> np.ndarray:
    return abs(_ROWS - cell // WIDTH) + abs(_COLUMNS - cell % WIDTH)
