"""Seats that outside agents play through the Model Context Protocol (MCP)."""

from craftworld.evaluation.players import Context, Player
from craftworld.extras import require_extra


def mcp(argument: str, context: Context) -> Player:
    """The kind of team `mcp[:LABEL]`. The label, `argument`, names the client in results."""
    require_extra("mcp", "mcp", "uvicorn")
    from craftworld_llm.mcp_seats.player import McpPlayer

    return McpPlayer(argument, context)
