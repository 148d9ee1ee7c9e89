"""Chooses which episodes keep their text when a submission has no room for all of it.

Actions and signals always stay, because the score rests on them. Messages change nothing in the
engine, so an episode earns the same score without them.
"""

import zlib
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from craftworld.replay import Record
from craftworld.replay.recorder import Recorder
from craftworld.replay.simulate import resimulate
from craftworld.replay.verify import verify_record

COMPRESSION = 9


class Size(NamedTuple):
    """Bytes in a zip, and bytes once unpacked. A submission limits both."""

    packed: int
    unpacked: int

    def minus(self, other: "Size") -> "Size":
        """Return what is left after taking `other` away. Either figure may be negative."""
        return Size(self.packed - other.packed, self.unpacked - other.unpacked)


def text_size(record: Record) -> Size:
    """Return the room that the text in `record` adds to a submission."""
    text = record.members()["texts.jsonl"]
    return Size(_deflated(text) - _deflated(b""), len(text))


def choose(sizes: Sequence[Size], room: Size) -> tuple[list[bool], Size]:
    """Return which of `sizes` are kept, and the room that is left.

    Each is taken in turn and kept if it still fits in `room`, so none that is left out would have
    fitted too. An empty text is always kept.
    """
    kept = []
    for size in sizes:
        left = room.minus(size)
        kept.append(not any(size) or min(left) >= 0)
        if kept[-1]:
            room = left
    return kept, room


def without_messages(record: Record, name: object) -> Record:
    """Return the same moves with no text at all, under hashes of their own.

    A record's hashes cover its messages, so they must be made again. The old ones are checked
    first, or a changed action would come out with hashes that fit it. `name` starts the error.
    """
    verify_record(record, name)
    silent = Record(record.header, record.actions, record.signals, {})
    recorder = Recorder(record.settings, record.seed)
    deque(resimulate(silent, recorder), maxlen=0)
    return recorder.record(record.header.players)


def _deflated(content: bytes) -> int:
    return len(zlib.compress(content, COMPRESSION, wbits=-zlib.MAX_WBITS))  # as a zip stores it
