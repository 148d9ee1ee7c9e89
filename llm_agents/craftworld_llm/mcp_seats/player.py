"""The runner's side of an MCP seat: an agent that waits for its client's turn."""

import copy
import weakref
from typing import Any, Self

import numpy as np

from craftworld.errors import UserError
from craftworld.evaluation.players import Context, Player, Seat
from craftworld.evaluation.results.summary import SIGNALS_ALONE
from craftworld.rules.missions import mission_score
from craftworld.text.observation import describe
from craftworld.text.sight import Sight
from craftworld.turn import Message, Turn
from craftworld_llm.mcp_seats.rules import rules_text
from craftworld_llm.mcp_seats.seat import Ending, Request
from craftworld_llm.mcp_seats.server import Server


class McpPlayer(Player):
    """Hands its seats to MCP clients. All such players of one command share a server."""

    concurrent = True
    sequential = True  # a client sees one episode at a time
    options = frozenset({"port", "tokens", "no_messages"})
    ablations = ("messages",)

    def __init__(self, label: str, context: Context) -> None:
        super().__init__(f"mcp:{label}" if label else "mcp")

        def server() -> Server:
            made = Server(
                context.options.get("port", 0), context.options.get("tokens"), context.out
            )
            # Clients keep their address and tokens through all of a command's conditions.
            weakref.finalize(context, made.close)
            return made

        self._server = context.shared("mcp", server)
        self._has_messages = not context.options.get("no_messages")

    def expect(self, seat: int) -> None:
        """Have a token for `seat` from the start, though the first episodes may be without it."""
        self._server.add_seat(seat)

    def agent(self, seat: Seat) -> "McpAgent":
        """Return the agent for `seat` in one episode."""
        return McpAgent(seat, self._server, self._has_messages)

    def without(self, part: str) -> Self:
        """Return this player with signals alone. `part` can only be `messages`."""
        if not self._has_messages:
            raise UserError(f"{self.name} has no {part} to leave out: drop that flag or condition")
        lesser = copy.copy(self)
        lesser._has_messages = False
        return lesser

    def details(self) -> dict[str, Any]:
        """Mark the result, as nothing is known of the client's prompts, tools or help."""
        return {"nonstandard": ["seats over MCP", *[SIGNALS_ALONE] * (not self._has_messages)]}


class McpAgent:
    """Puts each observation of one `seat` into words for the `server`, and awaits the answer."""

    def __init__(self, seat: Seat, server: Server, has_messages: bool) -> None:
        self._seat, self._server, self._has_messages = seat, server, has_messages
        self._before: np.ndarray | None = None
        server.join_episode(seat.index)

    async def act(self, observation: np.ndarray, inbox: tuple[Message, ...]) -> Turn:
        """Offer the client this `observation` and `inbox`, and return the turn that it plays."""
        sight = Sight(observation)
        request = Request(
            step=sight.step,
            observation=self._described(observation, inbox),
            legal_actions=sight.legal_names,
            rules=rules_text(self._seat, sight.depth, self._has_messages),
            signals=self._seat.settings.signals,
            has_messages=self._has_messages,
        )
        return await self._server.ask(self._seat.index, request)

    def finish(
        self,
        observation: np.ndarray,
        inbox: tuple[Message, ...],
        success: bool | None,
        finished: list[str] | None,
    ) -> None:
        """Pass on the episode's last `observation` and `inbox`, and how it went.

        That is a drill's `success`, or a mission's `finished` tasks.
        """
        if self._before is not None:  # in a relay, the episode may end before its first turn
            score = None if finished is None else mission_score(len(finished))
            ending = Ending(success, self._described(observation, inbox), finished, score)
            self._server.end_episode(self._seat.index, ending)

    def _described(self, observation: np.ndarray, inbox: tuple[Message, ...]) -> str:
        settings, before = self._seat.settings, self._before
        text = describe(
            observation, inbox, before=before, achievements=not settings.drill, settings=settings
        )
        self._before = observation
        return text
