"""Which network a run trains: its algorithm's, or one that the user names."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from craftworld.errors import UserError, short, suggestion
from craftworld.evaluation.teams.own_agent import import_object, looks_importable
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.networks.hypermarl import HyperMarl
from craftworld_baselines.rllib.networks.ippo import Ippo, IppoPerRole
from craftworld_baselines.rllib.networks.mappo import Mappo
from craftworld_baselines.rllib.networks.network import Network
from craftworld_baselines.rllib.networks.pqn_vdn import PqnVdn

NETWORKS = {"ippo": Ippo, "mappo": Mappo, "hypermarl": HyperMarl, "pqn-vdn": PqnVdn}
Classes = Sequence[type[Network]]  # the user's own, which files know only by name


def new_network(config: TrainConfig, own: Classes = ()) -> Network:
    """Return an untrained network, whose weights depend on `config` alone."""
    kind: Any = IppoPerRole if config.per_role else NETWORKS[config.algorithm]
    if config.network:
        kind = next((it for it in own if it.__name__ == config.network), None)
        if kind is None:
            raise _needs_code(config.network)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.seed)
        return kind(config)


def own_classes(named: Any) -> Classes:
    """Return the networks that are `named`: a class or FILE.py:CLASS, a list of those, or None."""
    classes = []
    for it in named if isinstance(named, list | tuple) else filter(None, [named]):
        if isinstance(it, str) and not looks_importable(it):
            raise _needs_code(it)
        kind = import_object(it) if isinstance(it, str) else it
        if not (isinstance(kind, type) and issubclass(kind, Network)):
            raise UserError(f"{short(it)} is no network: subclass craftworld.networks.Ippo")
        classes.append(kind)
    return classes


def with_own_network(values: Mapping[str, Any]) -> tuple[dict[str, Any], Classes]:
    """Return a run's settings, with its `network` by name and fully set, and that class."""
    if not (own := own_classes(values.get("network"))):
        return dict(values), ()
    kind, given = own[0], values.get("network_settings", {})
    if not isinstance(given, Mapping):
        raise UserError("bad network_settings: give a table of names and values")
    is_q = values.get("algorithm") == "pqn-vdn"
    if issubclass(kind, Ippo if is_q else PqnVdn):
        raise UserError(f"{kind.__name__} is for {'a PPO algorithm' if is_q else 'pqn-vdn'}")
    settings = dict(kind.defaults)
    for name, value in given.items():
        if name not in settings:
            remedy = suggestion(name, settings) if settings else "add it to its `defaults`"
            raise UserError(f"{kind.__name__} has no setting {name!r}: {remedy}")
        wanted = type(settings[name])
        if type(value) is not wanted and (type(value), wanted) != (int, float):
            raise UserError(f"bad {name} {short(value)}: it should be like {settings[name]!r}")
        settings[name] = wanted(value)
    return {**values, "network": kind.__name__, "network_settings": settings}, own


def _needs_code(name: str) -> UserError:
    return UserError(
        f"the network {name} is not craftworld's own, so name its code: "
        f"--network FILE.py:{name}, or network={name} in Python"
    )
