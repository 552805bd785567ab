"""Group estimates and 95% intervals, with the participant as the unit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

MIN_PARTICIPANTS = 5
"""With fewer, there is no interval."""


class Estimate(NamedTuple):
    """A group value, its standard error and how many participants it rests on."""

    value: NDArray
    error: NDArray
    participants: NDArray

    def interval(self, level: float = 0.95) -> tuple[NDArray, NDArray]:
        """Student's interval; NaN with too few participants."""
        enough = np.where(self.participants >= MIN_PARTICIPANTS, self.participants, np.nan)
        margin = stdtrit(enough - 1, (1 + level) / 2) * self.error
        return self.value - margin, self.value + margin

    def widened(self, variance: ArrayLike) -> "Estimate":
        """The estimate with one more source of error."""
        return self._replace(error=np.sqrt(np.add(self.error**2, variance)))

    def as_uncertain_as(self, other: "Estimate") -> "Estimate":
        """This value, with an interval as wide as the other's."""
        low, high = other.interval()
        return self._replace(error=(high - low) / (2 * stdtrit(self.participants - 1, 0.975)))

    def columns(self) -> dict[str, NDArray]:
        """The estimate as columns of a table."""
        low, high = self.interval()
        return {"value": self.value, "low": low, "high": high, "participants": self.participants}


@np.errstate(invalid="ignore", divide="ignore")
def group_mean(values: ArrayLike) -> Estimate:
    """The mean over the first axis, which is participants. NaN marks one who has no value."""
    values = np.asarray(values, dtype=float)
    count = (~np.isnan(values)).sum(0)
    mean = np.nansum(values, 0) / count
    variance = np.nansum((values - mean) ** 2, 0) / (count - 1)
    return Estimate(mean, np.sqrt(variance / count), count)


@np.errstate(invalid="ignore", divide="ignore")
def ratio_influence(numerator: NDArray, denominator: NDArray) -> NDArray:
    """Per-participant values whose mean is the ratio of group means, and whose spread gives its
    standard error by the delta method."""
    below = group_mean(denominator).value
    ratio = group_mean(numerator).value / below
    return ratio + (numerator - ratio * denominator) / below


def slope(values: NDArray) -> NDArray:
    """The least-squares change per step along the last axis."""
    centred = np.arange(values.shape[-1]) - (values.shape[-1] - 1) / 2
    return values @ centred / (centred @ centred)


def shared_trial_variance(influence: NDArray, shares: NDArray | None = None) -> float:
    """Variance of a group mean that its spread across participants misses.

    If everyone gets the same stimuli, a misleading trial misleads them all. `influence` is each
    trial's share in each participant's error, as [participant, trial]. This sums its covariances
    between participants, as errors clustered both ways do, and is about 0 for separate stimuli.
    `shares` are the participants' weights in the mean, if they are not equal.
    """
    weighed = np.nan_to_num(influence) * (1 / len(influence) if shares is None else shares[:, None])
    return max(0.0, float((weighed.sum(0) ** 2).sum() - (weighed**2).sum()))
