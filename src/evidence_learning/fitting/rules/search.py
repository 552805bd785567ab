"""The most probable parameters of an entrant, given some of the choices."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag
from scipy.optimize import nnls
from scipy.special import logit

from evidence_learning.fitting.rules.entrant import Entrant

# A search ends when its next steps are expected to gain fewer nats than the first of these. One
# that stalls has converged within the second.
_TOLERANCE, _NEARLY = 0.02, 0.5
_MOST_STEPS, _LONGEST_STEP = 200, 2.0
# A short memory and a long one are often separate optima, so a search starts from each.
_FIRST_MEMORIES, _FIRST_BIAS_MEMORY = (200, 4), 100


class Fit(NamedTuple):
    """Where a search stands."""

    position: NDArray
    covariance: NDArray
    """The search's guess at the inverse curvature."""
    loss: float = np.inf
    converged: bool = False


def fit_blind(entrant: Entrant, spans: NDArray) -> Fit:
    """Fit no learning."""
    return search(
        entrant, spans, Fit(entrant.start(entrant.centre), entrant.rough_covariance(spans))
    )


def fit_rule(entrant: Entrant, spans: NDArray, blind: Fit) -> list[Fit]:
    """Fit a rule from each first memory, starting from no learning on the same choices."""
    own = entrant.centre[entrant.blind :].copy()
    # Each choice tells a little about a reach, and about the rest only once there is one.
    variances = np.full(len(own), 0.3)
    variances[:2] = 100 / spans[:, 1].sum() / np.array([entrant.cohort.trials.samples, 1])
    covariance = block_diag(blind.covariance, np.diag(variances))
    fits: list[Fit] = []
    for memory in _FIRST_MEMORIES:
        own[:2] = np.sqrt(variances[:2])  # at a reach of 0, a memory has no gradient
        own[2:4] = logit(1 / memory), logit(1 / _FIRST_BIAS_MEMORY)
        start = entrant.start(np.append(blind.position, own), 0.2)
        fits.append(search(entrant, spans, Fit(start, covariance), fits))
    return list({id(fit): fit for fit in fits}.values())


def best(fits: Iterable[Fit]) -> Fit:
    """The most probable of them."""
    return min(fits, key=lambda fit: fit.loss)


def objective(entrant: Entrant, spans: NDArray, position: NDArray) -> tuple[float, NDArray]:
    """The loss with the prior, and its gradient."""
    nats, gradient = entrant.loss(position, spans)
    distance = (position - entrant.centre) / entrant.sd
    return nats + distance @ distance / 2, gradient + distance / entrant.sd


def has_joined(entrant: Entrant, position: NDArray, known: Fit) -> bool:
    """Whether a rule's position has about the reach and memory of the weights of a known fit."""
    (reach, decay), (known_reach, known_decay) = (
        x[entrant.blind :][[0, 2]] for x in (position, known.position)
    )
    return bool(abs(reach - known_reach) <= 0.2 * known_reach and abs(decay - known_decay) < 0.3)


def search(
    entrant: Entrant,
    spans: NDArray,
    start: Fit,
    known: Iterable[Fit] = (),
    tolerance: float = _TOLERANCE,
) -> Fit:
    """BFGS, which unlike SciPy's stops at an expected gain in nats, or on joining a known fit."""
    position, covariance = start.position, start.covariance
    loss, gradient = objective(entrant, spans, position)
    # A rule that amplifies its own errors fits noise, and its gradient is then enormous.
    steepest = max(spans[:, 1].sum(), 10 * gradient @ covariance @ gradient)
    small = 0
    for _ in range(_MOST_STEPS):
        for fit in known:
            if loss > fit.loss and has_joined(entrant, position, fit):
                return fit
        step = _bounded_step(entrant, position, gradient, covariance)
        expected = -step @ gradient / 2
        small = (small + 1) * (expected < tolerance)
        if small == 2 or expected <= 0:
            break
        step /= max(1, np.abs(step).max() / _LONGEST_STEP)
        for _ in range(20):
            reached, slope = objective(entrant, spans, position + step)
            if not slope @ start.covariance @ slope < steepest:
                step /= 4
                continue
            if reached <= loss + 1e-4 * step @ gradient:
                break
            # The minimum of the parabola through what is known.
            step *= np.clip(-step @ gradient / (2 * (reached - loss - step @ gradient)), 0.1, 0.5)
        else:
            break
        change = slope - gradient
        if (curved := step @ change) > -1e-3 * step @ gradient:
            moved = covariance @ change
            half = np.outer(step, (1 + change @ moved / curved) / 2 * step - moved) / curved
            covariance = covariance + half + half.T
        else:  # the loss is flatter here than was thought
            covariance = covariance + np.outer(step, step) / (-step @ gradient)
        position, loss, gradient = position + step, reached, slope
    return Fit(position, covariance, loss, bool(expected < _NEARLY))


def _bounded_step(
    entrant: Entrant, position: NDArray, gradient: NDArray, covariance: NDArray
) -> NDArray:
    """The best step within the bounds, if the loss were quadratic. It is solved in its dual."""
    step = -covariance @ gradient
    bounded = np.flatnonzero(np.isfinite(entrant.lower) | np.isfinite(entrant.upper))
    inward = np.where(np.isfinite(entrant.lower), 1.0, -1.0)[bounded]
    bound = np.where(inward > 0, entrant.lower[bounded], entrant.upper[bounded])
    room = inward * ((position + step)[bounded] - bound)
    if (room < 0).any():
        root = np.linalg.cholesky(covariance[np.ix_(bounded, bounded)] * np.outer(inward, inward))
        step += covariance[:, bounded] @ (inward * nnls(root.T, -np.linalg.solve(root, room))[0])
    return (position + step).clip(entrant.lower, entrant.upper) - position
