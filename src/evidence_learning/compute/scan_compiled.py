"""The compiled scan as one torch function, with its gradient."""

import inspect
from functools import cache
from typing import Any

import torch
from torch import Tensor

from evidence_learning.compute.device_loops import compiled_for, for_numba, numpy_type
from evidence_learning.compute.scan import Learners
from evidence_learning.compute.scan_direct import direct_loops
from evidence_learning.compute.scan_form import NOTES, Form, Layer
from evidence_learning.compute.scan_network import network_loops
from evidence_learning.compute.stimuli import Stimuli, lane_count


@cache
def kernels(form: Form, layer: Layer | None, dtype: torch.dtype, device_type: str) -> list[Any]:
    """The forward pass and the adjoint."""
    real = numpy_type(dtype)
    loops = network_loops(form, layer, real) if layer else direct_loops(form, real)
    return [compiled_for(loop, dtype, device_type, form.lanes) for loop in loops]


@cache
def _stand_ins(dtype: torch.dtype, device: torch.device) -> list[Any]:
    """For the marks, the factors and where they apply, in loops that have no schedule."""
    one = torch.ones(1, 1, dtype=dtype, device=device)
    return for_numba(one > 0, one[None], one)


class _Passes:
    """The forward pass, and then the adjoint, which uses what that left."""

    def forward(self, given: Learners, stimuli: Stimuli, learns: bool, wants_drive: bool) -> Tensor:
        """The logits, or else the drive."""
        start, self._network = given.start, given.output is not None
        self._members, evidence, sources = stimuli.one_by_one if self._network else stimuli.in_lanes
        _, trials, samples, evidence_lanes = evidence.shape
        (_, dimensions, units), lanes = start.shape, lane_count(start)
        layer = Layer(dimensions, units // lanes, learns) if self._network else None
        form = Form(samples, lanes, evidence_lanes, scheduled=given.applies is not None)
        forward, self._adjoint = kernels(form, layer, start.dtype, start.device.type)

        notes = start.new_empty(len(sources), trials, NOTES, self._members.shape[1])
        self._both = for_numba(self._members, evidence, sources, *given[:3], notes)
        if given.applies is None:
            self._both += _stand_ins(start.dtype, start.device)
        else:
            marks = given.applies[self._members].sum(1) > 0
            self._both += for_numba(marks, given.factors, given.applies)

        logits = torch.empty_like(given.target)
        shape = (trials if layer or wants_drive else 1, layer.slots if layer else samples, lanes)
        # In one piece, the memory is reused by the next step, and not handed back to the system.
        drive, *gated = start.new_empty(1 + self._network, len(sources), *shape)
        self._kept = for_numba(drive, *gated)
        arguments = self._both + for_numba(given.offset, given.target, logits)
        if layer:
            self._kept += for_numba(torch.arange(units, device=start.device).view(-1, lanes))
        forward(*arguments, *self._kept, *(for_numba(given.output) if layer else []))
        return self._by_row(drive) if wants_drive else logits

    def _by_row(self, drive: Tensor) -> Tensor:
        """[row, trial, unit] from [group, trial, slot, lane]."""
        if self._network:
            return drive.flatten(2)
        members = self._members
        return drive.permute(0, 3, 1, 2)[members.diff(prepend=members[:, :1] - 1) > 0]

    def gradients(self, given: list[Tensor | None], d_logits: Tensor) -> list[Tensor | None]:
        """Those of the first six fields of `Learners`."""
        found = [x if x is None else torch.empty_like(x) for x in given]
        *always, d_output, d_factors = found
        arguments = self._both + for_numba(d_logits.contiguous(), *always)
        _, unused, _ = _stand_ins(d_logits.dtype, d_logits.device)
        arguments += [unused] if d_factors is None else for_numba(d_factors.zero_())
        if self._network:
            arguments += self._kept + for_numba(d_output)
        self._adjoint(*arguments)
        return found


class CompiledScan(torch.autograd.Function):
    """It takes the arguments of `scan._torch_scan`, with the fields of `Learners` one by one."""

    @staticmethod
    def forward(*inputs: Any) -> tuple[Tensor, _Passes]:
        passes = _Passes()
        return passes.forward(Learners(*inputs[:-3]), *inputs[-3:]), passes

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Any, ...]) -> None:
        ctx.passes = output[1]
        ctx.save_for_backward(*inputs[:6])

    @staticmethod
    def backward(ctx: Any, *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        return *ctx.passes.gradients(ctx.saved_tensors, d_outputs[0]), *[None] * 5

    @staticmethod
    def vmap(info: Any, in_dims: tuple[int | None, ...], *inputs: Any) -> tuple[Any, Any]:
        """Fits that run side by side are simply more rows on the same evidence."""
        *by_row, one, learns, wants_drive = inputs
        fits = info.batch_size

        def merged(x: Tensor | None, axis: int | None) -> Any:
            if x is None:
                return None
            stacked = x.expand(fits, *x.shape) if axis is None else x.movedim(axis, 0)
            return stacked.flatten(0, 1).contiguous()

        rows = list(map(merged, by_row, in_dims))
        stimuli = Stimuli(one.evidence, one.sources.repeat(fits), rows[-1])
        result, passes = CompiledScan.apply(*rows, stimuli, learns, wants_drive)
        return (result.unflatten(0, (fits, -1)), passes), (0, None)


# Torch asks for it on every call, and working it out takes as long as a small scan.
CompiledScan.forward.__signature__ = inspect.signature(CompiledScan.forward)  # type: ignore[attr-defined]
