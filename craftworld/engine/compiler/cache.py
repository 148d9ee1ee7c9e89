"""Where compiled code is kept, under a key that covers every engine and rules source."""

import contextlib
import functools
import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching

_PACKAGE = Path(__file__).parents[2]


def cache_folder() -> Path:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen, "craftworld")
    home = os.path.expanduser("~")  # noqa: PTH111 (Path.home raises for a user with no home)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path(home, ".cache"), "craftworld")


@functools.cache
def _source_key(own_file: str) -> str:
    """Hash all that a kernel can depend on. numba itself notices only the entry's own file."""
    sources = [*_PACKAGE.glob("engine/**/*.py"), *_PACKAGE.glob("rules/*.py")]
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for path in [*sorted(sources), _PACKAGE / "settings.py", Path(own_file)]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


class _Locator(caching._CacheLocator):
    def __init__(self, source: str) -> None:
        self._py_file = source

    @classmethod
    def from_function(cls, function: Callable[..., Any], source: str) -> "_Locator":
        return cls(source)

    def get_cache_path(self) -> str:
        return str(cache_folder() / self.get_source_stamp())

    def get_source_stamp(self) -> str:
        return _source_key(self._py_file)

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
        try:
            super().save_overload(signature, compiled)
        except Exception:
            if self._notice:
                print(
                    f"craftworld: cannot write to {cache_folder()}, so each run compiles anew; "
                    "set NUMBA_CACHE_DIR to a writable folder",
                    file=sys.stderr,
                )
