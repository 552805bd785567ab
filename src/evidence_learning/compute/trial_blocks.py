"""A participant's trials in blocks of eight, which a compiled loop works on at once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from evidence_learning.compute.sequences import Sequences

LANES = 8


class TrialBlocks(NamedTuple):
    """Short trials are padded with 0 at the start, so that all end at the last position."""

    evidence: NDArray
    """[block, position, lane]"""
    sample_count: NDArray
    """[block, lane]"""


def trial_blocks(sequences: Sequences, row: int) -> TrialBlocks:
    """One participant's trials, as `Batch.per_participant` asks for them."""
    length = int(sequences.lengths[row])
    evidence, present = (x[row, :length].numpy() for x in (sequences.evidence, sequences.present))
    counts, samples = np.pad(present.sum(1), (0, -length % LANES)), evidence.shape[1]
    padded = np.zeros((len(counts), samples))
    padded[np.arange(samples) >= samples - counts[:, None]] = evidence[present]
    blocks, counts = padded.reshape(-1, LANES, samples), counts.reshape(-1, LANES)
    return TrialBlocks(np.ascontiguousarray(blocks.mT), counts.astype(float))


def run_blocks(loop: Callable, blocks: list[TrialBlocks], inputs: Tensor, *results: Tensor) -> None:
    """Call a compiled loop for each row, with that row's trials, inputs and room for results."""
    arrays: Any = [x.detach().numpy() for x in (inputs, *results)]
    for own, *rest in zip(blocks, *arrays, strict=True):
        loop(*own, *rest)
