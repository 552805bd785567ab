"""Evidence times fixed weights (Eq. 1).

On a CPU, a library's batched product would spend most of its time copying the evidence. These
loops take a quarter of its time.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.compiling import compiled
from evidence_learning.compute.lanes import own_lane, prefetch, put, scratch, take
from evidence_learning.compute.stimuli import Groups

# How many trials ahead the evidence is fetched from memory.
_AHEAD = 12


def weigh(weights: Tensor, batch: Batch) -> Tensor:
    """[row, trial], for weights [row, position]."""
    if not weights.is_cpu:
        return (weights[:, None] @ batch.evidence.mT)[:, 0]
    if weights.shape != (len(batch.rows), batch.sequences.evidence.shape[2]):
        raise ValueError("The shapes of `weights` and the batch do not agree.")
    return _Weighing.apply(weights.double().contiguous(), batch.stimuli(torch.float64).in_lanes)


@cache
def _loops(samples: int, lanes: int, evidence_lanes: int) -> list[Callable]:
    def forward(
        members: NDArray,
        all_evidence: NDArray,
        sources: NDArray,
        weights: NDArray,
        weighed: NDArray,
    ) -> None:
        rows, evidence = own_lane(members, lanes), own_lane(all_evidence, evidence_lanes)
        own = scratch(samples, np.float64, lanes)
        for group, source in enumerate(sources):
            for s in range(samples):
                own[s] = take(weights, (rows[group], s))
            for t in range(weighed.shape[1]):
                total = 0.0
                for s in range(samples):
                    prefetch(evidence, (source, t + _AHEAD, s))
                    total += own[s] * evidence[source, t, s]
                put(weighed, (rows[group], t), total)

    def adjoint(
        members: NDArray,
        all_evidence: NDArray,
        sources: NDArray,
        d_weighed: NDArray,
        d_weights: NDArray,
    ) -> None:
        rows, evidence = own_lane(members, lanes), own_lane(all_evidence, evidence_lanes)
        sums = scratch(samples, np.float64, lanes)
        for group, source in enumerate(sources):
            for s in range(samples):
                sums[s] = 0.0
            for t in range(d_weighed.shape[1]):
                d_trial = take(d_weighed, (rows[group], t))
                for s in range(samples):
                    prefetch(evidence, (source, t + _AHEAD, s))
                    sums[s] += d_trial * evidence[source, t, s]
            for s in range(samples):
                put(d_weights, (rows[group], s), sums[s])

    return [compiled(forward), compiled(adjoint)]


class _Weighing(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, groups: Groups) -> Tensor:
        _, trials, samples, evidence_lanes = groups.evidence.shape
        ctx.shape, ctx.given = weights.shape, [x.numpy() for x in groups]
        ctx.loops = _loops(samples, groups.members.shape[1], evidence_lanes)
        weighed = weights.new_empty(len(weights), trials)
        ctx.loops[0](*ctx.given, weights.detach().numpy(), weighed.numpy())
        return weighed

    @staticmethod
    def backward(ctx: Any, *d_weighed: Tensor) -> tuple[Tensor, None]:
        d_weights = d_weighed[0].new_empty(ctx.shape)
        ctx.loops[1](*ctx.given, d_weighed[0].contiguous().numpy(), d_weights.numpy())
        return d_weights, None
