"""Trials as tensors."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.data.columns import evidence_matrix, trial_durations
from evidence_learning.data.dataset import Dataset

EVERY_FOLD = -1


def fold_mask(folds: Iterable[int]) -> int:
    """A set of folds as the bits of one integer."""
    return sum(1 << fold for fold in folds)


@dataclass(frozen=True)
class Sequences:
    """Participants' trials, padded to [participant, trial] or [participant, trial, position]."""

    participants: list[str]
    evidence: Tensor
    """In units of the data set's RMS; 0 where there is no sample."""
    present: Tensor
    """Whether there is a sample."""
    target: Tensor
    """The correct side; NaN for no feedback."""
    response: Tensor
    """+1 for right, -1 for left, 0 for none."""
    duration: Tensor
    scored: Tensor
    fold: Tensor
    lengths: Tensor
    device: torch.device
    """Where a model's likelihood is computed. The tensors above stay on the CPU."""
    summaries: dict[Any, Any] = field(default_factory=dict)
    """What `Batch.per_participant` has computed so far."""
    kept: dict[Any, Any] = field(default_factory=dict, init=False)
    """Other forms of the tensors above. A changed copy of the sequences starts without them."""

    @classmethod
    def from_trials(
        cls, trials: pd.DataFrame, dataset: Dataset, device: torch.device | str = "cpu"
    ) -> Self:
        """Pad cleaned trials, which are in order of participant and trial."""
        row, labels = pd.factorize(trials["participant"])
        column = trials.groupby(row).cumcount().to_numpy()

        def padded(values: np.ndarray, fill: float) -> Tensor:
            shape = (len(labels), column.max() + 1, *values.shape[1:])
            result = np.full(shape, fill, dtype=values.dtype)
            result[row, column] = values
            return torch.from_numpy(result)

        # Rounding to single precision makes the input identical whatever its unit.
        scaled = (evidence_matrix(trials, dataset.timing.align) / dataset.evidence_rms).astype("f4")
        return cls(
            participants=list(labels),
            evidence=padded(np.nan_to_num(scaled), 0).double(),
            present=padded(~np.isnan(scaled), False),
            target=padded(trials["target"].to_numpy(float), np.nan),
            response=padded(np.nan_to_num(2 * trials["choice"].to_numpy(float) - 1), 0),
            duration=padded(trial_durations(trials, dataset.timing.sample_interval).to_numpy(), 1),
            scored=padded(trials["scored"].to_numpy(bool), False),
            fold=padded(trials["fold"].to_numpy(np.int32), 0),
            lengths=torch.from_numpy(np.bincount(row)),
            device=torch.device(device),
        )

    @cached_property
    def sample_count(self) -> Tensor:
        """[participant, trial]"""
        return self.present.sum(2)

    @cached_property
    def strength(self) -> Tensor:
        """[participant, trial]: the mean of each trial's samples."""
        return self.evidence.sum(2) / self.sample_count.clamp(min=1)

    @property
    def exists(self) -> Tensor:
        """[participant, trial]: false for padding."""
        return torch.arange(self.target.shape[1]) < self.lengths[:, None]

    @cached_property
    def fold_bit(self) -> Tensor:
        """[participant, trial]: the `fold_mask` of each trial's own fold."""
        return 2**self.fold

    @cached_property
    def scored_response(self) -> Tensor:
        """[participant, trial]: the response, and 0 if it is not scored."""
        return self.response * self.scored

    def placed(self, name: str, dtype: torch.dtype | None = None) -> Tensor:
        """One of the tensors above on the fit's device, converted once."""
        if (name, dtype) not in self.kept:
            self.kept[name, dtype] = getattr(self, name).to(self.device, dtype)
        return self.kept[name, dtype]

    def answering(self, response: Tensor) -> Self:
        """The same trials with other responses. What was kept of the stimuli is shared."""
        other = replace(self, response=response.clone())
        other.kept.update(_but_responses(self.kept))
        return other


def _but_responses(kept: dict[Any, Any]) -> dict[Any, Any]:
    return {
        key: _but_responses(value) if isinstance(value, dict) else value
        for key, value in kept.items()
        if key[0] not in ("response", "scored_response")
    }
