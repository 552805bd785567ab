"""One compiled pass that predicts each choice from the earlier trials, under a learning rule.

    u      a trial's inputs: 1 for the bias, the last choice and answer, then the evidence and
           regressors. `EXTRAS` more follow, whose weights are the same for everyone
    m, P   the mean and covariance of the participant's own walk, given the earlier trials
    v      what the rule has learned

    s = u'Pu,  k = 1 / sqrt(1 + pi s / 8),  p = sigmoid(k (course + m + v) . u)
    m += k (c - p) P u,  P -= k^2 p (1 - p) P u u'P      if the choice c is scored
    v = keep v + rate signal(c, y, p) u / (1 + caution (keep I + p (1 - p) |x|^2))
    I = keep I + p (1 - p) mean(x^2)

I is what feedback has told of each weight, from evidence x. With `caution` equal to the rate, the
step is a Kalman gain. With `caution` 0, the rate is constant.

A name that ends in `_v` is an array seen as SIMD vectors, and `d_x` is the loss's gradient in x.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evidence_learning.compute.compiling import compiled
from evidence_learning.compute.lanes import own_lane

LANES = 4
BIAS, LAST_CHOICE, LAST_ANSWER, EVIDENCE = range(4)
"""Places among the inputs. The first evidence is that along the task's own weights."""
EXTRAS = 12
"""Slower histories of the choices and answers, histories of the evidence, the gain after errors,
the last error's size, and saturation."""
START, TRIAL, SESSION = range(3)
"""What leads to a trial."""
CHOICES, ANSWERS = (0.0, 1.0, math.nan), (0.0, 0.5, 1.0, math.nan)
KNOTS = 33
"""A teaching signal is tabulated at this many even steps of p, for each choice and answer."""

_QUICK, _SLOW = 0.7, 0.92
_MOST_LOG_ODDS = 30.0
_DRIVE, _CERTAINTY, _P, _SURENESS, _INFORMATION, _ENERGY, _ROW = range(7)


class Trials(NamedTuple):
    """Every participant's trials, end to end."""

    inputs: NDArray
    """[trial, input], a whole number of `LANES` wide. The pass works out the history itself."""
    kinds: NDArray
    choice: NDArray
    """What the participant did, whether or not it is scored. NaN if nothing."""
    answer: NDArray
    """The side that feedback pointed to, 0.5 for a tie, and NaN without feedback."""
    scored: NDArray
    samples: int
    ties_rewarded: bool


class Learner(NamedTuple):
    """The numbers that a pass needs. A gradient has the same form."""

    course: NDArray
    """[trial of a participant, input + extra]"""
    steps: NDArray
    """[kind, input]: the variance that the walk gains."""
    rate: NDArray
    keep: NDArray
    signal: NDArray
    """[choice x answer, knot]"""
    caution: NDArray
    """One number."""


class Tape(NamedTuple):
    """What a pass over one participant leaves for the gradient, with a row for each trial."""

    inputs: NDArray
    gains: NDArray
    """P u"""
    learned: NDArray
    """v, before the trial."""
    numbers: NDArray

    @classmethod
    def blank(cls, trials: int, size: int) -> "Tape":
        """Room for this many trials and inputs."""
        return cls(*(np.zeros((trials, x)) for x in (size + EXTRAS, size, size, _ROW + 1)))

    @property
    def p(self) -> NDArray:
        """The probability of choice 1."""
        return self.numbers[:, _P]


@compiled
def forward(
    trials: Trials, first: int, count: int, learner: Learner, tape: Tape, draws: NDArray
) -> float:
    """The loss in nats of one participant's scored choices, from row `first` on.

    Given a uniform number in `draws` for each row, it makes the choices itself, in closed loop.
    """
    x, kinds, choices, answers, scored, samples, ties_rewarded = trials
    course, steps, rate, keep, table, caution = learner
    u, gains, learned, numbers = tape
    size = x.shape[1]
    parts = size // LANES
    covariance = np.zeros((size, size))
    mean, v, removed = np.zeros(size), np.zeros(size), np.zeros(size)
    covariance_v = own_lane(covariance.reshape(size, parts, LANES), LANES)
    gains_v = own_lane(gains.reshape(len(gains), parts, LANES), LANES)
    history = np.zeros(13)  # the last, quick and slow mean of each of the `events`, and one more
    loss, likelihood, information = 0.0, 1.0, 0.0
    for t in range(count):
        row = first + t
        kind = kinds[row]
        if kind != TRIAL:
            history[:] = 0.0
        for i in range(size):
            u[t, i] = x[row, i]
            covariance[i, i] += steps[kind, i]
        along = x[row, EVIDENCE]
        saturated = along / math.sqrt(1 + along**2)
        u[t, LAST_CHOICE], u[t, LAST_ANSWER] = history[0], history[3]
        for i in range(2):
            u[t, size + i], u[t, size + 2 + i] = history[1 + i], history[4 + i]
        for i in range(3):
            u[t, size + 4 + i], u[t, size + 7 + i] = history[6 + i] * along, history[9 + i]
        u[t, size + 10], u[t, size + 11] = history[12], saturated

        for part in range(parts):
            last = gains_v[max(t - 1, 0), part]
            gain = 0.0 * last
            for i in range(size):
                entry = covariance_v[i, part] - removed[i] * last
                covariance_v[i, part] = entry
                gain += u[t, i] * entry
            gains_v[t, part] = gain
        spread = drive = energy = 0.0
        for i in range(size):
            spread += u[t, i] * gains[t, i]
            drive += u[t, i] * (course[t, i] + mean[i] + v[i])
        for i in range(size, size + EXTRAS):
            drive += u[t, i] * course[t, i]
        k = 1 / math.sqrt(1 + math.pi / 8 * spread)
        p = 1 / (1 + math.exp(-min(max(k * drive, -_MOST_LOG_ODDS), _MOST_LOG_ODDS)))

        if len(draws) and not math.isnan(choices[row]):
            choices[row] = 1.0 * (draws[row] < p)
        choice, answer = choices[row], answers[row]
        if ties_rewarded and answer == 0.5 and not math.isnan(choice):
            answer = choice
        pull = curvature = 0.0
        if scored[row]:
            pull, curvature = k * (choice - p), k * k * p * (1 - p)
            likelihood *= choice * p + (1 - choice) * (1 - p)
            if likelihood < 1e-200:  # a logarithm on every trial would cost more than all else
                loss, likelihood = loss - math.log(likelihood), 1.0

        chose, told = not math.isnan(choice), not math.isnan(answer)
        outcome = (int(choice) if chose else 2) * len(ANSWERS) + (int(2 * answer) if told else 3)
        knot = int(p * (KNOTS - 1))
        low, high = table[outcome, knot], table[outcome, knot + 1]
        if told and caution[0]:
            for i in range(EVIDENCE, EVIDENCE + samples):
                energy += x[row, i] ** 2 / samples
        numbers[t, _INFORMATION] = information
        sureness = keep[EVIDENCE] * information + p * (1 - p) * energy * samples
        information = keep[EVIDENCE] * information + p * (1 - p) * energy
        signal = (low + (high - low) * (p * (KNOTS - 1) - knot)) / (1 + caution[0] * sureness)
        for i in range(size):
            learned[t, i] = v[i]
            v[i] = keep[i] * v[i] + rate[i] * signal * u[t, i]
            mean[i] += pull * gains[t, i]
            removed[i] = curvature * gains[t, i]
        numbers[t, _DRIVE], numbers[t, _CERTAINTY], numbers[t, _P] = drive, k, p
        numbers[t, _SURENESS], numbers[t, _ENERGY] = sureness, energy
        numbers[t, _ROW] = outcome

        error = 1.0 * (abs(choice - answer) == 1)
        side = 2 * answer - 1 if told else 0.0
        events = (2 * choice - 1 if chose else 0.0, side, error, saturated)
        history[12] = side * abs(saturated) * error
        for i in range(4):
            history[3 * i] = events[i]
            history[3 * i + 1] += (1 - _QUICK) * (events[i] - history[3 * i + 1])
            history[3 * i + 2] += (1 - _SLOW) * (events[i] - history[3 * i + 2])
    return loss - math.log(likelihood)


@compiled
def backward(
    trials: Trials, first: int, count: int, learner: Learner, tape: Tape, gradient: Learner
) -> None:
    """Add the gradient of the loss that `forward` has just given."""
    x, kinds, choices, _, scored, samples, _ = trials
    _, _, rate, keep, table, caution = learner
    d_course, d_steps, d_rate, d_keep, d_table, d_caution = gradient
    u, gains, learned, numbers = tape
    size = x.shape[1]
    parts = size // LANES
    d_covariance = np.zeros((size, size))
    d_mean, d_v, d_gain = np.zeros(size), np.zeros(size), np.zeros(size)
    bent = np.zeros(size)  # d_covariance times the trial's gains
    d_covariance_v = own_lane(d_covariance.reshape(size, parts, LANES), LANES)
    u_v = own_lane(u.reshape(len(u), parts + EXTRAS // LANES, LANES), LANES)
    d_gain_v = own_lane(d_gain.reshape(parts, LANES), LANES)
    bent_v = own_lane(bent.reshape(parts, LANES), LANES)
    d_information = 0.0
    for t in range(count - 1, -1, -1):
        row, earlier = first + t, max(t - 1, 0)
        drive, k, p = numbers[t, _DRIVE], numbers[t, _CERTAINTY], numbers[t, _P]
        outcome, knot = int(numbers[t, _ROW]), int(p * (KNOTS - 1))
        share, sureness = p * (KNOTS - 1) - knot, numbers[t, _SURENESS]
        low, high = table[outcome, knot], table[outcome, knot + 1]
        damping = 1 / (1 + caution[0] * sureness)
        signal = (low + (high - low) * share) * damping

        d_signal = d_pull = d_curvature = 0.0
        for i in range(size):
            d_signal += d_v[i] * rate[i] * u[t, i]
            d_rate[i] += d_v[i] * signal * u[t, i]
            d_keep[i] += d_v[i] * learned[t, i]
            d_pull += d_mean[i] * gains[t, i]
            d_curvature -= bent[i] * gains[t, i]
        d_table[outcome, knot] += d_signal * damping * (1 - share)
        d_table[outcome, knot + 1] += d_signal * damping * share
        d_caution[0] -= d_signal * signal * damping * sureness
        d_sureness = -d_signal * signal * damping * caution[0]
        d_p = d_signal * damping * (high - low) * (KNOTS - 1)
        d_p += (d_information + samples * d_sureness) * numbers[t, _ENERGY] * (1 - 2 * p)
        d_information += d_sureness
        d_keep[EVIDENCE] += d_information * numbers[t, _INFORMATION]
        d_information *= keep[EVIDENCE]

        surprise = curvature = d_k = 0.0
        if scored[row]:
            surprise, curvature = choices[row] - p, k * k * p * (1 - p)
            d_k = surprise * d_pull + 2 * k * p * (1 - p) * d_curvature
            d_p += k * k * (1 - 2 * p) * d_curvature - k * d_pull
        d_log_odds = d_p * p * (1 - p) - surprise
        d_drive, d_spread = d_log_odds * k, -(d_k + d_log_odds * drive) * k**3 * math.pi / 16
        for i in range(size):
            # Halved, because it enters the symmetric P twice.
            d_gain[i] = (k * surprise * d_mean[i] + d_spread * u[t, i]) / 2 - curvature * bent[i]
            d_mean[i] += d_drive * u[t, i]
            d_v[i] = keep[i] * d_v[i] + d_drive * u[t, i]
        for i in range(size + EXTRAS):
            d_course[t, i] += d_drive * u[t, i]
        for part in range(parts):
            own_input, own_gain = u_v[t, part], d_gain_v[part]
            total = 0.0 * own_input
            for i in range(size):
                entry = d_covariance_v[i, part] + d_gain[i] * own_input + u[t, i] * own_gain
                d_covariance_v[i, part] = entry
                total += gains[earlier, i] * entry
            bent_v[part] = total
        for i in range(size):
            d_steps[kinds[row], i] += d_covariance[i, i]
