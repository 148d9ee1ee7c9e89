"""Where compiled code is kept, under a key that covers the processor and the sources."""

import contextlib
import functools
import hashlib
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from numba.core.registry import cpu_target
from platformdirs import user_cache_path

_IMPORT = re.compile(r"^from (craftworld[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def cache_folder() -> Path:
    """Return the folder that holds all of craftworld's compiled code."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen, "craftworld")
    return user_cache_path("craftworld")


@functools.cache
def _cache_key(own_file: str) -> str:
    """Hash all that an entry's machine code depends on. numba itself notices only its own file.

    Each processor gets a folder of its own, as numba's files within one are named by a count, and
    machines that share a home folder could overwrite each other's.
    """
    processor = cpu_target.target_context.codegen().magic_tuple()
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK} {processor}".encode())
    for source in sorted(map(_source, _with_imports(own_file))):
        digest.update(source.encode())
    return digest.hexdigest()[:16]


def _with_imports(own_file: str) -> set[str]:
    """Return a file, and all craftworld sources that it imports at any depth."""
    files, unread = set(), {own_file}
    while unread:
        files.add(file := unread.pop())
        for package, names in _IMPORT.findall(_source(file)):
            modules = package, *(f"{package}.{name}" for name in re.findall(r"\w+", names))
            unread |= {getattr(sys.modules.get(name), "__file__", file) for name in modules} - files
    return files


@functools.cache
def _source(file: str) -> str:
    return Path(file).read_text("utf-8")


class _Locator(caching._CacheLocator):
    def __init__(self, source: str) -> None:
        self._py_file = source

    @classmethod
    def from_function(cls, function: Callable[..., Any], source: str) -> "_Locator":
        return cls(source)

    def get_cache_path(self) -> str:
        return str(cache_folder() / self.get_source_stamp())

    def get_source_stamp(self) -> str:
        return _cache_key(self._py_file)

    def get_disambiguator(self) -> str:
        return "entry"


class _Store(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class Cache(caching.FunctionCache):
    """A cache whose faults cost only a compilation."""

    _impl_class = _Store

    def __init__(self, function: Callable[..., Any], notice: str) -> None:
        super().__init__(function)
        self._notice = notice

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the code kept for `signature` in numba's `context`, or None if there is none."""
        try:
            compiled = super().load_overload(signature, context)
        except Exception:
            compiled = None
            with contextlib.suppress(OSError):
                self.flush()  # a damaged index would refuse the new entry
        if compiled is None and self._notice:
            print(f"craftworld: {self._notice}", file=sys.stderr, flush=True)
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Keep the code that was `compiled` for `signature`, if the folder can be written."""
        try:
            super().save_overload(signature, compiled)
        except Exception:
            if self._notice:
                print(
                    f"craftworld: cannot write to {cache_folder()}, so each run compiles anew; "
                    "set NUMBA_CACHE_DIR to a writable folder",
                    file=sys.stderr,
                )
