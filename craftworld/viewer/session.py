"""An episode in which a person has a seat, and knows only what that seat is told."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from craftworld.evaluation.play.episode import Episode
from craftworld.replay.simulate import make_replay
from craftworld.rules.observation import action_mask, as_records
from craftworld.text.news import finished_kinds
from craftworld.text.sight import Sight
from craftworld.turn import Message, Turn
from craftworld.viewer.board import Board, Standing
from craftworld.viewer.ending import record_ending
from craftworld.viewer.gauges import Gauge, own_gauges
from craftworld.viewer.heard import heard_signals
from craftworld.viewer.scene import KnownMap, whole_scene
from craftworld.viewer.story import Story


class Session:
    """Plays `episode` a step at a time, taking the moves of `seat` from a person.

    Once a mission is over, `scene` and `tasks` show all that the seat could not know.
    """

    def __init__(self, episode: Episode, seat: int) -> None:
        self.episode, self.seat = episode, seat
        self.story = Story(settings=episode.settings)
        self.tasks: list[Standing] = []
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
        """The seat's observation, as one record."""
        return self.records[0]

    @property
    def legal(self) -> Any:
        """The seat's action mask."""
        return action_mask(self.episode.game.observations[self.seat])

    @property
    def gauges(self) -> list[Gauge]:
        """A drill's or a mission's result, as far as the seat can know it."""
        game = self.episode.game
        known = game.finished if game.done else finished_kinds(Sight(game.observations[self.seat]))
        ending = game.ending.name.lower() if game.ending else None
        return own_gauges(game.settings, game.steps, ending, len(known or ()), exact=game.done)

    @property
    def waiting(self) -> bool:
        """Whether a step has begun and the teammates have yet to decide."""
        return self._deciding is not None

    def move(self, action: str) -> None:
        """Begin a step in which the person takes the action named `action`. `settle` ends it."""
        turn = Turn(action, self.signal, self.message)
        self.message, self.signal = "", 0
        self._deciding = self._thread.submit(self.episode.decide, {self.seat: turn})

    def settle(self, timeout: float) -> bool:
        """Play the step if teammates decide within `timeout` seconds. Return whether they did."""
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
        if game.done:
            self.story.lines.append(record_ending(self.me, record := self.episode.record()))
            if game.settings.mission:
                replay = make_replay(record)
                self.before = self.scene = whole_scene(replay.frame(game.steps), self.seat)
                self.tasks = Board.of(replay).at(game.steps)
        return True

    def close(self) -> None:
        """Wait for any teammate that is still deciding, and close the episode."""
        closing = self._thread.submit(self.episode.close)
        self._thread.shutdown()
        closing.result()
