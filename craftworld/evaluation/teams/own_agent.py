"""A user's own agent, named as `file.py:factory` or `package.module:factory`."""

import contextlib
import hashlib
import importlib
import inspect
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from craftworld.errors import UserError, suggestion
from craftworld.evaluation.players import FactoryPlayer, Player
from craftworld.evaluation.teams.guards import refusing_exit
from craftworld.evaluation.teams.policies import BatchPolicyPlayer, is_batch_policy
from craftworld.replay.record import SOURCE


def looks_importable(name: str) -> bool:
    """Whether `name` has the form of `file.py:name` or `package.module:name`."""
    return name.endswith(".py") or bool(re.fullmatch(r"(.+\.py|\w+(\.\w+)*):\w+", name))


def import_player(name: str) -> Player:
    """Return the player of the agent or policy that `name` points at."""
    module, found = _find(name)
    return factory_player(found, name, module)


def import_object(name: str) -> Any:
    """Return what `file.py:name` or `package.module:name` points at."""
    return _find(name)[1]


def _find(name: str) -> tuple[ModuleType, Any]:
    if name.endswith(".py"):
        raise UserError(f"name the class or function too, as in {name}:MyAgent")
    source, _, attribute = name.rpartition(":")
    module = _import(source)
    if not hasattr(module, attribute):
        offered = [key for key, value in vars(module).items() if callable(value)]
        remedy = suggestion(attribute, offered) if offered else "define it there"
        raise UserError(f"{source} has no {attribute!r}: {remedy}")
    return module, getattr(module, attribute)


def factory_player(
    factory: Any, name: str | None = None, module: ModuleType | None = None
) -> Player:
    """Return the player of a user's class, function or batched policy, or their own Player.

    `name` is what results call it, and `module` is the one that it was named in.
    """
    if isinstance(factory, Player):
        return factory
    name = name or getattr(factory, "__name__", type(factory).__name__)
    if is_batch_policy(factory):
        with refusing_exit(name):
            details = source_hash(module, factory, type(factory))
            return BatchPolicyPlayer(name, factory, details)
    try:
        inspect.signature(factory).bind("seat", "settings", "rng")
    except (TypeError, ValueError):
        raise UserError(f"{name} must be callable as {name}(seat, settings, rng)") from None
    briefing = getattr(factory, "briefing", "")
    return FactoryPlayer(name, factory, briefing=briefing, details=source_hash(module, factory))


def source_hash(*parts: Any) -> dict[str, str]:
    """Hash the files that define `parts`, so that a resumed run cannot mix two versions."""
    sources = {}
    for part in parts:
        with contextlib.suppress(TypeError, OSError):  # a notebook's class has no file
            path = Path(inspect.getfile(part))
            sources[path] = path.read_bytes()
    digest = hashlib.sha256(b"".join(sources.values())).hexdigest()
    return {SOURCE: digest} if sources else {}


def _import(source: str) -> ModuleType:
    return _import_file(Path(source)) if source.endswith(".py") else _import_module(source)


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise UserError(f"there is no file {path}")
    path = path.resolve()
    source = path.read_bytes()
    name = "craftworld_agent_" + hashlib.sha256(bytes(path) + source).hexdigest()[:16]
    if name in sys.modules:
        return sys.modules[name]
    _search_also(path.parent)
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    try:
        exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise _failed_to_load(path, error) from error
    return module


def _import_module(name: str) -> ModuleType:
    _search_also(Path.cwd())
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise UserError(
            f"cannot load {name!r}, as there is no module {error.name!r}: "
            "check the team's spelling, or install the module"
        ) from None
    except (Exception, SystemExit) as error:
        raise _failed_to_load(name, error) from error


def _failed_to_load(source: object, error: BaseException) -> UserError:
    place = traceback.extract_tb(error.__traceback__)[-1]
    # A syntax error's own text says where it is.
    where = "" if isinstance(error, SyntaxError) else f" ({place.filename}, line {place.lineno})"
    return UserError(f"cannot load {source}: {type(error).__name__}: {error}{where}")


def _search_also(folder: Path) -> None:
    """Let the agent import its neighbours, as it could when run as a script."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
