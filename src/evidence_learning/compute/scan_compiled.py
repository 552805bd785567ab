"""The compiled scan as one torch function, with its gradient."""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from evidence_learning.compute.compiling import compiled
from evidence_learning.compute.scan_kernels import NOTES, Form, scan_loops
from evidence_learning.compute.stimuli import Stimuli, lane_count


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
        self, start: Tensor, stimuli: Stimuli, network: bool, learns: bool, applies: Tensor
    ) -> None:
        _, dimensions, count = start.shape
        members, evidence, sources = stimuli.one_by_one if network else stimuli.in_lanes
        units = torch.arange(count, device=start.device).view(
            -1, lane_count(start) if network else 1
        )
        lanes = members.shape[1] * units.shape[1]
        _, trials, samples, evidence_lanes = evidence.shape
        scheduled = applies.shape[1] > 1
        shape = (dimensions, len(units), samples, lanes)
        self.form = Form(*shape, network, learns, evidence_lanes, scheduled)
        marks = applies if network else applies[members].sum(1)
        self._given = (members, units, evidence, sources, marks > 0)
        self._loops = kernels(self.form, start.dtype, start.is_cuda)
        self.drive_shape = (len(members), trials, len(units), lanes)
        self.notes_shape = (len(members), trials, NOTES, members.shape[1])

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
        *learner, offset, schedule, applies, target, stimuli, network, learns, wants_drive = inputs
        plan = _Plan(learner[0], stimuli, network, learns, applies)
        logits, notes = torch.empty_like(target), offset.new_empty(plan.notes_shape)
        unused = (1, 1, 1, plan.form.lanes)  # a GPU takes no empty array
        gated = offset.new_empty(plan.drive_shape if network else unused)
        drive = offset.new_empty(plan.drive_shape if network or wants_drive else unused)
        saved = (notes, gated, drive)
        plan.run(0, *learner, offset, schedule, applies, logits, target, *saved, wants_drive)
        return logits, plan.by_row(drive) if wants_drive else None, (plan, saved)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Any, ...]) -> None:
        ctx.plan, saved = output[2]
        ctx.save_for_backward(*inputs[:7], *saved)
        ctx.set_materialize_grads(False)

    @staticmethod
    def backward(ctx: Any, *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        start, rate, decay, output, offset, schedule, *saved = ctx.saved_tensors
        gradients = [torch.empty_like(x) for x in (start, rate, decay, output, offset)]
        gradients.append(torch.zeros_like(schedule))
        ctx.plan.run(1, start, rate, decay, schedule, *saved, d_outputs[0].contiguous(), *gradients)
        return *gradients, *[None] * 6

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
