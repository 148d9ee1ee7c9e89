"""The container of replays and submissions: a plain zip, read in memory and within limits."""

import io
import re
import zipfile
import zlib
from collections.abc import Mapping
from typing import NamedTuple

from craftworld.documents import Damaged
from craftworld.errors import UserError, short
from craftworld.files import size_text

_SAFE_NAME = re.compile(r"\w[\w.-]{0,63}(/\w[\w.-]{0,63}){0,5}", re.ASCII)
_DIRECTORY_ENTRY = b"PK\x01\x02"
# zipfile has no one exception for a corrupt archive.
_CORRUPT = (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError)


class Limits(NamedTuple):
    """The most that a zip may hold."""

    packed: int  # bytes on disk
    unpacked: int  # bytes in all members
    members: int


def pack(members: Mapping[str, bytes], level: int = 6) -> bytes:
    """Return a zip that holds no time or platform, so equal content gives equal bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)
            member.create_system = 3
            member.external_attr = 0o644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED, level)
    return buffer.getvalue()


class Archive:
    """A zip whose size and names have been checked. Nothing is ever unpacked to disk."""

    def __init__(self, content: bytes, name: object, limits: Limits):
        self.name = str(name)
        self.content = content
        if len(content) > limits.packed:
            raise Damaged(f"{name} is larger than the limit of {size_text(limits.packed)}")
        if not content.startswith(b"PK"):
            raise UserError(f"{name} is {'not a craftworld file' if content else 'empty'}")
        # Counted in the raw bytes, because zipfile builds an object for every member.
        if content.count(_DIRECTORY_ENTRY) > 2 * limits.members:
            raise Damaged(f"{name} has more than the limit of {limits.members:,} members")
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(content))
        except _CORRUPT:
            raise Damaged(f"{name} is cut off or corrupt") from None
        self._members: dict[str, zipfile.ZipInfo] = {}
        for member in self._zip.infolist():
            if not (member.filename.endswith("/") and _SAFE_NAME.fullmatch(member.filename[:-1])):
                self._admit(member)
        if len(self._members) > limits.members:
            raise Damaged(f"{name} has more than the limit of {limits.members:,} members")
        if sum(member.file_size for member in self._members.values()) > limits.unpacked:
            raise Damaged(f"{name} unpacks to more than the limit of {size_text(limits.unpacked)}")

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def names(self) -> list[str]:
        """Return the members' names, in their stored order."""
        return list(self._members)

    def read(self, name: str, limit: int) -> bytes:
        """Return the member called `name`, refusing one of more than `limit` bytes."""
        if name not in self._members:
            raise Damaged(f"{self.name} lacks {name}")
        member = self._members[name]
        if member.file_size > limit:
            raise Damaged(f"{self.name}: {name} is larger than its limit of {limit:,} bytes")
        try:
            with self._zip.open(member) as file:
                # With a count, a member that lies about its size is never inflated past it.
                return file.read(member.file_size + 1)
        except _CORRUPT:
            raise Damaged(f"{self.name}: {name} is corrupt") from None

    def _admit(self, member: zipfile.ZipInfo) -> None:
        name = member.orig_filename
        if not _SAFE_NAME.fullmatch(name):
            raise Damaged(f"{self.name} holds the unsafe path {short(name)}")
        if name in self._members:
            raise Damaged(f"{self.name} holds {name} twice")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Damaged(f"{self.name}: {name} must be stored or deflated")
        self._members[name] = member
