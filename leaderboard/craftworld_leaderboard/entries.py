"""The folder of submissions that the leaderboard lists."""

import hashlib
import re
import unicodedata
from pathlib import Path

from craftworld.errors import UserError
from craftworld_leaderboard.submission import Submission

# A wheel carries a copy of the entries. In a clone they lie beside this package.
_SHIPPED = Path(__file__).with_name("shipped_entries")
ENTRIES = _SHIPPED if _SHIPPED.is_dir() else Path(__file__).parents[1] / "entries"


def read_entries(folder: Path) -> list[Submission]:
    """Open every submission in `folder`. Verifying them is left to the caller."""
    if not folder.is_dir():
        raise UserError(f"there is no folder {folder}: give --entries a folder of submissions")
    entries: dict[str, Submission] = {}
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.suffix == ".md":
            continue
        entry = Submission.read(path)
        other = entries.setdefault(slug(entry.description.name), entry)
        if other is not entry:
            raise UserError(
                f"{other.source} and {path} are both named {entry.description.name!r}, "
                "or nearly: rename one"
            )
    return list(entries.values())


def slug(name: str) -> str:
    """Return the site's folder for the entry called `name`. It is safe in a path or an address."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    words = "-".join(re.findall(r"[a-z0-9]+", letters))[:60]
    if words == name.lower().replace(" ", "-"):
        return words
    # A hash tells apart names that have the same words, such as "PPO" and "PPO++".
    return f"{words or 'entry'}-{hashlib.sha256(name.casefold().encode()).hexdigest()[:6]}"
