"""The scalar mode's course and margin as torch functions, with their gradients."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from evidence_learning.compute.scalar_mode import learn, margins

_NUDGE = 1e-7


class SolvedCourse(torch.autograd.Function):
    """From (log k, B, log rate, log A) at the start to [row, (k, B), time]."""

    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, times: NDArray, stimuli: list[NDArray], leak_learns: bool
    ) -> Tensor:
        # A copy of the learner with each input nudged gives the derivatives in the same solve.
        nudged = inputs.detach().numpy()[:, None] + _NUDGE * np.eye(5, 4, k=-1)
        a, leak = np.exp(nudged[..., 0] / 2), nudged[..., 1]
        rate, signal = np.exp(nudged[..., 2]), np.exp(nudged[..., 3])
        starts, learners = (
            np.stack([a, a, leak], 2),
            np.stack([signal, rate, rate * leak_learns], 2),
        )
        rows = zip(starts, learners, stimuli, strict=True)
        solved = torch.from_numpy(
            np.stack([learn(start, own, times, classes) for start, own, classes in rows])
        )
        path = torch.stack([solved[..., 0] * solved[..., 1], solved[..., 2]], 1)
        ctx.save_for_backward((path[..., 1:] - path[..., :1]) / _NUDGE)
        return path[..., 0].contiguous()

    @staticmethod
    def backward(ctx: Any, *d_path: Tensor) -> tuple[Tensor | None, ...]:
        return (ctx.saved_tensors[0] * d_path[0][..., None]).sum((1, 2)), None, None, None


class UnitMargin(torch.autograd.Function):
    """From (k, B, duration) to the margin m for A = c = 1."""

    @staticmethod
    def forward(ctx: Any, *state: Tensor) -> Tensor:
        gain, leak, duration = (x.detach().contiguous().flatten().numpy() for x in state)
        result = torch.from_numpy(margins(gain, leak, duration, 1.0)).reshape(3, *state[0].shape)
        ctx.save_for_backward(result[1:])
        return result[0].clone()

    @staticmethod
    def backward(ctx: Any, *d_margin: Tensor) -> tuple[Tensor | None, ...]:
        return *(ctx.saved_tensors[0] * d_margin[0]), None
