"""The folder of submissions that the leaderboard lists."""

import hashlib
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path

from craftworld.errors import UserError
from craftworld.files import is_clutter
from craftworld_leaderboard.protocol import run_label
from craftworld_leaderboard.submission import Submission, looks_like_submission

# A wheel carries a copy of the entries. In a clone they lie beside this package.
_SHIPPED = Path(__file__).with_name("shipped_entries")
ENTRIES = _SHIPPED if _SHIPPED.is_dir() else Path(__file__).parents[1] / "entries"


def read_entries(folder: Path) -> list[Submission]:
    """Open every submission in `folder`. Verifying them is left to the caller."""
    if not folder.is_dir():
        raise UserError(f"there is no folder {folder}: give --entries a folder of submissions")
    entries: dict[str, Submission] = {}
    for path in sorted(folder.iterdir()):
        if is_clutter(Path(path.name)) or path.suffix == ".md":
            continue
        entry = Submission.read(path)
        other = entries.setdefault(slug(entry.description.name), entry)
        if other is not entry:
            raise UserError(
                f"{other.source} and {path} are both named {entry.description.name!r}, "
                "or nearly: rename one"
            )
    return list(entries.values())


def check_place(new: Submission, out: Path, taken_over: Collection[bytes]) -> None:
    """Refuse to write `new` to `out` if that would lose an entry's work, or take another's name.

    `taken_over` holds the content of each earlier submission whose runs it has.
    """
    name = new.description.name
    if out.exists() and (old := Submission.read(out)).content not in taken_over:
        authors, own = (set(it.description.authors) for it in (old, new))
        if slug(old.description.name) != slug(name) or (authors and not authors & own):
            raise UserError(f"{out} is another entry, {old.description.name!r}: change --out")
        teams = {run_label(run): run.team for run in new.runs}
        for run in old.runs:
            if run_label(run) not in teams:
                raise UserError(
                    f"{out} holds the run {run_label(run)}, which would be lost: "
                    f"name {out} among the folders to keep it, or delete it first"
                )
            if teams[run_label(run)] != run.team:
                raise UserError(
                    f"{out} is another entry, which {run.team} played: "
                    "change --out and --name, or delete it first"
                )
    folders = {ENTRIES, *[out.parent] * (out.absolute().parent.name == "entries")}
    for path in (it for folder in folders for it in folder.glob("*.zip") if it.name != out.name):
        if looks_like_submission(path) and not is_clutter(Path(path.name)):
            other = Submission.read(path)
            if slug(other.description.name) == slug(name) and other.content not in taken_over:
                raise UserError(f"the name {name!r} is taken by {path.name}: give another --name")


def slug(name: str) -> str:
    """Return the site's folder for the entry called `name`. It is safe in a path or an address."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    words = "-".join(re.findall(r"[a-z0-9]+", letters))[:60]
    if words == name.lower().replace(" ", "-"):
        return words
    # A hash tells apart names that have the same words, such as "PPO" and "PPO++".
    return f"{words or 'entry'}-{hashlib.sha256(name.casefold().encode()).hexdigest()[:6]}"
