"""Keeps two runs out of one folder, also on a cluster's file system that has no locks."""

import errno
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock, SoftFileLease

LEASE_SECONDS = 15  # without a sign of life, after which a dead job's claim is taken over
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_leased: set[Path] = set()


def locked(folder: Path) -> ExitStack:
    """Lock `folder` until the result is closed, or raise filelock's Timeout if another run has."""
    held = ExitStack()
    try:
        held.enter_context(FileLock(folder / ".lock", blocking=False, fallback_to_soft=False))
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        if not _leased.intersection(folder.parents):  # or each arm of a dead run would be awaited
            lease = SoftFileLease(folder / ".lease", lease_duration=LEASE_SECONDS)
            held.enter_context(lease.acquire(timeout=1.5 * LEASE_SECONDS))
            _leased.add(folder)
            held.callback(_leased.discard, folder)
    return held
