"""Replay files: a record with its frames. A witness is the same file without frames."""

import functools
from collections.abc import Iterator
from pathlib import Path

from craftworld.documents import Damaged
from craftworld.errors import UserError
from craftworld.files import MB, is_clutter, read_limited, write_atomically
from craftworld.replay.archive import Archive, Limits, pack
from craftworld.replay.events import Event, find_events
from craftworld.replay.frames import CHUNK_FRAMES, Frame, FrameChunk
from craftworld.replay.record import Record

LIMITS = Limits(packed=256 * MB, unpacked=2000 * MB, members=600)
SUFFIX = ".replay"
EARLIER = "before-extension"  # the subfolder that keeps a run's last result until the next is whole


class Replay:
    """An episode to look at. Frames are decoded as they are asked for."""

    def __init__(self, archive: Archive):
        self.archive = archive
        self.record = Record.read(archive)
        if not has_frames(archive):
            raise UserError(f"{archive.name} holds inputs but no frames: it can only be verified")
        self.chunk = functools.lru_cache(maxsize=4)(self._read_chunk)

    def frame(self, step: int) -> Frame:
        """Return the world after `step` steps, from 0 to `record.steps`."""
        if not 0 <= step <= self.record.steps:
            raise UserError(f"there is no step {step}: use 0 to {self.record.steps}")
        return self.chunk(step // CHUNK_FRAMES).frame(step)

    def frames(self) -> Iterator[Frame]:
        """Yield every frame, from the start to the end."""
        return map(self.frame, range(self.record.steps + 1))

    @functools.cached_property
    def events(self) -> list[Event]:
        """What happened in the episode, in order."""
        chunks = map(self.chunk, range(self.record.steps // CHUNK_FRAMES + 1))
        return find_events(chunk.agents for chunk in chunks)

    def _read_chunk(self, index: int) -> FrameChunk:
        count = min(CHUNK_FRAMES, self.record.steps + 1 - index * CHUNK_FRAMES)
        return FrameChunk.read(self.archive, index, count, self.record.settings.num_agents)


def has_frames(archive: Archive) -> bool:
    """Whether `archive` is a replay that can be watched, rather than a witness."""
    return any(name.startswith("frames/") for name in archive.names())


def open_archive(path: Path) -> Archive:
    """Open the replay or witness at `path`, within the format's limits."""
    archive = Archive(read_limited(Path(path), LIMITS.packed), path, LIMITS)
    if "header.json" not in archive:
        raise (Damaged if has_frames(archive) else UserError)(f"{path} is not a craftworld replay")
    return archive


def read_replay(path: Path) -> Replay:
    """Return the episode in the replay file at `path`, with its frames."""
    return Replay(open_archive(path))


def read_record(path: Path) -> Record:
    """Return the inputs and hashes in a replay or a witness."""
    return Record.read(open_archive(path))


def write_witness(path: Path, record: Record) -> None:
    """Write `record` to `path` with neither frames nor reasoning. It can still be verified."""
    write_atomically(Path(path), pack(record.without_reasoning().members(), level=9))


def episode_path(folder: Path, seed: int) -> Path:
    """Return where the result `folder` keeps the replay of `seed`."""
    return folder / "episodes" / f"{seed}{SUFFIX}"


def find_replays(path: Path) -> list[Path]:
    """Return the replays of an `eval`, an ablation or a drill suite: by seed, `full` first."""
    path = Path(path)
    if path.is_file():
        return [path]
    places = ("", "episodes/", "*/episodes/", "*/*/episodes/", "*-with-*/*/*/episodes/")
    found = (
        replay
        for place in places
        for replay in path.glob(f"{place}*{SUFFIX}")
        if EARLIER not in (inner := replay.relative_to(path)).parts and not is_clutter(inner)
    )
    return sorted(found, key=lambda it: (_is_ablated(it), it.parent, len(it.name), it.name))


def _is_ablated(replay: Path) -> bool:
    return "full" not in replay.parts[-4:-2]
