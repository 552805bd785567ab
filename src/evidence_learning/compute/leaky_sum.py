"""Each trial's samples, summed with a leak that differs from trial to trial. It runs on the CPU."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.compiling import compiled
from evidence_learning.compute.lanes import own_lane
from evidence_learning.compute.trial_blocks import LANES, TrialBlocks, run_blocks, trial_blocks


def leaky_sum(retained: Tensor, batch: Batch) -> Tensor:
    """[row, trial]: the sum of the samples, each times `retained` for every later sample."""
    trials = retained.shape[1]
    padded = torch.nn.functional.pad(retained.cpu().double(), (0, -trials % LANES))
    return _LeakySum.apply(padded, batch.per_participant(trial_blocks))[:, :trials].to(retained)


@compiled
def _run(all_evidence: NDArray, _counts: NDArray, all_retained: NDArray, all_sums: NDArray) -> None:
    """Fill `sums` [2, block, lane]: the sum, and its derivative."""
    evidence, retained = own_lane(all_evidence, LANES), own_lane(all_retained, LANES)
    sums = own_lane(all_sums, LANES)
    for block in range(len(evidence)):
        total = slope = np.float64(0)
        for s in range(evidence.shape[1]):
            slope = slope * retained[block] + total
            total = total * retained[block] + evidence[block, s]
        sums[0, block], sums[1, block] = total, slope


class _LeakySum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, retained: Tensor, blocks: list[TrialBlocks]) -> Tensor:
        in_blocks = retained.contiguous().view(len(retained), -1, LANES)
        sums = retained.new_zeros(len(retained), 2, *in_blocks.shape[1:])
        run_blocks(_run, blocks, in_blocks, sums)
        ctx.save_for_backward(sums[:, 1].flatten(1))
        return sums[:, 0].flatten(1)

    @staticmethod
    def backward(ctx: Any, *d_sums: Tensor) -> tuple[Tensor, None]:
        return ctx.saved_tensors[0] * d_sums[0], None
