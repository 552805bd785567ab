"""A group's typical value: one that a short, noisy or wild participant cannot move far."""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

# A participant counts fully up to this many SDs from the group, and pulls no harder beyond that.
_LIMIT = 1.5
# For normal values: the mean square of the limited deviations, and the estimate's efficiency.
_LIMITED_SQUARE, _EFFICIENCY = 0.7785, 0.9642


class Typical(NamedTuple):
    """An estimate, with what Student's interval needs."""

    value: float
    variance: float
    freedom: float
    shares: NDArray
    """Each participant's weight in it."""


def typical(values: NDArray, errors: NDArray) -> Typical:
    """Huber's estimate for a population, where each value has its own standard error.

    A participant's variance is their own error's plus the spread between participants.
    """
    scale = np.abs(values - np.median(values)).max()
    centre, floor = float(np.median(values)), max(1e-9 * scale, 1e-100) ** 2

    def excess(log_spread: float) -> float:
        squares = (values - centre) ** 2 / (errors**2 + np.exp(log_spread))
        return squares.clip(max=_LIMIT**2).sum() - _LIMITED_SQUARE * (len(values) - 1)

    for _ in range(100):
        spread, bounds = floor, np.log([floor, floor + 100 * scale**2])
        if excess(bounds[0]) > 0:
            spread = np.exp(scipy.optimize.brentq(excess, *bounds, xtol=1e-9))
        precision = 1 / (errors**2 + spread)
        distance = np.abs(values - centre) * precision**0.5
        weights = precision * _LIMIT / distance.clip(min=_LIMIT)
        before, centre = centre, float(np.average(values, weights=weights))
        if abs(centre - before) < 1e-7 * precision.sum() ** -0.5:
            break
    shares = precision / precision.sum()
    # Huber's estimate of the spread is noisier than an SD, as if it came from fewer values.
    freedom = 0.85 * (len(values) - 1)
    return Typical(centre, 1 / (precision.sum() * _EFFICIENCY), freedom, shares)


def pooled(values: NDArray, errors: NDArray) -> Typical:
    """The precision-weighted mean of just these participants, with no claim about others."""
    precision = np.maximum(errors, 1e-100) ** -2
    total = precision.sum()
    shares = precision / total
    # Each error is itself estimated, from about this many blocks of trials.
    return Typical(shares @ values, 1 / total, 45 / (shares @ shares), shares)
