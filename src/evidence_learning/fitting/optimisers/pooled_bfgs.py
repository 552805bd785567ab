"""Fitting all participants together to convergence, for models whose loss is smooth."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize
from torch import Tensor

from evidence_learning.compute.sequences import Sequences
from evidence_learning.fitting.optimisers.pooled_loss import PooledLoss
from evidence_learning.fitting.optimisers.search_space import (
    any_on_bound,
    information,
    prior_precision,
    search_bounds,
    times_blocks,
)
from evidence_learning.fitting.progress import Progress
from evidence_learning.fitting.solution import Case, Solution, Status
from evidence_learning.models.interface import Model, Parameter, Values

# The search ends when a step gains less than this share of the loss.
_TOLERANCE = 1e-7
_STATUS = {0: Status.CONVERGED, 1: Status.STEP_LIMIT, 2: Status.STALLED}


def fit_pooled_smooth(
    model: Model, sequences: Sequences, cases: Sequence[Case]
) -> Iterator[Solution]:
    """For each case, the most probable parameters.

    A search is costly, so the next start is tried only if a shared parameter ends on a bound.
    """
    progress, lengths = Progress(model.name, len(cases), "fits done"), sequences.lengths.double()
    for case in cases:
        loss, found = PooledLoss(model, sequences, [case]), []
        # L-BFGS-B moves in coordinates in which each parameter's expected error is about 1.
        roots = {
            name: _covariance_root(p, lengths.sum() if p.shared else lengths.mean())[None]
            for name, p in loss.parameters.items()
        }
        for changes in model.starts():
            found.append(_search(loss, loss.start(**changes), case, roots, progress))
            values = found[-1][1].values
            if not any(any_on_bound(loss.parameters[x], values[x]) for x in model.shared_names):
                break
        yield min(found, key=lambda each: each[0])[1]
        progress.advance(1)


def _search(
    loss: PooledLoss, origin: Values, case: Case, roots: Values, progress: Progress
) -> tuple[float, Solution]:
    sizes = [x.numel() for x in origin.values()]

    def position_at(steps: NDArray) -> Values:
        pieces = zip(origin.items(), torch.tensor(steps).split(sizes), strict=True)
        return {
            name: x + times_blocks(step.view_as(x), roots[name].mT) for (name, x), step in pieces
        }

    def objective(steps: NDArray) -> tuple[float, NDArray]:
        position = {name: x.requires_grad_() for name, x in position_at(steps).items()}
        value = loss.backward(position)
        progress.advance(0)
        gradients = [
            times_blocks(x.grad, roots[name]) for name, x in position.items() if x.grad is not None
        ]
        return value, torch.cat([gradient.flatten() for gradient in gradients]).numpy()

    lower, upper = (
        torch.cat(
            [
                (
                    (search_bounds(p)[side] - origin[name]) / roots[name][0].diagonal(0, 1, 2)
                ).flatten()
                for name, p in loss.parameters.items()
            ]
        ).numpy()
        for side in (0, 1)
    )
    options = {"ftol": _TOLERANCE, "maxiter": 1000}
    found = minimize(
        objective,
        np.zeros(sum(sizes)),
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(lower, upper),
        options=options,
    )
    status = _STATUS[found.status] if np.isfinite(found.fun) else Status.FAILED
    values = loss.values(position_at(found.x), 0)
    return np.nan_to_num(found.fun, nan=np.inf), Solution(
        case, values, torch.full_like(loss.rows, status), torch.full_like(loss.rows, found.nit)
    )


def _covariance_root(parameter: Parameter, trials: Tensor) -> Tensor:
    precision = prior_precision(parameter)
    curvature = precision + information(trials, parameter.scale) * torch.eye(precision.shape[2])
    if np.isfinite([parameter.lower, parameter.upper]).any():
        # L-BFGS-B bounds each coordinate alone, so bounded elements may be scaled but not mixed.
        return curvature.diagonal(0, 1, 2).rsqrt().diag_embed()
    return torch.linalg.cholesky(torch.linalg.inv(curvature))
