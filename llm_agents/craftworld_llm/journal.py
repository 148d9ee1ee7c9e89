"""Every paid call, on disk from the moment that it returns."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import field_serializer

from craftworld.documents import Damaged, Document, parse_document
from craftworld.errors import UserError
from craftworld.text.chat import Reply


class Call(Document):
    """One line of the journal."""

    key: str  # a digest of the whole request
    model: str
    conversation: str
    reply: Reply
    seconds: float  # of the try that succeeded
    faults: list[str]  # what each earlier try met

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
        if key not in self._offsets:
            return None
        with self._path.open("rb") as file:
            file.seek(self._offsets[key])
            return _parsed(file.readline(), f"a line of {self._path}").reply

    def add(self, call: Call) -> None:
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


def _parsed(line: bytes, name: str) -> Call:
    try:
        return parse_document(Call, line, name)
    except Damaged:
        raise Damaged(f"{name} is damaged: delete that line to make its call again") from None


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
