"""What a viewer draws, and how a chunk of consecutive frames is stored."""

import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import TypeAdapter

from craftworld.documents import Damaged
from craftworld.files import MB
from craftworld.replay.archive import Archive
from craftworld.replay.layout import FLOOR, in_range
from craftworld.replay.series import Series, encode_series
from craftworld.rules.constants import SIDE, VIEW_COLUMNS, VIEW_ROWS
from craftworld.rules.observation import OBSERVATION_SIZE, as_records
from craftworld.settings import MAX_MESSAGE
from craftworld.turn import Message

CHUNK_FRAMES = 250
_MAX_CHUNK_BYTES = 20 * MB  # eight floors on which every byte changes
_MAX_INBOX_BYTES = 35 * MB  # eight agents that fill every message with escapes
_LAYERS = ("tiles", "occupants")
_DELIVERY = TypeAdapter(tuple[int, int, int, str])
# One row of an inbox file, and what follows it. JSON spells a character in up to two escapes.
_ROW = re.compile(
    rb'\s*(\[[-\d\s,]{1,64}"(?:[^"\\]|\\.){0,%d}"\s*\])\s*(?:,|(\])\s*\Z)' % (10 * MAX_MESSAGE)
)

Delivery = tuple[int, int, int, str]  # step, seat, sender, text


class Frame(NamedTuple):
    """The world after `step` steps."""

    step: int
    observations: np.ndarray  # uint8 [agents, size]: exactly what each seat was given
    floors: Mapping[int, Any]  # a FLOOR record for each floor that has an agent on it
    inboxes: tuple[tuple[Message, ...], ...]

    @property
    def agents(self) -> np.ndarray:
        """The observations as records, with each agent's floor, row, column and goods."""
        return as_records(self.observations)


def encode_chunk(
    index: int,
    observations: np.ndarray,
    floors: Mapping[int, np.ndarray],
    deliveries: Sequence[Delivery],
) -> dict[str, bytes]:
    """Return a chunk's archive members. A floor has a row for each frame with an agent on it."""
    observations = observations.copy()
    agents = as_records(observations)
    for number, floor in floors.items():
        present = agents["floor"] == number
        rows = np.cumsum(present.any(axis=1))[present.nonzero()[0]] - 1
        cells = _view_cells(agents["row"][present], agents["column"][present])
        for layer in _LAYERS:
            # Most of a view repeats the floor. Those cells become 0, and others their id plus 1.
            seen = agents[layer][present]
            beneath = floor[layer].reshape(-1).take(cells + rows[:, None, None] * SIDE**2)
            agents[layer][present] = (seen + 1) * (seen != beneath)
    series = [observations, *(floors[number].view(np.uint8) for number in sorted(floors))]
    counts = [len(observations), *(len(floors[number]) for number in sorted(floors))]
    content = (encode_series(it.reshape(n, -1)) for it, n in zip(series, counts, strict=True))
    members = {f"frames/{index}": b"".join(content)}
    if deliveries:
        members[f"inboxes/{index}.json"] = json.dumps(deliveries, ensure_ascii=False).encode()
    return members


class FrameChunk:
    """Up to CHUNK_FRAMES decoded frames."""

    def __init__(self, index: int, count: int, seats: int, content: bytes, inboxes: bytes):
        """Raises EOFError or ValueError for content that `encode_chunk` cannot have made."""
        self.steps = range(index * CHUNK_FRAMES, index * CHUNK_FRAMES + count)
        stream = io.BytesIO(content)
        rows = Series(stream, count, seats * OBSERVATION_SIZE).rows()
        self._observations = rows.reshape(count, seats, OBSERVATION_SIZE)
        self.agents = as_records(self._observations)  # whole, but for the views' two layers
        if not in_range(self.agents, spare=1):
            raise ValueError
        self._floors = {}
        for number in np.unique(self.agents["floor"]).tolist():
            occupied = (self.agents["floor"] == number).any(axis=1)
            series = Series(stream, int(occupied.sum()), FLOOR.itemsize)
            if not in_range(series.highest().view(FLOOR)):
                raise ValueError
            self._floors[number] = series, np.cumsum(occupied) - 1
        if stream.read(1):
            raise ValueError
        self.inboxes: dict[tuple[int, int], tuple[Message, ...]] = {}  # by step and seat
        for step, seat, sender, text in _deliveries(inboxes):
            earlier = self.inboxes.get((step, seat), ())
            known = step in self.steps and 0 <= seat < seats and 0 <= sender < seats
            if not known or len(text) > MAX_MESSAGE or len(earlier) >= seats:
                raise ValueError
            self.inboxes[step, seat] = (*earlier, Message(sender, text))

    @classmethod
    def read(cls, archive: Archive, index: int, count: int, seats: int) -> Self:
        """Decode chunk number `index` of `archive`, which holds `count` frames of `seats` seats."""
        content, inboxes = chunk_members(archive, index).values()
        try:
            return cls(index, count, seats, content, inboxes or b"[]")
        except (EOFError, ValueError):
            start = index * CHUNK_FRAMES
            raise Damaged(
                f"{archive.name}: the frames of steps {start} to {start + count - 1} are corrupt"
            ) from None

    def frame(self, step: int) -> Frame:
        """Return the world after `step` steps, which must be one of `steps`."""
        row = self.steps.index(step)
        observations = self._observations[row].copy()
        agents = as_records(observations)
        floors = {}
        for number in sorted(set(agents["floor"].tolist())):
            series, rows = self._floors[number]
            floors[number] = series.row(rows[row]).view(FLOOR)[0]
        cells = _view_cells(agents["row"], agents["column"])
        for layer in _LAYERS:
            for seat, stored in enumerate(agents[layer]):
                beneath = floors[agents["floor"][seat]][layer].take(cells[seat])
                stored[:] = np.where(stored, stored - 1, beneath)
        inboxes = tuple(self.inboxes.get((step, seat), ()) for seat in range(len(agents)))
        return Frame(step, observations, floors, inboxes)


def chunk_members(archive: Archive, index: int) -> dict[str, bytes]:
    """Return a chunk's two members. The second is empty if no message arrived."""
    frames, inboxes = f"frames/{index}", f"inboxes/{index}.json"
    return {
        frames: archive.read(frames, _MAX_CHUNK_BYTES),
        inboxes: archive.read(inboxes, _MAX_INBOX_BYTES) if inboxes in archive else b"",
    }


def _deliveries(content: bytes) -> Iterator[Delivery]:
    """Yield an inbox file's rows one by one: parsed whole, a bad one could fill the memory."""
    opening = re.match(rb"\s*\[(\s*\]\s*\Z)?", content)
    if not opening:
        raise ValueError
    position, is_last = opening.end(), opening[1]
    while not is_last:
        if not (row := _ROW.match(content, position)):
            raise ValueError
        yield _DELIVERY.validate_json(row[1], strict=True)
        position, is_last = row.end(), row[2]


def _view_cells(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return where on its floor each cell of each view lies, the edge standing for beyond."""
    down = rows[:, None] + (np.arange(VIEW_ROWS) - VIEW_ROWS // 2)
    across = columns[:, None] + (np.arange(VIEW_COLUMNS) - VIEW_COLUMNS // 2)
    return down.clip(0, SIDE - 1)[:, :, None] * SIDE + across.clip(0, SIDE - 1)[:, None, :]
