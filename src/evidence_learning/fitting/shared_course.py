"""The course of the weights that a group shares, with its size chosen by the evidence."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag

from evidence_learning.fitting.walk_scales import Scales, climb


class Course(NamedTuple):
    """Coordinates for the coefficients [cosine, weight], in which their errors are about 1.

    They are 0 at the coefficients that are expected to be the most probable.
    """

    prior_root: NDArray
    """From coordinates in which the prior is a standard normal to the coefficients."""
    root: NDArray
    """From these coordinates to those."""
    peak: NDArray
    """In those."""

    def coefficients(self, position: NDArray) -> NDArray:
        """Flattened."""
        return self.prior_root @ (self.peak + self.root @ position)

    def with_prior(self, position: NDArray, slope: NDArray) -> tuple[float, NDArray]:
        """The log prior, and the posterior's slope from the evidence's by the coefficients."""
        standard = self.peak + self.root @ position
        return -standard @ standard / 2, (slope @ self.prior_root - standard) @ self.root


def choose_course(scales: Scales, curvature: NDArray, pull: NDArray) -> Course:
    """For a log evidence of `pull . c - c' curvature c / 2` in the flattened coefficients c.

    The blocks of `scales` are [block, cosine, weight, weight]. The coefficients are integrated out
    to choose their scales, so a group that shares no change gets a flat course.
    """
    count, size = scales.blocks.shape[1:3]
    identity, each = np.eye(len(pull)), np.arange(count)

    def by_cosine(matrix: NDArray) -> NDArray:
        return matrix.reshape(count, size, count, size)[each, :, each]

    def log_posterior(log_scales: NDArray) -> tuple[float, NDArray]:
        covariance = block_diag(*scales.steps(log_scales))
        shrink = identity + curvature @ covariance
        solved = np.linalg.solve(shrink, np.column_stack([curvature, pull]))
        information, left = solved[:, :-1], solved[:, -1]
        height, slope = scales.log_prior(log_scales)
        height += (pull @ covariance @ left - np.linalg.slogdet(shrink)[1]) / 2
        by_covariance = by_cosine(np.outer(left, left) - information) / 2
        return height, slope + scales.slope(log_scales, by_covariance)

    found = climb(log_posterior, scales.centre, np.full(len(scales.centre), 0.7), scales.bounds)
    prior_root = block_diag(*(_power(block, 0.5) for block in scales.steps(found.position)))
    root = _power(identity + prior_root @ curvature @ prior_root, -0.5)
    return Course(prior_root, root, root @ (root @ (prior_root @ pull)))


def _power(matrix: NDArray, exponent: float) -> NDArray:
    """Unlike a Cholesky factor, it does not depend on the order or the signs of cues."""
    values, vectors = np.linalg.eigh(matrix)
    return vectors * values.clip(min=0) ** exponent @ vectors.T
