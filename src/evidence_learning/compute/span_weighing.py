"""Evidence times weights that stay the same through each span of a few trials.

On a CPU, a library's batched product spends most of its time starting each small product.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from evidence_learning.compute.compiling import compiled
from evidence_learning.compute.lanes import own_lane, scratch, sum_over_lanes


def weigh_spans(weights: Tensor, evidence: Tensor, span: int) -> Tensor:
    """[row, trial], for weights [row, span, position]. The last span takes all remaining trials."""
    rows, trials, samples = evidence.shape
    if weights.shape != (rows, trials // span, samples):
        raise ValueError("The shapes of `weights` and `evidence` do not agree.")
    if weights.is_cpu:
        return _SpanWeighing.apply(weights.contiguous(), evidence.contiguous(), span)
    own = (torch.arange(trials, device=weights.device) // span).clamp(max=weights.shape[1] - 1)
    return (weights[:, own] * evidence).sum(2)


@cache
def _loops(parts: int, lanes: int, real: type) -> list[Callable]:
    """For positions as [part, lane]. Several fits' rows may follow each other on one evidence."""

    def forward(all_evidence: NDArray, span: int, all_weights: NDArray, all_sums: NDArray) -> None:
        evidence, weights = own_lane(all_evidence, lanes), own_lane(all_weights, lanes)
        sums, (rows, spans, _) = own_lane(all_sums, 1), weights.shape
        for row in range(rows):
            source = row % len(evidence)
            for n in range(spans):
                for t in range(n * span, (n + 1) * span if n < spans - 1 else sums.shape[1]):
                    total = weights[row, n, 0] * evidence[source, t, 0]
                    for part in range(1, parts):
                        total += weights[row, n, part] * evidence[source, t, part]
                    sums[row, t] = sum_over_lanes(total)

    def adjoint(all_evidence: NDArray, span: int, all_d_weights: NDArray, d_sums: NDArray) -> None:
        evidence, d_weights = own_lane(all_evidence, lanes), own_lane(all_d_weights, lanes)
        totals, (rows, spans, _) = scratch(parts, real, lanes), d_weights.shape
        for row in range(rows):
            source = row % len(evidence)
            for n in range(spans):
                for part in range(parts):
                    totals[part] = real(0)
                for t in range(n * span, (n + 1) * span if n < spans - 1 else d_sums.shape[1]):
                    for part in range(parts):
                        totals[part] += d_sums[row, t, 0] * evidence[source, t, part]
                for part in range(parts):
                    d_weights[row, n, part] = totals[part]

    return [compiled(forward), compiled(adjoint)]


class _SpanWeighing(torch.autograd.Function):
    @staticmethod
    def forward(weights: Tensor, evidence: Tensor, span: int) -> Tensor:
        weighed = weights.new_empty(len(weights), evidence.shape[1])
        _run(0, evidence, span, weights.detach(), weighed)
        return weighed

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        weights, *ctx.given = inputs
        ctx.shape = weights.shape

    @staticmethod
    def backward(ctx: Any, *d_weighed: Tensor) -> tuple[Tensor, None, None]:
        d_weights, (evidence, span) = d_weighed[0].new_empty(ctx.shape), ctx.given
        _run(1, evidence, span, d_weights, d_weighed[0].contiguous())
        return d_weights, None, None

    @staticmethod
    def vmap(info: Any, in_dims: tuple[Any, ...], *inputs: Any) -> tuple[Tensor, int]:
        merged = inputs[0].movedim(in_dims[0], 0).flatten(0, 1).contiguous()
        return _SpanWeighing.apply(merged, *inputs[1:]).unflatten(0, (info.batch_size, -1)), 0


def _run(which: int, evidence: Tensor, span: int, by_position: Tensor, by_trial: Tensor) -> None:
    lanes = math.gcd(evidence.shape[2], 8)
    seen, own = (x.unflatten(2, (-1, lanes)).numpy() for x in (evidence, by_position))
    _loops(seen.shape[2], lanes, seen.dtype.type)[which](
        seen, span, own, by_trial[..., None].numpy()
    )
