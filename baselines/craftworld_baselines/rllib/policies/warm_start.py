"""Beginning a run with the weights of a shipped policy."""

import torch

from craftworld.errors import UserError
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.features.tokens import SETS
from craftworld_baselines.rllib.networks.network import Network
from craftworld_baselines.rllib.policies.policy import pretrained_path
from craftworld_baselines.rllib.policies.snapshot import Stage, load_header, load_snapshot

TABLE = "trunk.embedding.table"


def inherited_stages(config: TrainConfig) -> tuple[Stage, ...]:
    """Return the training behind `config`'s warm start, or raise if that policy does not suit."""
    if not config.warm_start:
        return ()
    header = load_header(pretrained_path(config.warm_start))
    theirs, ours = header.recipe.every_setting(), config.every_setting()
    differing = [
        name
        for name in ("view", "cell", "width", "layer_norm", "signals")
        if theirs[name] != ours[name]
    ]
    if SETS.index(theirs["features"]) > SETS.index(config.features):
        differing.append("features")
    if differing:
        wanted = ", ".join(f"{name} {theirs[name]!r}" for name in differing)
        raise UserError(f"warm_start {config.warm_start!r} needs {wanted}")
    last = Stage(
        steps=header.all_steps, recipe=header.recipe, rules_fingerprint=header.rules_fingerprint
    )
    return *header.inherited, *header.earlier, last


@torch.no_grad()
def warm_start(network: Network) -> None:
    """Copy into `network` each layer of its config's warm start that has the same name and shape.

    Tokens that the policy never saw begin with no effect.
    """
    config, ours = network.config, network.state_dict()
    inherited_stages(config)
    theirs = load_snapshot(pretrained_path(config.warm_start)).network.state_dict()
    if TABLE not in ours or TABLE not in theirs:
        raise UserError("warm_start needs networks that keep one Trunk, as `self.trunk`")
    table = theirs.pop(TABLE)
    ours[TABLE].zero_()[: len(table)].copy_(table)
    for name, weights in theirs.items():
        if name in ours and ours[name].shape == weights.shape:
            ours[name].copy_(weights)
