"""How well the data fix each participant's parameters, by Laplace's approximation."""

import torch
from torch import Tensor

from evidence_learning.fitting.optimisers.bfgs import Objective
from evidence_learning.fitting.optimisers.search_space import on_bound

_NUDGE = 1e-3


def posterior_sd(
    objective: Objective, position: Tensor, scale: Tensor, lower: Tensor, upper: Tensor
) -> Tensor:
    """[search, parameter], from the objective's curvature at its minimum.

    A parameter at a bound is held there and gets NaN, as does all of a fit that is not at a peak.
    """
    searches = torch.arange(len(position))
    columns = []
    for step in torch.diag(_NUDGE * scale):
        ahead, behind = ((position + sign * step).clamp(lower, upper) for sign in (1, -1))
        change = objective(ahead, searches)[1] - objective(behind, searches)[1]
        columns.append(change / (ahead - behind).sum(1, keepdim=True))
    hessian = torch.stack(columns, 1)
    # So is one that neither the trials nor a prior bear on, such as that of a level never met.
    free = ~on_bound(position, lower, upper, scale) & (hessian.diagonal(0, 1, 2) != 0)
    held = torch.eye(position.shape[1], dtype=position.dtype)
    hessian = ((hessian + hessian.mT) / 2).where(free[:, :, None] & free[:, None], held)
    factor, failed = torch.linalg.cholesky_ex(hessian)
    peaked = failed[:, None] == 0
    covariance = torch.cholesky_inverse(factor.where(peaked[..., None], held))
    return covariance.diagonal(dim1=1, dim2=2).sqrt().where(free & peaked, torch.nan)
