"""Reading the TOML files that users type, however their editor saved them."""

import io
import math
import re
import tomllib
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from craftworld.cli.output import complain
from craftworld.errors import UserError
from craftworld.files import KB, read_limited

MAX_BYTES = 20 * KB
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # those that Notepad saves in


def read_toml(path: Path) -> dict[str, Any]:
    """Return the values in the TOML file at `path`, or refuse it in one line."""
    text = _read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # Curly quotes and no-break spaces look right in an editor, so spell them out.
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1][:80] if place else ""
        cause = f"{error} in {line!a}" if line else error
        raise UserError(f'{path} is not TOML, whose lines read name = "text": {cause}') from None


def _read_text(path: Path) -> str:
    content = read_limited(path, MAX_BYTES)
    # Its own ranking can take short UTF-8 for Windows-1252, so any that decodes counts, in order.
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
    best = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if best is None:
        raise UserError(f"{path} is not text in a known encoding: save it as UTF-8")
    if best.encoding == "cp1252":  # a guess, which other code pages would pass too
        complain(f"warning: {path} is not UTF-8, so it is read as Windows-1252")
    return io.StringIO(str(best), newline=None).read()
