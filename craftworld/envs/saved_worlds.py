"""Worlds as rows of bytes that a user can keep. The engine trusts worlds, so rows are checked."""

import functools
import hashlib
import zlib
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray

from craftworld.engine.state import WORLD, worlds_from
from craftworld.errors import UserError
from craftworld.settings import Settings

_SAVED = np.dtype(
    [("release", "<u8"), ("settings", "<u8"), ("checksum", "<u8"), ("world", "u1", WORLD.itemsize)]
)


def pack_worlds(
    worlds: NDArray[Any], chosen: NDArray[Any], settings: Settings
) -> NDArray[np.uint8]:
    """Return a row for each index in `chosen`, marked with this release and these settings."""
    saved = np.zeros(len(chosen), _SAVED)
    saved["world"] = worlds.view(np.uint8).reshape(len(worlds), -1)[chosen]
    saved["release"], saved["settings"] = _release_mark(), _settings_mark(settings)
    saved["checksum"] = [zlib.crc32(world) for world in saved["world"]]
    return saved.view(np.uint8).reshape(len(chosen), _SAVED.itemsize)


def unpack_worlds(states: Any, count: int, settings: Settings) -> NDArray[Any]:
    """Return the `count` worlds in rows from `pack_worlds`, or say what is wrong with them."""
    try:
        rows = np.ascontiguousarray(states)
    except ValueError:
        raise UserError("bad saved worlds, of unequal sizes: use rows from save_worlds") from None
    if rows.dtype != np.uint8 or rows.ndim != 2 or rows.shape[1] != _SAVED.itemsize:
        raise UserError(
            f"bad saved worlds, {rows.dtype} shaped {rows.shape}: use rows from this release's "
            f"save_worlds, uint8 shaped ({count}, {_SAVED.itemsize})"
        )
    if len(rows) != count:
        raise UserError(f"{len(rows)} saved worlds for {count} worlds: give one for each")
    saved = rows.view(_SAVED)[:, 0]
    for index, state in enumerate(saved):
        if state["release"] != _release_mark():
            cause = "was not saved by this release of craftworld: save it again"
        elif state["checksum"] != zlib.crc32(state["world"]):
            cause = "is damaged: save it again"
        elif state["settings"] != _settings_mark(settings):
            cause = "was saved under other settings: only the drill or mission may differ"
        else:
            continue
        raise UserError(f"saved world {index} {cause}")
    return worlds_from(saved["world"].reshape(-1))


@functools.cache
def _release_mark() -> int:
    return _mark(f"{version('craftworld')} {WORLD}")


@functools.cache
def _settings_mark(settings: Settings) -> int:
    return _mark(settings.model_dump_json(exclude={"drill", "drill_level", "mission"}))


def _mark(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])
