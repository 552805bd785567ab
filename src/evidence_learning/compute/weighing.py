"""Evidence times weights that follow a given course over trials (Eq. 1).

On a CPU, a library's batched product would spend most of its time copying the evidence. These
loops take a quarter of its time, and the drifting models' fits about 30% less.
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

# Trials whose evidence stays in the fastest cache while each component passes over it.
_BLOCK = 12


def weigh(components: Tensor, courses: Tensor, batch: Batch) -> Tensor:
    """[row, trial], for the weights `courses` [trial, k] times `components` [row, k, position].

    The courses get no gradient.
    """
    _, trials, samples = batch.sequences.evidence.shape
    if not components.is_cpu:
        return ((components @ batch.evidence.mT) * courses.T).sum(1)
    if (*components.shape, len(courses)) != (len(batch.rows), courses.shape[1], samples, trials):
        raise ValueError("The shapes of `components`, `courses` and the batch do not agree.")
    groups = batch.stimuli(torch.float64).in_lanes
    return _Weighing.apply(components.double().contiguous(), courses.contiguous(), groups)


@cache
def _loops(count: int, samples: int, lanes: int, evidence_lanes: int) -> list[Callable]:
    size = count * samples

    def forward(
        members: NDArray,
        all_evidence: NDArray,
        sources: NDArray,
        courses: NDArray,
        components: NDArray,
        weighed: NDArray,
    ) -> None:
        rows, evidence = own_lane(members, lanes), own_lane(all_evidence, evidence_lanes)
        weights, sums = scratch(size, np.float64, lanes), scratch(count, np.float64, lanes)
        for group, source in enumerate(sources):
            for n in range(size):
                weights[n] = take(components, (rows[group], n // samples, n % samples))
            for t in range(len(courses)):
                for k in range(count):
                    sums[k] = 0.0
                for s in range(samples):
                    prefetch(evidence, (source, t + _BLOCK, s))
                    for k in range(count):
                        sums[k] += weights[k * samples + s] * evidence[source, t, s]
                total = 0.0
                for k in range(count):
                    total += sums[k] * courses[t, k]
                put(weighed, (rows[group], t), total)

    def adjoint(
        members: NDArray,
        all_evidence: NDArray,
        sources: NDArray,
        courses: NDArray,
        d_weighed: NDArray,
        d_components: NDArray,
    ) -> None:
        rows, evidence = own_lane(members, lanes), own_lane(all_evidence, evidence_lanes)
        sums, d_trial = scratch(size, np.float64, lanes), scratch(_BLOCK, np.float64, lanes)
        own = scratch(samples, np.float64, lanes)
        for group, source in enumerate(sources):
            for n in range(size):
                sums[n] = 0.0
            for first in range(0, len(courses), _BLOCK):
                block = range(first, min(first + _BLOCK, len(courses)))
                for t in block:
                    d_trial[t - first] = take(d_weighed, (rows[group], t))
                    for s in range(samples):
                        prefetch(evidence, (source, t + _BLOCK, s))
                for k in range(count):
                    for s in range(samples):
                        own[s] = sums[k * samples + s]
                    for t in block:
                        for s in range(samples):
                            own[s] += d_trial[t - first] * courses[t, k] * evidence[source, t, s]
                    for s in range(samples):
                        sums[k * samples + s] = own[s]
            for n in range(size):
                put(d_components, (rows[group], n // samples, n % samples), sums[n])

    return [compiled(forward), compiled(adjoint)]


class _Weighing(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, components: Tensor, courses: Tensor, groups: Groups) -> Tensor:
        ctx.shape, ctx.given = components.shape, [x.numpy() for x in (*groups, courses)]
        ctx.loops = _loops(*ctx.shape[1:], groups.members.shape[1], groups.evidence.shape[3])
        weighed = components.new_empty(len(components), len(courses))
        ctx.loops[0](*ctx.given, components.detach().numpy(), weighed.numpy())
        return weighed

    @staticmethod
    def backward(ctx: Any, *d_weighed: Tensor) -> tuple[Tensor, None, None]:
        d_components = d_weighed[0].new_empty(ctx.shape)
        ctx.loops[1](*ctx.given, d_weighed[0].contiguous().numpy(), d_components.numpy())
        return d_components, None, None
