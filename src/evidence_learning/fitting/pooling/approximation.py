"""Each participant's likelihood near their peak, as a Gaussian with a correction for its skew."""

from functools import partial

import torch
from torch import Tensor

from evidence_learning.compute.batch import Batch, everyone_in_batches
from evidence_learning.compute.sequences import Sequences
from evidence_learning.fitting.optimisers.bfgs import Objective
from evidence_learning.fitting.optimisers.vector import Vector
from evidence_learning.fitting.pooling.population import Likelihoods
from evidence_learning.models.interface import Model

# The step for derivatives, as a share of a parameter's `scale`. Single precision resolves it.
_NUDGE = 1e-2
_DERIVATIVES_AT_ONCE = 8_000_000
# In posterior SDs: the step for the skew, and the furthest that it may move a mean from the peak.
_SKEW_STEP, _LARGEST_SKEW = 0.5, 1.0


@torch.no_grad()
def gaussian_likelihoods(
    model: Model, sequences: Sequences, vector: Vector, position: Tensor, train: int
) -> Likelihoods:
    """From the log-odds' derivatives. Fisher's information, unlike a Hessian, is never negative."""
    logits_of, parts = model.log_odds("rough_logits"), []

    def logits_at(batch: Batch, at: Tensor) -> Tensor:
        return batch.run(logits_of, vector.values(at)).cpu().double()

    most_rows = _DERIVATIVES_AT_ONCE // (sequences.target.shape[1] * position.shape[1])
    batches = everyone_in_batches(sequences, train, by_sample=model.holds_samples, most=most_rows)
    for chunk, batch in batches:
        here, logits = position[chunk], partial(logits_at, batch)
        response = batch.scored_response(torch.float64).cpu()
        slopes = torch.empty(len(here), here.shape[1], response.shape[1], dtype=torch.float64)
        at_peak, roomier = logits(here), (vector.upper - here > here - vector.lower) * 2 - 1
        for element, step in enumerate(torch.diag(_NUDGE * vector.scale)):
            nudged = (here + roomier * step).clamp(vector.lower, vector.upper)
            slopes[:, element] = (logits(nudged) - at_peak) / (nudged - here).sum(1)[:, None]
        slopes.nan_to_num_(0, 0, 0)
        wrong = torch.sigmoid(-response * at_peak).nan_to_num()
        information = slopes * (wrong * (1 - wrong) * response.abs())[:, None] @ slopes.mT
        pull = information @ here[..., None] + slopes @ (response * wrong)[..., None]
        parts.append((information, pull[..., 0]))
    return Likelihoods(*map(torch.cat, zip(*parts, strict=True)))


def skew(objective: Objective, vector: Vector, position: Tensor, curvature: Tensor) -> Tensor:
    """The objective's mean gradient over each posterior, less its gradient at the peak.

    A skewed posterior has its mean away from its peak. Averaging the peaks instead would put a
    group's learning rate a quarter to a half too low.
    """
    free = vector.lower < vector.upper
    # A symmetric root of the covariance does not depend on the order of the elements.
    sizes, shapes = torch.linalg.eigh(curvature * vector.scale * vector.scale[:, None])
    axes = (shapes / sizes.clamp(min=1e-12).sqrt()[:, None]) @ shapes.mT
    axes *= (vector.scale * free)[:, None]
    sd = axes.norm(dim=2)
    room = ((vector.upper - vector.lower) / (2 * sd)).where(free, torch.inf)
    step = room.amin(1, keepdim=True).clamp(max=_SKEW_STEP)
    middle = position.clamp(vector.lower + step * sd, vector.upper - step * sd)
    rows = torch.arange(len(position))
    at_middle, total = objective(middle, rows)[1], torch.zeros_like(position)
    for axis in axes[..., free].unbind(2):
        total += sum(objective(middle + x * axis, rows)[1] - at_middle for x in (step, -step))
    total = (total / (2 * step**2)).nan_to_num(0, 0, 0)
    return total / ((total[:, None] @ axes).norm(dim=2) / _LARGEST_SKEW).clamp(min=1)
