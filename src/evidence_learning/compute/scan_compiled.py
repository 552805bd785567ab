"""The compiled scan as one torch function, with its gradient."""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from evidence_learning.compute.compiling import compiled
from evidence_learning.compute.scan_kernels import Form, scan_loops
from evidence_learning.compute.stimuli import GPU_LANES, Stimuli

NETWORK_LANES = GPU_LANES
"""A network's units must fill a whole number of these."""


@cache
def kernels(form: Form, dtype: torch.dtype, on_gpu: bool) -> list[Any]:
    """The forward pass and the adjoint."""
    real = np.float32 if dtype == torch.float32 else np.float64
    if not on_gpu:
        return list(map(compiled, scan_loops(form, real)))
    from evidence_learning.compute.lanes_cuda import launcher

    return [launcher(loop, real, form.lanes) for loop in scan_loops(form, real)]


def _for_numba(x: Any) -> Any:
    if not torch.is_tensor(x):
        return x
    return x.detach().numpy() if x.is_cpu else x.detach()  # a GPU tensor's memory is read as it is


class _Plan:
    """Which loops run these learners, and which lane takes which row and unit."""

    def __init__(
        self, start: Tensor, stimuli: Stimuli, network: bool, learns: bool, scheduled: bool
    ) -> None:
        _, dimensions, count = start.shape
        members, evidence, sources = stimuli.one_by_one if network else stimuli.in_lanes
        units = torch.arange(count, device=start.device).view(-1, NETWORK_LANES if network else 1)
        lanes = members.shape[1] * units.shape[1]
        _, trials, samples, evidence_lanes = evidence.shape
        self.form = Form(
            dimensions, len(units), samples, lanes, network, learns, evidence_lanes, scheduled
        )
        self._given = (members, units, evidence, sources)
        self._loops = kernels(self.form, start.dtype, start.is_cuda)
        self.drive_shape = (len(members), trials, len(units), lanes)
        self.errors_shape = (len(members), trials, 2, members.shape[1])

    def run(self, which: int, *arguments: Any) -> None:
        self._loops[which](*map(_for_numba, self._given + arguments))

    def by_row(self, drive: Tensor) -> Tensor:
        """[row, trial, unit] from [group, trial, slot, lane]."""
        if self.form.network:
            return drive.flatten(2)
        members = self._given[0]
        return drive.permute(0, 3, 1, 2)[members.diff(prepend=members[:, :1] - 1) > 0]


class CompiledScan(torch.autograd.Function):
    """It takes the arguments of `scan._torch_scan`, and then whether the drive is wanted."""

    @staticmethod
    def forward(*inputs: Any) -> tuple[Any, ...]:
        *learner, offset, schedule, target, stimuli, network, learns, wants_drive = inputs
        plan = _Plan(learner[0], stimuli, network, learns, schedule.shape[2] > 1)
        logits, errors = torch.empty_like(target), offset.new_empty(plan.errors_shape)
        unused = (1, 1, 1, plan.form.lanes)  # a GPU takes no empty array
        gated = offset.new_empty(plan.drive_shape if network else unused)
        drive = offset.new_empty(plan.drive_shape if network or wants_drive else unused)
        saved = (errors, gated, drive)
        plan.run(0, *learner, offset, schedule, logits, target, *saved, wants_drive)
        return logits, plan.by_row(drive) if wants_drive else None, (plan, saved)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Any, ...]) -> None:
        ctx.plan, saved = output[2]
        ctx.save_for_backward(*inputs[:7], output[0] if ctx.plan.form.scheduled else None, *saved)
        ctx.set_materialize_grads(False)

    @staticmethod
    def backward(ctx: Any, *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        start, rate, decay, output, offset, schedule, target, logits, *saved = ctx.saved_tensors
        d_logits, pulls = d_outputs[0].contiguous(), torch.empty_like(schedule)
        gradients = [torch.empty_like(x) for x in (start, rate, decay, output, offset)]
        ctx.plan.run(1, start, rate, decay, schedule, *saved, d_logits, *gradients, pulls)
        d_schedule = None
        if ctx.plan.form.scheduled:
            error = (logits.sigmoid() - target).nan_to_num()
            d_schedule = _schedule_gradient(schedule, pulls, error, logits - offset)
        return *gradients, d_schedule, *[None] * 5

    @staticmethod
    def vmap(info: Any, in_dims: tuple[int | None, ...], *inputs: Any) -> tuple[Any, Any]:
        """Fits that run side by side are simply more rows on the same evidence."""
        *by_row, one, network, learns, _ = inputs
        fits = info.batch_size
        stacked = (
            x.expand(fits, *x.shape) if axis is None else x.movedim(axis, 0)
            for x, axis in zip(by_row, in_dims, strict=False)
        )
        merged = [x.flatten(0, 1).contiguous() for x in stacked]
        stimuli = Stimuli(one.evidence, one.sources.repeat(fits), merged[-1])
        logits, _, kept = CompiledScan.apply(*merged, stimuli, network, learns, False)
        return (logits.unflatten(0, (fits, -1)), None, kept), (0, None, None)


def _schedule_gradient(schedule: Tensor, pulls: Tensor, error: Tensor, drive: Tensor) -> Tensor:
    """From the adjoint's `pulls`, each trial's p - y, and the log-odds that the state gave.

    The gradient of `kept` needs the product of each trial's state and adjoint. That product
    changes from one trial to the next by terms that are at hand, so no state has to be stored.
    """
    kept, pace, restored = schedule.unbind(2)
    d_logit, along_update, along_start = pulls.unbind(2)
    d_pace, read_out = -error * along_update, d_logit * drive
    product = (read_out - pace * d_pace - restored * along_start).flip(1).cumsum(1).flip(1)
    return torch.stack([(product - read_out) / kept, d_pace, along_start], 2)
