"""The three tools that a client calls: rules, observe and act."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any

from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, ToolAnnotations
from pydantic import Field

from craftworld.errors import UserError, suggestion
from craftworld.replay.record import MAX_THOUGHT
from craftworld.settings import MAX_MESSAGE
from craftworld.text.parser import MAX_NOTES
from craftworld.turn import Turn
from craftworld_llm.mcp_seats.answers import act_answer, observe_answer, rules_answer
from craftworld_llm.mcp_seats.seat import RemoteSeat

_INSTRUCTIONS = (
    "You play a seat in craftworld, a team game. Call rules. Then call observe and act in turn, "
    "until observe says that the run is over."
)
DEFAULT_WAIT, MAX_WAIT = 3, 600  # seconds; some clients give up on a call after 5

_SeatName = Annotated[
    str, Field(max_length=20, description="Such as agent_0. Needed only if you hold several seats.")
]
_Wait = Annotated[
    float,
    Field(
        ge=0,
        le=MAX_WAIT,
        description=f"Seconds to wait for your turn. Over {DEFAULT_WAIT} may time your client out.",
    ),
]


class SeatServer(MCPServer):
    """Offers the tools for these `seats`. The other `options` are the SDK's."""

    def __init__(self, seats: Mapping[str, RemoteSeat], **options: Any) -> None:
        super().__init__(
            "craftworld", instructions=_INSTRUCTIONS, subscriptions=False, log_level=None, **options
        )
        _add_tools(self, seats)

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """Call the tool `name` in the request's `context`, if it takes all these `arguments`."""
        # Many clients send null for what is unset, and some refuse a schema that allows it.
        arguments = {key: value for key, value in arguments.items() if value is not None}
        # The SDK drops an unknown argument, so a misspelt `message` would be lost.
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (unknown := arguments.keys() - known):
                typed = min(unknown)[:60]
                raise ToolError(f"{name} has no argument {typed!r}: {suggestion(typed, known)}")
        return await super().call_tool(name, arguments, context)


def _add_tools(server: MCPServer, seats: Mapping[str, RemoteSeat]) -> None:
    """Give `server` its tools. A caller reaches only those `seats` that its token's scopes name."""

    @contextmanager
    def own(name: str) -> Iterator[RemoteSeat]:
        token = get_access_token()
        held = token.scopes if token else []
        if not name and len(held) > 1:
            raise ToolError(f"you hold several seats: give `seat` as one of {', '.join(held)}")
        if (name := name or "".join(held)) not in held:
            raise ToolError(f"your token is not for {name!r}: it is for {', '.join(held)}")
        try:
            yield seats[name]
        except UserError as error:
            raise ToolError(str(error)) from None

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    async def rules(seat: _SeatName = "") -> CallToolResult:
        """Read the goal and rules of this episode. Read them again when observe says so."""
        with own(seat) as mine:
            return rules_answer(await mine.read_rules(DEFAULT_WAIT))

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    async def observe(seat: _SeatName = "", wait: _Wait = DEFAULT_WAIT) -> CallToolResult:
        """See what your agent sees and hears, and the number of the turn to play.

        If you have acted, it waits for the other seats. So if you hold several, act for each
        before you observe any again.
        """
        with own(seat) as mine:
            return observe_answer(await mine.observe(wait))

    @server.tool(annotations=ToolAnnotations(idempotent_hint=True, destructive_hint=False))
    async def act(
        turn: Annotated[int, Field(ge=1, description="The number that observe gave.")],
        action: Annotated[str, Field(max_length=200, description="One action's name.")],
        message: Annotated[
            str, Field(max_length=MAX_MESSAGE, description="To all teammates.")
        ] = "",
        signal: Annotated[int, Field(ge=0, description="To all teammates; 0 is silence.")] = 0,
        notes: Annotated[
            str, Field(max_length=MAX_NOTES, description="Private; observe shows them.")
        ] = "",
        reasoning: Annotated[
            str, Field(max_length=MAX_THOUGHT, description="For the replay only.")
        ] = "",
        seat: _SeatName = "",
        wait: _Wait = 0,
    ) -> CallToolResult:
        """Play your turn. Repeating the call is safe: a turn is played only once.

        It returns at once, unless `wait` asks it to go on as observe does.
        """
        with own(seat) as mine:
            fresh = mine.act(turn, Turn(action, signal, message, notes, reasoning))
        return act_answer(turn, not fresh, await mine.observe(wait) if wait else None)
