"""The teams `checkpoint:PATH` and `pretrained:NAME`. They need torch, but not Ray."""

from pathlib import Path

from craftworld.errors import UserError, suggestion
from craftworld.evaluation.players import Context, Player
from craftworld.extras import require_extra

PRETRAINED = Path(__file__).with_name("pretrained")


def checkpoint(argument: str, context: Context) -> Player:
    if not argument:
        raise UserError("checkpoint needs a run's folder or a policy file, as in checkpoint:runs/a")
    return _player(f"checkpoint:{argument}", Path(argument).expanduser())


def pretrained(argument: str, context: Context) -> Player:
    return _player(f"pretrained:{argument}", pretrained_path(argument))


def pretrained_path(name: str) -> Path:
    paths = {path.stem: path for path in sorted(PRETRAINED.glob("*.safetensors"))}
    if name not in paths:
        raise UserError(f"no pretrained policy is named {name!r}: {suggestion(name, paths)}")
    return paths[name]


def _player(name: str, path: Path) -> Player:
    require_extra("train", "torch", "safetensors")
    from craftworld_baselines.rllib.policies.agent import PolicyPlayer

    return PolicyPlayer(name, path)
