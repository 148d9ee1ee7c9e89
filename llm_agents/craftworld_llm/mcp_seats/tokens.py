"""The random token that admits a client to a seat, and how the user is given it."""

import json
import os
import secrets
import sys
import tempfile
from pathlib import Path

from mcp.server.auth.provider import AccessToken

from craftworld.errors import UserError
from craftworld.files import KB, read_limited


class Tokens:
    """One token for each seat. They are printed, or kept in the private `file` while in use.

    The file may not lie in the result folder `out`, as that gets shared.
    """

    def __init__(self, file: str | os.PathLike[str] | None, out: Path | None) -> None:
        self._tokens: dict[str, str] = {}
        self._file = None if file is None else _checked(file, out)
        self._written = False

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
            self._write(self._file, json.dumps({"url": url, "tokens": self._tokens}, indent=2))
            lines.append(f"Their tokens are in {self._file}")
        else:
            lines += [f"Token for {seat}: {token}" for seat, token in self._tokens.items()]
        print("\n".join(lines), file=sys.stderr, flush=True)

    def withdraw(self) -> None:
        """Delete the file, so that nobody takes it for the next run's."""
        if self._file and self._written:
            self._file.unlink(missing_ok=True)

    def _write(self, file: Path, text: str) -> None:
        try:
            # Only its owner can read a temporary file, and nobody sees it half written.
            with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:
                draft.write(f"{text}\n")
            Path(draft.name).replace(file)
        except OSError as error:
            raise UserError(f"cannot write the tokens to {file}: {error.strerror}") from None
        self._written = True


def _checked(file: str | os.PathLike[str], out: Path | None) -> Path:
    try:
        path = Path(file).expanduser().resolve()
        if out and path.is_relative_to(out.resolve()):
            raise UserError(f"the tokens must stay out of the results: put them outside {out}")
        if path.exists() and not _holds_tokens(path):
            raise UserError(f"{path} exists, and is not a file of tokens: name another")
    except (OSError, TypeError, RuntimeError) as error:
        raise UserError(
            f"cannot keep the tokens in {str(file)[:80]!r}: name another file"
        ) from error
    return path


def _holds_tokens(path: Path) -> bool:
    """Whether it is what a killed run left behind, and so can be replaced."""
    try:
        return path.is_file() and json.loads(read_limited(path, 10 * KB)).keys() == {
            "url",
            "tokens",
        }
    except (ValueError, AttributeError, RecursionError):
        return False
