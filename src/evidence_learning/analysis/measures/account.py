"""Fitting the bounded-rational account (Eq. 9) to a learner's updates."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize

from evidence_learning.compute.deferred import torch
from evidence_learning.models.bounded_rational import ONSET_BOUNDS, rate_profile, steepness_bounds


@dataclass(frozen=True)
class Account:
    """The best gate, and how well the account then matches the updates."""

    steepness: float
    """Tau in Eq. 8."""
    onset: float
    """c in Eq. 8."""
    r_squared: float
    r_squared_flat: float
    """The same for updates that are equal at all positions: what difficulty alone explains."""
    at_bound: bool
    predicted: pd.DataFrame


def fit_account(observed: pd.DataFrame, ideal: pd.Series) -> Account:
    """Least squares of `observed` [level, position] on gain x `ideal` [level] x IG x gate."""
    samples, target = observed.shape[1], observed.to_numpy()
    known = ~np.isnan(target)
    total = np.sum((target[known] - target[known].mean()) ** 2)

    def predicted(profile: NDArray) -> NDArray:
        shape = np.outer(ideal, profile)
        return shape * (shape[known] @ target[known]) / (shape[known] @ shape[known])

    def unexplained(profile: NDArray) -> float:
        return float(np.sum((target - predicted(profile))[known] ** 2) / total)

    def profile_at(x: NDArray) -> NDArray:
        return rate_profile(samples, torch.tensor(x[0]).exp(), torch.tensor(x[1])).numpy()

    bounds = np.array([np.log(steepness_bounds(samples)), ONSET_BOUNDS])
    starts = product(np.log([1 / samples, 10 / samples, 3]), [0.0, 3.0, 10.0])
    fits = [
        minimize(lambda x: unexplained(profile_at(x)), x, bounds=bounds, tol=1e-12) for x in starts
    ]
    best = min(fits, key=lambda fit: fit.fun)
    return Account(
        steepness=float(np.exp(best.x[0])),
        onset=float(best.x[1]),
        r_squared=1 - best.fun,
        r_squared_flat=1 - unexplained(np.ones(samples)),
        at_bound=bool(np.isclose(best.x[:, None], bounds).any()),
        predicted=pd.DataFrame(predicted(profile_at(best.x)), observed.index),
    )
