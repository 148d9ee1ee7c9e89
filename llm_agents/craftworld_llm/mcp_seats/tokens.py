"""The random token that admits a client to a seat, and how the user is given it."""

import contextlib
import os
import secrets
import signal
import sys
import tempfile
import threading
from pathlib import Path
from typing import Annotated

from mcp.server.auth.provider import AccessToken
from pydantic import BaseModel, Field

from craftworld.errors import UserError
from craftworld.files import KB, read_limited, replace

# Those that end a process without its exit handlers; Windows lacks the second
_KILLERS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
_in_files: set["Tokens"] = set()


class TokenFile(BaseModel, extra="forbid"):
    """What a run writes for its clients: its address, and each seat's token."""

    url: str = Field(pattern=r"^http://127\.0\.0\.1:[1-9][0-9]{0,4}/mcp$")
    tokens: dict[str, Annotated[str, Field(pattern="^[0-9a-f]+$")]]


def read_tokens(path: Path) -> TokenFile:
    """Return what the file at `path` holds, or refuse a file that no run wrote."""
    content = read_limited(path, 10 * KB)
    try:
        return TokenFile.model_validate_json(content)
    except ValueError:
        raise UserError(f"{path} exists, and is not a file of tokens: name another") from None


class Tokens:
    """One token for each seat. They are printed, or kept in the private `file` while in use.

    The file may not lie in the result folder `out`, as that gets shared.
    """

    def __init__(self, file: str | os.PathLike[str] | None, out: Path | None) -> None:
        self._tokens: dict[str, str] = {}
        self._file = None if file is None else _checked(file, out)
        self._written: TokenFile | None = None

    def add(self, seat: str) -> None:
        """Draw a token for the agent named `seat`."""
        self._tokens = self._tokens | {seat: secrets.token_hex(16)}  # the server reads meanwhile

    async def verify_token(self, token: str) -> AccessToken | None:
        """Return the seats of `token` as its scopes. Dots join the tokens of several seats."""
        offered = {part.encode(errors="replace") for part in token.split(".")}
        seats = [
            seat
            for seat, own in self._tokens.items()
            if any(secrets.compare_digest(own.encode(), part) for part in offered)
        ]
        if len(seats) != len(offered):
            return None
        return AccessToken(token=token, client_id=",".join(seats), scopes=seats)

    def announce(self, url: str) -> None:
        """Tell the user that the server is at `url`, and hand over the tokens."""
        lines = [f"Waiting for MCP clients at {url}"]
        if self._file:
            self._write(self._file, TokenFile(url=url, tokens=self._tokens))
            lines.append(f"Their tokens are in {self._file}")
        else:
            lines += [f"Token for {seat}: {token}" for seat, token in self._tokens.items()]
        print("\n".join(lines), file=sys.stderr, flush=True)

    def withdraw(self) -> None:
        """Delete the file, so that nobody takes it for the next run's."""
        with contextlib.suppress(UserError):  # it is gone already
            if self._file and read_tokens(self._file) == self._written:  # and not a later run's
                self._file.unlink(missing_ok=True)
        _in_files.discard(self)

    def _write(self, file: Path, content: TokenFile) -> None:
        self._written = content
        _in_files.add(self)
        if threading.current_thread() is threading.main_thread():  # no other may set a handler
            for number in _KILLERS:
                if signal.getsignal(number) is signal.SIG_DFL:
                    signal.signal(number, _withdraw_and_die)
        try:
            # Only its owner can read a temporary file, and nobody sees it half written.
            with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:
                draft.write(f"{content.model_dump_json(indent=2)}\n")
            replace(Path(draft.name), file)
        except OSError as error:
            raise UserError(f"cannot write the tokens to {file}: {error.strerror}") from None


def _withdraw_and_die(number: int, frame: object) -> None:
    for tokens in list(_in_files):
        tokens.withdraw()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _checked(file: str | os.PathLike[str], out: Path | None) -> Path:
    try:
        path = Path(file).expanduser().resolve()
        if out and path.is_relative_to(out.resolve()):
            raise UserError(f"the tokens must stay out of the results: put them outside {out}")
        if path.exists():
            read_tokens(path)  # only what another run left may be replaced
    except (OSError, TypeError, RuntimeError) as error:
        raise UserError(
            f"cannot keep the tokens in {str(file)[:80]!r}: name another file"
        ) from error
    return path
