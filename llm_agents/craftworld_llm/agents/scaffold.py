"""A user's own agent, whose calls still go through the journal and the budget."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from craftworld.errors import UserError
from craftworld.evaluation.players import Seat
from craftworld.evaluation.teams.guards import read_statistics
from craftworld.evaluation.teams.own_agent import import_object, looks_importable
from craftworld.evaluation.teams.turns import checked_turn
from craftworld.rules.observation import Status
from craftworld.text.chat import ChatMessage, Reply
from craftworld.text.sight import Sight
from craftworld.turn import Message
from craftworld_llm.agents.tally import Tally, plain_failure


def load_scaffold(name: str) -> Any:
    """Return the class that `--agent` names, as FILE.py:CLASS or package.module:CLASS."""
    if not looks_importable(name):
        raise UserError(f"bad --agent {name!r}: write it as FILE.py:CLASS or package.module:CLASS")
    factory = import_object(name)
    try:
        inspect.signature(factory).bind("seat", "settings", "rng", "ask")
    except (TypeError, ValueError):
        raise UserError(f"--agent {name} must take (seat, settings, rng, ask)") from None
    return factory


class _StopAsking(BaseException):
    """Gets past `except Exception`, so that an agent's own retry loop cannot spin for ever."""


class ScaffoldAgent:
    """Plays `seat` with the agent that `factory` makes, whose calls go through `tally`.

    `warned` holds the warnings that the run has given.
    """

    def __init__(self, factory: Any, seat: Seat, tally: Tally, warned: set[str]) -> None:
        self._warned = warned
        self._fault: Exception | None = None  # what `ask` raised
        self._tally, self._signals = tally, seat.settings.signals
        self._agent = factory(seat.index, seat.settings, seat.rng, self._ask)
        if not callable(getattr(self._agent, "act", None)):
            raise UserError("--agent made an agent with no method act(observation, inbox)")

    async def act(self, observation: np.ndarray, inbox: tuple[Message, ...]) -> Any:
        """Return the turn that the user's agent chooses for this `observation` and `inbox`."""
        sight, calls = Sight(observation), self._tally.calls
        self._tally.step = sight.step
        try:
            turn = self._agent.act(observation, inbox)
            turn = await turn if inspect.isawaitable(turn) else turn
        except (Exception, _StopAsking, BaseExceptionGroup):
            if self._fault is None:
                raise
        # A cap, an outage or a bad key is never played as a turn, even if the agent caught it.
        if self._fault is not None:
            raise self._fault
        if self._tally.calls > calls and sight.record["status"] != Status.ASLEEP:
            self._tally.illegal_actions += self._is_illegal(turn, sight)
        return turn

    def statistics(self) -> dict[str, float | None]:
        """Return the spending and the agent's own counts: only it knows what it could parse."""
        measured = self._tally.spending() | {"illegal_actions": self._tally.illegal_actions}
        return read_statistics(self._agent, "--agent", self._warned, measured)

    async def _ask(
        self, messages: Sequence[ChatMessage], schema: Mapping[str, Any] | None = None
    ) -> Reply:
        if self._fault is not None:
            raise _StopAsking
        try:
            reply = await self._tally.ask(messages, schema)
        except Exception as fault:
            self._fault = self._fault or fault
            raise
        self._tally.count(plain_failure(reply))
        return reply

    def _is_illegal(self, turn: Any, sight: Sight) -> bool:
        try:
            return not sight.legal[checked_turn(turn, self._signals)[0]]
        except UserError:
            return False  # the runner refuses it, and names the seat and step
