"""Small regressions of one participant's trials."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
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

    def loss(values: NDArray) -> float:
        log_odds = design @ values
        return np.logaddexp(0, log_odds).sum() - side @ log_odds + penalty @ values**2 / 2

    current = loss(coefficients)
    for _ in range(_MAX_STEPS):
        p = expit(design @ coefficients)
        precision = gram(design, p * (1 - p)) + np.diag(penalty)
        score = (side - p) @ design - penalty * coefficients
        step = np.linalg.solve(precision, score)
        if step @ score < _TOLERANCE:
            return coefficients + step, precision
        # A full step can overshoot, and never come back, where a few lapses defy a steep curve.
        while (reached := loss(coefficients + step)) > current and step @ score > 1e-12:
            step /= 2
        coefficients, current = coefficients + step, reached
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
        step = np.linalg.solve(precision, score)
        if (bounded := np.clip(lapse + step[-1], 0, _MOST_LAPSES)) != lapse + step[-1]:
            step[-1] = bounded - lapse
            rest = score[:-1] - precision[:-1, -1] * step[-1]
            step[:-1] = np.linalg.solve(precision[:-1, :-1], rest)
        values = values + step / max(1, np.abs(step).max())
        if step @ score < 100 * _TOLERANCE:
            break
    return design @ values[:-1], float(values[-1])


def gram(design: NDArray, weight: NDArray) -> NDArray:
    """The design's weighted sums of products."""
    rooted = design * np.sqrt(weight)[:, None]
    return rooted.T @ rooted


def residual(values: NDArray, design: NDArray, weight: NDArray) -> NDArray:
    """What weighted least squares on the design leaves of the values. Columns may repeat."""
    basis = orthonormal(design, weight)
    return values - basis @ ((basis.T * weight) @ values)


def orthonormal(design: NDArray, weight: NDArray) -> NDArray:
    """Columns that span the design, and are orthonormal under the weight. Repeats become 0."""
    products = gram(design, weight)
    products += (1e-10 * np.trace(products) + 1e-30) * np.eye(len(products))
    return design @ np.linalg.inv(np.linalg.cholesky(products)).T


def unit_sd(values: NDArray) -> NDArray:
    """Each column over its SD. A constant one becomes 0."""
    sd = values.std(0)
    return values / np.where(sd > 1e-9, sd, np.inf)
