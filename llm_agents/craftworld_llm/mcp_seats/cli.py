"""`craftworld mcp`."""

import signal
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from craftworld.extras import require_extra


def mcp(
    tokens: Annotated[
        Path, Argument(metavar="FILE", help="The file that runs are given as --option tokens=FILE.")
    ],
    seat: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A seat to hold, such as agent_0; may repeat. Default: all."),
    ] = None,
) -> None:
    """Serve a running game's seats over stdio. An MCP client starts this command."""
    require_extra("mcp", "mcp")
    from craftworld_llm.mcp_seats.relay import Relay

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # or Ctrl-C would wait for a line of input
    Relay(tokens.expanduser().absolute(), seat or []).run("stdio")
