"""One episode of one world. Every single-world API and the episode runner stand on this."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from craftworld.engine.batch import Outputs
from craftworld.engine.state import Phase, World, new_worlds, worlds_from
from craftworld.errors import UserError
from craftworld.rules import TASKS
from craftworld.rules.drills import Ending
from craftworld.rules.missions import mission_score
from craftworld.rules.observation import achievement_names
from craftworld.rules.scoring import score
from craftworld.settings import Settings, checked_seed
from craftworld.simulation.actions import split_action
from craftworld.simulation.messages import MessageQueue
from craftworld.simulation.threads import advancing


class Game:
    """The episode of `seed` under `settings`.

    After each step, `observations`, `masks`, `rewards` and `inboxes` are new, each by seat.
    """

    def __init__(self, settings: Settings, seed: int) -> None:
        self.settings = settings
        self.seed = checked_seed(seed)
        self.steps = 0
        self.terminated = self.truncated = self.done = False
        self._messages = MessageQueue(settings)
        self.inboxes = self._messages.nothing
        self._worlds = new_worlds(settings, 1)
        self._worlds["seed"] = seed
        self._connect()
        self._advance()

    @property
    def world(self) -> World:
        """The engine's record of the world. It holds what no agent may know."""
        return self._worlds[0]

    @property
    def ending(self) -> Ending:
        """How the drill ended; `Ending.NONE` until it has, and in the ordinary game."""
        return Ending(self.world.team.ending)

    @property
    def success(self) -> bool | None:
        """Whether the drill has been won; None in the ordinary game."""
        return None if self.settings.drill is None else self.ending == Ending.WON

    @property
    def finished(self) -> list[str] | None:
        """The names of the mission's tasks that are finished, in order; None outside a mission."""
        if self.settings.mission is None:
            return None
        return [TASKS[kind].name for kind in self.world.team.finished if kind]

    def step(
        self,
        actions: Sequence[int],
        signals: Sequence[int] | None = None,
        messages: Sequence[str] | None = None,
    ) -> None:
        """Play one step, given an action id, and perhaps a signal and a text, for each seat."""
        seats = self.settings.num_agents
        if {len(part) for part in (actions, signals, messages) if part is not None} != {seats}:
            raise UserError(f"a step needs one move for each of the {seats} seats")
        moves: Iterable[Any] = actions
        if signals is not None and any(signals):
            moves = zip(actions, signals, strict=True)
        checked = [split_action(move, self.settings, f"seat {i}") for i, move in enumerate(moves)]
        self.play(checked, messages)

    def play(self, moves: Sequence[tuple[int, int]], messages: Sequence[str] | None = None) -> None:
        """Like `step`, for (action, signal) pairs that the caller has already checked."""
        self.refuse_if_done()
        self._inputs[:] = moves
        self._advance()
        self.steps += 1
        if messages and any(messages):
            self._messages.send(self.world, self.steps, messages)
        self.inboxes = self._messages.collect(self.steps)

    def refuse_if_done(self) -> None:
        """Raise a UserError if the episode is over."""
        if self.done:
            raise UserError("the episode is over: call reset() before the next step")

    def refresh(self) -> None:
        """Observe again, after `world` was changed by hand."""
        self._worlds["phase"] = Phase.EDITED
        self._advance()

    def achievements(self) -> list[str]:
        """Return the names of what the team has earned so far."""
        return achievement_names(self.world.team.achievements)

    def score(self) -> dict[str, float]:
        """Return `base`, `coordination` and `total` so far, in percent."""
        return score(self.achievements())

    def final_info(self) -> dict[str, Any]:
        """Return what an environment adds to each agent's info as the episode ends."""
        info: dict[str, Any] = {"score": self.score(), "achievements": self.achievements()}
        if self.settings.drill:
            info.update(success=self.success, ending=self.ending)
        if (finished := self.finished) is not None:
            info.update(mission_score=mission_score(len(finished)), finished=finished)
        return info

    def digest(self) -> str:
        """Return a hash of the whole state. It follows the record's layout, so no file holds it."""
        return hashlib.sha256(self._worlds.view(np.uint8).data).hexdigest()

    def _advance(self) -> None:
        out, ended = self._outputs, self._run()
        self.observations: NDArray[np.uint8] = self._bytes.copy()
        self.masks: NDArray[np.int8] = out.masks.copy()
        self.rewards: NDArray[np.float64] = out.rewards.copy()
        if ended or self.done:  # `refresh` can take an ending back
            self.terminated, self.truncated = bool(out.terminated[0]), bool(out.truncated[0])
            self.done = bool(ended)

    def _connect(self) -> None:
        """Make the buffers, and bind the engine to them."""
        self._inputs = np.zeros((self.settings.num_agents, 2), np.int64)
        self._outputs = Outputs.empty(self.settings.num_agents)
        self._bytes = self._outputs.as_bytes()
        self._run = advancing(self._worlds, self._inputs, self._outputs)

    def __getstate__(self) -> dict[str, Any]:
        buffers = dict.fromkeys(("_inputs", "_outputs", "_bytes", "_run"))
        return {**self.__dict__, **buffers, "_worlds": self._worlds.view(np.uint8)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._worlds = worlds_from(state["_worlds"])
        self._connect()
