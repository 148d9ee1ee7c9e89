"""A hash of what an agent's source file cannot vouch for, so that a resumed run notices an edit.

That is the code of a class or function that has no file, as in a notebook, with the globals that
it names; the values that a class, a closure, a `functools.partial` or an instance holds; and the
global numbers and strings that a function in a user's file reads.
"""

import dis
import functools
import hashlib
import inspect
import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, PurePath, np.generic)
_SETTING = (bool, int, float, str, PurePath, np.generic)
_READS = ("LOAD_GLOBAL", "LOAD_NAME")
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_MAX_DEPTH = 40
# What Python and pickle add to a class, which says nothing about how it plays
_BOOKKEEPING = frozenset(("__doc__", "__firstlineno__", "__slotnames__", "__dict__", "__weakref__"))


def fingerprint(factory: object) -> str:
    """Return a hash of `factory` that is the same in any process that defines it alike."""
    digest = hashlib.sha256()
    for piece in _describe(factory, {}, 0):
        content = piece.encode(errors="replace") if isinstance(piece, str) else piece
        digest.update(len(content).to_bytes(8) + content)
    return digest.hexdigest()[:32]


def imported_definitions(factories: list[Any]) -> list[Any]:
    """Return the classes and functions behind `factories` that another process imports afresh.

    What this process has assigned to them, or to their globals, does not reach that one.
    """
    seen: dict[int, Any] = {}
    for _ in _describe(factories, seen, 0):
        pass
    return [
        it
        for it in seen.values()
        if (isinstance(it, type) or (isinstance(it, FunctionType) and not _is_installed(it)))
        and it.__module__ != "__main__"
        and "<" not in it.__qualname__
        and _file_of(it) not in ("", _LIBRARIES[0])
    ]


def _describe(value: Any, seen: dict[int, Any], depth: int) -> Iterator[str | bytes]:
    if isinstance(value, _PLAIN):
        yield repr(value)
    elif isinstance(value, ModuleType):
        yield value.__name__
    elif isinstance(value, set | frozenset):  # whose order differs between processes
        yield from sorted(repr(it) if isinstance(it, _PLAIN) else "?" for it in value)
    elif hasattr(type(value), "detach") and hasattr(value, "cpu"):  # a tensor; files detach too
        yield from _describe(value.detach().cpu().double().numpy(), seen, depth)
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield from (f"{value.dtype} {value.shape}", value.tobytes())
    elif depth < _MAX_DEPTH and (isinstance(value, tuple) or id(value) not in seen):
        seen[id(value)] = value  # kept alive, so that its id is not used again
        yield getattr(value, "__qualname__", "") if inspect.isroutine(value) else ""
        yield value.__qualname__ if isinstance(value, type) else type(value).__qualname__
        for part in _parts(value):
            yield from _describe(part, seen, depth + 1)


def _parts(value: Any) -> list[Any]:
    """Return what decides how `value` behaves, apart from code in a file."""
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, CodeType):
        return [value.co_code, value.co_names, value.co_consts]
    if isinstance(value, FunctionType):
        return _function_parts(value)
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, type):
        return [value.__bases__, _watched(_class_attributes(value))]
    if callable(getattr(type(value), "state_dict", None)):  # a torch module
        return [type(value), value.state_dict()]
    if _file_of(type(value)).startswith(_LIBRARIES) and not _holds_values(value):
        # A library's object, such as a client or a lock, holds what differs between equal runs.
        return [getattr(value, "__dict__", {}).get("__wrapped__")]
    return [type(value), getattr(value, "__dict__", None)]


def _class_attributes(kind: type) -> dict[str, Any]:
    own = {name: it for name, it in vars(kind).items() if name not in _BOOKKEEPING}
    if "<locals>" in kind.__qualname__ or not _file_of(kind):
        return own
    if _is_installed(kind):  # only what looks like a setting, as the rest is the library's own
        return {
            name: it for name, it in own.items() if name[:1] != "_" and isinstance(it, _SETTING)
        }
    return {name: it for name, it in own.items() if name[:2] != "__" or inspect.isfunction(it)}


def _watched(values: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Leave out data that is named as a cache, which may be full or empty in equal runs."""
    return [
        (name, it)
        for name, it in values.items()
        if "cache" not in name.lower() or inspect.isroutine(it)
    ]


def _is_installed(definition: Any) -> bool:
    package = (definition.__module__ or "").partition(".")[0]
    return package == "craftworld" or _file_of(definition).startswith(_LIBRARIES)


def _holds_values(value: object) -> bool:
    kind = type(value)
    return kind is SimpleNamespace or kind.__module__.startswith(("argparse", "craftworld"))


def _function_parts(function: FunctionType) -> list[Any]:
    parts: list[Any] = [function.__defaults__, function.__kwdefaults__]
    for cell in function.__closure__ or ():
        try:
            parts.append(cell.cell_contents)
        except ValueError:  # a variable that has no value yet
            parts.append(None)
    if _is_installed(function):
        return parts
    names = sorted(_names(function.__code__) & function.__globals__.keys())
    named = _watched({name: function.__globals__[name] for name in names})
    if not _file_of(function):
        return [*parts, function.__code__, named]
    # Functions and classes lead to more settings.
    return [*parts, [it for it in named if isinstance(it[1], (*_SETTING, FunctionType, type))]]


def _names(code: CodeType) -> set[str]:
    """Return the names of the globals that `code` reads."""
    read = {it.argval for it in dis.get_instructions(code) if it.opname in _READS}
    inner = (_names(it) for it in code.co_consts if isinstance(it, CodeType))
    return read.union(*inner)


def _file_of(definition: Any) -> str:
    """Return the file of the module that defines a class or function, or "" if there is none."""
    module = getattr(definition, "__module__", None) or ""
    if module.partition(".")[0] in sys.stdlib_module_names:
        return _LIBRARIES[0]
    path = getattr(sys.modules.get(module), "__file__", None)
    return os.fspath(path) if path and Path(path).is_file() else ""
