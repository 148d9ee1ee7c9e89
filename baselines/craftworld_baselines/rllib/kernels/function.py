"""The base of the kernels' autograd functions."""

from typing import Any

import torch


class Function(torch.autograd.Function):
    """Call it with `run`."""

    @classmethod
    def run(cls, *arguments: Any) -> Any:
        """Apply it to `arguments`. In play it skips autograd, which would cost as much again."""
        if torch.is_inference_mode_enabled():
            return cls.forward(_Forgetful(), *arguments)
        return cls.apply(*arguments)


class _Forgetful:
    def save_for_backward(self, *_: Any) -> None:
        pass

    mark_non_differentiable = save_for_backward
