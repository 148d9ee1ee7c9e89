"""The scripted player in a mission."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from craftworld.settings import Settings
from craftworld.turn import Message, Turn
from craftworld_baselines.scripted.grid import gap
from craftworld_baselines.scripted.missions import code, skills
from craftworld_baselines.scripted.missions.board import Board
from craftworld_baselines.scripted.missions.mind import MissionMind
from craftworld_baselines.scripted.missions.schedule import CREW, Errand
from craftworld_baselines.scripted.missions.silent import SilentCrew
from craftworld_baselines.scripted.missions.voice import Voice
from craftworld_baselines.scripted.percept import Percept

_ROLL_CALL = 6  # steps, in which every seat that knows the code has said where it is
_MOST_DELAY = 5  # steps, beyond which answers come too late and places are stale


def can_talk(settings: Settings) -> bool:
    """Return whether the code works: one signal that is lost or changed would garble the rest."""
    mode, delay = settings.channel
    return mode in ("full", "delay") and delay <= _MOST_DELAY and settings.signals >= code.SIGNALS


class MissionPlayer:
    """It follows the board's schedule, or plays as if muted if too few seats report."""

    def __init__(self, seat: int, settings: Settings, rng: np.random.Generator) -> None:
        self.mind, self.board = MissionMind(settings, rng), Board(settings)
        self._voice = Voice(self.mind, self.board) if can_talk(settings) else None
        self._silent = SilentCrew(seat, settings, self.mind)
        self._seats = settings.num_agents
        # Its own signals reach its board when they reach the others'.
        self._sent = deque([0] * (1 + settings.channel.amount * can_talk(settings)))

    def act(self, observation: np.ndarray, inbox: Sequence[Message]) -> Turn:
        """Return this step's move. It reads signals in `observation`, and ignores `inbox`."""
        mind, signal = self.mind, 0
        mind.perceive(observation, Percept(observation, self._seats))
        skills.note_attempt(mind)
        if self._voice:
            self.board.update(mind.now, self._sent.popleft())
            self._listen()
        hopeful = self._voice is not None and mind.now.step < len(self._sent) + _ROLL_CALL
        talking = hopeful or len(self.board.cells) >= CREW
        mind.errand = self._errand() if talking else self._silent.errand()
        if self._voice:
            self._sent.append(signal := self._voice.signal())
        return Turn(skills.choose_action(mind), signal)

    def _listen(self) -> None:
        mind, cells = self.mind, self.board.cells
        mates = [mate for mate in mind.now.mates if mate.seat in cells]
        mind.whereabouts |= {mate.seat: cells[mate.seat] for mate in mates if not mate.cell}
        if job := mind.job:
            knower = min(mind.whereabouts, key=lambda seat: gap(mind.whereabouts[seat], job.spot))
            # Words outrun the signals, whose answer would then pass for the next.
            mind.answer = (self.board.answers | mind.told).get(knower) or mind.answer

    def _errand(self) -> Errand | None:
        """The board hears late of what this seat has just seen, so skip what that settles."""
        mind = self.mind
        errands = self.board.schedule.errands_of(mind.now.seat)
        return next((it for it in errands if not mind.is_settled(it.plot, it.goal)), None)
