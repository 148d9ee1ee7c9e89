"""Gradient steps on a fragment, and the optimiser's state as plain arrays."""

import ctypes
import platform
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, distributed
from torch.optim import Optimizer

from craftworld_baselines.rllib.networks.network import Batch, Network, Outputs
from craftworld_baselines.rllib.pool import Pool, shares

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h
ADAM_PARTS = ("step", "exp_avg", "exp_avg_sq")
THREAD_ROWS = 512  # the fewest seats' steps of a minibatch that are worth a thread


def prepare_process() -> None:
    """Leave the sharing of work to our own threads, and tune the memory allocator for training."""
    torch.set_num_threads(1)
    if platform.libc_ver()[0] == "glibc":
        # Keep freed tensors' pages, rather than fault them in again for every minibatch.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 2**25)
        libc.mallopt(M_TRIM_THRESHOLD, 2**29)
        libc.mallopt(M_ARENA_MAX, 1)


def new_optimizer(network: Network) -> Optimizer:
    """Return Adam for `network`."""
    return torch.optim.Adam(list(network.learned().values()), eps=1e-6, fused=True)


def update(
    network: Network, optimizer: Optimizer, batch: Batch, steps: int, pool: Pool
) -> dict[str, Tensor]:
    """Learn from the fragment in `batch`, when `steps` are trained, and return the mean losses.

    It reads nothing back from the network's device, so a GPU is never kept waiting.
    """
    config, worlds = network.config, len(batch["real"])
    progress, rng = config.progress(steps), np.random.default_rng([config.seed, steps])
    optimizer.param_groups[0]["lr"] = config.learning_rate * (1 - progress)
    logged = []
    for epoch in range(config.epochs):
        if epoch:
            order = torch.from_numpy(rng.permutation(worlds)).to(network.device, non_blocking=True)
            batch = {name: column[order] for name, column in batch.items()}
        for share in shares(worlds, config.minibatches):
            optimizer.zero_grad()
            losses = backward(network, _worlds_of(batch, share), progress, pool)
            logged.append(losses | {"gradient_norm": apply_gradients(optimizer, network)})
    names = dict.fromkeys(name for losses in logged for name in losses)
    return {name: torch.stack([it[name] for it in logged if name in it]).mean() for name in names}


def backward(network: Network, batch: Batch, progress: float, pool: Pool) -> dict[str, Tensor]:
    """Leave the gradient of the loss on `batch` in `network`'s parameters, and return the losses.

    On a CPU each thread takes some worlds forward and back. The loss still sees all of them
    together, so the number of threads changes only the rounding.
    """
    worlds, rows = len(batch["real"]), batch["acting"].numel()
    count = min(pool.threads, worlds, rows // THREAD_ROWS) if network.device.type == "cpu" else 1
    if count <= 1:
        losses = network.losses(network(batch), batch, progress)
        losses["loss"].backward()
        return {name: it.detach() for name, it in losses.items()}

    parts = shares(worlds, count)
    pieces = pool.map(lambda share: network(_worlds_of(batch, share)).tensors(), parts)
    whole = {
        name: torch.cat([piece[name].detach() for piece in pieces]).requires_grad_(it.requires_grad)
        for name, it in pieces[0].items()
    }
    losses = network.losses(Outputs.of(whole), batch, progress)
    losses["loss"].backward()
    slopes = {name: it.grad for name, it in whole.items() if it.grad is not None}
    parameters = list(network.learned().values())

    def back(index: int) -> tuple[Tensor | None, ...]:
        outputs = [pieces[index][name] for name in slopes]
        above = [it[parts[index]] for it in slopes.values()]
        return torch.autograd.grad(outputs, parameters, above, allow_unused=True)

    for gradients in pool.map(back, range(count)):
        for parameter, found in zip(parameters, gradients, strict=True):
            if found is not None:
                before = parameter.grad
                parameter.grad = found.contiguous() if before is None else before + found
    return {name: it.detach() for name, it in losses.items()}


def apply_gradients(optimizer: Optimizer, network: Network) -> Tensor:
    """Clip `network`'s gradients, take one step of `optimizer`, and return their norm before."""
    parameters, most = optimizer.param_groups[0]["params"], network.config.max_grad_norm
    for parameter in parameters:
        if parameter.grad is None:  # so that each has a state to store
            parameter.grad = torch.zeros_like(parameter)
        if network.is_shared:
            distributed.all_reduce(parameter.grad.div_(distributed.get_world_size()))
    gradients = [it.grad for it in parameters]
    norm = torch.stack([it.flatten() @ it.flatten() for it in gradients]).sum().sqrt()
    if not norm.is_cpu or norm > most:  # most steps need no clipping, but to ask a GPU is to wait
        torch._foreach_mul_(gradients, (most / norm).clamp(max=1))
    # Adam's moments for rare tokens decay into denormal numbers, which many CPUs are slow with.
    torch.set_flush_denormal(True)
    try:
        optimizer.step()
    finally:
        torch.set_flush_denormal(False)
    return norm


def _worlds_of(batch: Batch, share: slice) -> Batch:
    return {name: column[share] for name, column in batch.items()}


def optimizer_arrays(optimizer: Optimizer, network: Network) -> dict[str, np.ndarray]:
    """Return the state of `optimizer`, named after the parameters of `network`."""
    return {
        f"{part}/{name}": optimizer.state[parameter][part].cpu().numpy().copy()
        for name, parameter in network.learned().items()
        for part in ADAM_PARTS
    }


def load_optimizer(
    optimizer: Optimizer, network: Network, arrays: Mapping[str, np.ndarray]
) -> None:
    """Put `arrays`, as `optimizer_arrays` returns them, into `network`'s `optimizer`."""
    state = {
        index: {part: torch.tensor(arrays[f"{part}/{name}"]) for part in ADAM_PARTS}
        for index, name in enumerate(network.learned())
    }
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
