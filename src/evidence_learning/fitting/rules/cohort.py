"""The trials of a study, laid out for `compute/rule_filter.py`."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.compute.rule_filter import (
    BIAS,
    EVIDENCE,
    LANES,
    SESSION,
    START,
    TRIAL,
    Trials,
)
from evidence_learning.data.columns import trial_in_session
from evidence_learning.data.dataset import Dataset

_FIRST_CHOICES = 30


@dataclass(frozen=True)
class Cohort:
    """The evidence is rotated so that its first direction is the task's. No rule can tell."""

    trials: Trials
    spans: NDArray
    """[participant, 2]: the first row, and the number of trials. The order is drawn by lot."""
    dataset: Dataset

    @cached_property
    def kind_counts(self) -> NDArray:
        """How many trials there are of each kind."""
        return np.bincount(self.trials.kinds, minlength=SESSION + 1)

    @classmethod
    def of(cls, table: pd.DataFrame, dataset: Dataset) -> Self:
        """From cleaned trials, in which each participant's rows lie together."""
        evidence = np.nan_to_num(dataset.scaled_evidence(table))
        answer = table["target"].to_numpy(float, copy=True)
        own = np.hstack([evidence @ _rotation(evidence, answer), dataset.regressor_matrix(table)])
        inputs = np.zeros((len(table), -(-(EVIDENCE + own.shape[1]) // LANES) * LANES))
        inputs[:, BIAS], inputs[:, EVIDENCE : EVIDENCE + own.shape[1]] = 1, own
        counts = table.groupby("participant", sort=False).size().to_numpy()
        firsts = np.cumsum(counts) - counts
        kinds = np.where(trial_in_session(table) == 0, SESSION, TRIAL)
        kinds[firsts] = START
        if not dataset.feedback:
            answer[:] = np.nan
        choice = table["choice"].to_numpy(float, copy=True)
        scored = table["scored"].to_numpy(bool) & ~np.isnan(choice)
        trials = Trials(
            inputs, kinds, choice, answer, scored, dataset.samples, dataset.ties_rewarded
        )
        spans = sorted(zip(firsts, counts, strict=True), key=lambda span: _lot(trials, *span))
        return cls(trials, np.array(spans), dataset)


def _lot(trials: Trials, first: int, count: int) -> tuple[int, int]:
    """A participant's place in the folds, which neither their name nor the file's order affects.

    It comes from where the correct side repeats. Only if that ties do the first choices count.
    """
    answers, choices = (x[first : first + count] for x in (trials.answer, trials.choice))
    return _repeats(answers), _repeats(choices[:_FIRST_CHOICES])


def _repeats(sides: NDArray) -> int:
    return zlib.crc32((np.diff(sides) == 0).tobytes())


def _rotation(evidence: NDArray, answer: NDArray) -> NDArray:
    """Orthonormal directions: the one that predicts the correct side, then ever rougher shapes.

    It uses no choice, so it is the same for every fold.
    """
    known, samples = ~np.isnan(answer), evidence.shape[1]
    task = np.ones(samples)
    if known.any() and answer[known].std() > 0:
        centred = evidence[known] - evidence[known].mean(0)
        task = np.linalg.lstsq(centred.T @ centred, answer[known] @ centred)[0]
    shapes = np.cos(np.pi * np.outer((np.arange(samples) + 0.5) / samples, np.arange(1, samples)))
    return np.linalg.qr(np.column_stack([task, shapes]))[0]
