"""The evidence and feedback that learners see, arranged for the compiled loops.

A processor can apply one instruction to several numbers at once, each in its own "lane". A learner
must take its trials in turn, so the loops gain speed by running a different learner in each lane.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evidence_learning.compute.deferred import Tensor, torch

VECTOR_BYTES = 64
GPU_LANES = 32


def lane_count(numbers: Tensor) -> int:
    """How many such numbers their device works on in one step."""
    return VECTOR_BYTES // numbers.element_size() if numbers.is_cpu else GPU_LANES


class Groups(NamedTuple):
    """Rows that are computed together. A group that is not full repeats its last row."""

    members: Tensor
    """[group, lane]"""
    evidence: Tensor
    """[source, trial, position, lane], with a single lane if each group shares a sequence."""
    sources: Tensor
    """[group]"""


@dataclass(frozen=True)
class Stimuli:
    """The evidence and feedback of each row. Rows may share a sequence of evidence."""

    evidence: Tensor
    """[source, trial, position]"""
    sources: Tensor
    """[row], on the CPU."""
    target: Tensor
    """[row, trial], with NaN for no feedback."""

    def __post_init__(self) -> None:
        # The compiled loops do not check their indices.
        if self.target.shape != (len(self.sources), self.evidence.shape[1]):
            raise ValueError("The shapes of `evidence`, `sources` and `target` do not agree.")
        if not 0 <= self.sources.min() <= self.sources.max() < len(self.evidence):
            raise ValueError("Each row needs one sequence of evidence.")

    @cached_property
    def one_by_one(self) -> Groups:
        """A group for each row."""
        device = self.evidence.device
        members = torch.arange(len(self.sources), device=device)[:, None]
        return Groups(members, self.evidence[..., None].contiguous(), self.sources.to(device))

    @cached_property
    def in_lanes(self) -> Groups:
        """Groups of as many rows as there are lanes.

        Consecutive rows with the same evidence form a group, which then needs no copy of it. If
        that would leave most lanes empty, a group mixes rows and holds a copy for each lane.
        """
        lanes, sources = lane_count(self.evidence), self.sources.numpy()
        members = _grouped(np.flatnonzero(np.diff(sources, prepend=-1)), len(sources), lanes)
        device, evidence, own = (
            self.evidence.device,
            self.evidence[..., None],
            sources[members[:, 0]],
        )
        if len(members) > 3 * -(-len(sources) // lanes):
            members = _grouped(np.zeros(1, int), len(sources), lanes)
            evidence = self.evidence[torch.as_tensor(sources[members])].permute(0, 2, 3, 1)
            own = np.arange(len(members))
        rows, sequences = (torch.as_tensor(x, device=device) for x in (members, own))
        return Groups(rows, evidence.contiguous(), sequences)


def _grouped(starts: np.ndarray, rows: int, lanes: int) -> np.ndarray:
    """The rows as [group, lane], with a new group beginning at each of `starts`."""
    sizes = np.diff(starts, append=rows)
    run, place = np.nonzero(np.arange(0, sizes.max(), lanes) < sizes[:, None])
    tops, lasts = starts[run] + place * lanes, (starts + sizes - 1)[run]
    return np.minimum(tops[:, None] + np.arange(lanes), lasts[:, None])
