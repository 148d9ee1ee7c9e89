"""Players made of other players: one controller of all seats, and a relay."""

import asyncio
import inspect
from collections.abc import Awaitable
from typing import Any

import numpy as np

from craftworld.evaluation.players import Player, Seat
from craftworld.evaluation.results.summary import added
from craftworld.replay.record import Statistics
from craftworld.turn import Message, Turn

Inbox = tuple[Message, ...]


class Controlled(Player):
    """One controller, made by `player`, that sees every seat's view and chooses all turns."""

    concurrent = True

    def __init__(self, player: Any) -> None:
        super().__init__(player.name)
        self.player, self.track, self.options = player, player.track, player.options
        self.pinned = player.pinned

    def agent(self, seat: Seat) -> "_ControlledAgent":
        """Return the agent of `seat`, which shares its controller with the other seats."""
        if seat.index == 0:  # an episode makes its agents together, in the order of their seats
            self._shared = _SharedController(self.player)
        self._shared.seats.append(seat)
        return _ControlledAgent(self._shared, seat.index)

    def details(self) -> dict[str, Any]:
        """Return the player's details, marked as non-standard."""
        return _nonstandard(self.player.details(), "one controller of all seats")


class _SharedController:
    def __init__(self, player: Any) -> None:
        self.seats: list[Seat] = []
        self.views: list[tuple[np.ndarray, Inbox]] = []
        self.controller: Any = None
        self._player = player

    async def turn(self, seat: int) -> Turn:
        """The runner shows every seat its view before it awaits any, so the first can decide."""
        if self.views:
            self.controller = self.controller or self._player.controller(self.seats)
            observations, inboxes = zip(*self.views, strict=True)
            self._turns = asyncio.ensure_future(self.controller.act(observations, inboxes))
            self.views = []
        return (await self._turns)[seat]


class _ControlledAgent:
    def __init__(self, shared: _SharedController, seat: int) -> None:
        self._shared, self._seat = shared, seat

    def act(self, observation: np.ndarray, inbox: Inbox) -> Awaitable[Turn]:
        self._shared.views.append((observation, inbox))
        return self._shared.turn(self._seat)

    def statistics(self) -> Statistics:
        return _statistics(self._shared.controller) if self._seat == 0 else {}


class Relay(Player):
    """The `opener` takes a seat's first `steps`, and its `successor` takes the rest."""

    def __init__(self, opener: Player, successor: Player, steps: int) -> None:
        super().__init__(f"{opener.name} then {successor.name}")
        self.players, self.steps = (opener, successor), steps
        self.track = "llm" if "llm" in (opener.track, successor.track) else "custom"
        self.concurrent = opener.concurrent or successor.concurrent
        self.sequential = opener.sequential or successor.sequential
        self.pinned = opener.pinned and successor.pinned
        self.options = opener.options | successor.options

    def agent(self, seat: Seat) -> "_RelayAgent":
        """Return an agent that plays `seat` with each player's own agent in turn."""
        opener, successor = self.players
        return _RelayAgent(opener.agent(seat), successor.agent(seat), self.steps)

    def details(self) -> dict[str, Any]:
        """Return both players' details, marked as non-standard."""
        opener, successor = (player.details() for player in self.players)
        both = {"opener": opener, "successor": successor}
        return _nonstandard(both, f"relay after {self.steps} steps")


class _RelayAgent:
    def __init__(self, opener: Any, successor: Any, steps: int) -> None:
        self._opener, self._successor, self._steps_left = opener, successor, steps

    def act(self, observation: np.ndarray, inbox: Inbox) -> Turn | Awaitable[Turn]:
        if not self._steps_left:
            return self._successor.act(observation, inbox)
        self._steps_left -= 1
        answer = self._opener.act(observation.copy(), inbox)

        def watched(turn: Turn) -> Turn:
            if hasattr(self._successor, "watch"):
                self._successor.watch(
                    observation, inbox, turn if isinstance(turn, Turn) else Turn(turn)
                )
            return turn

        async def later() -> Turn:
            return watched(await answer)

        return later() if inspect.isawaitable(answer) else watched(answer)

    def finish(self, observation: np.ndarray, inbox: Inbox, *outcome: Any) -> None:
        for agent in (self._opener, self._successor):
            if hasattr(agent, "finish"):
                agent.finish(observation.copy(), inbox, *outcome)

    def statistics(self) -> Statistics:
        return added(map(_statistics, (self._opener, self._successor)))


def _statistics(agent: object) -> Statistics:
    return getattr(agent, "statistics", dict)()


def _nonstandard(details: dict[str, Any], reason: str) -> dict[str, Any]:
    """Mark a result, so that it cannot pass for an ordinary team's on the leaderboard."""
    return details | {"nonstandard": [*details.get("nonstandard", []), reason]}
