"""The Kalman sweep, against a dense computation and against values from PsyTrack."""

import tracemalloc

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.special import expit, log_expit

from evidence_learning.compute.kalman import SESSION, START, TRIAL, Posterior, Walk
from evidence_learning.data.columns import evidence_matrix
from evidence_learning.fitting.walk_scales import Scales, choose_scales


def problem(size, trials=40):
    """Correlated steps, three sessions, held-out trials and an offset."""
    random = np.random.default_rng(size)
    roots = random.normal(size=(3, size, 2 * size)) / size
    steps = roots @ roots.mT * np.array([2, 0.05, 0.6])[:, None, None]
    response = random.choice([-1, 1, 1, 0], trials)
    response[[0, -1]] = 0
    walk = Walk(random.normal(size=(trials, size)), response, np.array([0, 11, 30]))
    return walk, steps, random.normal(size=trials)


def dense(walk, steps, offset):
    """Newton's method on all trials' weights at once: weights, covariance and log evidence."""
    trials, size = walk.inputs.shape
    kinds = [START if t == 0 else SESSION if t in (11, 30) else TRIAL for t in range(trials)]
    summing = np.kron(np.tri(trials), np.eye(size))
    prior = summing @ block_diag(*steps[kinds]) @ summing.T
    precision, seen = np.linalg.inv(prior), walk.response != 0
    design, side = block_diag(*walk.inputs)[seen], walk.response[seen]
    weights = np.zeros(trials * size)
    for _ in range(30):
        p = expit(design @ weights + offset[seen])
        hessian = precision + design.T * (p * (1 - p)) @ design
        weights += np.linalg.solve(hessian, design.T @ ((side + 1) / 2 - p) - precision @ weights)
    evidence = (
        log_expit(side * (design @ weights + offset[seen])).sum()
        - weights @ precision @ weights / 2
        - (np.linalg.slogdet(hessian)[1] + np.linalg.slogdet(prior)[1]) / 2
    )
    covariance = np.linalg.inv(hessian).reshape(trials, size, trials, size)
    return weights.reshape(trials, size), np.einsum("titj->tij", covariance), evidence


@pytest.mark.parametrize("size", [1, 3, 11])
def test_the_sweep_equals_a_dense_computation(size):
    walk, steps, offset = problem(size)
    weights, covariance, evidence = dense(walk, steps, offset)
    found, readout = Posterior(walk, steps, offset), np.random.default_rng(0).normal(size=(5, size))
    assert found.log_evidence == pytest.approx(evidence, abs=1e-6)
    np.testing.assert_allclose(found.weights(), weights, atol=1e-7)
    np.testing.assert_allclose(found.logits, (weights * walk.inputs).sum(1) + offset, atol=1e-7)
    np.testing.assert_allclose(
        found.variances(readout), np.einsum("ai,tij,aj->ta", readout, covariance, readout), 1e-5
    )
    np.testing.assert_allclose(
        found.logit_variance, np.einsum("ti,tij,tj->t", walk.inputs, covariance, walk.inputs), 1e-5
    )


def test_the_slopes_are_those_of_the_dense_evidence():
    walk, steps, offset = problem(3)
    slopes, random = Posterior(walk, steps, offset).slopes(), np.random.default_rng(1)

    def change(d_steps, d_offset):
        ahead, behind = (
            dense(walk, steps + e * d_steps, offset + e * d_offset)[2] for e in (1e-5, -1e-5)
        )
        return pytest.approx((ahead - behind) / 2e-5, rel=1e-4)

    for kind in (START, TRIAL, SESSION):
        direction = np.zeros_like(steps)
        direction[kind] = np.cov(random.normal(size=(3, 4)))
        assert (slopes.steps * direction).sum() == change(direction, 0)
    direction = random.normal(size=len(offset))
    assert slopes.offset @ direction == change(0, direction)


def test_the_curvature_in_a_course_is_that_of_a_dense_regression():
    walk, steps, offset = problem(3, trials=2100)
    walk.response[50:1960] = 0  # the dense matrix stays small, and the sweep still takes two parts
    found, seen = Posterior(walk, steps, offset), walk.response != 0
    x, trial, p = walk.inputs[seen], np.flatnonzero(seen), expit(found.logits[seen])
    so_far = np.cumsum(steps[walk.kinds], axis=0)[np.minimum.outer(trial, trial)]
    noise = np.einsum("si,stij,tj->st", x, so_far, x) + np.diag(1 / (p - p**2))
    basis = np.random.default_rng(0).normal(size=(2100, 2))
    design = np.hstack([x * basis[seen, :1], x * basis[seen, 1:]])
    expected = design.T @ np.linalg.solve(noise, design)
    np.testing.assert_allclose(found.course_curvature(basis), expected, atol=1e-5)


def test_a_wild_guess_leads_to_the_same_peak():
    walk, steps, offset = problem(3)
    expected = Posterior(walk, 100 * steps, offset)
    walk.guess = -40 * walk.response
    found = Posterior(walk, 100 * steps, offset)
    np.testing.assert_allclose(found.logits, expected.logits, atol=1e-6)


def test_without_a_response_the_posterior_is_the_prior():
    walk = Walk(np.ones((5, 1)), np.zeros(5), np.array([0, 3]))
    found = Posterior(walk, np.array([4.0, 1, 10])[:, None, None])
    assert found.log_evidence == 0
    np.testing.assert_allclose(found.variances(np.eye(1))[:, 0], [4, 5, 6, 16, 17])


@pytest.fixture
def first_participant(keung):
    own = keung.query("participant == '1' and trial <= 600")
    inputs = np.column_stack([evidence_matrix(own), np.ones(600)])
    return Walk(inputs, 2 * own["choice"].to_numpy() - 1, np.array([0]))


@pytest.mark.parametrize(("sigma", "expected"), [(2**-6, -422.298156), (2**-4, -416.110133)])
def test_the_evidence_is_psytracks(first_participant, sigma, expected):
    steps = np.array([16, sigma, sigma])[:, None, None] ** 2 * np.eye(21)
    assert Posterior(first_participant, steps).log_evidence == pytest.approx(expected, abs=2e-6)


def test_the_evidence_peaks_where_psytracks_does(first_participant):
    first, later = (np.multiply.outer(kinds, np.eye(21)) for kinds in ([1, 0, 0], [0, 1, 1]))
    scales = Scales(later[None], np.log([2**-6]), tightness=0, fixed=16**2 * first)
    found = choose_scales([first_participant], scales)
    assert found.converged
    assert np.exp(found.position[0]) == pytest.approx(0.0376, abs=2e-4)
    assert found.height == pytest.approx(-412.081, abs=1e-3)


def test_the_surprises_are_the_filters_whitened_residuals():
    walk, steps, offset = problem(3)
    found, seen = Posterior(walk, steps, offset), walk.response != 0
    x, trial, p = walk.inputs[seen], np.flatnonzero(seen), expit(found.logits[seen])
    so_far = np.cumsum(steps[walk.kinds], axis=0)[np.minimum.outer(trial, trial)]
    root = np.linalg.cholesky(np.einsum("si,stij,tj->st", x, so_far, x) + np.diag(1 / (p - p**2)))
    working = (found.logits - offset)[seen] + ((walk.response[seen] + 1) / 2 - p) / (p - p**2)
    expected = np.linalg.solve(root, working) / root.diagonal()
    np.testing.assert_allclose(found.surprises()[seen], expected, atol=1e-6)


def test_a_million_trials_need_no_matrix_for_each_trial():
    trials, size, random = 1_000_000, 8, np.random.default_rng(0)
    inputs = random.normal(size=(trials, size))
    truth = np.cumsum(random.normal(0, 0.001, (trials, size)), axis=0)
    response = np.sign((inputs * truth).sum(1) - random.logistic(size=trials))
    walk = Walk(inputs, response, np.array([0]))
    tracemalloc.start()
    found = Posterior(walk, np.full((3, 1, 1), 0.001**2) * np.eye(size))
    weights, variances = found.weights(), found.variances(np.eye(size))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * inputs.nbytes  # the matrices alone would take 8 times
    assert (np.abs(weights - truth) < 1.96 * variances**0.5).mean() == pytest.approx(0.95, abs=0.01)
