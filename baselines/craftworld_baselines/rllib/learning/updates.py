"""The gradient step, and the optimiser's state as plain arrays."""

import ctypes
import platform
from collections.abc import Mapping

import numpy as np
import torch
from torch.optim import Optimizer

from craftworld.errors import UserError
from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.networks.network import Network

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
ADAM_PARTS = ("step", "exp_avg", "exp_avg_sq")


def prepare_process(threads: int) -> None:
    """Give torch this many `threads`, and tune the memory allocator for training."""
    torch.set_num_threads(threads)
    if platform.libc_ver()[0] == "glibc":
        # Keep freed tensors' pages, rather than fault them in again for every minibatch.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 2**25)
        libc.mallopt(M_TRIM_THRESHOLD, 2**29)


def new_optimizer(network: Network) -> Optimizer:
    """Return Adam for `network`. `set_learning_rate` must follow."""
    return torch.optim.Adam(network.parameters(), eps=1e-6, fused=True)


def set_learning_rate(optimizer: Optimizer, config: TrainConfig, steps: int) -> None:
    """Give `optimizer` the rate that `config`'s schedule has after `steps` world steps."""
    optimizer.param_groups[0]["lr"] = config.learning_rate * (1 - config.progress(steps))


def apply_gradients(optimizer: Optimizer, network: Network) -> None:
    """Clip `network`'s gradients, and take one step of `optimizer`."""
    parameters = optimizer.param_groups[0]["params"]
    gradients = [it.grad.flatten() for it in parameters if it.grad is not None]
    norm = torch.stack([it @ it for it in gradients]).sum().sqrt()  # quicker than torch's own norm
    if not norm.isfinite():
        raise UserError("training diverged: start again with a lower learning_rate")
    if norm > 0.99 * network.config.max_grad_norm:  # most steps need no clipping
        torch.nn.utils.clip_grad_norm_(parameters, network.config.max_grad_norm, foreach=True)
    # Adam's moments for rare tokens decay into denormal numbers, which many CPUs are slow with.
    torch.set_flush_denormal(True)
    try:
        optimizer.step()
    finally:
        torch.set_flush_denormal(False)


def optimizer_arrays(optimizer: Optimizer, network: Network) -> dict[str, np.ndarray]:
    """Return the state of `optimizer`, named after the parameters of `network`."""
    return {
        f"{part}/{name}": optimizer.state[parameter][part].cpu().numpy().copy()
        for name, parameter in network.named_parameters()
        for part in ADAM_PARTS
    }


def load_optimizer(
    optimizer: Optimizer, network: Network, arrays: Mapping[str, np.ndarray]
) -> None:
    """Put `arrays`, as `optimizer_arrays` returns them, into `network`'s `optimizer`."""
    state = {
        index: {part: torch.tensor(arrays[f"{part}/{name}"]) for part in ADAM_PARTS}
        for index, (name, _) in enumerate(network.named_parameters())
    }
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
