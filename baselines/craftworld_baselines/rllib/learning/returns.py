"""Credit assignment over a fragment of experience."""

import numpy as np


def advantages(
    rewards: np.ndarray,
    values: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    gamma: float,
    td_lambda: float,
) -> np.ndarray:
    """Return generalised advantages; adding `values` to them gives λ-returns.

    `rewards` is [worlds, time, seats], the two flags are [worlds, time], and `values` has one
    more step than `rewards`. With next-step autoreset, the value after an episode's last step is
    that of its final observation: a time limit bootstraps from it, and a real end does not.
    """
    discount = np.float32(gamma) * ~terminated[..., None]
    carry = discount * np.float32(td_lambda) * ~truncated[..., None]
    result = rewards + discount * values[:, 1:] - values[:, :-1]
    for step in reversed(range(rewards.shape[1] - 1)):
        result[:, step] += carry[:, step] * result[:, step + 1]
    return result
