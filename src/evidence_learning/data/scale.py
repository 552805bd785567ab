"""The typical size of the evidence, which sets the scale of every model's weights."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

# For Gaussian evidence the limit lies 16 SD out, so it is only ever reached by a stray value.
_UPPER_SHARE = 0.9
_TIMES_BEYOND = 10


def without_strays(values: ArrayLike, centre: float = 0.0) -> NDArray[np.float64]:
    """The values without NaNs, and without any that lie far beyond all the others.

    Those at the centre have no say in what is far, so that a rarely shown cue keeps its scale.
    """
    known = np.asarray(values, dtype=float)
    known = known.ravel() if np.isfinite(known).all() else known[np.isfinite(known)]
    sizes = np.abs(known - centre if centre else known)
    if not sizes.any():
        return known
    # Mostly no value is far even from the median, and that is quicker to see.
    if 2 * np.count_nonzero(sizes > sizes.max() / _TIMES_BEYOND) > np.count_nonzero(sizes):
        return known
    upper = np.quantile(sizes[sizes > 0], _UPPER_SHARE, method="lower", overwrite_input=True)
    return known[sizes <= _TIMES_BEYOND * upper]


def robust_rms(values: ArrayLike) -> float:
    """The root mean square, without stray values."""
    usual = without_strays(values)
    return float(np.sqrt(np.mean(usual**2))) if len(usual) else 0.0
