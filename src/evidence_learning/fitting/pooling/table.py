"""The group's mean and spread for each parameter, in the units of the user's evidence."""

import pandas as pd
import torch
from scipy.special import chdtri, stdtrit
from torch import Tensor

from evidence_learning.fitting.optimisers.search_space import from_search, on_bound
from evidence_learning.fitting.parameter_table import unit_and_elements
from evidence_learning.fitting.pooling.estimation import Pooling
from evidence_learning.models.interface import Model

# The spreads at which the likelihood is worked out, as multiples of the one that the fit used.
# Further out, the likelihoods' Gaussian forms no longer hold.
_MULTIPLES = torch.linspace(0, 5, 501, dtype=torch.float64)


def population_table(model: Model, pooling: Pooling) -> pd.DataFrame:
    """One row per element, with 95% intervals. A log-scale spread is the SD of the logarithm."""
    population, count = pooling.population, len(pooling.likelihoods.pull)
    vector, mean = population.vector, population.mean
    reach = stdtrit(count - 1, 0.975) * population.mean_covariance.diagonal().sqrt()
    means = torch.stack([mean, mean - reach, mean + reach]).clamp(vector.lower, vector.upper)
    at_bound = on_bound(mean, vector.lower, vector.upper, vector.scale)
    spreads = _spreads(pooling)
    # Values between two bounds cannot spread further than this, so a wider Gaussian misfits them.
    spreads = spreads.where(spreads[0] < (vector.upper - vector.lower) / 2, torch.nan)
    by_name = map(vector.split, (means, spreads, at_bound[None]))
    tables = []
    for (name, parameter), centre, spread, pressed in zip(
        vector.parameters.items(), *(x.values() for x in by_name), strict=True
    ):
        unit, elements = unit_and_elements(name, parameter, model.dataset)
        numbers = [*from_search(parameter, centre) * unit, *spread * (1 if parameter.log else unit)]
        names = ["mean", "low", "high", "spread", "spread_low", "spread_high"]
        table = {
            "model": model.name,
            "parameter": name,
            "element": elements,
            **{key: x.flatten().numpy() for key, x in zip(names, numbers, strict=True)},
            "at_bound": pressed.flatten().numpy(),
            "main": parameter.is_main,
            "log_scale": parameter.log,
        }
        if parameter.lower < parameter.upper:
            tables.append(pd.DataFrame(table))
    whole = pd.concat(tables, ignore_index=True)
    if not pooling.settled:
        whole[["low", "high", "spread_low", "spread_high"]] = float("nan")
    return whole.assign(participants=count, converged=pooling.settled)


def _spreads(pooling: Pooling) -> Tensor:
    """[3, element]: the SD between participants, and the ends of its profile-likelihood interval.

    This is restricted maximum likelihood, without the prior that the fit puts on a spread, so that
    it can be 0. An end that the data do not set is infinite, and an unknown spread is NaN.
    """
    population, directions = pooling.population, pooling.population.directions
    information, pull = pooling.likelihoods.rotated(directions)
    own = torch.linalg.inv(information + population.covariance.inverse())
    gradient = pull - information @ (directions.T @ population.mean)
    deviations = (directions @ own @ gradient[..., None])[..., 0]
    posterior = (directions @ own * directions).sum(2)
    used = (directions @ population.covariance * directions).sum(1)
    # What each participant's data alone say of each element: a precision and a pull.
    precisions, pulls = (1 / posterior - 1 / used).clamp(min=0), deviations / posterior
    return torch.stack(list(map(_profile, precisions.T, pulls.T, used)), 1)


def _profile(precision: Tensor, pull: Tensor, used_variance: Tensor) -> Tensor:
    """One element's likeliest spread and the ends of its interval, with the mean integrated out."""
    tried = (_MULTIPLES**2 * used_variance)[:, None]
    damping = 1 + tried * precision
    weight, total = (precision / damping).sum(1), (pull / damping).sum(1)
    fit = (tried * pull**2 / damping - damping.log()).sum(1) + total**2 / weight - weight.log()
    if not fit.isfinite().all() or fit[-1] == fit.max():
        return torch.full((3,), torch.nan, dtype=torch.float64)
    likely = _MULTIPLES[fit >= fit.max() - chdtri(1, 0.05)]
    highest = likely[-1].where(likely[-1] < _MULTIPLES[-1], torch.inf)
    return torch.stack([_MULTIPLES[fit.argmax()], likely[0], highest]) * used_variance.sqrt()
