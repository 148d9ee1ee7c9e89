"""Writing files whole or not at all, and reading them within a limit."""

import json
import os
import re
import time
import uuid
from pathlib import Path, PurePath
from typing import Any

from craftworld.errors import UserError

KB = 1000
MB = 1000 * KB
_RENAME_WAITS = [0.01 * 2**it for it in range(8)]  # seconds; 2.55 in all
# What desktops, editors, file servers and archivers leave in folders
_CLUTTER = re.compile(
    r"\..*|~\$.*|.*~|.*:Zone\.Identifier|Icon\r|__MACOSX|@eaDir|(eh)?thumbs\.db|desktop\.ini"
    r"|PaxHeaders?.*|pax_global_header|lost\+found",
    re.IGNORECASE | re.DOTALL,
)


def is_clutter(path: PurePath) -> bool:
    """Return whether any part of a relative `path` is a hidden file or the like, and no work."""
    return any(_CLUTTER.fullmatch(part) for part in path.parts)


def replace(draft: Path, path: Path) -> None:
    """Rename `draft` over `path`. Windows refuses while a reader has either open, so try again."""
    for wait in _RENAME_WAITS:
        try:
            draft.replace(path)
            return
        except PermissionError:
            time.sleep(wait)
    draft.replace(path)


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace `path`, so that a crash leaves either the old file or the new one."""
    draft = path.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None


def to_json(value: Any) -> str:
    """Return `value` as the text of one of our JSON files."""
    return json.dumps(value, indent=2, allow_nan=False) + "\n"


def write_json(path: Path, value: Any) -> None:
    """Replace the file at `path` with `value` as JSON, whole or not at all."""
    write_atomically(path, to_json(value))


def read_limited(path: Path, limit: int) -> bytes:
    """Return a regular file's bytes, refusing one of more than `limit`."""
    try:
        if path.exists() and not path.is_file():
            raise UserError(f"cannot read {path}: it is not a file")
        if path.stat().st_size > limit:
            raise UserError(f"{path} is larger than the limit of {size_text(limit)}")
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None


def size_text(size: int) -> str:
    """Return a `size` in bytes as words, such as "5 MB"."""
    return f"{size / MB:.3g} MB" if size >= MB else f"{size / KB:.3g} KB"
