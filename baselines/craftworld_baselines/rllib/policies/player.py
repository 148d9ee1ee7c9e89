"""The teams `checkpoint:PATH` and `pretrained:NAME`. They need torch, but not Ray."""

from pathlib import Path

from craftworld.errors import UserError
from craftworld.evaluation.players import Context, Player
from craftworld.extras import require_extra
from craftworld_baselines.rllib.policies.policy import pretrained_path


def checkpoint(argument: str, context: Context) -> Player:
    """Return the player for the run's folder or policy file `argument`. It needs no `context`."""
    if not argument:
        raise UserError("checkpoint needs a run's folder or a policy file, as in checkpoint:runs/a")
    return _player(f"checkpoint:{argument}", Path(argument).expanduser())


def pretrained(argument: str, context: Context) -> Player:
    """Return the player for the shipped policy named `argument`. It needs no `context`."""
    return _player(f"pretrained:{argument}", pretrained_path(argument))


def _player(name: str, path: Path) -> Player:
    require_extra("train", "torch", "safetensors")
    from craftworld_baselines.rllib.policies.agent import PolicyPlayer

    return PolicyPlayer(name, path)
