"""Weights that take a random walk over trials, inferred from one participant's choices.

    P(right on trial t) = sigmoid(w_t . x_t + offset_t)
    w_t = w_{t-1} + a Gaussian step,  w_0 = 0

This is the model of PsyTrack (Roy et al. 2021). The step's covariance depends on its kind: to the
first trial, within a session, or to the first trial of a later session. Each Newton step toward the
most probable weights is one Kalman filter and one backward pass. The evidence and the variances are
those of Laplace's approximation at that peak.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evidence_learning.compute.kalman_loops import choice_terms, loops, padded_size, whiten
from evidence_learning.errors import FitError

KINDS = START, TRIAL, SESSION = range(3)
"""The kinds of step, which index `steps` [kind, weight, weight]."""

# Newton's method squares its error, so the step after one this small in log-odds changes nothing.
_LAST_STEP = 1e-3
_MOST_STEPS, _MOST_HALVINGS = 200, 40
_ROUNDING = 1e-10
_TRIALS_AT_ONCE = 2000


class Walk:
    """One participant's trials.

    `inputs` are [trial, weight]. `response` is +1 for right, -1 for left, and 0 for a choice that
    is missing or held out. `session_starts` are the rows, from 0, at which sessions begin.
    """

    def __init__(self, inputs: NDArray, response: NDArray, session_starts: NDArray) -> None:
        trials, self.size = inputs.shape
        if response.shape != (trials,) or not trials:
            raise ValueError("There must be one response for each of one or more trials.")
        self.padded_inputs = np.zeros((trials, padded_size(self.size)))
        self.inputs = self.padded_inputs[:, : self.size]
        self.inputs[:] = inputs
        self.response = np.array(response, dtype=float)
        self.kinds = np.full(trials, TRIAL, np.uint8)
        self.kinds[session_starts], self.kinds[0] = SESSION, START
        self.guess = np.zeros(trials)
        """The log-odds at the last peak found, where the next search starts."""


class Slopes(NamedTuple):
    """Derivatives of the log evidence. They allow for the peak's own movement."""

    steps: NDArray
    """[kind, weight, weight]"""
    offset: NDArray
    """[trial]"""


class Posterior:
    """What the choices say about the weights, given the covariances of their `steps`."""

    def __init__(self, walk: Walk, steps: NDArray, offset: NDArray | float = 0.0) -> None:
        self._walk, self._x = walk, walk.padded_inputs
        trials, size = self._x.shape
        self._loops = loops(size)
        self._steps = np.zeros((len(KINDS), size, size))
        self._steps[:, : walk.size, : walk.size] = steps
        self._gains, self._spread = np.empty_like(self._x), np.empty(trials)
        log_posterior, self._pull, own_logits = self._find_peak(offset)
        self.logits = walk.guess = own_logits + offset
        """[trial], at the peak, with the offset."""
        self.log_evidence = log_posterior - np.log1p(self._h * self._spread).sum() / 2
        """The log probability of the choices, with the weights integrated out."""

    def _find_peak(self, offset: NDArray | float) -> tuple[float, NDArray, NDArray]:
        """The log posterior at its peak, each trial's pull on the weights, and their log-odds.

        The prior's covariance turns pulls into log-odds, so its penalty is half their product.
        """
        walk = self._walk
        pull = logits = np.zeros(len(self._x))
        best = choice_terms(logits + offset, walk.response)[0]
        if not np.isfinite(best):
            raise FitError("The log-odds beside a participant's walk are not finite numbers.")
        # The guess has no pulls under these steps, so it serves only to aim the first step.
        around, moved = walk.guess - offset, np.inf
        _, slope, h = choice_terms(walk.guess, walk.response)
        for _ in range(_MOST_STEPS):
            self._h = h
            self._last_covariance = self._loops.filter_covariance(
                self._x, walk.kinds, self._steps, h, self._gains, self._spread
            )
            new_pull, new_logits = self._solve(h * around + slope)
            settled, moved = moved < _LAST_STEP, np.abs(new_logits - around).max()
            for _ in range(_MOST_HALVINGS):
                likelihood, slope, h = choice_terms(new_logits + offset, walk.response)
                value = likelihood - new_pull @ new_logits / 2
                if value >= best - _ROUNDING * (1 + abs(best)):
                    break
                new_pull, new_logits = (pull + new_pull) / 2, (logits + new_logits) / 2
            best, pull, logits = value, new_pull, new_logits
            around = logits
            if settled:
                return best, pull, logits
        raise FitError("The search for a participant's most probable weights did not converge.")

    def _solve(self, right_side: NDArray) -> tuple[NDArray, NDArray]:
        return self._loops.solve(self._x, self._h, self._gains, self._spread, right_side)

    def _smooth(self, readout: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        padded = np.zeros((len(readout), self._x.shape[1]))
        padded[:, : self._walk.size] = readout
        filtered = (self._h, self._gains, self._spread, self._last_covariance)
        return self._loops.smooth_covariance(
            self._x, self._walk.kinds, self._steps, *filtered, padded
        )

    @cached_property
    def _smoothed(self) -> tuple[NDArray, NDArray, NDArray]:
        return self._smooth(np.zeros((0, self._walk.size)))

    def weights(self) -> NDArray:
        """[trial, weight], at the peak."""
        size, kinds = self._walk.size, self._walk.kinds
        pulls = self._later_pulls()
        steps = pulls @ self._steps[TRIAL, :size, :size]
        for kind in (START, SESSION):
            steps[kinds == kind] = pulls[kinds == kind] @ self._steps[kind, :size, :size]
        return np.cumsum(steps, axis=0, out=steps)

    def _later_pulls(self) -> NDArray:
        """[trial, weight]: the pull of all trials from each one on. It is what moves that step."""
        pulls = self._walk.inputs * self._pull[:, None]
        np.cumsum(pulls[::-1], axis=0, out=pulls[::-1])
        return pulls

    def surprises(self) -> NDArray:
        """[trial]: the filter's residuals, which are uncorrelated if the weights do walk."""
        gains = self._gains[:, : self._walk.size]
        later = np.einsum("tk,tk->t", gains, self._later_pulls()) - self._spread * self._pull
        return self._pull + later * self._h / (1 + self._h * self._spread)

    def variances(self, readout: NDArray) -> NDArray:
        """[trial, term]: the variance of each row of `readout` [term, weight] times the weights."""
        return self._smooth(readout)[1]

    @property
    def logit_variance(self) -> NDArray:
        """[trial]: the variance of the log-odds."""
        return self._smoothed[0]

    @property
    def information(self) -> NDArray:
        """[kind, weight, weight]. Times a covariance, its trace counts the steps that data fix."""
        return self._smoothed[2][:, : self._walk.size, : self._walk.size]

    def course_curvature(self, basis: NDArray) -> NDArray:
        """The evidence's curvature in a course that is added to the weights, at a fixed h.

        The course is `basis` [trial, j] times coefficients [j, weight], which are flattened here.
        """
        size = self._walk.size
        count = basis.shape[1] * size
        curvature, state = np.zeros((count, count)), np.zeros((size, count))
        for first in range(0, len(basis), _TRIALS_AT_ONCE):
            filtered = (basis, self._x, self._h, self._gains, self._spread)
            unforeseen = whiten(*(x[first : first + _TRIALS_AT_ONCE] for x in filtered), state)
            curvature += unforeseen.T @ unforeseen
        return curvature

    def slopes(self) -> Slopes:
        """For a search over the steps' sizes, or over parameters behind the offset."""
        # The curvature h changes as the peak moves (Rasmussen and Williams 2006, section 5.5.1).
        through_h = self._solve(self.logit_variance * self._h * np.tanh(self.logits / 2) / 2)[0]
        sums, size = -self._smoothed[2] / 2, self._walk.size
        self._loops.sum_outer_products(
            self._x, self._walk.kinds, self._pull / 2 + through_h, self._pull, sums
        )
        sums = sums[:, :size, :size]
        return Slopes((sums + sums.mT) / 2, self._pull + through_h)
