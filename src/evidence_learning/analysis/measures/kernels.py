"""Integration weights from the regression and from a learner, as arrays over participants."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.analysis.measures.statistics import (
    Estimate,
    group_mean,
    ratio_influence,
    slope,
)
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
    """[participant, position], known for those with enough trials for two separate ends."""
    last: NDArray
    window: int
    """Trials in `first` and in `last`."""
    refits: "tuple[Kernels, NDArray] | None" = None
    """A learner's weights from fits to separate groups, and each participant's group there."""

    def mean(self, measure: Callable[["Kernels"], NDArray]) -> Estimate:
        """The mean over participants of a measure.

        Within one fit, participants' weights are drawn together, and their spread understates the
        uncertainty. So a learner's interval comes from the separate groups.
        """
        estimate = group_mean(measure(self))
        if self.refits is None:
            return estimate
        apart, group = measure(self.refits[0]), self.refits[1]
        means = [group_mean(apart[group == number]).value for number in np.unique(group)]
        return estimate.as_uncertain_as(group_mean(means))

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
    def from_learner(
        cls, model: str, weights: pd.DataFrame, window: int, by_group: pd.DataFrame | None = None
    ) -> Self:
        """From a model's weights on every trial, and those in `group_weights`."""
        kernels = cls._of(model, weights, window, median_length(weights))
        if by_group is None:
            return kernels
        group = by_group.groupby("participant", sort=False)["group"].first().to_numpy()
        return replace(
            kernels, refits=(cls._of(model, by_group, window, len(kernels.trial)), group)
        )

    @classmethod
    def _of(cls, model: str, weights: pd.DataFrame, window: int, reach: int) -> Self:
        course = by_participant(
            weights, weight_columns(weights), max(reach, weights["trial"].max())
        )
        lengths = (~np.isnan(course[..., 0])).sum(1)
        first, last = np.full((2, len(course), course.shape[2]), np.nan)
        for row in np.flatnonzero(lengths >= 2 * window):
            own = course[row, : lengths[row]]
            first[row], last[row] = own[:window].mean(0), own[-window:].mean(0)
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
