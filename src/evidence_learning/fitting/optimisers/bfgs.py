"""Many small bounded minimisations at once, each with its own steps and convergence test.

This is BFGS with two-metric projection (Bertsekas 1982) and Powell's damping. Library solvers
take one problem per call, which for 20 parameters costs far more than the likelihood does.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from evidence_learning.compute.bfgs_steps import newton_directions, update_hessians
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


class _Searches(NamedTuple):
    """The same while they go on. One that has not ended has a status of -1."""

    position: NDArray
    value: NDArray
    status: NDArray
    steps: NDArray


@np.errstate(all="ignore")  # a step too far gives infinities, and is then refused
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
    # A step is many operations on small arrays, which NumPy starts faster than torch.
    active, bounds, guess = np.arange(len(start)), (lower.numpy(), upper.numpy()), curvature.numpy()
    x = np.ascontiguousarray(start.numpy().clip(*bounds))
    result = _Searches(x, np.empty(len(x)), np.zeros_like(active), np.zeros_like(active))
    state = (result, guess.copy(), guess, bounds, starts, on_step)
    if rough:
        _search(rough, active, _ROUGH_TOLERANCE, *state)
        ended = np.where(result.status >= 0, result.value, np.inf)
        lowest = ended.reshape(-1, starts).min(1).repeat(starts)
        active = active[(result.status >= 0) & (ended <= lowest + _ROUGH_MARGIN)]
        result.status[:], result.value[:] = -1, np.inf
        on_step(-len(active))
    _search(objective, active, aim.value, *state)
    return _best(result, starts)


def _search(
    objective: Objective,
    active: NDArray,
    tolerance: float,
    result: _Searches,
    hessians: NDArray,
    curvature: NDArray,
    bounds: tuple[NDArray, NDArray],
    starts: int,
    on_step: Callable[[int], None],
) -> None:
    """Carry the `active` searches on from `result` and `hessians`, and leave their ends there."""

    def evaluate(at: NDArray) -> tuple[NDArray, NDArray]:
        value, gradient = objective(torch.from_numpy(at), torch.from_numpy(active))
        return value.numpy(), np.ascontiguousarray(gradient.numpy())

    x, hessian = result.position[active], hessians[active]
    value, gradient = evaluate(x)
    length = np.ones_like(value)
    just_reset = (hessian == curvature[active]).all((1, 2))

    for step in range(MAX_STEPS + 1):
        direction = newton_directions(x, gradient, hessian, *bounds)
        gain = _expected_gain(x, gradient, direction, *bounds)
        stuck = (length < _SHORTEST_STEP) | ~np.isfinite(gain)

        status = np.full_like(active, Status.STEP_LIMIT if step == MAX_STEPS else -1)
        status[stuck & just_reset] = Status.STALLED
        status[(gain < tolerance) | (stuck & (gain < _STALL_TOLERANCE))] = Status.CONVERGED
        status[~_finite(value, gradient)] = Status.FAILED
        result.position[active], result.status[active] = x, status
        result.steps[active] += step > 0
        result.value[active] = np.where(status != Status.FAILED, value, np.inf)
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
            direction = newton_directions(x, gradient, hessian, *bounds)
            length[stuck] = 1.0
            just_reset |= stuck

        trial = (x + length[:, None] * direction).clip(*bounds)
        trial_value, trial_gradient = evaluate(trial)
        slope = np.vecdot(trial - x, gradient)
        accepted = _finite(trial_value, trial_gradient) & (slope < 0)
        accepted &= trial_value - value <= _SUFFICIENT_DECREASE * slope

        update_hessians(hessian, trial - x, trial_gradient - gradient, accepted)
        to_parabola_minimum = np.fmax(slope / (2 * (slope - trial_value + value)), 0.1)
        length = np.minimum(length * np.where(accepted, 4, np.minimum(to_parabola_minimum, 0.5)), 1)
        just_reset &= ~accepted
        x = np.where(accepted[:, None], trial, x)
        gradient = np.where(accepted[:, None], trial_gradient, gradient)
        value = np.where(accepted, trial_value, value)


def _overtaken(searches: _Searches, active: NDArray, hessian: NDArray, starts: int) -> NDArray:
    """Whether each active search is heading for a minimum that a better one will reach."""
    if starts == 1:
        return np.zeros(len(active), bool)
    rivals = (active // starts * starts)[:, None] + np.arange(starts)
    apart = searches.position[rivals] - searches.position[active, None]
    near = np.vecdot(apart @ hessian, apart) < _MERGE_DISTANCE
    return (near & (searches.value[rivals] < searches.value[active, None] - _TIE)).any(1)


def _best(searches: _Searches, starts: int) -> Minimum:
    """Of the searches that tie for lowest, the first that converged, so rounding never picks."""
    value, status = (field.reshape(-1, starts) for field in (searches.value, searches.status))
    value = np.where(status >= 0, value, np.inf)
    lowest = (value <= value.min(1, keepdims=True) + _TIE) & (status >= 0)
    best = (lowest * (1 + (status == Status.CONVERGED))).argmax(1)
    return Minimum(*(torch.from_numpy(x[np.arange(len(best)) * starts + best]) for x in searches))


def _finite(value: NDArray, gradient: NDArray) -> NDArray:
    return np.isfinite(value) & np.isfinite(gradient).all(1)


def _expected_gain(
    x: NDArray, gradient: NDArray, direction: NDArray, lower: NDArray, upper: NDArray
) -> NDArray:
    blocked = ((x <= lower) & (direction < 0)) | ((x >= upper) & (direction > 0))
    return -np.where(blocked, 0, gradient * direction).sum(1)
