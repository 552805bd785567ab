"""A participant's trials dealt to lanes, for loops over the samples within a trial."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from evidence_learning.compute.sequences import Sequences

LANES = 8


class TrialBlocks(NamedTuple):
    """Trials end together, so a position is also a time left. Padding is 0."""

    evidence: NDArray
    """[block, position, lane]"""
    sample_count: NDArray
    """[block, lane]"""


def trial_blocks(sequences: Sequences, row: int) -> TrialBlocks:
    """For `Batch.per_participant`."""
    length = int(sequences.lengths[row])
    evidence, present = (x[row, :length].numpy() for x in (sequences.evidence, sequences.present))
    evidence = np.take_along_axis(evidence, present.argsort(1, kind="stable"), 1)
    blocks = np.pad(evidence, [(0, -length % LANES), (0, 0)]).reshape(-1, LANES, evidence.shape[1])
    counts = np.pad(present.sum(1), (0, -length % LANES)).reshape(-1, LANES)
    return TrialBlocks(np.ascontiguousarray(blocks.mT), counts.astype(float))


def run_blocks(loop: Callable, blocks: list[TrialBlocks], inputs: Tensor, *results: Tensor) -> None:
    """Call a compiled loop for each row, with that row's trials, inputs and room for results."""
    arrays: Any = [x.detach().numpy() for x in (inputs, *results)]
    for own, *rest in zip(blocks, *arrays, strict=True):
        loop(*own, *rest)


def by_block(values: Tensor) -> Tensor:
    """[row, block, lane] from [row, trial], on the CPU."""
    padded = torch.nn.functional.pad(values.cpu(), (0, -values.shape[1] % LANES))
    return padded.unflatten(1, (-1, LANES)).contiguous()
