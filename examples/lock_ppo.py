"""PPO in one file, on `training_env`. It invents a code for the rune lock.

    python examples/lock_ppo.py [WORLD_STEPS]

The environment brings the features, the levels and the shaping. The network, which has no memory,
and the losses are this file's. The result is measured at level 5, on other seeds.
"""

import sys

import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical
from torch.nn.functional import cross_entropy, one_hot

import craftworld
from craftworld.networks import TokenSum  # a quicker nn.EmbeddingBag

WORLDS, HORIZON, MINIBATCHES, WIDTH = 256, 16, 8, 64
LEARNING_RATE, GAMMA, GAE_LAMBDA, CLIP, SIGNALLING = 4e-3, 0.95, 0.8, 0.2, 0.2
ACTIONS, RUNES = len(craftworld.ACTIONS), craftworld.ACTIONS.index("rune_sun")


def decide(network: nn.Module, seen: dict):
    """Return the distributions of the action and the signal, the values, and the runes' logits."""
    outputs = network(seen["tokens"])
    actions = outputs[..., :ACTIONS].masked_fill(seen["legal"] == 0, -1e9)
    parts = (
        Categorical(logits=it, validate_args=False) for it in (actions, outputs[..., ACTIONS:-1])
    )
    return *parts, outputs[..., -1], outputs[..., RUNES : RUNES + 4]


def sample(part: Categorical) -> torch.Tensor:
    return (part.logits - (-torch.rand_like(part.logits).log()).log()).argmax(-1)


def tensors(arrays: dict) -> dict:
    return {name: torch.from_numpy(it) for name, it in arrays.items() if name != "observations"}


def loss(network: nn.Module, batch: dict, entropy: float) -> torch.Tensor:
    actions, signals, values, runes = decide(network, batch)
    log_probs = actions.log_prob(batch["action"]) + signals.log_prob(batch["signal"])
    ratio, gains = (log_probs - batch["log_probs"]).exp(), batch["gains"]
    value_loss = (values - batch["values"] - gains).square().mean() / 4
    gains = (gains - gains.mean()) / (gains.std() + 1e-8)
    gain = torch.min(ratio * gains, ratio.clamp(1 - CLIP, 1 + CLIP) * gains).mean()
    total = value_loss - gain - entropy * actions.entropy().mean()

    secrets, told = batch["secrets"].long(), batch["told"].long()
    if told.any() and secrets.any():
        # A speaker's signal should tell its secret, and a listener should know what it was told.
        is_open = secrets.any(1)
        members = one_hot(secrets[is_open].flatten()).T.float()
        members = members[members.any(1)]
        said = members @ signals.probs[is_open].flatten(0, 1) / members.sum(1, keepdim=True)
        speaking = Categorical(said).entropy().mean() - 2 * Categorical(said.mean(0)).entropy()
        total += SIGNALLING * (speaking + cross_entropy(runes[told > 0], told[told > 0] - 1))
    return total


@torch.no_grad()
def success(network: nn.Module, communication: str, worlds: int = 500) -> float:
    """Return the percent won of each world's first episode, with no aids."""
    game = {"drill": "rune_lock", "features": "rich", "communication": communication}
    env = craftworld.training_env(game, worlds)
    seen, playing, won = env.reset(seed=3_000_000_000), np.ones(worlds, bool), 0
    while playing.any():
        actions, signals, *_ = decide(network, tensors(seen))
        seen = env.step(torch.stack([sample(actions), sample(signals)], -1))
        won += seen["rewards"][playing, 0].sum()
        playing &= ~seen["terminated"]
    return 100 * won / worlds


def main(steps: int = 2_500_000) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    env = craftworld.training_env("rune-lock", WORLDS)
    layers = (
        nn.ReLU(),
        nn.Linear(WIDTH, WIDTH),
        nn.ReLU(),
        nn.Linear(WIDTH, sum(env.choice_sizes) + 1),
    )
    network = nn.Sequential(TokenSum(env.vocabulary, WIDTH), *layers)
    optimizer, seen = torch.optim.Adam(network.parameters(), fused=True), tensors(env.reset())

    for progress in np.arange(0, 1, WORLDS * HORIZON / steps):
        played = []
        with torch.no_grad():
            for _ in range(HORIZON):
                actions, signals, values, _ = decide(network, seen)
                action, signal = sample(actions), sample(signals)
                log_probs = actions.log_prob(action) + signals.log_prob(signal)
                after = tensors(env.step(torch.stack([action, signal], -1)))
                chosen = {
                    "action": action,
                    "signal": signal,
                    "log_probs": log_probs,
                    "values": values,
                }
                played.append(
                    seen | chosen | {it: after[it] for it in ("rewards", "terminated", "real")}
                )
                seen = after
            later, gains = decide(network, seen)[2], 0
            for step in reversed(played):
                discount = GAMMA * ~step["terminated"][:, None]  # every end of a drill is final
                error = step["rewards"] + discount * later - step["values"]
                step["gains"] = gains = error + discount * GAE_LAMBDA * gains
                later = step["values"]

        batch = {name: torch.cat([step[name] for step in played]) for name in played[0]}
        real = batch["real"].nonzero()[:, 0]  # the other steps only reset their worlds
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - progress)
        for rows in real[torch.randperm(len(real))].chunk(MINIBATCHES):
            optimizer.zero_grad()
            loss(
                network, {name: it[rows] for name, it in batch.items()}, 0.02 - 0.017 * progress
            ).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
    print(f"Reached level {env.figures()['level/rune_lock']} in {env.steps:,} steps.")
    print(f"Won {success(network, 'full'):.1f}%, and {success(network, 'none'):.1f}% when muted.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
