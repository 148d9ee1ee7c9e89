"""All that one scripted seat knows. Seats share nothing."""

from collections.abc import Callable, Hashable

import numpy as np

from craftworld.rules import ROLES
from craftworld.rules.observation import Bearing
from craftworld.settings import Settings
from craftworld_baselines.scripted.code import FOLLOW_ME, FOLLOW_STEPS
from craftworld_baselines.scripted.grid import LEFT, RIM, UP, WIDTH
from craftworld_baselines.scripted.maps import FloorMaps
from craftworld_baselines.scripted.percept import Job, Mate, Percept

_SMITH = ROLES.index("smith")
_TRIAL_STEPS = 250
_SIGNS = {  # of south and east
    Bearing.NORTH_WEST: (-1, -1),
    Bearing.NORTH: (-1, 0),
    Bearing.NORTH_EAST: (-1, 1),
    Bearing.WEST: (0, -1),
    Bearing.EAST: (0, 1),
    Bearing.SOUTH_WEST: (1, -1),
    Bearing.SOUTH: (1, 0),
    Bearing.SOUTH_EAST: (1, 1),
}


class Mind:
    """One seat's memory and timers. Every skill takes it as `mind`."""

    now: Percept
    leader: Mate | None  # None while this seat leads

    def __init__(self, settings: Settings, rng: np.random.Generator) -> None:
        self.rng, self.alpha = rng, settings.alpha
        self.muted = settings.communication == "none" or settings.signals <= FOLLOW_ME
        self.maps = FloorMaps()
        self.signal = 0  # to send in this step
        # For each seat that has ever given an answer in words: the one that came in this step, or 0
        self.told: dict[int, int] = {}
        self.job: Job | None = None  # the task that it has taken on
        self.job_end = 0  # the cell of the end that it works
        self.last_seen: dict[int, Mate] = {}  # by seat
        self.whereabouts: dict[int, int] = {}  # a guess at each teammate's cell
        self.last_asked = 0  # the good that the leader last requested
        self.arrived = 0  # the step at which it came to this floor
        self._floor, self._caller, self._terms = 0, -1, 0
        self._timers: dict[Hashable, int] = {}
        self._streaks: dict[Hashable, tuple[int, int]] = {}

    def perceive(self, observation: np.ndarray, now: Percept) -> None:
        """Take in this step's `observation`, of which `now` is the readable form."""
        self.now, self.signal = now, 0
        self.maps.update(observation, now)
        if now.floor != self._floor:
            self._floor, self.arrived, self.job = now.floor, now.step, None
            self.whereabouts.clear()
        for mate in now.mates:
            self._track(mate)
        self.leader = self._choose_leader()
        if self.leader and self.leader.request:
            self.last_asked = self.leader.request
        if self.job:
            self.job = self.maps.jobs.get(self.job.key)

    @property
    def role(self) -> str:
        """The name of this seat's role."""
        return ROLES[self.now.role]

    def start_timer(self, topic: Hashable, steps: int) -> None:
        """Have `is_timing(topic)` hold for the next `steps` steps."""
        self._timers[topic] = self.now.step + steps

    def is_timing(self, topic: Hashable) -> bool:
        """Return whether a timer is running for `topic`."""
        return self._timers.get(topic, 0) > self.now.step

    def streak(self, topic: Hashable, lapse: int = 1) -> int:
        """Count the steps in which this was asked. A gap longer than `lapse` starts it again."""
        count, last = self._streaks.get(topic, (0, -1))
        count = count + (last != self.now.step) if self.now.step - last <= lapse else 1
        self._streaks[topic] = count, self.now.step
        return count

    def _track(self, mate: Mate) -> None:
        if mate.signal == FOLLOW_ME and not self.muted:
            self._caller = mate.seat
            self.start_timer("call", FOLLOW_STEPS)
        if mate.cell:
            self.last_seen[mate.seat], self.whereabouts[mate.seat] = mate, mate.cell
        elif mate.bearing in _SIGNS:
            south, east = _SIGNS[Bearing(mate.bearing)]
            row, column = divmod(self.whereabouts.get(mate.seat, self.now.cell), WIDTH)
            row = _fit(row, self.now.cell // WIDTH, south, UP)
            self.whereabouts[mate.seat] = row * WIDTH + _fit(
                column, self.now.cell % WIDTH, east, LEFT
            )

    def _choose_leader(self) -> Mate | None:
        """Whoever called last, or else the first smith that is up: it knows what gear is due.

        A partner may not lead well, so until the team has a sword the lead passes on at times.
        """
        now = self.now
        if now.step and now.step % _TRIAL_STEPS == 0 and not now.earned("craft_wood_sword"):
            self._terms += 1
        up = [(mate.role, mate.seat, mate) for mate in now.mates if not mate.down]
        line = sorted([*up, (now.role, now.seat, None)], key=lambda it: (it[0] != _SMITH, it[1]))
        callers = [mate for _, seat, mate in up if seat == self._caller and self.is_timing("call")]
        return callers[0] if callers else line[self._terms % len(line)][2]


def _fit(guess: int, mine: int, sign: int, view: int) -> int:
    """Move a guess at one coordinate as little as makes it agree with a bearing."""
    if sign == 0:
        return min(max(guess, mine - view), mine + view)
    beyond = mine + sign * max(sign * (guess - mine), view + 1)
    return min(max(beyond, RIM), WIDTH - RIM - 1)


# A skill returns the action that it wants now, or None to leave the choice to the next skill.
Skill = Callable[[Mind], str | None]
