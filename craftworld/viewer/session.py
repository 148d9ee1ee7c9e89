"""An episode in which a person has a seat, and knows only what that seat is told."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from craftworld.evaluation.episode import Episode
from craftworld.rules.observation import action_mask, as_records
from craftworld.turn import Message, Turn
from craftworld.viewer.scene import KnownMap
from craftworld.viewer.story import Story, heard_signals


class Session:
    def __init__(self, episode: Episode, seat: int) -> None:
        self.episode, self.seat = episode, seat
        self.story = Story()
        self.message, self.signal = "", 0  # to go with the next move
        self.signals: dict[int, int] = {}  # by sender, those of the last step
        self._known_map = KnownMap()
        self.scene = self.before = self._known_map.scene(self.me)
        # Teammates may take seconds to answer, and the window must stay alive meanwhile.
        self._thread = ThreadPoolExecutor(1)
        self._deciding: Future[list[Turn]] | None = None

    @property
    def records(self) -> Any:
        """The seat's observation, as an array of one record."""
        return as_records(self.episode.game.observations[self.seat : self.seat + 1])

    @property
    def me(self) -> Any:
        return self.records[0]

    @property
    def legal(self) -> Any:
        return action_mask(self.episode.game.observations[self.seat])

    @property
    def waiting(self) -> bool:
        return self._deciding is not None

    def move(self, action: str) -> None:
        """Begin a step. `settle` ends it."""
        turn = Turn(action, self.signal, self.message)
        self.message, self.signal = "", 0
        self._deciding = self._thread.submit(self.episode.decide, {self.seat: turn})

    def settle(self, timeout: float) -> bool:
        """Play the step if the teammates decide within so many seconds. Return whether they did."""
        if self._deciding is None or not wait([self._deciding], timeout).done:
            return False
        deciding, self._deciding = self._deciding, None
        turns, before = deciding.result(), self.records
        self.episode.step(turns)
        game, own = self.episode.game, turns[self.seat]
        said = [Message(self.seat, own.message)] if own.message else []
        said += game.inboxes[self.seat]
        self.signals = {self.seat: own.signal, **heard_signals(self.records)}
        self.story.add(game.steps, before, self.records, said, self.signals)
        self.before, self.scene = self.scene, self._known_map.scene(self.me)
        return True

    def close(self) -> None:
        closing = self._thread.submit(self.episode.close)
        self._thread.shutdown()
        closing.result()
