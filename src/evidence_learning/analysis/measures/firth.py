"""Many logistic regressions at once, with Firth's (1993) correction.

Plain maximum likelihood overstates 20 weights from 100 trials by about a quarter, and is infinite
when the choices can be separated. Firth's estimate is finite and nearly unbiased.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

_MAX_STEPS = 500
_TOLERANCE = 1e-6
# Gives a coefficient that the data say nothing about a value of 0 instead of none.
_RIDGE = 1e-3


def firth_regression(design: NDArray, choice: NDArray) -> tuple[NDArray, NDArray]:
    """Coefficients [problem, term], and whether each problem converged.

    `design` is [problem, trial, term], with terms of about unit size. `choice` is
    [problem, trial], and NaN where a trial does not count.
    """
    design = np.where(np.isnan(choice)[..., None], 0.0, design)
    choice = np.nan_to_num(choice)
    coefficients = np.zeros((len(design), design.shape[2]))
    active, x = np.arange(len(design)), design
    for _ in range(_MAX_STEPS):
        x, beta = x if len(x) == len(active) else design[active], coefficients[active]
        p = expit((x @ beta[..., None])[..., 0])
        variance = p * (1 - p)
        covariance = np.linalg.inv(_information(x, variance))
        leverage = variance * np.vecdot(x @ covariance, x)
        surprise = choice[active] - p + leverage * (0.5 - p)
        score = (surprise[:, None] @ x)[:, 0] - _RIDGE * beta
        # Firth's term adds `leverage` pseudo-trials. Counting them keeps the steps from swinging.
        information = _information(x, variance * (1 + leverage))
        step = np.linalg.solve(information, score[..., None])[..., 0]
        size = np.abs(step).max(1)
        coefficients[active] += step / np.maximum(size, 1)[:, None]
        active = active[~(size < _TOLERANCE)]
        if not len(active):
            break
    return coefficients, ~np.isin(np.arange(len(design)), active)


def trial_influence(design: NDArray, choice: NDArray, coefficients: NDArray) -> NDArray:
    """[problem, trial, term]: how far each trial's surprise moves each coefficient."""
    design = np.where(np.isnan(choice)[..., None], 0.0, design)
    p = expit(np.einsum("ntk,nk->nt", design, coefficients))
    covariance = np.linalg.inv(_information(design, p * (1 - p)))
    return design @ covariance * np.nan_to_num(choice - p)[..., None]


def _information(design: NDArray, weight: NDArray) -> NDArray:
    return design.mT @ (weight[..., None] * design) + _RIDGE * np.eye(design.shape[2])
