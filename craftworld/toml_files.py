"""Reading the TOML files that users type, however their editor saved them."""

import io
import math
import re
import tomllib
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from craftworld.errors import UserError
from craftworld.files import KB, read_limited
from craftworld.printable import complain

MAX_BYTES = 20 * KB
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # those that Notepad saves in


def read_toml(path: Path) -> dict[str, Any]:
    """Return the values in the TOML file at `path`, or refuse it in one line."""
    content = read_limited(path, MAX_BYTES)
    # Given one letter to judge by, it takes UTF-8 whenever that decodes. Given all of a short
    # file, it can prefer Windows-1252.
    match = from_bytes(
        content, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=_ENCODINGS
    ).best()
    if match is None:
        raise UserError(f"{path} is not text in a known encoding: save it as UTF-8")
    if match.encoding == "cp1252":  # a guess, which other code pages would pass too
        complain(f"warning: {path} is not UTF-8, so it is read as Windows-1252")
    text = io.StringIO(str(match), newline=None).read()
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # Curly quotes and no-break spaces look right in an editor, so spell them out.
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1][:80] if place else ""
        cause = f"{error} in {line!a}" if line else error
        raise UserError(f'{path} is not TOML, whose lines read name = "text": {cause}') from None
