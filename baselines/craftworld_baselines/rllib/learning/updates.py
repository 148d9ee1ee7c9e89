"""Gradient steps on a fragment, and the optimiser's state as plain arrays."""

import ctypes
import functools
import platform
from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor, distributed
from torch.optim import Optimizer

from craftworld_baselines.rllib.learning.graphs import Graphs
from craftworld_baselines.rllib.networks.network import Batch, Network, Outputs
from craftworld_baselines.rllib.pool import Pool, shares

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h
ADAM_PARTS = ("step", "exp_avg", "exp_avg_sq")
THREAD_ROWS = 512  # the fewest seats' steps of a minibatch that are worth a thread


def prepare_process() -> None:
    """Leave the sharing of work to our own threads, and tune the memory allocator for training."""
    torch.set_num_threads(1)
    torch.backends.cuda.matmul.allow_tf32 = True  # products on a GPU keep about three digits
    if platform.libc_ver()[0] == "glibc":
        # Keep freed tensors' pages, rather than fault them in again for every minibatch.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 2**25)
        libc.mallopt(M_TRIM_THRESHOLD, 2**29)
        libc.mallopt(M_ARENA_MAX, 1)


def new_optimizer(network: Network) -> Optimizer:
    """Return Adam for `network`."""
    return torch.optim.Adam(list(network.learned().values()), eps=1e-6, fused=True)


class Updater:
    """Trains `network` with `optimizer`, and the threads of `pool` if that is on a CPU."""

    def __init__(self, network: Network, optimizer: Optimizer, pool: Pool) -> None:
        self.network, self.optimizer, self.pool = network, optimizer, pool
        self._graphs = Graphs(network)
        self._losses = self._graphs.compiled(_losses)
        self._held: dict[str, Tensor] = {}  # the fragment, where graphs read it
        optimizer.register_load_state_dict_post_hook(lambda _: self._graphs.forget())

    def learning_rate(self, steps: int) -> float:
        """Return the schedule's rate when `steps` are trained."""
        return self.network.config.learning_rate * (1 - self.network.config.progress(steps))

    def update(self, batch: Batch, steps: int) -> dict[str, Tensor]:
        """Learn from the fragment in `batch`, when `steps` are trained, and return the mean losses.

        It reads nothing back from the network's device, so a GPU is never kept waiting.
        """
        config, graphs = self.network.config, self._graphs
        progress = graphs.number("progress", config.progress(steps))
        rate = graphs.number("rate", self.learning_rate(steps))
        rng, logged = np.random.default_rng([config.seed, steps]), []
        for epoch in range(config.epochs):
            if epoch:
                order = torch.from_numpy(rng.permutation(len(batch["real"])))
                order = order.to(batch["real"].device, non_blocking=True)
                batch = {name: column[order] for name, column in batch.items()}
            job = functools.partial(self._epoch, self._hold(batch), progress, rate)
            names, means = graphs.run("epoch", job)
            logged.append(dict(zip(names, means.clone(), strict=True)))
        return logged[0] if config.epochs == 1 else _means(logged)

    def _hold(self, batch: Batch) -> Batch:
        device = self.network.device
        if not self._graphs.is_on:
            return {name: column.to(device) for name, column in batch.items()}
        if len(batch["real"]) != len(
            self._held.get("real", ())
        ):  # at first, or if a runner is lost
            self._graphs.forget()
            self._held = {name: torch.empty_like(it, device=device) for name, it in batch.items()}
        for name, column in batch.items():
            self._held[name].copy_(column)
        return self._held

    def _epoch(self, batch: Batch, progress: float, rate: float) -> tuple[list[str], Tensor]:
        network, optimizer, logged = self.network, self.optimizer, []
        group = optimizer.param_groups[0]
        is_capturing = self._graphs.is_on and torch.cuda.is_current_stream_capturing()
        usual = {name: group[name] for name in ("lr", "capturable")}  # as RLlib's checkpoints hold
        group |= {"lr": rate, "capturable": is_capturing}
        for share in shares(len(batch["real"]), network.config.minibatches):
            optimizer.zero_grad()
            losses = backward(network, _worlds_of(batch, share), progress, self.pool, self._losses)
            logged.append(losses | {"gradient_norm": apply_gradients(optimizer, network)})
        group |= usual
        means = _means(logged)
        return list(means), torch.stack(list(means.values()))


def _means(logged: list[dict[str, Tensor]]) -> dict[str, Tensor]:
    names = dict.fromkeys(name for losses in logged for name in losses)
    return {
        name: torch.stack([it[name] for it in logged if name in it]).float().mean()
        for name in names
    }


def _losses(network: Network, batch: Batch, progress: float) -> dict[str, Tensor]:
    """The logged figures are detached here, or the compiler would work out their gradients too."""
    losses = network.losses(network(batch), batch, progress)
    return {name: it if name == "loss" else it.detach() for name, it in losses.items()}


def backward(
    network: Network,
    batch: Batch,
    progress: float,
    pool: Pool,
    losses_of: Callable[..., dict[str, Tensor]] = _losses,
) -> dict[str, Tensor]:
    """Leave the gradient of the loss on `batch` in `network`'s parameters, and return the losses.

    On a CPU each thread takes some worlds forward and back. The loss still sees all of them
    together, so the number of threads changes only the rounding.
    """
    worlds, rows = len(batch["real"]), batch["acting"].numel()
    count = min(pool.threads, worlds, rows // THREAD_ROWS) if network.device.type == "cpu" else 1
    if count <= 1:
        losses = losses_of(network, batch, progress)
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
    flat = [it.flatten() for it in gradients]
    if not flat[0].is_cpu:  # there a copy is cheap, and each kernel is dear
        flat = [torch.cat(flat)]
    norm = torch.stack([it @ it for it in flat]).sum().sqrt()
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
