"""Integration weights from the regression and from a learner, as arrays over participants."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.analysis.measures.statistics import group_mean, ratio_influence, slope
from evidence_learning.analysis.measures.windows import (
    by_participant,
    median_length,
    window_centres,
)
from evidence_learning.data.columns import weight_columns


@dataclass(frozen=True)
class Kernels:
    """Weights over time, and at each participant's own two ends. NaN where there are none."""

    series: str
    trial: NDArray
    course: NDArray
    """[participant, time, position], up to the median participant's last trial."""
    first: NDArray
    """[participant, position], for those with enough trials for two separate ends."""
    last: NDArray
    window: int
    """Trials in `first` and in `last`."""

    @classmethod
    def from_regression(cls, windows: pd.DataFrame) -> Self:
        """From the table of `windowed_regression`."""
        weights = weight_columns(windows).to_numpy()
        sliding = (windows["kind"] == "sliding").to_numpy()
        starts, time = np.unique(windows["first_trial"][sliding], return_inverse=True)
        course = by_participant(windows[sliding].assign(trial=time + 1), weights[sliding])
        first, last = (weights[windows["kind"] == end] for end in ("first", "last"))
        length = int(windows["length"].iloc[0])
        centres = window_centres(starts - 1, length)
        return cls("regression", centres, course, first, last, length)

    @classmethod
    def from_learner(cls, model: str, weights: pd.DataFrame, window: int) -> Self:
        """From a model's weights on every trial."""
        course = by_participant(weights, weight_columns(weights))
        lengths = (~np.isnan(course[..., 0])).sum(1)
        own = [each[:n] for each, n in zip(course, lengths, strict=True) if n >= 2 * window]
        first = np.array([each[:window].mean(0) for each in own])
        last = np.array([each[-window:].mean(0) for each in own])
        reach = median_length(weights)
        return cls(model, np.arange(reach) + 1, course[:, :reach], first, last, window)

    @property
    def position(self) -> NDArray:
        """Sample positions, from 1."""
        return np.arange(self.course.shape[-1]) + 1


def normalised_slope(weights: NDArray) -> NDArray:
    """Per-participant values for the slope over position of the group's weights over their mean."""
    return ratio_influence(slope(weights), weights.mean(-1))


def has_clear_mean(weights: NDArray) -> NDArray:
    """Whether the group's mean weight is far enough above 0 to divide by: two standard errors."""
    mean = group_mean(weights.mean(-1))
    return mean.value > 2 * np.nan_to_num(mean.error)
