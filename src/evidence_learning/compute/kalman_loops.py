"""The compiled passes over one participant's trials that `kalman.py` is made of.

    x      [trial, k]  the inputs
    kinds  [trial]     which of the covariances `steps` [kind, k, k] leads to each trial
    h      [trial]     the curvature of each trial's log likelihood, and 0 if it is held out
    P                  the weights' covariance on a trial, given the earlier ones
    gains  [trial, k]  P x
    spread [trial]     x' P x, the variance of the log-odds given the earlier trials
    G                  the prior covariance of all trials' log-odds, which is never formed

Only the gains are stored, so memory grows with trials x k, and time with trials x k^2. The backward
passes are those of Durbin and Koopman's disturbance smoother, which inverts no matrix.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evidence_learning.compute.compiling import compiled
from evidence_learning.compute.lanes import own_lane


class Loops(NamedTuple):
    """Compiled for one number of weights."""

    filter_covariance: Callable
    solve: Callable
    smooth_covariance: Callable
    sum_outer_products: Callable


def padded_size(weights: int) -> int:
    """The loops work on whole SIMD vectors. Few sizes also mean little compiling."""
    return 4 if weights <= 4 else -(-weights // 8) * 8


@cache
def loops(size: int) -> Loops:
    """The passes for a `padded_size`. A name that ends in `_v` is an array seen as SIMD vectors."""
    lanes = min(size, 8)
    parts = size // lanes

    def filter_covariance(
        x: NDArray, kinds: NDArray, steps: NDArray, h: NDArray, gains: NDArray, spread: NDArray
    ) -> NDArray:
        """Fill `gains` and `spread`. Returns P on the last trial."""
        covariance, removed = np.zeros((size, size)), np.zeros(size)
        covariance_v = own_lane(covariance.reshape(size, parts, lanes), lanes)
        steps_v = own_lane(steps.reshape(len(steps), size, parts, lanes), lanes)
        gains_v = own_lane(gains.reshape(len(x), parts, lanes), lanes)
        gains[0] = 0.0
        for t in range(len(x)):
            kind = kinds[t]
            for part in range(parts):
                last = gains_v[max(t - 1, 0), part]
                gain = 0.0 * last
                for i in range(size):
                    row = covariance_v[i, part] + steps_v[kind, i, part] - removed[i] * last
                    covariance_v[i, part] = row
                    gain += x[t, i] * row
                gains_v[t, part] = gain
            variance = 0.0
            for i in range(size):
                variance += x[t, i] * gains[t, i]
            spread[t] = variance
            share = h[t] / (1 + h[t] * variance)
            for i in range(size):
                removed[i] = share * gains[t, i]
        return covariance

    def solve(
        x: NDArray, h: NDArray, gains: NDArray, spread: NDArray, right_side: NDArray
    ) -> tuple[NDArray, NDArray]:
        """a = (I + diag(h) G)^-1 `right_side`, and the log-odds G a."""
        a, logits, state = np.empty(len(x)), np.empty(len(x)), np.zeros(size)
        state_v = own_lane(state.reshape(parts, lanes), lanes)
        x_v = own_lane(x.reshape(len(x), parts, lanes), lanes)
        gains_v = own_lane(gains.reshape(len(x), parts, lanes), lanes)
        for t in range(len(x)):
            expected = 0.0
            for i in range(size):
                expected += x[t, i] * state[i]
            surprise = (right_side[t] - h[t] * expected) * (1 / (1 + h[t] * spread[t]))
            for part in range(parts):
                state_v[part] += surprise * gains_v[t, part]
            a[t], logits[t] = surprise, expected
        state[:] = 0.0
        for t in range(len(x) - 1, -1, -1):
            later = 0.0
            for i in range(size):
                later += gains[t, i] * state[i]
            own = a[t] - later * (h[t] / (1 + h[t] * spread[t]))
            for part in range(parts):
                state_v[part] += own * x_v[t, part]
            a[t] = own
            logits[t] += later + spread[t] * own
        return a, logits

    def smooth_covariance(
        x: NDArray,
        kinds: NDArray,
        steps: NDArray,
        h: NDArray,
        gains: NDArray,
        spread: NDArray,
        last_covariance: NDArray,
        readout: NDArray,
    ) -> tuple[NDArray, NDArray, NDArray]:
        """Posterior variances of the log-odds and of `readout` times the weights, and sums of N.

        N is what a trial and the later ones say about that trial's step: the weights' posterior
        covariance is P - P N P. It is summed for each kind of step.
        """
        logit_variance, variances = np.empty(len(x)), np.empty((len(x), len(readout)))
        information, sums = np.zeros((size, size)), np.zeros(steps.shape)
        change, covariance = np.zeros(size), last_covariance.copy()
        read, informed = np.zeros(size), np.zeros(size)
        information_v = own_lane(information.reshape(size, parts, lanes), lanes)
        covariance_v = own_lane(covariance.reshape(size, parts, lanes), lanes)
        sums_v = own_lane(sums.reshape(len(steps), size, parts, lanes), lanes)
        x_v = own_lane(x.reshape(len(x), parts, lanes), lanes)
        change_v = own_lane(change.reshape(parts, lanes), lanes)
        read_v = own_lane(read.reshape(parts, lanes), lanes)
        informed_v = own_lane(informed.reshape(parts, lanes), lanes)
        for t in range(len(x) - 1, -1, -1):
            kind, kept = kinds[t], 1 / (1 + h[t] * spread[t])
            share = h[t] * kept
            for part in range(parts):
                total = 0.0 * x_v[t, part]
                for i in range(size):
                    total += gains[t, i] * information_v[i, part]
                change_v[part] = total
            later = 0.0
            for i in range(size):
                later += gains[t, i] * change[i]
            logit_variance[t] = kept * (spread[t] - kept * later)
            for part in range(parts):
                change_v[part] = share * ((share * later + 1) / 2 * x_v[t, part] - change_v[part])
            for part in range(parts):
                inputs, changes = x_v[t, part], change_v[part]
                for i in range(size):
                    row = information_v[i, part] + x[t, i] * changes + change[i] * inputs
                    information_v[i, part] = row
                    sums_v[kind, i, part] += row
            if len(readout) and t < len(x) - 1:
                # Undoing the filter's update recovers P, which then need not be stored.
                for i in range(size):
                    for j in range(size):
                        covariance[i, j] += share * gains[t, i] * gains[t, j]
                        covariance[i, j] -= steps[kinds[t + 1], i, j]
            for term in range(len(readout)):
                for part in range(parts):
                    total = 0.0 * x_v[t, part]
                    for i in range(size):
                        total += readout[term, i] * covariance_v[i, part]
                    read_v[part] = total
                for part in range(parts):
                    total = 0.0 * x_v[t, part]
                    for i in range(size):
                        total += read[i] * information_v[i, part]
                    informed_v[part] = total
                variance = 0.0
                for i in range(size):
                    variance += read[i] * (readout[term, i] - informed[i])
                variances[t, term] = variance
        return logit_variance, variances, sums

    def sum_outer_products(
        x: NDArray, kinds: NDArray, left: NDArray, right: NDArray, sums: NDArray
    ) -> None:
        """Add u v' to each trial's kind. u sums `left` x from that trial on, and v `right` x."""
        u, v = np.zeros(size), np.zeros(size)
        u_v = own_lane(u.reshape(parts, lanes), lanes)
        v_v = own_lane(v.reshape(parts, lanes), lanes)
        x_v = own_lane(x.reshape(len(x), parts, lanes), lanes)
        sums_v = own_lane(sums.reshape(len(sums), size, parts, lanes), lanes)
        for t in range(len(x) - 1, -1, -1):
            kind = kinds[t]
            for part in range(parts):
                u_v[part] += left[t] * x_v[t, part]
                v_v[part] += right[t] * x_v[t, part]
            for i in range(size):
                own = u[i]
                for part in range(parts):
                    sums_v[kind, i, part] += own * v_v[part]

    passes: list[Callable] = [filter_covariance, solve, smooth_covariance, sum_outer_products]
    return Loops(*map(compiled, passes))


@compiled
def choice_terms(logits: NDArray, response: NDArray) -> tuple[float, NDArray, NDArray]:
    """The log likelihood of the responses, and each trial's slope and curvature h of it."""
    slope, h = np.zeros(len(logits)), np.zeros(len(logits))
    total, product = 0.0, 1.0
    for t in range(len(logits)):
        if response[t]:
            margin = response[t] * logits[t]
            odds = np.exp(-abs(margin))
            likelier = 1 / (1 + odds)
            slope[t] = response[t] * likelier * (odds if margin > 0 else 1.0)
            h[t] = odds * likelier * likelier
            total += min(margin, 0.0)
            product *= likelier  # one logarithm serves hundreds of trials
            if product < 1e-200:
                total, product = total + np.log(product), 1.0
    return total + np.log(product), slope, h


@compiled
def whiten(
    basis: NDArray, x: NDArray, h: NDArray, gains: NDArray, spread: NDArray, state: NDArray
) -> NDArray:
    """[trial, column]: what the filter cannot foresee of each column `basis` times `x`, in SDs.

    `state` [weight, column] carries the filter's means on to the next call.
    """
    size, count = state.shape
    unforeseen = np.zeros((len(x), count))
    for t in range(len(x)):
        if not h[t]:
            continue
        row, share = unforeseen[t], h[t] / (1 + h[t] * spread[t])
        for j in range(basis.shape[1]):
            for i in range(size):
                row[j * size + i] = basis[t, j] * x[t, i]
        for i in range(size):
            own = x[t, i]
            for column in range(count):
                row[column] -= own * state[i, column]
        for i in range(size):
            gain = share * gains[t, i]
            for column in range(count):
                state[i, column] += gain * row[column]
        row *= share**0.5
    return unforeseen
