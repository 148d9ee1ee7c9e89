"""The MCP server: on loopback, and in a thread of its own.

The runner starts a new event loop for each condition, and clients must outlast them all.
"""

import asyncio
import contextlib
import os
import socket
import threading
from concurrent.futures import Future
from pathlib import Path

import uvicorn
from mcp.server.auth.settings import AuthSettings
from pydantic import AnyHttpUrl

from craftworld.errors import UserError, short
from craftworld.files import KB
from craftworld.replay.record import MAX_THOUGHT
from craftworld.settings import MAX_MESSAGE
from craftworld.text.parser import MAX_NOTES
from craftworld.text.wording import agent_name
from craftworld.turn import Turn
from craftworld_llm.mcp_seats.seat import Ending, RemoteSeat, Request
from craftworld_llm.mcp_seats.tokens import Tokens
from craftworld_llm.mcp_seats.tools import SeatServer

HOST = "127.0.0.1"
LAST_CALL = 30  # seconds for which a finished run lets its clients come for the ending
LINGER = 2  # seconds more, as clients list the tools again after an answer, even the last
# JSON may spell one character, such as an emoji, in 12 bytes.
MAX_REQUEST = 12 * (MAX_MESSAGE + MAX_NOTES + MAX_THOUGHT) + 64 * KB


class Server:
    """Listens from the first turn that is asked for, so a dry or finished run opens no port.

    Args:
        port: where to listen; 0 takes a free one.
        token_file: where to put the address and tokens; None prints them.
        out: the result folder, which must not hold the tokens.
    """

    def __init__(
        self, port: int | str, token_file: str | os.PathLike[str] | None, out: Path | None
    ) -> None:
        self._port = _checked_port(port)
        self._tokens = Tokens(token_file, out)
        self._seats: dict[str, RemoteSeat] = {}
        self._announced = 0  # how many seats' tokens the user has
        self._episode = 1
        self._lineup: frozenset[str] = frozenset()  # the seats that play in that episode
        self._has_begun = False  # whether any of them has been asked for a turn
        self._thread: threading.Thread | None = None

    def add_seat(self, index: int) -> None:
        """Offer the seat numbered `index`. It keeps its token from one episode to the next."""
        if (name := agent_name(index)) not in self._seats:
            self._seats[name] = RemoteSeat(index)
            self._tokens.add(name)

    def join_episode(self, index: int) -> None:
        """Put the seat numbered `index` in the episode that is about to begin."""
        if self._has_begun:
            self._episode, self._lineup, self._has_begun = self._episode + 1, frozenset(), False
        self.add_seat(index)
        self._lineup |= {agent_name(index)}

    async def ask(self, index: int, request: Request) -> Turn:
        """Return the turn that the client of seat `index` plays in answer to `request`."""
        if self._thread is None:
            self._start()
        self._has_begun = True
        if self._announced < len(self._seats):
            self._tokens.announce(self._url)
            self._announced = len(self._seats)
        asking = self._ask(agent_name(index), request)
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(asking, self._loop))

    def end_episode(self, index: int, ending: Ending) -> None:
        """Give the seat numbered `index` its episode's `ending`."""
        self._loop.call_soon_threadsafe(self._seats[agent_name(index)].end_episode, ending)

    def close(self) -> None:
        """Tell the clients that the run is over, and stop listening."""
        thread, self._thread = self._thread, None
        if thread:
            asyncio.run_coroutine_threadsafe(self._stop(), self._loop)
            if thread is not threading.current_thread():  # garbage is collected on any thread
                with contextlib.suppress(KeyboardInterrupt):
                    thread.join()
                self._tokens.withdraw()  # in case Ctrl-C has cut the last call short

    def _start(self) -> None:
        try:
            listener = socket.create_server((HOST, self._port))
        except OSError as error:
            raise UserError(
                f"cannot listen on port {self._port} ({os.strerror(error.errno or 0)}): "
                "choose another with --option port=N"
            ) from None
        self._url = f"http://{HOST}:{listener.getsockname()[1]}/mcp"
        self._http = self._http_server()
        started: Future[asyncio.AbstractEventLoop] = Future()

        async def serve() -> None:
            started.set_result(asyncio.get_running_loop())
            with listener:
                await self._http.serve([listener])

        self._thread = threading.Thread(target=lambda: asyncio.run(serve()), daemon=True)
        self._thread.start()
        self._loop = started.result()

    def _http_server(self) -> uvicorn.Server:
        auth = AuthSettings(issuer_url=AnyHttpUrl(self._url), resource_server_url=None)
        server = SeatServer(self._seats, token_verifier=self._tokens, auth=auth)
        # With no sessions, a client that drops has nothing to lose. A loopback `host` turns on
        # the SDK's checks of Host and Origin, which keep web pages out.
        app = server.streamable_http_app(
            stateless_http=True, json_response=True, max_request_body_size=MAX_REQUEST, host=HOST
        )
        return uvicorn.Server(
            uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=2)
        )

    async def _ask(self, name: str, request: Request) -> Turn:
        for seat in self._seats.values():
            seat.sits_out = seat.name not in self._lineup
        return await self._seats[name].ask(self._episode, request)

    async def _stop(self) -> None:
        for seat in self._seats.values():
            seat.end_run()
        seats = [seat for seat in self._seats.values() if seat.episode]
        if all(seat.between_episodes for seat in seats):  # otherwise the run was interrupted
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(LAST_CALL):
                    for seat in seats:
                        await seat.told_of_end.wait()
                await asyncio.sleep(LINGER)
        self._tokens.withdraw()  # only now, as a stdio client needs it to come for the ending
        self._http.should_exit = True


def _checked_port(port: int | str) -> int:
    text = str(port)
    if not (text.isascii() and text.isdigit() and len(text) <= 5 and int(text) <= 65535):
        raise UserError(f"bad port {short(port)}: use 1 to 65535, or 0 for any free one")
    return int(text)
