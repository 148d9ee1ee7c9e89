"""The tools over stdio: a server that passes each call on to the run that a tokens file names.

A desktop client starts its servers once, and expects them to answer within seconds. So this one
plays no game itself, and outlasts any number of runs.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import httpx2
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult

from craftworld.errors import UserError
from craftworld_llm.mcp_seats.tokens import read_tokens
from craftworld_llm.mcp_seats.tools import SeatServer


class Relay(SeatServer):
    """Holds these `seats` of the run whose tokens are in `file`, or all if none is named."""

    def __init__(self, file: Path, seats: Sequence[str]) -> None:
        super().__init__({})
        self._file, self._seats = file, seats
        # No proxy may see a token, and no connection is kept for a run that may end.
        self._http = httpx2.AsyncClient(
            trust_env=False, timeout=None, limits=httpx2.Limits(max_keepalive_connections=0)
        )

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """Return the run's answer to the tool `name` with these `arguments`."""
        url, token = self._access()
        call = {"name": name, "arguments": arguments}
        try:
            response = await self._http.post(
                url,
                json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
                headers={"Authorization": f"Bearer {token}", "Accept": "application/json"},
            )
            if response.status_code == httpx2.codes.REQUEST_ENTITY_TOO_LARGE:
                raise ToolError("the call is too large: keep each text within its limit")
            return CallToolResult.model_validate(response.raise_for_status().json()["result"])
        except (httpx2.HTTPError, ValueError, KeyError):  # a killed run leaves its file behind
            raise self._no_run() from None

    def _access(self) -> tuple[str, str]:
        """Read the file on every call, as each run has an address and tokens of its own."""
        if not self._file.exists():
            raise self._no_run()
        try:
            run = read_tokens(self._file)
        except UserError as error:
            raise ToolError(str(error)) from None
        for seat in self._seats:
            if seat not in run.tokens:
                raise ToolError(f"this run offers {', '.join(run.tokens)}, and not {seat!r}")
        return run.url, ".".join(run.tokens[seat] for seat in self._seats or run.tokens)

    def _no_run(self) -> ToolError:
        return ToolError(
            "no game is running: it has ended, or has yet to start. The user can start one with "
            f"`craftworld eval mcp --option tokens={self._file}`"
        )
