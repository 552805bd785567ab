"""The compiled parts of a BFGS step, against plain linear algebra."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from evidence_learning.compute.bfgs_steps import newton_directions, update_hessians


def problem(seed, size):
    random = np.random.default_rng(seed)
    root = random.normal(size=(size, size))
    return random, root @ root.T + np.eye(size), random.normal(size=size)


@given(seed=st.integers(0, 1000), size=st.integers(1, 30))
def test_the_free_parameters_take_newtons_step_and_the_others_go_to_their_bounds(seed, size):
    random, hessian, gradient = problem(seed, size)
    free = random.random(size) < 0.7
    reach = np.where(free, np.inf, abs(gradient) / hessian.diagonal() / 2)
    found = newton_directions(np.zeros((1, size)), gradient[None], hessian[None], -reach, reach)[0]
    np.testing.assert_allclose(
        found[free], -np.linalg.solve(hessian[free][:, free], gradient[free])
    )
    np.testing.assert_allclose(found[~free], -(np.sign(gradient) * reach)[~free])


def test_a_hessian_that_is_not_positive_definite_gives_no_direction():
    hessians, far = np.array([[[1.0, 2], [2, 1]], [[-1, 0], [0, 1]]]), np.full(2, np.inf)
    found = newton_directions(np.zeros((2, 2)), np.ones((2, 2)), hessians, -far, far)
    assert np.isnan(found).any(1).all()


@given(seed=st.integers(0, 1000), size=st.integers(1, 30))
def test_an_update_explains_its_step_and_stays_positive_where_the_curvature_is_not(seed, size):
    random, hessian, step = problem(seed, size)
    convex = hessian @ step + random.uniform(0, 1, size) * step
    hessians, changes = np.stack([hessian] * 3), np.stack([convex, -step, convex])
    update_hessians(hessians, np.stack([step] * 3), changes, np.array([True, True, False]))
    np.testing.assert_allclose(hessians[0] @ step, convex, atol=1e-9)
    np.testing.assert_allclose(step @ hessians[1] @ step, 0.2 * step @ hessian @ step)
    assert np.linalg.eigvalsh(hessians).min() > 0
    np.testing.assert_array_equal(hessians[2], hessian)
