"""CUDA graphs: a GPU replays hundreds of small kernels far faster than Python can launch them."""

import gc
import warnings
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import torch
from torch import Tensor

from craftworld_baselines.rllib.config import TrainConfig
from craftworld_baselines.rllib.networks.network import Network

Result = TypeVar("Result")
COMPILED_STEPS = 10**8  # a shorter schedule would not win back the time that compiling takes
COMPILED_HORIZON = 32  # the compiler unrolls the memory's loop


class Graphs:
    """Runs jobs of `network` as graphs if it can be captured, and otherwise simply calls them.

    A replay runs no Python, so a job must read all that changes from tensors that stay in place.
    """

    def __init__(self, network: Network) -> None:
        self._device = network.device
        is_ours = not network.config.network
        self.is_on = (
            self._device.type == "cuda"
            and (is_ours or network.capturable)
            and not network.is_shared
        )
        self.compiles = self.is_on and is_ours and _is_worth_compiling(network.config)
        self._numbers: dict[str, Tensor] = {}
        self.forget()

    def forget(self) -> None:
        """Drop the graphs, as is needed when a tensor that they use is replaced."""
        self._captured: dict[Hashable, tuple[Any, Any] | None] = {}
        if self.is_on:
            self._stream, self._pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()

    def compiled(self, function: Callable[..., Result]) -> Callable[..., Result]:
        """Return `function`, with its small kernels merged into few if that is worth while."""
        if not self.compiles:
            return function
        torch._dynamo.config.suppress_errors = True  # with no C compiler, it warns and goes on
        warnings.filterwarnings("ignore", module=r"torch\._inductor")  # advice for torch's makers
        return torch.compile(function, dynamic=False)

    def number(self, name: str, value: float) -> Any:
        """Return `value` as jobs must read it: for graphs, in the one tensor of this `name`."""
        if not self.is_on:
            return value
        if name not in self._numbers:
            self._numbers[name] = torch.zeros((), device=self._device)
        return self._numbers[name].fill_(value)

    def run(self, key: Hashable, job: Callable[[], Result]) -> Result:
        """Return `job()`, which `key` names. The next run of any job may overwrite the result."""
        if not self.is_on:
            return job()
        if key not in self._captured:  # the first run makes what is made lazily, as Adam's state is
            self._captured[key] = None
            return self._aside(job)
        captured = self._captured[key] or self._aside(lambda: self._capture(job))
        graph, result = self._captured[key] = captured
        graph.replay()
        return result

    def _aside(self, job: Callable[[], Result]) -> Result:
        """Only a stream other than the default can be captured."""
        torch.cuda.synchronize()
        with torch.cuda.stream(self._stream):
            result = job()
        torch.cuda.synchronize()
        return result

    def _capture(self, job: Callable[[], Any]) -> tuple[Any, Any]:
        graph, was_collecting = torch.cuda.CUDAGraph(), gc.isenabled()
        gc.disable()  # to free an old graph would spoil this one
        graph.capture_begin(self._pool, capture_error_mode="thread_local")
        try:
            return graph, job()
        finally:
            graph.capture_end()
            if was_collecting:
                gc.enable()


def _is_worth_compiling(config: TrainConfig) -> bool:
    """Only for this network have the compiled gradients been checked on a GPU."""
    is_checked = (config.algorithm, config.cell, config.per_role) == ("ippo", "min-gru", False)
    return is_checked and config.steps >= COMPILED_STEPS and config.horizon <= COMPILED_HORIZON
