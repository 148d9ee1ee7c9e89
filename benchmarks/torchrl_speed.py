"""World steps that TorchRL's collector takes in a CPU-second: batched, and through PettingZoo.

    python benchmarks/torchrl_speed.py [--worlds 256] [--rounds 5]

Both play the ordinary game on hard, with one layer that chooses among the legal moves.
"""

import argparse
import statistics
import time

import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import MarlGroupMapType, PettingZooWrapper

import craftworld
from craftworld.networks import TokenSum

ACTIONS, SIGNALS = len(craftworld.ACTIONS), 16


class Chooser(torch.nn.Module):
    def __init__(self, layer: torch.nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, seen: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        logits = self.layer(seen)
        logits = logits - (-torch.rand_like(logits).log()).log()
        action = logits[..., :ACTIONS].masked_fill(~mask[..., ::SIGNALS], -1e9).argmax(-1)
        return action * SIGNALS + logits[..., ACTIONS:].argmax(-1)


def batches(env, layer: torch.nn.Module, key: str, steps: int):
    inputs = [("agents", key), ("agents", "action_mask")]
    policy = TensorDictModule(Chooser(layer), inputs, [env.action_key])
    return iter(
        Collector(env, policy, frames_per_batch=steps, auto_register_policy_transforms=False)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--worlds", type=int, default=256)
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    torch.set_num_threads(1)
    game = craftworld.parallel_env(difficulty="hard", action="joint")
    single = PettingZooWrapper(game, group_map=MarlGroupMapType.ALL_IN_ONE_GROUP, seed=0)
    floats = torch.nn.Linear(game.observation_space("agent_0").shape[0], ACTIONS + SIGNALS)
    batched = craftworld.torchrl_env(num_worlds=given.worlds, difficulty="hard")
    tokens = TokenSum(batched.training_env.vocabulary, ACTIONS + SIGNALS)
    routes = {
        "parallel_env": batches(single, floats, "observation", 256),
        "torchrl_env": batches(batched, tokens, "tokens", 64 * given.worlds),
    }
    rates = {name: [] for name in routes}
    for _ in range(given.rounds + 1):
        for name, route in routes.items():
            start, steps = time.process_time(), next(route).numel()
            rates[name].append(steps / (time.process_time() - start))
    slow, fast = (statistics.median(it[1:]) for it in rates.values())  # the first compiles
    print(f"parallel_env {slow:,.0f}, torchrl_env {fast:,.0f}: {fast / slow:.0f} times as many")


if __name__ == "__main__":
    main()
