"""PPO in one file, on the vector environment. It learns to fell the great tree together.

    python examples/drill_ppo.py [WORLD_STEPS]

All seats share one network. The worlds play levels 0 to 5 of the drill side by side, so the easy
ones give the first rewards. The result is measured at level 5, on other seeds.
"""

import sys

import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

import craftworld

GAME = {"drill": "great_tree", "difficulty": "hard", "observation": "dict"}
WORLDS, HORIZON, EPOCHS, MINIBATCHES = 192, 16, 2, 6
LEARNING_RATE, GAMMA, GAE_LAMBDA, CLIP, ENTROPY = 3e-3, 0.95, 0.8, 0.2, 0.01
MOVES = craftworld.ACTIONS.index("interact") + 1  # wait, four directions and interact
REACH = 6  # offsets are cut off here


def features(seen: dict[str, np.ndarray]) -> torch.Tensor:
    """Return one-hot rows: the nearest task, the tiles beside the agent, and its teammates."""
    distance = np.abs(seen["task_south"]) + np.abs(seen["task_east"])
    nearest = np.where(seen["task_kind"] > 0, distance, 99).argmin(1)[:, None]
    south, east, stage, kind = (
        np.take_along_axis(seen[f"task_{part}"], nearest, 1)
        for part in ("south", "east", "stage", "kind")
    )
    tiles = seen["tiles"]
    beside = tiles[:, [3, 5, 4, 4], [5, 5, 6, 4]]
    in_view = seen["teammate_bearing"][:, :2] == craftworld.Bearing.IN_VIEW
    mates_south, mates_east = seen["teammate_south"][:, :2], seen["teammate_east"][:, :2]
    mates_distance = np.abs(south - mates_south) + np.abs(east - mates_east)
    numbers = [
        *(south, east, stage, kind > 0, seen["facing"]),
        beside == tiles[:, 4, 5, None],  # the same ground as underfoot, so it can be walked on
        seen["occupants"][:, [3, 5, 4, 4], [5, 5, 6, 4]] > 0,
        np.sort(np.where(in_view, mates_distance, REACH), 1),
        seen["teammate_bearing"][:, :2] - REACH,
    ]
    places = np.concatenate(numbers, 1, dtype=np.int64).clip(-REACH, REACH) + REACH
    return torch.eye(2 * REACH + 1)[torch.from_numpy(places)].flatten(1)


def decide(network: nn.Module, inputs: torch.Tensor, legal: torch.Tensor):
    """Return the distribution over the legal moves, and the value."""
    outputs = network(inputs)
    logits = outputs[:, :MOVES].masked_fill(~legal, -1e9)
    return Categorical(logits=logits, validate_args=False), outputs[:, MOVES]


def legal_moves(infos: dict) -> torch.Tensor:
    return torch.from_numpy(infos["action_mask"][:, :MOVES] > 0)


@torch.no_grad()
def success(network: nn.Module, episodes: int = 500) -> float:
    """Return the percent won of each world's first episode at level 5."""
    env = craftworld.vector_env(num_worlds=episodes, **GAME)
    seen, infos = env.reset(seed=3_000_000_000)
    playing, won = np.ones(env.num_envs, bool), 0
    while playing.any():
        moves = decide(network, features(seen), legal_moves(infos))[0].sample()
        seen, rewards, terminated, truncated, infos = env.step(moves.numpy())
        won += rewards[playing].sum()  # a win pays 1 to every seat
        playing &= ~(terminated | truncated)
    return 100 * won / env.num_envs


def main(steps: int = 400_000) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    env = craftworld.vector_env(num_worlds=WORLDS, **GAME)
    for level in range(6):
        env.set_drills(range(level, WORLDS, 6), GAME["drill"], level)
    seen, infos = env.reset(seed=0)
    inputs, ended = features(seen), torch.zeros(env.num_envs, dtype=torch.bool)
    network = nn.Sequential(
        nn.Linear(inputs.shape[1], 64),
        nn.ReLU(),
        nn.Linear(64, 64),
        nn.ReLU(),
        nn.Linear(64, MOVES + 1),
    )
    optimizer = torch.optim.Adam(network.parameters())
    print(f"untrained: {success(network):.1f}% won")

    iterations = max(steps // (WORLDS * HORIZON), 1)
    for iteration in range(iterations):
        played, results = [], []
        with torch.no_grad():
            for _ in range(HORIZON):
                legal = legal_moves(infos)
                policy, values = decide(network, inputs, legal)
                moves = policy.sample()
                seen, rewards, terminated, truncated, infos = env.step(moves.numpy())
                # The step after an episode's end only resets its world, and teaches nothing.
                real, ended = ~ended, torch.from_numpy(terminated | truncated)
                played.append((inputs, legal, moves, policy.log_prob(moves), values, real))
                results.append((torch.from_numpy(rewards).float(), ended, values))
                inputs = features(seen)

            advantages, advantage = [], 0
            next_values = decide(network, inputs, legal_moves(infos))[1]
            for rewards, over, values in reversed(results):
                discount = GAMMA * ~over  # running out of time is a loss, so it is final too
                error = rewards + discount * next_values - values
                advantage = error + discount * GAE_LAMBDA * advantage
                advantages.insert(0, advantage)
                next_values = values

        *columns, real = (torch.cat(column) for column in zip(*played, strict=True))
        columns = [column[real] for column in (*columns, torch.cat(advantages))]
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - iteration / iterations)
        for _ in range(EPOCHS):
            for rows in torch.randperm(len(columns[0])).chunk(MINIBATCHES):
                optimizer.zero_grad()
                ppo_loss(network, *(column[rows] for column in columns)).backward()
                nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimizer.step()
    print(f"after {iterations * WORLDS * HORIZON:,} steps: {success(network):.1f}% won")


def ppo_loss(network, inputs, legal, moves, old_log_probs, old_values, advantages) -> torch.Tensor:
    policy, values = decide(network, inputs, legal)
    value_loss = (values - old_values - advantages).square().mean()
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    ratio = (policy.log_prob(moves) - old_log_probs).exp()
    gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages).mean()
    return 0.5 * value_loss - gain - ENTROPY * policy.entropy().mean()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
