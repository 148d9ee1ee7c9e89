"""Re-simulating a record, and naming the first thing that comes out differently."""

from collections import deque
from pathlib import Path

import numpy as np

from craftworld.documents import Damaged, first_difference
from craftworld.replay.frames import CHUNK_FRAMES, Frame, FrameChunk, chunk_members
from craftworld.replay.record import CHECKPOINT_STEPS, Record
from craftworld.replay.recorder import Recorder
from craftworld.replay.replay import Replay, has_frames, open_archive
from craftworld.replay.simulate import encode_frames, resimulate
from craftworld.rules import ACTIONS


class Mismatch(Damaged):
    """A file claims what its own inputs do not give."""


def verify_file(path: Path) -> Record:
    """Verify a replay or a witness, and return its record."""
    archive = open_archive(path)
    if has_frames(archive):
        replay = Replay(archive)
        verify_replay(replay)
        return replay.record
    if path.parent.name == "episodes":
        raise Mismatch(f"{path} has lost its frames")
    record = Record.read(archive)
    verify_record(record, path)
    return record


def verify_record(record: Record, name: object = None) -> None:
    """Check that the inputs give the hashes, length, achievements and score on record."""
    recorder = Recorder(record.settings, record.seed)
    deque(resimulate(record, recorder), maxlen=0)
    _compare_outcome(record, recorder, name or f"episode {record.seed}")


def verify_replay(replay: Replay) -> None:
    """Check a record as `verify_record` does, and every recorded frame too."""
    record, name = replay.record, replay.archive.name
    recorder = Recorder(record.settings, record.seed)
    unequal = []
    for index, members in enumerate(encode_frames(record, recorder)):
        stored = {
            key: value for key, value in chunk_members(replay.archive, index).items() if value
        }
        if stored != members:
            count = min(CHUNK_FRAMES, recorder.game.steps + 1 - index * CHUNK_FRAMES)
            content, inboxes = (*members.values(), b"[]")[:2]
            fresh = FrameChunk(index, count, record.settings.num_agents, content, inboxes)
            _compare_chunks(replay.chunk(index), fresh, name)
            unequal.append(index)
    _compare_outcome(record, recorder, name)
    if unequal:
        raise Mismatch(f"{name}: frames/{unequal[0]} is not stored as craftworld stores it")


def _compare_outcome(record: Record, recorder: Recorder, name: object) -> None:
    stored, fresh = record.header, recorder.record(record.header.players).header
    for index, pair in enumerate(zip(stored.checkpoints, fresh.checkpoints, strict=False)):
        if pair[0] != pair[1]:
            if index == 0:
                raise Mismatch(f"{name}: its seed and settings do not give the recorded start")
            start = (index - 1) * CHECKPOINT_STEPS
            end = min(start + CHECKPOINT_STEPS, stored.steps)
            raise Mismatch(
                f"{name}: the actions, signals and messages between steps {start} and {end} "
                "do not give the recorded hash"
            )
    if difference := first_difference(stored.to_json(), fresh.to_json()):
        raise Mismatch(f"{name}: {difference} as re-simulated")


def _compare_chunks(stored: FrameChunk, fresh: FrameChunk, name: str) -> None:
    for step in fresh.steps:
        if step in stored.steps and (
            cause := _frame_difference(stored.frame(step), fresh.frame(step))
        ):
            raise Mismatch(f"{name}: at step {step}, {cause}")


def _frame_difference(stored: Frame, fresh: Frame) -> str | None:
    for seat, (was, now) in enumerate(zip(stored.agents, fresh.agents, strict=True)):
        if was["action"] != now["action"]:
            return (
                f"the frame shows agent_{seat}'s action as {ACTIONS[was['action']]}, "
                f"but the inputs say {ACTIONS[now['action']]}"
            )
    for seat, (was, now) in enumerate(zip(stored.agents, fresh.agents, strict=True)):
        if was["floor"] != now["floor"]:
            return f"agent_{seat}'s {_field_difference(was['floor'], now['floor'], 'floor')}"
    # Floors come first, because views are stored as their difference from them.
    for number, floor in fresh.floors.items():
        if cause := _field_difference(stored.floors[number], floor):
            return f"floor {number}'s {cause}"
    for seat, (was, now) in enumerate(zip(stored.agents, fresh.agents, strict=True)):
        if cause := _field_difference(was, now):
            return f"agent_{seat}'s {cause}"
        if stored.inboxes[seat] != fresh.inboxes[seat]:
            return f"agent_{seat}'s inbox is not what the messages give"
    if not np.array_equal(stored.observations, fresh.observations):
        return "an observation's unused bytes differ"
    return None


def _field_difference(stored: np.ndarray, fresh: np.ndarray, place: str = "") -> str | None:
    if stored.dtype.names:
        for field in stored.dtype.names:
            if cause := _field_difference(stored[field], fresh[field], f"{place}.{field}"):
                return cause
        return None
    if np.array_equal(stored, fresh):
        return None
    index = tuple(np.argwhere(stored != fresh)[0].tolist())
    where = f"{place.lstrip('.')}{list(index) if index else ''}"
    return f"{where} is {stored[index]}, not {fresh[index]} as re-simulated"
