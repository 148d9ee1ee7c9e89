"""`craftworld.load_policy`: a trained policy as an object that acts on a batch of observations."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from craftworld.errors import UserError, suggestion
from craftworld.extras import require_extra

if TYPE_CHECKING:
    from craftworld_baselines.rllib.policies.acting import Policy

PRETRAINED = Path(__file__).with_name("pretrained")


def load_policy(name_or_path: str | os.PathLike[str]) -> "Policy":
    """Load a trained policy, which needs torch but not Ray.

    `name_or_path` is a shipped policy's name, such as "ippo-hard", a run's folder or a policy file.
    The prefixes of a team's name, "pretrained:" and "checkpoint:", say which is meant. Without
    one, a string that is a shipped policy's name means that policy.
    """
    path = policy_path(name_or_path)
    require_extra("train", "torch", "safetensors")
    from craftworld_baselines.rllib.policies.acting import Policy

    return Policy.load(path, str(name_or_path))


def policy_path(name_or_path: str | os.PathLike[str]) -> Path:
    """Return the file or folder that `name_or_path` means, as `load_policy` reads it."""
    if isinstance(name_or_path, os.PathLike):
        return Path(name_or_path).expanduser()
    if not isinstance(name_or_path, str) or not name_or_path.removeprefix("checkpoint:"):
        raise UserError(
            f"bad policy {name_or_path!r}: give a shipped policy's name, a run's folder or a file"
        )
    if name_or_path.startswith("pretrained:") or name_or_path in _shipped():
        return pretrained_path(name_or_path.removeprefix("pretrained:"))
    path = Path(name_or_path.removeprefix("checkpoint:")).expanduser()
    if name_or_path == path.stem and not os.path.exists(path):  # noqa: PTH110 (never raises)
        hint = suggestion(name_or_path, _shipped())
        raise UserError(f"{name_or_path!r} is neither a path nor a pretrained policy: {hint}")
    return path


def pretrained_path(name: str) -> Path:
    """Return the file of the shipped policy called `name`."""
    paths = _shipped()
    if name not in paths:
        raise UserError(f"no pretrained policy is named {name!r}: {suggestion(name, paths)}")
    return paths[name]


def _shipped() -> dict[str, Path]:
    return {path.stem: path for path in sorted(PRETRAINED.glob("*.safetensors"))}
