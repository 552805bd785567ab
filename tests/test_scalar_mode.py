"""The poster's scalar mode against check values, exact arithmetic and simulated paths."""

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.special import ndtr

from evidence_learning.compute.scalar_mode import (
    ACCURACY,
    ROUGH,
    SQUARED_ERROR,
    learn,
    margin,
    output_moments,
    velocity,
)
from evidence_learning.theory.settings import ModeSettings
from evidence_learning.theory.task import ideal_accuracy
from evidence_learning.theory.trajectory import trajectory


def derivatives(a_in, a_out, leak, signal, duration, noise, loss=ACCURACY):
    state, learner = np.array([a_in, a_out, leak], float), np.array([[signal, 1.0, 1.0]])
    return velocity(state, 0.0, learner, float(noise), np.array([[1.0, duration, 1.0]]), loss)


def test_derivative_check_values():
    found = derivatives(0.7, 0.4, -1.5, signal=1.2, duration=1, noise=1)
    assert found[[0, 2]] == pytest.approx([0.0941917146, 0.0251800090], abs=1e-10)


def test_trajectory_check_values():
    path = trajectory(ModeSettings(), np.array([0.0, 10, 100, 1000]))
    expected = [
        [0.1, 0.2, -4, 0.502937],
        [0.635479, 0.658660, -3.954083, 0.561212],
        [2.768071, 2.773485, -1.164475, 0.918225],
        [3.394577, 3.398993, 0.044762, 0.932480],
    ]
    np.testing.assert_allclose(
        path[["input_gain", "output_gain", "leak", "accuracy"]], expected, atol=1e-6
    )


def assert_exact(leak, loss):
    signal, duration, noise, start = 1.3, 0.8, 0.9, (0.7, 0.4, leak)

    def objective(a_in, a_out, b):
        k = a_in * a_out
        mean = signal * k * duration * mpmath.hyp1f1(1, 2, b * duration)  # (exp(x) - 1) / x
        variance = noise**2 * k**2 * duration * mpmath.hyp1f1(1, 2, 2 * b * duration)
        if loss == ACCURACY:
            return mpmath.ncdf(mean / mpmath.sqrt(variance + 1))
        return -((1 - mean) ** 2 + variance) / 2

    with mpmath.workdps(60):
        exact = [
            float(mpmath.diff(objective, start, order)) for order in np.eye(3, dtype=int).tolist()
        ]
    np.testing.assert_allclose(
        derivatives(*start, signal, duration, noise, loss), exact, 1e-7, 1e-40
    )


@pytest.mark.parametrize("size", [0, 1e-12, 1e-6, 0.0124, 0.0126, 1, 30, 2000, 1e6])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_odes_are_exact_through_zero_leak_and_for_huge_leaks(sign, size):
    assert_exact(sign * size, ACCURACY)
    if size < 100:
        assert_exact(sign * size, SQUARED_ERROR)


@given(
    a_in=st.floats(0.01, 3),
    a_out=st.floats(0.01, 3),
    leak=st.floats(-10, 2),
    signal=st.floats(0.3, 3),
    duration=st.floats(0.2, 2),
)
def test_learning_conserves_the_gain_difference_and_never_loses_accuracy(
    a_in, a_out, leak, signal, duration
):
    mode = ModeSettings(
        input_gain=a_in, output_gain=a_out, leak=leak, signal=signal, duration=duration
    )
    path = trajectory(mode, np.geomspace(0.1, 1e4, 40))
    np.testing.assert_allclose(
        path["input_gain"] ** 2 - path["output_gain"] ** 2, a_in**2 - a_out**2, atol=1e-6
    )
    assert (np.diff(path["accuracy"]) > -1e-9).all()
    assert path["accuracy"].max() <= ideal_accuracy(mode, duration) + 1e-12


def test_accuracy_tends_to_the_ideal_observers():
    mode = ModeSettings(signal=1, noise=2, duration=3)
    assert trajectory(mode, np.array([1e3, 1e6]))["accuracy"].iloc[-1] == pytest.approx(
        ndtr(3**0.5 / 2), abs=1e-4
    )


@pytest.mark.parametrize("leak", [-3.0, 0.0, 1.0])
def test_moments_and_accuracy_match_simulated_paths(leak):
    signal, noise, gain, duration, steps, paths = 1.2, 0.8, 1.7, 0.9, 600, 40_000
    random, output, dt = np.random.default_rng(0), np.zeros(paths), duration / steps
    for _ in range(steps):
        output += leak * output * dt + gain * random.normal(signal * dt, noise * dt**0.5, paths)
    mean, variance = output_moments(gain, leak, duration)
    assert [output.mean(), output.var()] == pytest.approx(
        [signal * mean, noise**2 * variance], rel=0.025
    )
    accuracy = np.mean(output + random.normal(size=paths) > 0)
    assert accuracy == pytest.approx(
        ndtr(signal * margin(gain, leak, duration, noise)[0]), abs=0.007
    )


@pytest.mark.parametrize("rate", [0.01, 3.0, 1e3])  # the last is too stiff for explicit steps
def test_the_course_equals_that_of_an_implicit_solver(rate):
    start, learner = np.array([[0.3, 0.5, -2.0]]), np.array([[1.5, rate, rate]])
    times, stimuli = np.geomspace(0.01, 500, 60), np.array([[1.0, 0.5, 0.4], [0.5, 2.0, 0.6]])
    expected = solve_ivp(
        lambda time, state: velocity(state.copy(), time, learner, 1.0, stimuli, ACCURACY),
        (0, 500),
        start[0],
        "Radau",
        times,
        rtol=1e-9,
        atol=1e-11,
    )
    np.testing.assert_allclose(
        learn(start, learner, times, stimuli)[:, 0], expected.y.T, 1e-6, 1e-7
    )


@given(gain=st.floats(0.01, 3), leak=st.floats(-10, 2), log_rate=st.floats(-4, 5))
def test_a_rough_course_is_close_to_the_fine_one(gain, leak, log_rate):
    start, learner = np.array([[gain, gain, leak]]), np.array([[1.5, *[np.exp(log_rate)] * 2]])
    given = (start, learner, np.geomspace(1, 600, 40), np.array([[1.0, 1.0, 1.0]]))
    np.testing.assert_allclose(learn(*given, tolerance=ROUGH), learn(*given), 1e-3, 1e-4)
