"""Playing a record again, and keeping what a diagnosis needs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from craftworld.documents import Damaged
from craftworld.engine.state import RIM
from craftworld.replay import Record, Text
from craftworld.replay.tries import Place, Try, TryFinder
from craftworld.rules import ACHIEVEMENTS, CREATURES, TASKS
from craftworld.rules.drills import DRILL, DRILLS, Ending
from craftworld.rules.missions import MISSION_TASKS
from craftworld.rules.observation import OBSERVATION, OBSERVATION_SIZE, as_records
from craftworld.rules.table import ids
from craftworld.simulation.game import Game
from craftworld.simulation.messages import Inboxes

_HURT, _FLOOR = (OBSERVATION.fields[name][1] for name in ("hurt", "floor"))  # type: ignore[index]


class Attacker(NamedTuple):
    """A creature that has just attacked."""

    kind: int
    floor: int
    row: int
    column: int


class History(NamedTuple):
    """An episode, frame by frame. Frame `step` is the world after that many steps."""

    record: Record
    frames: np.ndarray  # OBSERVATION records, [steps + 1, agents]
    inboxes: dict[int, Inboxes]  # by frame, where any text arrived
    attackers: dict[int, list[Attacker]]  # by frame, where an agent was hurt
    tries: list[Try]  # in a drill, only those at its own kind of task; likewise in a mission
    ending: Ending
    stray_tries: Sequence[Try] = ()  # in a drill, the rest
    deeds: int = 0  # in a drill, how many of the deeds that win it were done

    @property
    def before(self) -> np.ndarray:
        """The frames that the agents chose their moves from."""
        return self.frames[:-1]

    @property
    def after(self) -> np.ndarray:
        """The frames that those moves led to. Row `index` is frame `index + 1`."""
        return self.frames[1:]


def resimulated(record: Record, name: str) -> History:
    """Return the history of `record`. `name` stands for it if it does not play out as it says."""
    game, seats = Game(record.settings, record.seed), range(record.settings.num_agents)
    spoken = {step for (step, _), text in record.texts.items() if text.message}
    observations = np.empty((record.steps + 1, len(seats), OBSERVATION_SIZE), np.uint8)
    observations[0] = game.observations
    inboxes, attackers = {}, {}
    for step, moves in enumerate(np.stack([record.actions, record.signals], axis=-1)):
        if game.done:
            break
        messages = None
        if step in spoken:
            messages = [record.texts.get((step, seat), Text()).message for seat in seats]
        game.play(moves, messages)
        observations[step + 1] = game.observations
        if any(game.inboxes):
            inboxes[step + 1] = game.inboxes
        if any(game.observations[:, _HURT].tobytes()):
            attackers[step + 1] = _attackers(game)
    claimed = record.steps, record.achievements, record.header.finished
    if (game.steps, game.achievements(), game.finished) != claimed:
        raise Damaged(f"{name} does not play out as it says: `craftworld verify` shows where")
    frames = as_records(observations)
    tries = TryFinder().add(frames[:-1], frames[1:], 1) if record.steps else []
    if record.settings.mission:
        tries = [it for it in tries if is_of_mission(it.place, it.task)]
    if record.settings.drill is None:
        return History(record, frames, inboxes, attackers, tries, game.ending)
    drill = DRILLS[DRILL[record.settings.drill]]
    own = [it for it in tries if TASKS[it.task].name == drill.task]
    stray = [it for it in tries if TASKS[it.task].name != drill.task]
    deeds = int(game.world.team["tallies"][ids(ACHIEVEMENTS)[drill.achievement]])
    return History(record, frames, inboxes, attackers, own, game.ending, stray, deeds)


def is_of_mission(place: Place, kind: int) -> bool:
    """Return whether a task of this `kind` at `place` is one that a mission counts."""
    return place[0] == 0 and TASKS[kind].name in MISSION_TASKS


def _attackers(game: Game) -> list[Attacker]:
    """An attack starts a creature's pause, which is whole only until the next step."""
    creatures = game.world.floors["creatures"][["kind", "row", "column", "pause"]]
    return [
        Attacker(kind, floor, row - RIM, column - RIM)
        for floor in set(game.observations[:, _FLOOR].tolist())
        for kind, row, column, pause in creatures[floor].tolist()
        if CREATURES[kind].damage and pause == CREATURES[kind].pause
    ]
