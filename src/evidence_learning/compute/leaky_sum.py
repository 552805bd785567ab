"""A trial's evidence summed with a leak, by Horner's rule. It runs on the CPU."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.compiling import compiled
from evidence_learning.compute.lanes import own_lane
from evidence_learning.compute.trial_blocks import (
    LANES,
    TrialBlocks,
    by_block,
    run_blocks,
    trial_blocks,
)


def leaky_sum(retained: Tensor, batch: Batch) -> Tensor:
    """[row, trial]: the sum of the samples, each times `retained` for every later sample."""
    sums = _LeakySum.apply(by_block(retained), batch.per_participant(trial_blocks))
    return sums.flatten(1)[:, : retained.shape[1]].to(retained.device)


@compiled
def _run(
    all_evidence: NDArray,
    _counts: NDArray,
    all_retained: NDArray,
    all_sums: NDArray,
    all_slopes: NDArray,
) -> None:
    evidence, retained = own_lane(all_evidence, LANES), own_lane(all_retained, LANES)
    sums, slopes = own_lane(all_sums, LANES), own_lane(all_slopes, LANES)
    for block in range(len(evidence)):
        share, total, slope = retained[block], 0.0, 0.0
        for s in range(evidence.shape[1]):
            total, slope = share * total + evidence[block, s], share * slope + total
        sums[block], slopes[block] = total, slope


class _LeakySum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, retained: Tensor, blocks: list[TrialBlocks]) -> Tensor:
        sums, slopes = torch.zeros_like(retained), torch.zeros_like(retained)
        run_blocks(_run, blocks, retained, sums, slopes)
        ctx.save_for_backward(slopes)
        return sums

    @staticmethod
    def backward(ctx: Any, *d_sums: Tensor) -> tuple[Tensor, None]:
        return ctx.saved_tensors[0] * d_sums[0], None
