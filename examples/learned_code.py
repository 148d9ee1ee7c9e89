"""Print the code that a policy has learned: the signals that it sends for each secret.

    python examples/learned_code.py POLICY

POLICY is a run's folder, a policy file or a shipped policy's name. It plays the rune lock on hard,
with and without the channel, in worlds outside the protocol.
"""

import sys

import numpy as np

import craftworld

WORLDS, FIRST_SEED = 1000, 4_000_000_000
SECRETS = ["none", *(name.removeprefix("rune_") for name in craftworld.ACTIONS if "rune_" in name)]


def play(policy, communication: str) -> tuple[float, np.ndarray]:
    """Return the percent won, and counts of secret against signal while an attempt is open."""
    env = craftworld.vector_env(
        num_worlds=WORLDS,
        observation="bytes",
        drill="rune_lock",
        difficulty="hard",
        communication=communication,
        signals=policy.signals,
    )
    observations, _ = env.reset(seed=FIRST_SEED)
    memory, rng = policy.initial_memory(env.num_envs), np.random.default_rng(0)
    counts = np.zeros((len(SECRETS), policy.signals))
    playing, won = np.ones(env.num_envs, bool), 0
    while playing.any():  # only each world's first episode counts, so memory needs no wiping
        secrets = craftworld.unpack(observations)["secret"]
        moves, memory = policy.act(observations, memory, rng)
        counted = playing & secrets.reshape(WORLDS, -1).any(1).repeat(3)
        np.add.at(counts, (secrets[counted], moves[counted, 1]), 1)
        observations, rewards, terminated, truncated, _ = env.step(moves)
        won += rewards[playing].sum()  # a win pays 1 to every seat
        playing &= ~(terminated | truncated)
    return 100 * won / env.num_envs, counts


def main(source: str) -> None:
    policy = craftworld.load_policy(source)
    (won, counts), (muted, _) = play(policy, "full"), play(policy, "none")
    print(f"Won {won:.1f}% of {WORLDS} rune locks, and {muted:.1f}% when muted.\n")
    print("| Secret |", " | ".join(map(str, range(policy.signals))), "|")
    print("|---" * (policy.signals + 1) + "|")
    for secret, row in zip(SECRETS, counts, strict=True):
        percent = (100 * row / max(row.sum(), 1)).round().astype(int)
        print(f"| {secret} |", " | ".join(str(it or "") for it in percent), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
