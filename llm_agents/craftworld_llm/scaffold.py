"""A user's own agent, whose calls still go through the journal and the budget."""

import inspect
from typing import Any

import numpy as np

from craftworld.errors import UserError
from craftworld.evaluation.own_agent import import_object, looks_importable
from craftworld.evaluation.players import Seat
from craftworld.turn import Message
from craftworld_llm.tally import Tally


def load_scaffold(name: str) -> Any:
    if not looks_importable(name):
        raise UserError(f"bad --agent {name!r}: write it as FILE.py:CLASS or package.module:CLASS")
    factory = import_object(name)
    try:
        inspect.signature(factory).bind("seat", "settings", "rng", "ask")
    except (TypeError, ValueError):
        raise UserError(f"--agent {name} must take (seat, settings, rng, ask)") from None
    return factory


class ScaffoldAgent:
    def __init__(self, factory: Any, seat: Seat, tally: Tally) -> None:
        self._agent = factory(seat.index, seat.settings, seat.rng, tally.ask)
        self._tally = tally
        if not callable(getattr(self._agent, "act", None)):
            raise UserError("--agent made an agent with no method act(observation, inbox)")

    def act(self, observation: np.ndarray, inbox: tuple[Message, ...]) -> Any:
        return self._agent.act(observation, inbox)

    def statistics(self) -> dict[str, float | None]:
        """Only the agent knows how many replies it could parse."""
        return self._tally.spending() | getattr(self._agent, "statistics", dict)()
