"""Small regressions of one participant's trials."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg.lapack import dposv, dpotrf, dtrtri
from scipy.special import expit

_MAX_STEPS = 30
# A search has converged when a step is expected to gain fewer nats than this.
_TOLERANCE = 1e-4
_MOST_LAPSES = 0.6


def logistic(
    design: NDArray, side: NDArray, ridge: ArrayLike, start: NDArray | None = None
) -> tuple[NDArray, NDArray]:
    """The coefficients of a ridge logistic regression, and their precision matrix."""
    penalty = np.broadcast_to(ridge, design.shape[1])
    coefficients = np.zeros(design.shape[1]) if start is None else start

    prior = np.diag(penalty)

    def loss(values: NDArray) -> tuple[float, NDArray]:
        log_odds = design @ values
        softplus = np.maximum(log_odds, 0) - np.log(expit(np.abs(log_odds)))
        return softplus.sum() - side @ log_odds + penalty @ values**2 / 2, log_odds

    current, log_odds = loss(coefficients)
    for _ in range(_MAX_STEPS):
        p = expit(log_odds)
        precision = gram(design, p * (1 - p)) + prior
        score = (side - p) @ design - penalty * coefficients
        step = _solved(precision, score)
        if step @ score < _TOLERANCE:
            return coefficients + step, precision
        # A full step can overshoot, and never come back, where a few lapses defy a steep curve.
        while (reached := loss(coefficients + step))[0] > current and step @ score > 1e-12:
            step /= 2
        coefficients, (current, log_odds) = coefficients + step, reached
    return coefficients, precision


def logistic_with_lapses(design: NDArray, side: NDArray, start: NDArray) -> tuple[NDArray, float]:
    """The log-odds before lapses, and the share of trials that are guesses, by Fisher scoring."""
    # The weak priors keep the slope finite, and the lapses at 0 where nothing shows them.
    penalty = np.append(np.full(len(start), 0.05), 10)
    values = np.append(start, 0.02)
    for _ in range(_MAX_STEPS):
        seen, lapse = expit(design @ values[:-1]), values[-1]
        p = (lapse / 2 + (1 - lapse) * seen).clip(1e-3, 1 - 1e-3)
        slopes = np.column_stack([design * ((1 - lapse) * seen * (1 - seen))[:, None], 0.5 - seen])
        score = (side - p) / (p * (1 - p)) @ slopes - penalty * values
        precision = gram(slopes, 1 / (p * (1 - p))) + np.diag(penalty)
        step = _solved(precision, score)
        if (bounded := min(max(lapse + step[-1], 0), _MOST_LAPSES)) != lapse + step[-1]:
            step[-1] = bounded - lapse
            rest = score[:-1] - precision[:-1, -1] * step[-1]
            step[:-1] = _solved(precision[:-1, :-1], rest)
        values = values + step / max(1, np.abs(step).max())
        if step @ score < 100 * _TOLERANCE:
            break
    return design @ values[:-1], float(values[-1])


def gram(design: NDArray, weight: NDArray | None = None) -> NDArray:
    """The design's weighted sums of products."""
    rooted = design if weight is None else design * np.sqrt(weight)[:, None]
    return rooted.T @ rooted


def residual(values: NDArray, design: NDArray, weight: NDArray | None = None) -> NDArray:
    """What weighted least squares on the design leaves of the values. Columns may repeat."""
    basis = orthonormal(design, weight)
    return values - basis @ ((basis.T if weight is None else basis.T * weight) @ values)


def orthonormal(design: NDArray, weight: NDArray | None = None) -> NDArray:
    """Columns that span the design, and are orthonormal under the weight. Repeats become 0."""
    products = gram(design, weight)
    products.flat[:: len(products) + 1] += 1e-10 * products.trace() + 1e-30
    return design @ _checked(*dtrtri(_checked(*dpotrf(products))))


def _solved(precision: NDArray, score: NDArray) -> NDArray:
    """LAPACK's own routines start in a fraction of the time that NumPy's wrappers take."""
    return _checked(*dposv(precision, score)[1:])


def _checked(result: NDArray, fault: int) -> NDArray:
    if fault:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    return result


def unit_sd(values: NDArray) -> NDArray:
    """Each column over its SD. A constant one becomes 0."""
    centred = values - np.ones(len(values)) @ values / len(values)  # sums by BLAS are far faster
    sd = np.sqrt(np.ones(len(values)) @ centred**2 / len(values))
    return values / np.where(sd > 1e-9, sd, np.inf)
