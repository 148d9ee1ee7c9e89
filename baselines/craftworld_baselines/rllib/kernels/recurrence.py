"""A linear recurrence on any device, in one kernel a step. Autograd would take four."""

from typing import Any

import torch
from torch import Tensor

from craftworld_baselines.rllib.kernels.function import Function


class Recurrence(Function):
    """Gives `memory = retained * memory + written` for each step, along the second axis."""

    @staticmethod
    def forward(context: Any, retained: Tensor, written: Tensor, first: Tensor) -> Tensor:
        """Return every step's memory, from the `first`, which is from before them."""
        memories, memory = torch.empty_like(written), first
        for old, new, out in zip(
            *(it.unbind(1) for it in (retained, written, memories)), strict=True
        ):
            memory = torch.addcmul(new, old, memory, out=out)
        context.save_for_backward(retained, first, memories)
        return memories

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        """Return the slopes of the three arguments."""
        retained, first, memories = context.saved_tensors
        slope = gradient.clone(memory_format=torch.contiguous_format)
        slopes, gates = slope.unbind(1), retained.unbind(1)
        for step in reversed(range(1, len(slopes))):
            slopes[step - 1].addcmul_(gates[step], slopes[step])
        before = torch.cat([first[:, None], memories[:, :-1]], 1)
        return slope * before, slope, slopes[0] * gates[0] if context.needs_input_grad[2] else None
