"""The typical size of the evidence, which sets the scale of every model's weights."""

import numpy as np
from numpy.typing import ArrayLike

# For Gaussian evidence the limit lies 16 SD out, so it is only ever reached by a stray value.
_UPPER_SHARE = 0.9
_TIMES_BEYOND = 10


def robust_rms(values: ArrayLike) -> float:
    """The root mean square, without NaNs and without values far beyond all the others.

    Zeros count in the mean, but not in what is far, so that a rarely shown cue keeps its scale.
    """
    sizes = np.abs(np.asarray(values, dtype=float))
    sizes = sizes[np.isfinite(sizes)]
    if not sizes.any():
        return 0.0
    limit = _TIMES_BEYOND * np.quantile(sizes[sizes > 0], _UPPER_SHARE, method="lower")
    return float(np.sqrt(np.mean(sizes[sizes <= limit] ** 2)))
