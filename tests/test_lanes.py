"""The vector arithmetic of compiled loops, against NumPy."""

import math

import numba
import numpy as np
import pytest

from evidence_learning.compute.compiling import compiled
from evidence_learning.compute.lanes import own_lane, sum_over_lanes


@numba.njit
def exp_in_place(numbers):
    lanes = own_lane(numbers, 8)
    for n in range(len(lanes)):
        lanes[n] = math.exp(lanes[n])


@pytest.mark.parametrize(("real", "reach"), [(np.float32, 87), (np.float64, 708)])
def test_exp_is_as_accurate_as_its_argument(real, reach):
    x = (reach * np.random.default_rng(0).uniform(-1, 1, (5000, 8)) ** 5).astype(real)
    exp_in_place(found := x.copy())
    error = np.abs(found / np.exp(x.astype(np.longdouble)) - 1)
    assert (error < (2 + np.abs(x)) * np.finfo(real).eps).all()


def test_exp_keeps_nan_and_saturates():
    exp_in_place(x := np.array([[np.nan, np.inf, 1e4, -np.inf, -1e4, 0, 0, 0]]))
    assert np.isnan(x[0, 0])
    np.testing.assert_allclose(1 / (1 + x[0, 1:6]), [0, 0, 1, 1, 0.5], atol=1e-300)


def test_lanes_keep_their_array_alive():
    @numba.njit
    def total(size):
        lanes, result = own_lane(np.ones((size, 8)), 8), np.zeros((1, 1))
        other = np.full((size, 8), 7.0)  # it would take the place of a freed array
        own_lane(result, 1)[0] = sum_over_lanes(lanes[size - 1])
        return result[0, 0], other.sum()

    assert total(20) == (8, 7 * 160)


def test_another_lane_count_does_not_get_the_cached_code(tmp_path):
    (tmp_path / "loop.py").write_text("def lane_count():\n    return LANES\n")
    for lanes in (8, 4):
        module = {"LANES": lanes, "__name__": __name__}
        exec(compile((tmp_path / "loop.py").read_text(), tmp_path / "loop.py", "exec"), module)
        assert compiled(module["lane_count"])() == lanes


def test_loops_for_other_sizes_have_their_own_cache_and_lock():
    def scaling(factor):
        return compiled(lambda x: factor * x).py_func.__qualname__

    assert scaling(2) == scaling(2) != scaling(3)
