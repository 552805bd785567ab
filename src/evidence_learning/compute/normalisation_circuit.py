"""The divisive normalisation circuit, run through each trial's samples.

It gives sample s the shape `exp(-time left / tau_R) / (1 + G_s)`. There are only three parameters,
so their derivatives are carried forward beside each value. It runs on the CPU.
"""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.compiling import compiled
from evidence_learning.compute.lanes import if_positive, own_lane, scratch, sum_over_lanes
from evidence_learning.compute.trial_blocks import LANES, TrialBlocks, run_blocks, trial_blocks


def shaped_evidence(circuit: Tensor, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """Each trial's sum of evidence times shape, and each row's mean shape and mean squared shape.

    `circuit` is [row, 3]: dt / tau_R, dt / tau_G and omega.
    """
    trials = batch.target.shape[1]
    sums, moments = _Circuit.apply(circuit.cpu(), batch.per_participant(trial_blocks), trials)
    means = moments.to(circuit.device) / batch.sample_count.sum(1, keepdim=True)
    return sums[:, :trials].to(circuit.device), means[:, 0], means[:, 1]


@compiled
def _run(
    all_evidence: NDArray,
    all_counts: NDArray,
    circuit: NDArray,
    all_sums: NDArray,
    all_moments: NDArray,
) -> None:
    """Fill `sums` [4, block, lane] and `moments` [4, 2, 1]: a value and three derivatives."""
    evidence, counts = own_lane(all_evidence, LANES), own_lane(all_counts, LANES)
    sums, moments = own_lane(all_sums, LANES), own_lane(all_moments, 1)
    samples = evidence.shape[1]
    rate_r, rate_g, omega = circuit[0], circuit[1], circuit[2]
    activity, inhibition = scratch(4, np.float64, LANES), scratch(4, np.float64, LANES)
    shape, total = scratch(4, np.float64, LANES), scratch(4, np.float64, LANES)
    first, second = scratch(4, np.float64, LANES), scratch(4, np.float64, LANES)
    remaining = np.array([math.exp((s - samples) * rate_r) for s in range(samples)])
    for n in range(4):
        first[n] = second[n] = 0.0
    for block in range(len(evidence)):
        for n in range(4):
            activity[n] = inhibition[n] = total[n] = 0.0
        divided = 1.0
        for s in range(samples):
            # G sees only R_L + R_R, which follows the size of the evidence whatever its side.
            drive = abs(evidence[block, s]) * divided
            r, g = activity[0], inhibition[0]
            for n in range(4):
                own_drive = -drive * divided * inhibition[n] if n else drive
                inhibition[n] += rate_g * (omega * activity[n] - inhibition[n])
                activity[n] += rate_r * (own_drive - activity[n])
            activity[1] += drive - r
            inhibition[2] += omega * r - g
            inhibition[3] += rate_g * r

            divided = 1 / (1 + inhibition[0])
            shape[0] = if_positive(counts[block] + (s + 1 - samples), remaining[s] * divided)
            for n in range(1, 4):
                shape[n] = -shape[0] * divided * inhibition[n]
            shape[1] += (s - samples) * shape[0]
            for n in range(4):
                total[n] += shape[n] * evidence[block, s]
                first[n] += shape[n]
                second[n] += shape[n] * shape[0]
        for n in range(4):
            sums[n, block] = total[n]
    for n in range(4):
        moments[n, 0] = sum_over_lanes(first[n])
        moments[n, 1] = sum_over_lanes(second[n]) * (2 if n else 1)


class _Circuit(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, circuit: Tensor, blocks: list[TrialBlocks], trials: int
    ) -> tuple[Tensor, Tensor]:
        sums = circuit.new_zeros(len(circuit), 4, -(-trials // LANES), LANES)
        moments = circuit.new_empty(len(circuit), 4, 2)
        run_blocks(_run, blocks, circuit, sums, moments[..., None])
        ctx.save_for_backward(sums.flatten(2)[:, 1:], moments[:, 1:])
        return sums[:, 0].flatten(1), moments[:, 0]

    @staticmethod
    def backward(ctx: Any, *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        pairs = zip(ctx.saved_tensors, d_outputs, strict=True)
        sums, moments = ((jacobian * d[:, None]).sum(2) for jacobian, d in pairs)
        return sums + moments, None, None
