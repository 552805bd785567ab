"""Many small bounded minimisations at once, each with its own steps and convergence test.

This is BFGS with two-metric projection (Bertsekas 1982) and Powell's damping. Library solvers
take one problem per call, which for 20 parameters costs far more than the likelihood does.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from evidence_learning.fitting.solution import Aim, Status

Objective = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
"""From positions [search, parameter] and the searches' indices to values and gradients."""

MAX_STEPS = 1000
# Where rounding or a kink ends the line search, an expected gain below this still counts.
_STALL_TOLERANCE = 1e-4
# A search on a rough objective ends at the first of these gains. It goes on under the exact one if
# it ended within the second, in nats, of the best search of its problem.
_ROUGH_TOLERANCE, _ROUGH_MARGIN = 1e-2, 1.0
_TIE = 1e-6
_SUFFICIENT_DECREASE = 1e-4
_SHORTEST_STEP = 1e-8
# A search ends once it is this close to a better one on its problem, in squared standard errors.
_MERGE_DISTANCE = 1.0


class Minimum(NamedTuple):
    """Where each search ended."""

    position: Tensor
    value: Tensor
    status: Tensor
    steps: Tensor


def minimise(
    objective: Objective,
    start: Tensor,
    curvature: Tensor,
    lower: Tensor,
    upper: Tensor,
    starts: int = 1,
    on_step: Callable[[int], None] = lambda finished: None,
    rough: Objective | None = None,
    aim: Aim = Aim.REPORT,
) -> Minimum:
    """The best minimum of each problem. `curvature` is a positive definite guess at the Hessians.

    Each row is a search, and a problem has `starts` consecutive rows. No problem depends on the
    others in its batch. A `rough` form of the objective leads the searches close to their
    minima first, and those that could still be best then go on under the objective itself.
    """
    active, bounds = torch.arange(len(start)), (lower, upper)
    x = start.clamp(*bounds)
    result = Minimum(x, x.new_empty(len(x)), torch.zeros_like(active), torch.zeros_like(active))
    hessians = curvature.clone()
    state = (result, hessians, curvature, bounds, starts, on_step)
    if rough:
        _search(rough, active, _ROUGH_TOLERANCE, *state)
        ended = result.value.where(result.status >= 0, torch.inf)
        lowest = ended.reshape(-1, starts).amin(1).repeat_interleave(starts)
        active = active[(result.status >= 0) & (ended <= lowest + _ROUGH_MARGIN)]
        result.status[:], result.value[:] = -1, torch.inf
        on_step(-len(active))
    _search(objective, active, aim.value, *state)
    return _best(result, starts)


def _search(
    objective: Objective,
    active: Tensor,
    tolerance: float,
    result: Minimum,
    hessians: Tensor,
    curvature: Tensor,
    bounds: tuple[Tensor, Tensor],
    starts: int,
    on_step: Callable[[int], None],
) -> None:
    """Carry the `active` searches on from `result` and `hessians`, and leave their ends there."""
    lower, upper = bounds
    x, hessian = result.position[active], hessians[active]
    value, gradient = objective(x, active)
    length = torch.ones_like(value)
    just_reset = (hessian == curvature[active]).flatten(1).all(1)

    for step in range(MAX_STEPS + 1):
        direction = _direction(x, gradient, hessian, lower, upper)
        gain = _expected_gain(x, gradient, direction, lower, upper)
        stuck = (length < _SHORTEST_STEP) | ~gain.isfinite()

        status = torch.full_like(active, Status.STEP_LIMIT if step == MAX_STEPS else -1)
        status[stuck & just_reset] = Status.STALLED
        status[(gain < tolerance) | (stuck & (gain < _STALL_TOLERANCE))] = Status.CONVERGED
        status[~_finite(value, gradient)] = Status.FAILED
        result.position[active], result.status[active] = x, status
        result.steps[active] += step > 0
        result.value[active] = value.where(status != Status.FAILED, torch.inf)
        done = (status >= 0) | _overtaken(result, active, hessian, starts)
        on_step(int(done.sum()))
        hessians[active[done]] = hessian[done]
        if done.all():
            break
        if done.any():
            state = (active, x, value, gradient, hessian, length, just_reset, direction, stuck)
            active, x, value, gradient, hessian, length, just_reset, direction, stuck = (
                field[~done] for field in state
            )
        if stuck.any():
            hessian[stuck] = curvature[active[stuck]]
            direction = _direction(x, gradient, hessian, lower, upper)
            length[stuck] = 1.0
            just_reset |= stuck

        trial = (x + length[:, None] * direction).clamp(lower, upper)
        trial_value, trial_gradient = objective(trial, active)
        slope = ((trial - x) * gradient).sum(1)
        accepted = _finite(trial_value, trial_gradient) & (slope < 0)
        accepted &= trial_value - value <= _SUFFICIENT_DECREASE * slope

        hessian = _updated(hessian, trial - x, trial_gradient - gradient, accepted)
        to_parabola_minimum = (slope / (2 * (slope - trial_value + value))).nan_to_num(0.1)
        length = (length * torch.where(accepted, 4.0, to_parabola_minimum.clamp(0.1, 0.5))).clamp(
            max=1.0
        )
        just_reset &= ~accepted
        x = trial.where(accepted[:, None], x)
        gradient = trial_gradient.where(accepted[:, None], gradient)
        value = trial_value.where(accepted, value)


def _overtaken(searches: Minimum, active: Tensor, hessian: Tensor, starts: int) -> Tensor:
    """Whether each active search is heading for a minimum that a better one will reach."""
    if starts == 1:
        return torch.zeros_like(active, dtype=torch.bool)
    rivals = (active // starts * starts)[:, None] + torch.arange(starts)
    apart = searches.position[rivals] - searches.position[active, None]
    near = (apart @ hessian * apart).sum(2) < _MERGE_DISTANCE
    return (near & (searches.value[rivals] < searches.value[active, None] - _TIE)).any(1)


def _best(searches: Minimum, starts: int) -> Minimum:
    """Of the searches that tie for lowest, the first that converged, so rounding never picks."""
    value, status = (field.reshape(-1, starts) for field in (searches.value, searches.status))
    value = value.where(status >= 0, torch.inf)
    lowest = (value <= value.amin(1, keepdim=True) + _TIE) & (status >= 0)
    best = (lowest.int() + (lowest & (status == Status.CONVERGED))).argmax(1)
    return Minimum(*(field[torch.arange(len(best)) * starts + best] for field in searches))


def _finite(value: Tensor, gradient: Tensor) -> Tensor:
    return value.isfinite() & gradient.isfinite().all(1)


def _direction(
    x: Tensor, gradient: Tensor, hessian: Tensor, lower: Tensor, upper: Tensor
) -> Tensor:
    """A Newton step in the free parameters, and a gradient step in those pressed on a bound."""
    diagonal = hessian.diagonal(dim1=1, dim2=2)
    alone = x - gradient / diagonal
    free = (alone > lower) & (alone < upper)
    reduced, mask = hessian, free.to(hessian)
    if not free.all():
        reduced = (hessian * mask[:, :, None]).mul_(mask[:, None, :])
        reduced.diagonal(dim1=1, dim2=2).copy_(diagonal)
    factor, failed = torch.linalg.cholesky_ex(reduced)
    halfway = torch.linalg.solve_triangular(factor, gradient[..., None], upper=False)
    direction = -torch.linalg.solve_triangular(factor.mT, halfway, upper=True)[..., 0]
    direction = direction.where(free, alone.clamp(lower, upper) - x)
    return direction.where(failed[:, None] == 0, torch.nan)


def _expected_gain(
    x: Tensor, gradient: Tensor, direction: Tensor, lower: Tensor, upper: Tensor
) -> Tensor:
    blocked = ((x <= lower) & (direction < 0)) | ((x >= upper) & (direction > 0))
    return -(gradient * direction).where(~blocked, 0).sum(1)


def _updated(hessian: Tensor, step: Tensor, change: Tensor, accepted: Tensor) -> Tensor:
    """The BFGS update, damped so that it stays positive definite where the objective is concave."""
    predicted = (hessian @ step[..., None])[..., 0]
    expected = (step * predicted).sum(1, keepdim=True)
    observed = (step * change).sum(1, keepdim=True)
    trust = torch.where(observed < 0.2 * expected, 0.8 * expected / (expected - observed), 1.0)
    change = trust * change + (1 - trust) * predicted
    added = (change / (step * change).sum(1, keepdim=True).sqrt()).where(accepted[:, None], 0)
    removed = (predicted / expected.sqrt()).where(accepted[:, None], 0)
    return torch.baddbmm(
        hessian, torch.stack([added, removed], 2), torch.stack([added, -removed], 1)
    )
