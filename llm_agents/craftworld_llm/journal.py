"""Every paid call, on disk from the moment that it returns."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import Field, field_serializer, field_validator

from craftworld.documents import Damaged, Document, parse_document
from craftworld.errors import UserError
from craftworld.text.chat import ChatMessage, Reply

JOURNAL = "journal.jsonl"
_ADDED_AFTER_1_0 = ("wording", "system_as_user")


class Call(Document):
    """One line of the journal."""

    key: str  # a digest of the whole request
    model: str
    conversation: str
    reply: Reply
    seconds: float  # of the try that succeeded
    faults: list[str]  # what each earlier try met
    wording: int = Field(1, ge=1)  # the version of the game's words that the run uses
    system_as_user: bool = False  # the model has no system role

    def as_sent(self, messages: Sequence[ChatMessage]) -> Sequence[ChatMessage]:
        """Return the `messages` that were asked in this call, as the server got them."""
        return without_system_role(messages) if self.system_as_user else messages

    def to_json(self) -> dict[str, Any]:
        """Return the line as JSON values. Later fields appear only when they are used."""
        fields = type(self).model_fields
        unused = {name for name in _ADDED_AFTER_1_0 if getattr(self, name) == fields[name].default}
        return self.model_dump(mode="json", exclude=unused)

    @field_validator("reply", mode="before")
    @classmethod
    def _mark_legacy(cls, reply: Any) -> Any:
        """A line that 1.0 wrote must be read as 1.0 read it, as later prompts rest on that."""
        return {"legacy": True} | reply if isinstance(reply, dict) else reply

    @field_serializer("reply")
    def _by_name(self, reply: Reply) -> dict[str, Any]:
        return reply._asdict()


class Journal:
    """An append-only file of JSON lines. Only the places of its lines stay in memory."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offsets: dict[str, int] = {}
        self._end = 0

    def open(self) -> Iterator[Call]:
        """Yield the calls of earlier runs. Fail now, before any is paid for, if it can't write."""
        with self._appending() as file:
            file.seek(0)
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n"):
                    break  # a kill tore this line; the next call overwrites it
                if line.strip():
                    call = _parsed(line, f"line {number} of {self._path}")
                    self._offsets[call.key] = self._end
                    yield call
                self._end += len(line)

    def get(self, key: str) -> Reply | None:
        """Return the reply to the request whose digest is `key`, if it has been paid for."""
        call = self.find(key)
        return call.reply if call else None

    def find(self, key: str) -> Call | None:
        """Like `get`, but return the whole line."""
        if key not in self._offsets:
            return None
        with self._path.open("rb") as file:
            file.seek(self._offsets[key])
            return _parsed(file.readline(), f"a line of {self._path}")

    def add(self, call: Call) -> None:
        """Append `call`, and return once it is on the disk."""
        line = json.dumps(call.to_json()).encode() + b"\n"
        with self._appending() as file:
            file.truncate(self._end)
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
        self._offsets[call.key] = self._end
        self._end += len(line)

    @contextmanager
    def _appending(self) -> Iterator[BinaryIO]:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a+b") as file:
                yield file
        except OSError as error:
            raise UserError(f"cannot write {self._path}: {error.strerror}") from None


def first_call(path: Path) -> Call | None:
    """Return the first call in the journal at `path`, if there is one. Nothing is written."""
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if line.strip() and line.endswith(b"\n"):
                    return _parsed(line, f"line {number} of {path}")
    except OSError:
        pass  # opening it for the run reports any fault
    return None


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
        return parse_document(Call, line, name)
    except Damaged:
        raise Damaged(f"{name} is damaged: delete that line to make its call again") from None


def digest(*parts: Any) -> str:
    """Return a short hash of `parts`, which are JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
