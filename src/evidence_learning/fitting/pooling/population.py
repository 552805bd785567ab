"""How parameters vary between participants, given a Gaussian form of each one's likelihood.

Participants' parameters are N(mean, spread^2), independently along each of a few directions. The
directions are the parameters themselves or, for weights with a smoothing prior, its shapes: the
mean weight, a tilt, a bump and so on. The mean has the model's own prior. A spread has the prior
`spread exp(-spread^2 / (2 s^2))`, where s is the own prior's SD in that direction. That keeps it
away from 0, which would force an unusual participant onto the mean (Chung et al. 2013).

The own prior of a set of weights was chosen for one participant's trials, and a whole group can
show finer detail. So s^2 gets a further variance, the same for each weight, chosen by the evidence.
"""

from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import torch
from scipy.optimize import lsq_linear
from torch import Tensor

from evidence_learning.fitting.optimisers.vector import Prior, Vector

# For a parameter without a prior, s is this many times its `scale`.
_NO_PRIOR = 1e3
# The limits of a spread, as multiples of the parameter's `scale` and of s.
_NARROWEST, _WIDEST = 1e-3, 5
_ITERATIONS = 8
# Further SDs, as multiples of the parameter's `scale`. The largest is taken whose evidence is
# within this many nats of the best, since one that is too small would make intervals too narrow.
_FURTHER_SDS, _NEARLY_BEST = torch.tensor([0, *(2 ** (n / 2) for n in range(-10, 11))]), 1.0


class Likelihoods(NamedTuple):
    """Each participant's log likelihood is `pull . x - x' information x / 2`, plus a constant."""

    information: Tensor
    pull: Tensor

    def rotated(self, directions: Tensor) -> "Likelihoods":
        """The same, for the amounts of each of the directions (columns)."""
        return Likelihoods(directions.T @ self.information @ directions, self.pull @ directions)


class _Posteriors(NamedTuple):
    """Along the directions."""

    estimates: Tensor
    """Each participant's values, were the group's mean 0."""
    covariances: Tensor
    follows: Tensor
    """How far each participant's estimate follows their own data, and not the group."""
    mean_information: Tensor


@dataclass(frozen=True)
class Population:
    """`mean` and `mean_covariance` are over the vector's elements."""

    vector: Vector
    directions: Tensor
    """[element, direction]. An element that its bounds hold at one value is in none."""
    declared_variance: Tensor
    """Of the model's own prior, for each direction."""
    sets: list[slice]
    """The directions of each parameter that has several."""
    own_variance: Tensor
    """s^2, for each direction."""
    variance: Tensor
    """Between participants, for each direction."""
    mean: Tensor
    mean_covariance: Tensor

    @classmethod
    def before_data(cls, vector: Vector) -> Self:
        """As wide as the model's own prior."""
        free = vector.lower < vector.upper
        sizes = [len(block) for block in vector.blocks]
        shapes = [
            _directions(block, own)
            for block, own in zip(vector.blocks, free.split(sizes), strict=True)
        ]
        directions = torch.block_diag(*shapes)
        precision = (directions.T @ vector.prior.precision @ directions).diagonal()
        variance = 1 / precision.maximum(1 / _along(directions, _NO_PRIOR * vector.scale))
        mean = vector.prior.centre.clamp(vector.lower, vector.upper)
        covariance = directions * variance @ directions.T
        ends = [0, *accumulate(shape.shape[1] for shape in shapes)]
        sets = [slice(first, last) for first, last in pairwise(ends) if last - first > 1]
        return cls(vector, directions, variance, sets, variance, variance, mean, covariance)

    def prior(self, *, with_uncertain_mean: bool = False) -> Prior:
        """For one participant."""
        directions, covariance = self.directions, torch.diag(self.variance)
        if with_uncertain_mean:
            covariance += directions.T @ self.mean_covariance @ directions
        return Prior(self.mean, directions @ _inverse(covariance) @ directions.T)

    def mean_penalty(self) -> Tensor:
        """The negative log prior of the mean."""
        deviation = (self.mean - self.vector.prior.centre) @ self.directions
        return (deviation**2 / self.own_variance).sum() / 2

    def with_best_mean(self, likelihoods: Likelihoods) -> Self:
        """At these spreads."""
        directions = self.directions
        given = self._given_spreads(likelihoods.rotated(directions))
        centre = self.vector.prior.centre @ directions
        pull = given.estimates.sum(0) / self.variance - given.mean_information @ centre
        own_variance = self._widened(given.mean_information, pull)
        precision = given.mean_information + torch.diag(1 / own_variance)
        covariance = _inverse(precision)
        mean = self._within_bounds(centre + covariance @ pull, precision)
        return replace(
            self,
            own_variance=own_variance,
            mean=self.mean + directions @ (mean - self.mean @ directions),
            mean_covariance=directions @ covariance @ directions.T,
        )

    def _widened(self, information: Tensor, pull: Tensor) -> Tensor:
        """s^2, from the likelihood of the mean around its prior's centre."""
        variance, unit = self.own_variance, _along(self.directions, self.vector.scale)
        for own in self.sets:
            tried = variance.repeat(len(_FURTHER_SDS), 1)
            tried[:, own] = self.declared_variance[own] + _FURTHER_SDS[:, None] ** 2 * unit[own]
            precision = information + torch.diag_embed(1 / tried)
            fit = _inverse(precision) @ pull @ pull - precision.logdet() - tried.log().sum(1)
            variance = tried[fit / 2 >= fit.max() / 2 - _NEARLY_BEST][-1]
        return variance

    def with_best_spreads(self, likelihoods: Likelihoods) -> Self:
        """At this mean, by MacKay's iteration."""
        population, rotated = self, likelihoods.rotated(self.directions)
        least = _along(self.directions, _NARROWEST * self.vector.scale).minimum(self.own_variance)
        for _ in range(_ITERATIONS):
            variance = population.variance
            estimates, covariances, follows, information = population._given_spreads(rotated)
            mean_precision = information + torch.diag(1 / self.own_variance)
            # A pull that everyone shares, as against a bound, is no difference between them.
            deviations = estimates - follows @ (self.mean @ self.directions)
            scatter = ((deviations - deviations.mean(0)) ** 2).sum(0)
            through_mean = (follows @ _inverse(mean_precision) * follows).sum(2)
            # The number of participants whose own value the data fix, in each direction.
            measured = (1 - (covariances.diagonal(0, 1, 2) + through_mean) / variance).sum(0)
            variance = (scatter + variance) / (measured.clamp(min=0) + variance / self.own_variance)
            population = replace(
                self, variance=variance.clamp(least, _WIDEST**2 * self.own_variance)
            )
        return population

    def doubt(self, information: Tensor, position: Tensor) -> Tensor:
        """[participant, element]: the variance that not knowing the spreads adds to each value.

        It is the first-order term of Kass and Steffey (1989).
        """
        directions = self.directions
        covariances = _inverse(
            directions.T @ information @ directions + torch.diag(1 / self.variance)
        )
        follows_group = covariances / self.variance
        measured = 1 - follows_group.diagonal(0, 1, 2)
        log_spread_variance = 1 / (1 + 2 * (measured**2).sum(0))
        by_log_spread = 2 * follows_group * ((position - self.mean) @ directions)[:, None]
        return (directions @ by_log_spread) ** 2 @ log_spread_variance

    def _given_spreads(self, rotated: Likelihoods) -> "_Posteriors":
        covariances = _inverse(rotated.information + torch.diag(1 / self.variance))
        follows = covariances @ rotated.information
        information = follows.sum(0) / self.variance[:, None]
        estimates = (covariances @ rotated.pull[..., None])[..., 0]
        return _Posteriors(estimates, covariances, follows, (information + information.T) / 2)

    def _within_bounds(self, mean: Tensor, precision: Tensor) -> Tensor:
        """The closest mean, by the precision's measure, that the model's bounds allow."""
        free = self.vector.lower < self.vector.upper
        directions, scale = self.directions[free], self.vector.scale[free]
        lower, upper = self.vector.lower[free], self.vector.upper[free]
        if ((lower <= directions @ mean) & (directions @ mean <= upper)).all():
            return mean
        root = torch.linalg.cholesky(precision).T
        design, wanted = (root @ directions.T * scale).numpy(), (root @ mean).numpy()
        bounds = ((lower / scale).numpy(), (upper / scale).numpy())
        return directions.T @ (
            torch.from_numpy(lsq_linear(design, wanted, bounds, "bvls").x) * scale
        )

    def mean_change(self, other: "Population") -> float:
        """The largest difference from another mean, in the other's spreads."""
        return float(
            ((self.mean - other.mean) @ self.directions / other.variance.sqrt()).abs().max()
        )

    def spread_change(self, other: "Population") -> float:
        """The largest difference from another's spreads, as a share of a participant's prior SD."""
        uncertainty = (self.directions.T @ self.mean_covariance @ self.directions).diagonal()
        widened = self.variance.sqrt() - other.variance.sqrt()
        return float((widened / (self.variance + uncertainty).sqrt()).abs().max())


def _directions(precision: Tensor, free: Tensor) -> Tensor:
    """Those in which a prior is independent. If it ties no elements together, they are its own."""
    elements = torch.eye(len(precision), dtype=torch.float64)[:, free]
    if torch.equal(precision, precision.diagonal().diag()):
        return elements
    return elements @ torch.linalg.eigh(precision[free][:, free]).eigenvectors


def _along(directions: Tensor, sd: Tensor) -> Tensor:
    """The variance in each direction, from independent elements' SDs."""
    return sd**2 @ directions**2


def _inverse(matrices: Tensor) -> Tensor:
    return torch.cholesky_inverse(torch.linalg.cholesky(matrices))
