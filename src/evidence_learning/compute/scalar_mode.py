"""The poster's scalar mode: its output, its accuracy, and the ODEs by which it learns.

The output is an Ornstein-Uhlenbeck process with gain k = a_i a_o and leak B, read through unit
noise. With g = (exp(BT) - 1) / B and q = (exp(2BT) - 1) / (2B), its mean is A k g y, its variance
is V = c^2 k^2 q, and its accuracy is Phi(m) with the margin m = A k g / sqrt(V + 1). The ODEs are
derived from that accuracy, because those printed on the poster have errors.
"""

import math
import warnings

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import RK45, ODEintWarning, odeint

from evidence_learning.compute.compiling import compiled

ACCURACY, SQUARED_ERROR = 0, 1
_SERIES_BELOW = 1e-2
FINE, ROUGH = 1e-9, 1e-6
"""Relative errors that a step of the solver may make."""
# An element smaller than this is allowed the error of one of this size.
_SMALL = 1e-3
# An explicit method needs more steps than this only where the equations are stiff.
_MOST_EXPLICIT_STEPS = 2000
# Dormand and Prince's weights: for each stage, for a step's error, and for times within a step.
_STAGES = np.vstack([np.pad(RK45.A, [(0, 0), (0, 1)]), RK45.B])
_ERROR, _WITHIN_STEP = RK45.E, RK45.P


@compiled
def _exprel(x: float) -> float:
    return math.expm1(x) / x if x else 1.0


@compiled
def _log_exprel_slope(x: float, lost: float) -> float:
    """The derivative of log((exp(x) - 1) / x), given `lost` = 1 - exp(-|x|)."""
    size = abs(x)
    odd_part = size / 12 - size**3 / 720 if size < _SERIES_BELOW else 1 / lost - 1 / size - 0.5
    return 0.5 + math.copysign(odd_part, x)


@compiled
def _moment_slopes(x: float, lost: float) -> tuple[float, float]:
    """That slope at x for the output's mean, and at 2 x for its variance."""
    return _log_exprel_slope(x, lost), _log_exprel_slope(2 * x, lost * (2 - lost))


@compiled
def output_moments(gain: float, leak: float, time: float) -> tuple[float, float]:
    """The output's mean for A y = 1 and its variance for c = 1."""
    return gain * time * _exprel(leak * time), gain**2 * time * _exprel(2 * leak * time)


@compiled
def margin(gain: float, leak: float, duration: float, noise: float) -> tuple[float, float, float]:
    """m for A = 1, and its derivatives by k and by B."""
    x = leak * duration
    # Fits spend most of their time here, so everything comes from this one exponential.
    lost = -math.expm1(-abs(x))
    g = duration * (lost / abs(x) if x else 1.0)
    variance = (noise * gain) ** 2 * g * (1 - lost / 2)
    # A growing output is measured in units of exp(BT), so that nothing overflows.
    readout = math.exp(-2 * x) if x > 0 else 1.0
    total = variance + readout
    unit = g / math.sqrt(total)
    slope, doubled = _moment_slopes(x, lost)
    by_leak = gain * unit * duration * (slope - variance / total * doubled)
    return gain * unit, unit * readout / total, by_leak


@compiled
def margins(gain: NDArray, leak: NDArray, duration: NDArray, noise: float) -> NDArray:
    """`margin` for vectors of equal length, as [3, element]."""
    result = np.empty((3, len(gain)))
    for i in range(len(gain)):
        result[0, i], result[1, i], result[2, i] = margin(gain[i], leak[i], duration[i], noise)
    return result


@compiled
def ascent(
    gain: float, leak: float, signal: float, noise: float, stimuli: NDArray, loss: int
) -> tuple[float, float]:
    """The gradient by k and by B of the mean accuracy, or of minus half the squared error.

    Each row of `stimuli` is a size of evidence, a duration and the share of trials with them.
    """
    by_gain = by_leak = 0.0
    for i in range(len(stimuli)):
        rate, duration, share = signal * stimuli[i, 0], stimuli[i, 1], stimuli[i, 2]
        if loss == ACCURACY:
            m, m_by_gain, m_by_leak = margin(gain, leak, duration, noise)
            weight = share * rate * math.exp(-((rate * m) ** 2) / 2) / math.sqrt(2 * math.pi)
            by_gain += weight * m_by_gain
            by_leak += weight * m_by_leak
        else:
            g, q = output_moments(1.0, leak, duration)
            pull, spread = (1 - rate * gain * g) * rate * g, noise**2 * gain * q
            slopes = _moment_slopes(leak * duration, -math.expm1(-abs(leak * duration)))
            by_gain += share * (pull - spread)
            by_leak += share * gain * duration * (pull * slopes[0] - spread * slopes[1])
    return by_gain, by_leak


@compiled
def velocity(
    state: NDArray, _time: float, learners: NDArray, noise: float, stimuli: NDArray, loss: int
) -> NDArray:
    """d/dt of (a_i, a_o, B) for several learners in a row. Each has its A, its rate for a_i and
    a_o, and its rate for B in `learners`."""
    change = np.empty_like(state)
    for n in range(len(learners)):
        a_in, a_out, leak = state[3 * n], state[3 * n + 1], state[3 * n + 2]
        by_gain, by_leak = ascent(a_in * a_out, leak, learners[n, 0], noise, stimuli, loss)
        change[3 * n] = learners[n, 1] * a_out * by_gain
        change[3 * n + 1] = learners[n, 1] * a_in * by_gain
        change[3 * n + 2] = learners[n, 2] * by_leak
    return change


@compiled
def _explicit_steps(
    start: NDArray,
    times: NDArray,
    learners: NDArray,
    noise: float,
    stimuli: NDArray,
    loss: int,
    tolerance: float,
    path: NDArray,
) -> bool:
    """Fill `path` [time, element] by the Runge-Kutta method RK45. False if it did not get there.

    SciPy's solvers return to Python at every stage, which takes most of a fit's time.
    """
    size, state, ahead = len(start), start.copy(), start.copy()
    slopes, time, step, filled = np.empty((len(_STAGES), size)), 0.0, 1e-3 * times[-1], 0
    slopes[0] = velocity(state, time, learners, noise, stimuli, loss)
    for _ in range(_MOST_EXPLICIT_STEPS):
        for stage in range(1, len(_STAGES)):
            for i in range(size):
                ahead[i] = state[i]
                for earlier in range(stage):
                    ahead[i] += step * _STAGES[stage, earlier] * slopes[earlier, i]
            for i, change in enumerate(velocity(ahead, time, learners, noise, stimuli, loss)):
                slopes[stage, i] = change
        error = 1e-20
        for i in range(size):
            own = 0.0
            for stage in range(len(_STAGES)):
                own += step * _ERROR[stage] * slopes[stage, i]
            allowed = tolerance * (_SMALL + max(abs(state[i]), abs(ahead[i])))
            error += (own / allowed) ** 2 / size
        if error <= 1:
            while filled < len(times) and times[filled] <= time + step:
                share = (times[filled] - time) / step
                for i in range(size):
                    path[filled, i] = state[i]
                for stage in range(len(_STAGES)):
                    weight = 0.0
                    for power in range(_WITHIN_STEP.shape[1] - 1, -1, -1):
                        weight = share * (weight + _WITHIN_STEP[stage, power])
                    for i in range(size):
                        path[filled, i] += step * weight * slopes[stage, i]
                filled += 1
            if filled == len(times):
                return True
            time, state, ahead = time + step, ahead, state
            slopes[0] = slopes[-1]  # a step's last stage is at its end
        step *= min(0.9 * error**-0.1, 10.0) if error < 1e7 else 0.2  # also where it is NaN
    return False


def learn(
    starts: NDArray,
    learners: NDArray,
    times: NDArray,
    stimuli: NDArray,
    noise: float = 1.0,
    loss: int = ACCURACY,
    tolerance: float = FINE,
) -> NDArray:
    """(a_i, a_o, B) as [time, learner, 3], from `starts` [learner, 3] at time 0.

    The learners share the solver's steps, so a small difference between two is not lost in its
    error. All is NaN if the solver fails.
    """
    start, times = starts.astype(float).ravel(), np.array(times, float)
    given, path = (learners, float(noise), stimuli, loss), np.empty((len(times), starts.size))
    if _explicit_steps(start, times, *given, tolerance, path):
        return path.reshape(len(times), *starts.shape)
    with warnings.catch_warnings(action="ignore", category=ODEintWarning):
        path, report = odeint(
            velocity,
            start,
            np.append(0.0, times),
            given,
            rtol=tolerance / 10,
            atol=tolerance * _SMALL,
            ml=2,
            mu=2,
            mxstep=10_000,
            full_output=True,
        )
    solved = report["message"] == "Integration successful."
    return np.where(solved, path[1:], np.nan).reshape(len(times), *starts.shape)
