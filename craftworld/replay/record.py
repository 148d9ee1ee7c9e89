"""An episode as inputs and hashes: all that is needed to play it again and check it."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import AfterValidator, Field, TypeAdapter, ValidationError, model_validator

from craftworld.documents import Damaged, Document, Part, parse_document
from craftworld.errors import short
from craftworld.files import KB, MB
from craftworld.private import public_player
from craftworld.replay.archive import Archive
from craftworld.rules import ACHIEVEMENTS, ACTIONS
from craftworld.rules.missions import MISSION_TASKS, mission_score
from craftworld.settings import MAX_MESSAGE, MAX_SEED, MAX_STEPS, Settings
from craftworld.turn import Turn

CHECKPOINT_STEPS = 100
RECORD_MEMBERS = ("header.json", "actions", "signals", "texts.jsonl")
MAX_THOUGHT = 32_000  # characters of one turn's notes, and of its reasoning
MAX_COUNT = 10**18
_MAX_HEADER_BYTES = 500 * KB
_MAX_TEXT_BYTES = 128 * MB
_MAX_LINE_BYTES = 6 * (2 * MAX_THOUGHT + MAX_MESSAGE) + 64  # JSON spells a character in up to 6
_TEXT_LINE = TypeAdapter(tuple[int, int, str, str, str])
_ACHIEVEMENT_NAMES = frozenset(row.name for row in ACHIEVEMENTS)


def _known_achievement(name: str) -> str:
    if name not in _ACHIEVEMENT_NAMES:
        raise ValueError(f"no achievement is named {short(name)}")
    return name


SOURCE = "source_sha256"  # among a player's details, the hash of the user's own code
Track = Literal["llm", "marl", "scripted", "custom"]
EndingName = Literal["won", "failed_try", "out_of_tries", "agent_down", "out_of_time"]
Statistics = dict[str, Annotated[int | float, Field(ge=-MAX_COUNT, le=MAX_COUNT)] | None]
Percent = Annotated[float, Field(ge=0, le=100)]
AchievementName = Annotated[str, AfterValidator(_known_achievement)]


class Text(NamedTuple):
    """The words of one turn."""

    message: str = ""
    notes: str = ""
    reasoning: str = ""


class Participant(Part):
    """Who played a seat, and what it counted. Re-simulation cannot check any of it."""

    name: str
    track: Track = "custom"
    details: dict[str, Any] = Field(default_factory=dict)
    statistics: Statistics = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _keep_private_things_out(cls, player: Any) -> Any:
        return public_player(player)


class Score(Part):
    """One episode's three scores, in percent of the points on offer."""

    base: Percent
    coordination: Percent
    total: Percent


class Header(Document):
    """All of a record but its inputs: the game, the players, the outcome and the hashes."""

    later_fields: ClassVar = ("ending", "finished")

    settings: Settings
    seed: int = Field(ge=0, le=MAX_SEED)
    steps: int = Field(ge=0, le=MAX_STEPS)
    complete: bool  # whether the game ended, rather than the recording
    players: list[Participant]
    score: Score
    achievements: list[AchievementName]
    checkpoints: list[str]
    ending: EndingName | None = None  # how a drill ended
    finished: list[str] | None = None  # the names of a mission's finished tasks, in order

    @property
    def success(self) -> bool | None:
        """Whether the drill was won, or None in the ordinary game."""
        return self.ending == "won" if self.settings.drill else None

    @property
    def mission_score(self) -> float | None:
        """The percent of the mission's tasks that were finished, or None outside a mission."""
        return None if self.finished is None else mission_score(len(self.finished))

    @model_validator(mode="after")
    def _agree_with_settings(self) -> Self:
        if self.steps > self.settings.max_steps:
            raise ValueError(f"{self.steps} steps exceed max_steps {self.settings.max_steps}")
        if len(self.players) != self.settings.num_agents:
            raise ValueError(f"{len(self.players)} players for {self.settings.num_agents} seats")
        if (self.finished is None) != (self.settings.mission is None):
            raise ValueError("a mission lists its finished tasks, and no other episode does")
        for name in Counter(self.finished) - Counter(MISSION_TASKS):
            raise ValueError(f"it finishes {short(name)} more often than a mission can")
        return self


@dataclass(frozen=True, eq=False)
class Record:
    """Row `step` of the inputs is the move that leads from frame `step` to the next."""

    header: Header
    actions: np.ndarray  # uint8 [steps, agents]
    signals: np.ndarray
    texts: Mapping[tuple[int, int], Text]  # by step and seat, for turns that have any

    @property
    def settings(self) -> Settings:
        """The game's settings."""
        return self.header.settings

    @property
    def seed(self) -> int:
        """The world's seed."""
        return self.header.seed

    @property
    def steps(self) -> int:
        """How many steps were played."""
        return self.header.steps

    @property
    def complete(self) -> bool:
        """Whether the game ended, rather than the recording."""
        return self.header.complete

    @property
    def success(self) -> bool | None:
        """Whether the drill was won, or None in the ordinary game."""
        return self.header.success

    @property
    def mission_score(self) -> float | None:
        """The percent of the mission's tasks that were finished, or None outside a mission."""
        return self.header.mission_score

    @property
    def team(self) -> tuple[str, ...]:
        """The name of each seat's player."""
        return tuple(player.name for player in self.header.players)

    @property
    def achievements(self) -> list[str]:
        """The names of the team's achievements."""
        return self.header.achievements

    @property
    def score(self) -> dict[str, float]:
        """The `base`, `coordination` and `total` scores, in percent."""
        return self.header.score.to_json()

    def turns(self, step: int) -> tuple[Turn, ...]:
        """Return what each seat did and wrote at `step`, which counts from 0."""
        moves = zip(self.actions[step].tolist(), self.signals[step].tolist(), strict=True)
        return tuple(
            Turn(action, signal, *self.texts.get((step, seat), Text()))
            for seat, (action, signal) in enumerate(moves)
        )

    def without_reasoning(self) -> "Record":
        """Return a copy with no notes or reasoning. Messages are inputs, so they stay."""
        texts = {key: Text(text.message) for key, text in self.texts.items() if text.message}
        return Record(self.header, self.actions, self.signals, texts)

    def members(self, prefix: str = "") -> dict[str, bytes]:
        """Return the record as members of an archive, whose names begin with `prefix`."""
        lines = (text_line(*key, text) for key, text in sorted(self.texts.items()))
        return {
            f"{prefix}header.json": self.header.model_dump_json().encode(),
            # Seat by seat, because one agent's moves repeat and so compress better.
            f"{prefix}actions": self.actions.T.tobytes(),
            f"{prefix}signals": self.signals.T.tobytes(),
            f"{prefix}texts.jsonl": b"".join(lines),
        }

    @classmethod
    def read(cls, archive: Archive, prefix: str = "") -> Self:
        """Return the record that `members` stored in `archive` under `prefix`."""
        name = f"{prefix}header.json"
        header = parse_document(
            Header, archive.read(name, _MAX_HEADER_BYTES), f"{archive.name}: {name}"
        )
        return cls(
            header,
            _read_moves(archive, f"{prefix}actions", header, len(ACTIONS)),
            _read_moves(archive, f"{prefix}signals", header, max(header.settings.signals, 1)),
            _read_texts(archive, f"{prefix}texts.jsonl", header),
        )


def text_line(step: int, seat: int, text: Text) -> bytes:
    """Return the line of texts.jsonl that holds the words of one turn."""
    return json.dumps([step, seat, *text], ensure_ascii=False).encode() + b"\n"


def _read_moves(archive: Archive, name: str, header: Header, choices: int) -> np.ndarray:
    seats = header.settings.num_agents
    content = archive.read(name, seats * MAX_STEPS)
    if len(content) != seats * header.steps:
        raise Damaged(
            f"{archive.name}: {name} has {len(content)} bytes for "
            f"{header.steps} steps of {seats} seats"
        )
    moves = np.frombuffer(content, np.uint8).reshape(seats, header.steps).T
    for step, seat in np.argwhere(moves >= choices)[:1]:
        raise Damaged(
            f"{archive.name}: {name} holds {moves[step, seat]} for agent_{seat} at step {step}, "
            f"and the highest is {choices - 1}"
        )
    return moves


def _read_texts(archive: Archive, name: str, header: Header) -> dict[tuple[int, int], Text]:
    content = archive.read(name, _MAX_TEXT_BYTES)
    seats = header.settings.num_agents
    if content.count(b"\n") > header.steps * seats:
        raise Damaged(f"{archive.name}: {name} has more lines than the episode has turns")
    texts: dict[tuple[int, int], Text] = {}
    for number, line in enumerate(content.removesuffix(b"\n").split(b"\n") if content else [], 1):
        fault = Damaged(f"{archive.name}: line {number} of {name} is not a turn's text")
        if len(line) > _MAX_LINE_BYTES:
            raise fault
        try:
            step, seat, *words = _TEXT_LINE.validate_json(line, strict=True)
        except ValidationError:
            raise fault from None
        text = Text(*words)
        known_turn = 0 <= step < header.steps and 0 <= seat < seats
        if not known_turn or (step, seat) in texts or len(text.message) > MAX_MESSAGE:
            raise fault
        texts[step, seat] = text
    return texts
