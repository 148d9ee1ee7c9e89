"""Catches the faults in a user's network that would train, and quietly give a wrong result."""

import copy
from typing import Any

import numpy as np
import torch

import craftworld
from craftworld.errors import UserError
from craftworld_baselines.rllib.learning.rollout import EVALUATION_SEED, Lane, new_env
from craftworld_baselines.rllib.networks.network import INPUTS, Network

_WORLDS, _STEPS = 3, 6


def check_network(untrained: Network) -> None:
    """Refuse a network that would choose otherwise in play than in training."""
    network, name = copy.deepcopy(untrained), type(untrained).__name__
    noise = torch.Generator().manual_seed(0)
    for parameter in network.learned().values():  # or a layer that starts at 0 would hide a fault
        parameter.data += 0.05 * torch.randn(parameter.shape, generator=noise)
    plain = network.config.unaided(max_steps=_STEPS // 2)
    env = new_env(plain, network, craftworld.vector_env, np.arange(_WORLDS))
    lane, before = Lane(env, network, EVALUATION_SEED, _STEPS), _state(network)
    blank = lane.memory.clone()
    played = lane.play(progress=0)
    if _state(network) != before:
        raise UserError(
            f"{name} changes itself as it runs, which threads and saved files cannot follow: keep "
            "what it remembers in `memory`, and return what a loss needs in `Outputs.extras`"
        )
    seen = {it: played[it][:, :-1] for it in INPUTS if it in played}
    with torch.inference_mode():
        whole = network(seen | {"memory": blank})
        if any(it.shape[:1] != (_WORLDS,) for it in whole.extras.values()):
            raise UserError(f"each of {name}'s extras must begin with the axis of the worlds")
        for world, seat in np.ndindex(_WORLDS, env.num_seats):
            for step in range(_STEPS):
                # As in play: one seat and one step, and a new memory for a new episode
                if seen["first"][world, step]:
                    memory = blank[:1, :1]
                own = {
                    it: seen[it][world, step, seat][None, None, None]
                    for it in seen
                    if it != "first"
                }
                alone = network(own | {"first": torch.zeros(1, 1).bool(), "memory": memory})
                memory = alone.memory
                for one, among in zip(alone[:2], whole[:2], strict=True):
                    if not torch.allclose(one[0, 0, 0], among[world, step, seat], 1e-3, 1e-3):
                        raise UserError(
                            f"{name} chooses otherwise for one seat alone, step by step, which is "
                            "how it will be scored. Its moves may read no other seat or world, "
                            "nothing random and no later step, and `first` must wipe its memory"
                        )


def _state(network: Network) -> list[Any]:
    held = [{name: id(it) for name, it in vars(each).items()} for each in network.modules()]
    return [held, [it.tolist() for it in network.buffers()]]
