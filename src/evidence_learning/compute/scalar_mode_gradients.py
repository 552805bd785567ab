"""The scalar mode's course and margin as torch functions, with their gradients."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from evidence_learning.compute.scalar_mode import FINE, ROUGH, learn, margins

_NUDGE = 1e-7


class SolvedCourse(torch.autograd.Function):
    """From (log k, B, log rate, log A) at the start to [row, (k, B), time]."""

    @staticmethod
    def forward(
        ctx: Any,
        inputs: Tensor,
        times: NDArray,
        stimuli: list[NDArray],
        leak_learns: bool,
        rough: bool,
    ) -> Tensor:
        # A copy of the learner with each input nudged gives the derivatives in the same solve.
        copies = 5 if ctx.needs_input_grad[0] else 1
        nudged = inputs.detach().numpy()[:, None] + _NUDGE * np.eye(copies, 4, k=-1)
        a, leak = np.exp(nudged[..., 0] / 2), nudged[..., 1]
        rate, signal = np.exp(nudged[..., 2]), np.exp(nudged[..., 3])
        starts, learners = (
            np.stack([a, a, leak], 2),
            np.stack([signal, rate, rate * leak_learns], 2),
        )
        rows = zip(starts, learners, stimuli, strict=True)
        path = np.empty((len(inputs), copies, 2, len(times)))
        tolerance = ROUGH if rough else FINE
        for own_path, (start, own, classes) in zip(path, rows, strict=True):
            a_in, a_out, own_leak = learn(start, own, times, classes, tolerance=tolerance).T
            own_path[:, 0], own_path[:, 1] = a_in * a_out, own_leak
        solved = torch.from_numpy(path)
        ctx.save_for_backward((solved[:, 1:] - solved[:, :1]).flatten(2))
        return solved[:, 0].contiguous()

    @staticmethod
    def backward(ctx: Any, *d_path: Tensor) -> tuple[Tensor | None, ...]:
        d_inputs = (ctx.saved_tensors[0] * d_path[0].flatten(1)[:, None]).sum(2) / _NUDGE
        return d_inputs, None, None, None, None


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
