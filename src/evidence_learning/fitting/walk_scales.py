"""Choosing the sizes of a walk's steps by the evidence for them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize

from evidence_learning.compute.kalman import Posterior, Walk

# A scale stays within a factor of e^8, or 3000, of its prior's centre.
_REACH = 8.0
# The search ends when no slope exceeds this many nats for each standard error.
FLAT = 0.02
_MOST_STEPS = 300


class Found(NamedTuple):
    """Where a search ended."""

    position: NDArray
    errors: NDArray
    """Roughly the standard errors of the position."""
    height: float
    steps: int
    converged: bool


@dataclass(frozen=True)
class Scales:
    """The steps' covariance is a sum of fixed blocks, each times the square of its own scale."""

    blocks: NDArray
    """[block, kind of step, weight, weight]"""
    centre: NDArray
    """[block]: the most probable log scales, before the choices are seen."""
    tightness: float = 1.0
    """At 1, each scale has a half-Cauchy prior. Higher is narrower, and 0 is no prior."""
    fixed: NDArray | float = 0.0
    """A part of the covariance that has no scale."""

    def steps(self, log_scales: NDArray) -> NDArray:
        """[kind of step, weight, weight]"""
        return self.fixed + np.tensordot(np.exp(2 * log_scales), self.blocks, 1)

    def log_prior(self, log_scales: NDArray) -> tuple[float, NDArray]:
        """With its slope. It keeps a scale off 0, where bands would be too narrow."""
        distance = self.tightness * (log_scales - self.centre)
        return -np.log(np.cosh(distance)).sum(), -self.tightness * np.tanh(distance)

    def slope(self, log_scales: NDArray, by_steps: NDArray) -> NDArray:
        """A slope with respect to the steps' covariance, as one with respect to the log scales."""
        return 2 * np.exp(2 * log_scales) * np.tensordot(self.blocks, by_steps, 3)

    def errors(self, log_scales: NDArray, information: NDArray) -> NDArray:
        """Roughly each log scale's standard error, from the posteriors' summed `information`."""
        return (max(self.tightness, 1) ** 2 + self.slope(log_scales, information) / 4) ** -0.5

    @property
    def bounds(self) -> tuple[NDArray, NDArray]:
        """Of the log scales."""
        return self.centre - _REACH, self.centre + _REACH


def choose_scales(
    walks: Sequence[Walk],
    scales: Scales,
    offsets: Sequence[NDArray | float] | None = None,
    start: NDArray | None = None,
    flat: float = FLAT,
) -> Found:
    """The most probable log scales, if all of these walks have the same."""
    start = scales.centre if start is None else start
    given = list(zip(walks, offsets or [0.0] * len(walks), strict=True))

    def log_posterior(log_scales: NDArray) -> tuple[float, NDArray]:
        steps, (height, slope) = scales.steps(log_scales), scales.log_prior(log_scales)
        by_steps = np.zeros_like(steps)
        for walk, offset in given:
            posterior = Posterior(walk, steps, offset)
            height += posterior.log_evidence
            by_steps += posterior.slopes().steps
        return height, slope + scales.slope(log_scales, by_steps)

    steps = scales.steps(start)
    information = np.sum([Posterior(w, steps, offset).information for w, offset in given], axis=0)
    return climb(log_posterior, start, scales.errors(start, information), scales.bounds, flat)


def climb(
    height: Callable[[NDArray], tuple[float, NDArray]],
    start: NDArray,
    errors: NDArray,
    bounds: tuple[NDArray, NDArray],
    flat: float = FLAT,
) -> Found:
    """The peak of a function that also gives its slope. The search moves in units of `errors`."""

    def loss(moves: NDArray) -> tuple[float, NDArray]:
        value, slope = height(start + errors * moves)
        return -value, -errors * slope

    found = minimize(
        loss,
        np.zeros(len(start)),
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(*((bound - start) / errors for bound in bounds)),
        options={"gtol": flat, "ftol": 0, "maxiter": _MOST_STEPS, "maxcor": 30},
    )
    position = np.clip(start + errors * found.x, *bounds)
    return Found(position, errors, -found.fun, found.nit, found.success)
