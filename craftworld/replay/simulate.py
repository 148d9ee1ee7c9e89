"""Playing a record's inputs again, to make its frames."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from craftworld.engine.state import RIM
from craftworld.errors import UserError
from craftworld.files import write_atomically
from craftworld.replay.archive import Archive, pack
from craftworld.replay.frames import CHUNK_FRAMES, Delivery, encode_chunk
from craftworld.replay.layout import FLOOR, TASK
from craftworld.replay.record import Record, Text
from craftworld.replay.recorder import Recorder
from craftworld.replay.replay import LIMITS, Replay
from craftworld.rules.constants import SIDE
from craftworld.rules.observation import OBSERVATION, as_records
from craftworld.rules.tasks import Stage
from craftworld.settings import Settings
from craftworld.simulation.game import Game

_FLOOR_BYTE = OBSERVATION.fields["floor"][1]  # type: ignore[index]


def write_replay(path: Path, record: Record) -> None:
    """Write `record` to `path` with its frames, so that it can be watched."""
    write_atomically(Path(path), replay_bytes(record))


def make_replay(record: Record) -> Replay:
    """Return a record with its frames, as if read from a file."""
    return Replay(Archive(replay_bytes(record), f"episode {record.seed}", LIMITS))


def replay_bytes(record: Record) -> bytes:
    """Return the content of the replay file of `record`. Re-simulation makes its frames."""
    members = record.members()
    for chunk in encode_frames(record, Recorder(record.settings, record.seed)):
        members |= chunk
    return pack(members)


def resimulate(record: Record, recorder: Recorder) -> Iterator[int]:
    """Feed a record's inputs to a fresh recorder, yielding each frame's step from 0."""
    seats = range(record.settings.num_agents)
    spoken = {step for (step, _), text in record.texts.items() if text.message}
    yield 0
    moves = zip(record.actions.tolist(), record.signals.tolist(), strict=True)
    for step, (actions, signals) in enumerate(moves):
        if recorder.game.done:
            return
        texts = None
        if step in spoken:
            texts = [Text(record.texts.get((step, seat), Text()).message) for seat in seats]
        recorder.step(actions, signals, texts)
        yield step + 1


def first_steps(record: Record, steps: int) -> Record:
    """Return the whole episode that the inputs of `record` give when `max_steps` is `steps`."""
    settings = Settings.of(**record.settings.model_dump() | {"max_steps": steps})
    recorder = Recorder(settings, record.seed)
    deque(resimulate(record, recorder), maxlen=0)
    played = recorder.game.steps
    if not recorder.game.done:
        raise UserError(
            f"episode {record.seed} stops at step {played:,}, so its first {steps:,} steps "
            f"cannot be scored: play it with --max-steps {steps} or more"
        )
    players = record.header.players
    if played < record.steps:  # what they counted includes later steps
        players = [
            player.model_copy(update={"statistics": dict.fromkeys(player.statistics)})
            for player in players
        ]
    cut = recorder.record(players)
    texts = {turn: text for turn, text in record.texts.items() if turn[0] < played}
    return Record(cut.header, cut.actions, cut.signals, texts)


def encode_frames(record: Record, recorder: Recorder) -> Iterator[dict[str, bytes]]:
    """Re-simulate a record, yielding the archive members of each chunk."""
    frames = _FrameCapture(recorder.game, 0)
    for step in resimulate(record, recorder):
        if step and step % CHUNK_FRAMES == 0:
            yield frames.chunk()
            frames = _FrameCapture(recorder.game, step // CHUNK_FRAMES)
        frames.capture(step)
    yield frames.chunk()


class _FrameCapture:
    """Copies raw bytes at each step, and leaves the arithmetic to whole chunks."""

    def __init__(self, game: Game, index: int):
        self._game = game
        self._index = index
        floors = np.asarray(game.world.floors)
        self._dtype = floors.dtype
        self._live = floors.view(np.uint8).reshape(len(floors), -1)
        self._observations: list[np.ndarray] = []
        self._floors: dict[int, bytearray] = {}
        self._deliveries: list[Delivery] = []

    def capture(self, step: int) -> None:
        observations, inboxes = self._game.observations, self._game.inboxes
        self._observations.append(observations)
        for number in set(observations[:, _FLOOR_BYTE].tolist()):
            self._floors.setdefault(number, bytearray()).extend(self._live[number].data)
        if any(inboxes):
            for seat, inbox in enumerate(inboxes):
                self._deliveries += [(step, seat, int(sender), text) for sender, text in inbox]

    def chunk(self) -> dict[str, bytes]:
        observations = np.stack(self._observations)
        agents = as_records(observations)
        floors = {}
        for number, content in self._floors.items():
            steps = agents["step"][(agents["floor"] == number).any(axis=1), 0]
            floors[number] = visible_floors(np.frombuffer(content, self._dtype), steps)
        return encode_chunk(self._index, observations, floors, self._deliveries)


def visible_floors(floors: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Return the engine's floor at each of `steps` as FLOOR records."""
    inside = slice(RIM, RIM + SIDE)
    shown = np.zeros(len(floors), FLOOR)
    for layer in ("tiles", "occupants"):
        shown[layer] = floors[layer][:, inside, inside]
    light = np.ascontiguousarray(floors["light"][:, inside, None]).view(np.uint8)
    shown["light"] = np.unpackbits(light, axis=-1, bitorder="little")[..., inside]
    tasks = floors["tasks"]
    timed = np.isin(tasks["stage"], (Stage.LOCKED, Stage.ACTIVE))
    for name in TASK.names or ():
        if name == "timer":
            values = (tasks["until"] - steps[:, None]) * timed
        else:
            values = tasks[name] - (RIM if name.endswith(("row", "column")) else 0)
        shown["tasks"][name] = values * (tasks["kind"] != 0)
    return shown
