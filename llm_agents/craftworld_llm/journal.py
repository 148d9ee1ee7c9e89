"""Every paid call, on disk from the moment that it returns."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Literal

from pydantic import Field, field_serializer, field_validator

from craftworld.documents import Damaged, Document, parse_document
from craftworld.errors import UserError
from craftworld.text.chat import ChatMessage, Reply

# The version of the prompts' words. Raise it with any change to them, so that a run which began
# before the change finds its paid calls by their place, and is marked as mixed.
WORDING = 3
Flaw = Literal["cut_prompt", "other_model"]


class Call(Document):
    """One line of the journal."""

    later_fields: ClassVar = ("system_as_user", "server", "answered_by", "prompt_length", "flaw")

    key: str  # a digest of the whole request
    model: str
    conversation: str  # in the game, its place: EPISODE/SEAT/N for a seat's Nth call
    reply: Reply
    seconds: float  # of the try that succeeded
    faults: list[str]  # what each earlier try met
    wording: int = Field(1, ge=1)
    system_as_user: bool = False  # the model has no system role
    server: str = ""  # a digest of any URL in the player's name
    answered_by: str = ""  # the model's name, as the server gave it
    prompt_length: int = 0  # in characters
    flaw: Flaw | None = None  # why it was paid for but not played

    def as_sent(self, messages: Sequence[ChatMessage]) -> Sequence[ChatMessage]:
        """Return the `messages` that were asked in this call, as the server got them."""
        return without_system_role(messages) if self.system_as_user else messages

    @field_validator("reply", mode="before")
    @classmethod
    def _name_reading(cls, reply: Any) -> Any:
        """Lines that name no reading tell it by `legacy`, or by its absence."""
        if not isinstance(reply, dict):
            return reply
        rest = {name: value for name, value in reply.items() if name != "legacy"}
        return {"reading": 1 if reply.get("legacy", True) else 2} | rest

    @field_serializer("reply")
    def _by_name(self, reply: Reply) -> dict[str, Any]:
        return reply._asdict()


class Journal:
    """An append-only file of JSON lines. Only the places of its lines stay in memory."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offsets: dict[str, int] = {}
        self._cut: dict[tuple[str, int], int] = {}  # by model and count: where a cut was found
        self._end = 0

    def open(self) -> Iterator[Call]:
        """Yield the calls of earlier runs. Fail now, before any is paid for, if it can't write."""
        with self._appending():
            pass
        for call, length in _lines(self._path):
            if call:
                self._note(call)
                yield call
            self._end += length

    def find(self, key: str) -> Call | None:
        """Return the line of the request whose digest is `key`, if it has been paid for."""
        if key not in self._offsets:
            return None
        with self._path.open("rb") as file:
            file.seek(self._offsets[key])
            call = _parsed(file.readline(), f"a line of {self._path}")
        # A cut shows only after several calls, and the earlier ones with that count were cut too.
        if self._offsets[key] < self._cut.get((call.model, call.reply.input_tokens), 0):
            return call.model_copy(update={"flaw": "cut_prompt"})
        return call

    def add(self, call: Call) -> None:
        """Append `call`, and return once it is on the disk."""
        line = json.dumps(call.to_json()).encode() + b"\n"
        with self._appending() as file:
            file.truncate(self._end)
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
        self._note(call)
        self._end += len(line)

    def _note(self, call: Call) -> None:
        self._offsets[call.key] = self._end
        if call.flaw == "cut_prompt":
            self._cut[call.model, call.reply.input_tokens] = self._end

    @contextmanager
    def _appending(self) -> Iterator[BinaryIO]:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a+b") as file:
                yield file
        except OSError as error:
            raise UserError(f"cannot write {self._path}: {error.strerror}") from None


def read_calls(path: Path) -> Iterator[Call]:
    """Yield the calls in the journal at `path`, if there is one. Nothing is written."""
    if path.is_file():
        yield from (call for call, _ in _lines(path) if call)


def _lines(path: Path) -> Iterator[tuple[Call | None, int]]:
    """Yield each line's call, or None if it is blank, and its length in bytes."""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n"):
                return  # a kill tore this line; the next call overwrites it
            yield _parsed(line, f"line {number} of {path}") if line.strip() else None, len(line)


def without_system_role(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """Return `messages` with each system message made the user's, and joined to the one after."""
    merged: list[ChatMessage] = []
    joins = False
    for message in messages:
        role, content = message["role"], message["content"]
        if joins and role != "assistant":
            content = f"{merged.pop()['content']}\n\n{content}"
        joins = role == "system"
        merged.append({"role": "user" if role == "system" else role, "content": content})
    return merged


def _parsed(line: bytes, name: str) -> Call:
    try:
        call = parse_document(Call, line, name)
    except Damaged:
        raise Damaged(f"{name} is damaged: delete that line to make its call again") from None
    if call.wording > WORDING:
        raise UserError(f"{name} has newer prompts than these: upgrade craftworld")
    return call


def digest(*parts: Any) -> str:
    """Return a short hash of `parts`, which are JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
