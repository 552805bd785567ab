"""The matrix work in one step of many small BFGS searches. Each row is a search.

With few parameters, a library's batched routines would spend most of their time on starting.
"""

import numpy as np
from numpy.typing import NDArray

from evidence_learning.compute.compiling import compiled

# Powell's damping keeps at least this share of the curvature that was expected along a step.
_LEAST_CURVATURE = 0.2


@compiled
def newton_directions(
    x: NDArray, gradient: NDArray, hessian: NDArray, lower: NDArray, upper: NDArray
) -> NDArray:
    """A Newton step in the free parameters, and a gradient step in those pressed on a bound.

    It has NaN where a Hessian is not positive definite.
    """
    size = x.shape[1]
    directions, factor = np.empty_like(x), np.empty((size, size))
    free, solved = np.empty(size, np.uint64), np.empty(size)
    for row in range(len(x)):
        count = 0
        for i in range(size):
            alone = x[row, i] - gradient[row, i] / hessian[row, i, i]
            directions[row, i] = min(max(alone, lower[i]), upper[i]) - x[row, i]
            if not hessian[row, i, i] > 0:
                directions[row, i] = np.nan
            elif lower[i] < alone < upper[i]:
                free[count], count = i, count + 1
        # Cholesky's factor, with reciprocals on its diagonal, and the first of its two solves.
        for i in range(count):
            for j in range(i + 1):
                left = hessian[row, free[i], free[j]]
                for k in range(j):
                    left -= factor[i, k] * factor[j, k]
                factor[i, j] = left * factor[j, j] if j < i else 1 / np.sqrt(left)
            left = -gradient[row, free[i]]
            for k in range(i):
                left -= factor[i, k] * solved[k]
            solved[i] = left * factor[i, i]
        for i in range(count - 1, -1, -1):
            directions[row, free[i]] = found = solved[i] * factor[i, i]
            for k in range(i):
                solved[k] -= factor[i, k] * found
    return directions


@compiled
def update_hessians(hessian: NDArray, step: NDArray, change: NDArray, accepted: NDArray) -> None:
    """The BFGS update, damped so that it stays positive definite where the objective is concave."""
    size = step.shape[1]
    added, removed = np.empty(size), np.empty(size)
    for row in np.flatnonzero(accepted):
        expected = observed = 0.0
        for i in range(size):
            predicted = 0.0
            for j in range(size):
                predicted += hessian[row, i, j] * step[row, j]
            removed[i] = predicted
            expected += step[row, i] * predicted
            observed += step[row, i] * change[row, i]
        damped = max(observed, _LEAST_CURVATURE * expected)
        trust = (expected - damped) / (expected - observed) if damped > observed else 1.0
        for i in range(size):
            added[i] = (trust * change[row, i] + (1 - trust) * removed[i]) / np.sqrt(damped)
            removed[i] /= np.sqrt(expected)
        for i in range(size):
            for j in range(size):
                hessian[row, i, j] += added[i] * added[j] - removed[i] * removed[j]
