"""The three tools that a client calls: rules, observe and act."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any

from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from craftworld.errors import UserError, suggestion
from craftworld.replay.record import MAX_THOUGHT
from craftworld.rules.missions import MISSION_TASKS
from craftworld.settings import MAX_MESSAGE
from craftworld.text.parser import MAX_NOTES
from craftworld.text.quoting import quoted
from craftworld.turn import Turn
from craftworld_llm.mcp_seats.seat import RemoteSeat

INSTRUCTIONS = (
    "You play a seat in craftworld, a team game. Call rules. Then call observe and act in turn, "
    "until observe says that the run is over."
)
DEFAULT_WAIT, MAX_WAIT = 20, 600

_SeatName = Annotated[
    str, Field(max_length=20, description="Such as agent_0. Needed only if you hold several seats.")
]
_Wait = Annotated[
    float, Field(ge=0, le=MAX_WAIT, description="Seconds to wait for your next turn.")
]


class StrictServer(MCPServer):
    """Refuses an unknown argument. The SDK drops it, so a misspelt `message` would be lost."""

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """Call the tool `name` in the request's `context`, if it takes all these `arguments`."""
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (unknown := arguments.keys() - known):
                typed = min(unknown)[:60]
                raise ToolError(f"{name} has no argument {typed!r}: {suggestion(typed, known)}")
        return await super().call_tool(name, arguments, context)


def add_tools(server: MCPServer, seats: Mapping[str, RemoteSeat]) -> None:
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
            text = mine.read_rules()
        return _result(text, {"rules": text})

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    async def observe(seat: _SeatName = "", wait: _Wait = DEFAULT_WAIT) -> CallToolResult:
        """See what your agent sees and hears, and the number of the turn to play.

        If you have acted, it waits for the other seats. So if you hold several, act for each
        before you observe any again.
        """
        with own(seat) as mine:
            state = await mine.observe(wait)
        return _result(_in_words(state), state)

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
        text = f"Turn {turn} {'is accepted' if fresh else 'had been accepted already'}."
        receipt = {"accepted": turn, "repeated": not fresh}
        if not wait:
            return _result(f"{text} Call observe for the next.", receipt)
        state = await mine.observe(wait)
        return _result(f"{text}\n\n{_in_words(state)}", receipt | state)


def _result(text: str, fields: dict[str, Any]) -> CallToolResult:
    """Models read the text, and programs the fields."""
    return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=fields)


def _in_words(state: Mapping[str, Any]) -> str:
    passages = []
    if ending := state.get("last_episode"):
        how = {True: "was won", False: "was lost", None: "has ended"}[ending["success"]]
        if ending["finished"] is not None:
            count = f"{len(ending['finished'])} of {len(MISSION_TASKS)} tasks finished"
            how += f" with {count}, a score of {ending['mission_score']:.1f}%"
        passages.append(
            f"Episode {ending['episode']} {how}. Its last view:\n{ending['observation']}"
        )
    if state["status"] == "over":
        passages.append("The run is over. There is nothing more to play.")
    elif state["status"] == "waiting":
        passages.append("Waiting for the other seats to act. Call observe again.")
    elif state["status"] == "sitting_out":
        passages.append("This seat has no part in the present episode. Call observe again later.")
    else:
        lines = [f"Episode {state['episode']}. Call act with turn={state['turn']}."]
        lines += ["There are rules that you have not read: call rules first."] * state["new_rules"]
        lines.append(state["observation"])
        lines += [f"Your notes: {quoted(state['notes'])}"] * bool(state["notes"])
        passages.append("\n".join(lines))
    return "\n\n".join(passages)
