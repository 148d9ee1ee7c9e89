"""A command that serves seats, and the MCP SDK's own client for it."""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import Future

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from craftworld.text.quoting import quoted
from tests.cli.running import craftworld


class Run:
    """A command in a thread of its own, and clients for it."""

    def __init__(self, folder, *command, out="out"):
        self.out, self.file = folder / out, folder / "tokens.json"
        flags = "--out", self.out, "--option", f"tokens={self.file}", "--json"
        self._ended = ended = Future()

        def run():
            try:
                ended.set_result(craftworld(*command, *flags))
            except Exception as error:
                ended.set_exception(error)

        threading.Thread(target=run, daemon=True).start()  # a failed test leaves it waiting
        while not self.file.exists():
            assert not self._ended.done(), self._ended.result()
            time.sleep(0.02)
        self.url, self.tokens = json.loads(self.file.read_text()).values()

    @contextlib.asynccontextmanager
    async def client(self, *seats, mode="auto"):
        headers = {"Authorization": "Bearer " + ".".join(self.tokens[seat] for seat in seats)}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
            Client(streamable_http_client(self.url, http_client=http), mode=mode) as client,
        ):
            yield client

    def outcome(self):
        return self._ended.result(60)


async def answer(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    assert_fields_say_it_all(result.content[0].text, result.structured_content)
    return result.structured_content


def assert_fields_say_it_all(text, fields):
    """Some clients show their model nothing but the fields. Every test's answers are checked."""
    values = [*fields.values(), *fields.get("last_episode", {}).values()]
    said = [it for it in values if isinstance(it, str)]
    said += [f"Your notes: {quoted(fields.get('notes', ''))}", "Its last view:"]
    for part in sorted(said, key=len, reverse=True):
        text = text.replace(part, "", 1)
    assert text.strip() == ""


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error and result.structured_content is None
    return result.content[0].text


async def idle_to_the_end(run, seats):
    """Wait on every turn, with one connection for all the seats, and return what they saw."""
    seen = []
    async with run.client(*seats) as client:
        while True:
            for seat in seats:
                if any((it["seat"], it["status"]) == (seat, "over") for it in seen):
                    continue
                state = await answer(client, "observe", seat=seat, wait=0.01)
                if state.get("new_rules"):
                    state |= await answer(client, "rules", seat=seat)
                if state["status"] == "your_turn":
                    await answer(client, "act", seat=seat, turn=state["turn"], action="wait")
                seen += [state] if state["status"] != "waiting" else []
            if {it["seat"] for it in seen if it["status"] == "over"} == set(seats):
                return seen


@contextlib.contextmanager
def game_process(file, *command):
    """Run a command as a user would, and yield its process once it has written its tokens."""
    words = [*map(str, command), "--option", f"tokens={file}", "--json"]
    with subprocess.Popen(
        [sys.executable, "-m", "craftworld", *words], stdout=subprocess.PIPE
    ) as game:
        try:
            while not file.exists():
                assert game.poll() is None
                time.sleep(0.05)
            yield game
        finally:
            game.kill()


def stdio_parameters(file, *flags):
    """What a desktop client saves."""
    words = ["-m", "craftworld", "mcp", str(file), *flags]
    return {"command": sys.executable, "args": words, "env": dict(os.environ)}
