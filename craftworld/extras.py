"""Code that may be missing or broken: optional dependencies and plug-ins."""

from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from typing import Any

from craftworld.errors import UserError


def require_extra(extra: str, *modules: str) -> None:
    """Refuse unless all of `modules`, which the extra installs, can be imported."""
    for module in modules:
        if find_spec(module) is None:
            raise UserError(f"this needs {module}: run `pip install 'craftworld[{extra}]'`")


def load_plugin(entry: EntryPoint) -> Any:
    """Return what the entry point `entry` names, or say in one line why it cannot be loaded."""
    try:
        return entry.load()
    except Exception as error:
        raise UserError(
            f"cannot load {entry.name!r} from {entry.module} ({type(error).__name__}: {error}): "
            "install its package again"
        ) from error


def from_trainer(name: str) -> Any:
    """Return what the baselines offer under this `name`. The core may not import them."""
    return entry_points(group="craftworld.rllib")[name].load()
