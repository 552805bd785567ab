"""A probit curve with lapses, on the scale of a trajectory's weights."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize.elementwise import find_root
from scipy.special import expit, ndtr

_STEEPEST = 1e3


def logistic_slope(margins: NDArray, strengths: NDArray, lapse: float) -> NDArray:
    """For each row of [curve, stimulus], the slope that a logistic regression would find."""
    # A curve that is certain of every stimulus would have no finite slope.
    lapse = max(lapse, 1e-6)
    right = lapse / 2 + (1 - lapse) * ndtr(margins)

    def score(slope: NDArray, row: NDArray) -> NDArray:
        return ((right[row] - expit(slope[:, None] * strengths[row])) * strengths[row]).sum(1)

    reach = _STEEPEST / np.abs(strengths).max()
    return find_root(score, (-reach, reach), args=(np.arange(len(margins)),)).x
