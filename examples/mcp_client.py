"""Call one tool of a craftworld MCP seat, and print its answer.

python examples/mcp_client.py URL TOKEN rules
python examples/mcp_client.py URL TOKEN observe
python examples/mcp_client.py URL TOKEN act '{"turn": 1, "action": "north", "wait": 60}'
"""

import asyncio
import json
import sys

import httpx2
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult


async def call(url: str, token: str, tool: str, arguments: dict) -> CallToolResult:
    """Connect to the server at `url` with a seat's `token`, and call `tool` once."""
    headers = {"Authorization": f"Bearer {token}"}
    # trust_env=False keeps the token from going to a proxy.
    async with (
        httpx2.AsyncClient(headers=headers, timeout=None, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        return await client.call_tool(tool, arguments)


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    url, token, tool, text = [*sys.argv[1:], "{}"][:4]
    try:
        result = asyncio.run(call(url, token, tool, json.loads(text)))
    except* json.JSONDecodeError:
        sys.exit("The last argument is not JSON.")
    except* (httpx2.HTTPError, MCPError):
        sys.exit(f"No answer from {url}: the run is over, or the address or token is wrong.")
    print(result.content[0].text)
    sys.exit(result.is_error)
