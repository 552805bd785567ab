"""Trials as tensors."""

from __future__ import annotations

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from evidence_learning.compute.cache import Cache
from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.data.columns import trial_durations, trial_in_session, users_labels
from evidence_learning.data.dataset import Dataset
from evidence_learning.data.inputs import column_values
from evidence_learning.errors import InputError, suggest

EVERY_FOLD = -1
RESPONSES = ("response", "scored_response")
"""The tensors of `Sequences` that depend on the choices."""


def fold_mask(folds: Iterable[int]) -> int:
    """A set of folds as the bits of one integer."""
    return sum(1 << fold for fold in folds)


@dataclass(eq=False)
class Sequences:
    """Participants' trials, padded to [participant, trial] or [participant, trial, position].

    Tensors that are derived from these are cached, so make a changed copy with `answering` or
    `dataclasses.replace` and leave the original as it is.
    """

    participants: list[str]
    labels: pd.DataFrame
    """The user's own trial numbers, sessions and columns, for each trial without the padding."""
    evidence: Tensor
    """In units of the data set's RMS; 0 where there is no sample."""
    present: Tensor
    """Whether there is a sample."""
    target: Tensor
    """The correct side; NaN for no feedback."""
    response: Tensor
    """+1 for right, -1 for left, 0 for none."""
    duration: Tensor
    regressors: Tensor
    """[participant, trial, regressor], centred and at unit SD."""
    trial_in_session: Tensor
    """From 0."""
    scored: Tensor
    fold: Tensor
    lengths: Tensor
    ties_rewarded: bool
    device: torch.device
    """Where a model's likelihood is computed. The tensors above stay on the CPU."""
    tie_folds: int = EVERY_FOLD
    """The `fold_mask` of the rewarded ties that may take the choice as their target."""

    def __post_init__(self) -> None:
        # Two caches, because simulating changes the responses many times and the stimuli never.
        self.stimulus_cache, self._response_cache = Cache(), Cache()

    @classmethod
    def from_trials(
        cls, trials: pd.DataFrame, dataset: Dataset, device: torch.device | str = "cpu"
    ) -> Self:
        """Pad cleaned trials, which are in order of participant and trial."""
        row, participants = pd.factorize(trials["participant"])
        column = trials.groupby(row).cumcount().to_numpy()

        def padded(values: np.ndarray, fill: float) -> Tensor:
            shape = (len(participants), column.max() + 1, *values.shape[1:])
            result = np.full(shape, fill, dtype=values.dtype)
            result[row, column] = values
            return torch.from_numpy(result)

        # Rounding to single precision makes the input identical whatever its unit.
        scaled = dataset.scaled_evidence(trials).astype("f4")
        labels = pd.concat([users_labels(trials), trials.filter(items=dataset.carried)], axis=1)
        return cls(
            participants=list(participants),
            labels=labels.reset_index(drop=True),
            evidence=padded(np.nan_to_num(scaled), 0).double(),
            present=padded(~np.isnan(scaled), False),
            target=padded(trials["target"].to_numpy(float), np.nan),
            response=padded(np.nan_to_num(2 * trials["choice"].to_numpy(float) - 1), 0),
            duration=padded(trial_durations(trials, dataset.timing.sample_interval).to_numpy(), 1),
            regressors=padded(dataset.regressor_matrix(trials).astype("f4"), 0).double(),
            trial_in_session=padded(trial_in_session(trials).to_numpy(np.int32), len(trials)),
            scored=padded(trials["scored"].to_numpy(bool), False),
            fold=padded(trials["fold"].to_numpy(np.int32), 0),
            lengths=torch.from_numpy(np.bincount(row)),
            ties_rewarded=dataset.ties_rewarded,
            device=torch.device(device),
        )

    def column(self, name: str, level: object = None) -> Tensor:
        """[participant, trial]: one of the user's own columns, as `Batch.column` describes it."""
        if name not in self.labels:
            raise InputError(
                f"A model asks for the column '{name}'. List it in data.keep_columns. "
                f"{suggest(name, self.labels.columns)}"
            )
        if level is None and not pd.api.types.is_numeric_dtype(self.labels[name]):
            raise InputError(f"Column '{name}' holds text. Ask for batch.column(name, level).")
        values = torch.zeros_like(self.target)
        values[self.exists] = torch.tensor(column_values(self.labels[name], level))
        return values

    @property
    def before_break(self) -> Tensor:
        """[participant, trial]: whether the next trial begins a new session."""
        return torch.nn.functional.pad(self.trial_in_session[:, 1:] == 0, (0, 1))

    @property
    def sample_count(self) -> Tensor:
        """[participant, trial]"""
        return self.present.sum(2)

    @property
    def mean_evidence(self) -> Tensor:
        """[participant, trial]: the mean of each trial's samples."""
        return self.stimulus_cache.get(
            "mean_evidence", lambda: self.evidence.sum(2) / self.sample_count.clamp(min=1)
        )

    @property
    def exists(self) -> Tensor:
        """[participant, trial]: false for padding."""
        return torch.arange(self.target.shape[1]) < self.lengths[:, None]

    @property
    def fold_bit(self) -> Tensor:
        """[participant, trial]: the `fold_mask` of each trial's own fold."""
        return 2**self.fold

    @property
    def scored_response(self) -> Tensor:
        """[participant, trial]: the response, and 0 if it is not scored."""
        return self.response * self.scored

    def on_device(self, name: str, dtype: torch.dtype | None = None) -> Tensor:
        """One of the tensors above on the fit's device, converted once."""
        cache = self._response_cache if name in RESPONSES else self.stimulus_cache
        return cache.get((name, dtype), lambda: getattr(self, name).to(self.device, dtype))

    def only(self, rows: Tensor) -> Self:
        """The trials of these participants, whose rows rise."""
        tensors = {name: x[rows] for name, x in vars(self).items() if torch.is_tensor(x)}
        own = np.isin(np.repeat(np.arange(len(self.lengths)), self.lengths), rows)
        return replace(
            self,
            participants=[self.participants[row] for row in rows.tolist()],
            labels=self.labels[own].reset_index(drop=True),
            **tensors,  # type: ignore[arg-type]
        )

    def as_fitted_on(self, train: int) -> Self:
        """The same trials, with the feedback that a fit to these folds saw. Caches are shared."""
        other = copy(self)
        other.tie_folds = train
        return other

    def answering(self, response: Tensor) -> Self:
        """The same trials with other responses. The copy shares the stimuli and their cache."""
        other = replace(self, response=response.clone())
        other.stimulus_cache = self.stimulus_cache
        return other
