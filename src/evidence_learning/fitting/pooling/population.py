"""How parameters vary between participants, given a Gaussian form of each one's likelihood.

Participants' parameters are the group's mean plus independent Gaussian amounts of a few patterns.
The patterns are the parameters themselves or, for weights with a smoothing prior, its shapes: the
mean weight, a tilt, a bump and so on. A set of weights has one more, a common gain.

The mean has the model's own prior. A pattern's spread has the prior `spread exp(-spread^2 / (2
s^2))`, where s is the own prior's SD. That keeps it away from 0, which would force an unusual
participant onto the mean (Chung et al. 2013).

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
# The s of a common gain, as a share of the mean weights.
_GAIN_SD = 0.5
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
    """Each participant's, along the directions."""

    covariances: Tensor
    pulls: Tensor
    """Their pull on the group's mean, were that 0."""
    information: Tensor
    """What they tell about the group's mean."""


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
    patterns: Tensor
    """[direction, pattern]: the directions themselves, and then each set's gain."""
    variance: Tensor
    """Between participants, for each pattern."""
    mean: Tensor
    mean_covariance: Tensor

    @classmethod
    def before_data(cls, vector: Vector) -> Self:
        """As wide as the model's own prior."""
        free = vector.lower < vector.upper
        sizes = [len(block) for block in vector.blocks]
        shapes = [
            _directions(block, movable)
            for block, movable in zip(vector.blocks, free.split(sizes), strict=True)
        ]
        directions = torch.block_diag(*shapes)
        precision = (directions.T @ vector.prior.precision @ directions).diagonal()
        own = 1 / precision.maximum(1 / _along(directions, _NO_PRIOR * vector.scale))
        mean = vector.prior.centre.clamp(vector.lower, vector.upper)
        covariance = directions * own @ directions.T
        ends = [0, *accumulate(shape.shape[1] for shape in shapes)]
        sets = [slice(first, last) for first, last in pairwise(ends) if last - first > 1]
        variance = torch.cat([own, own.new_full((len(sets),), _GAIN_SD**2)])
        patterns = torch.eye(len(own), len(variance), dtype=torch.float64)
        return cls(vector, directions, own, sets, own, patterns, variance, mean, covariance)

    @property
    def covariance(self) -> Tensor:
        """Between participants, along the directions."""
        return self.patterns * self.variance @ self.patterns.T

    def prior(self, *, with_uncertain_mean: bool = False) -> Prior:
        """For one participant."""
        directions, covariance = self.directions, self.covariance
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
        given = self._posteriors(likelihoods.rotated(directions))
        centre, information = self.vector.prior.centre @ directions, given.information.sum(0)
        pull = given.pulls.sum(0) - information @ centre
        own_variance = self._widened(information, pull)
        precision = information + torch.diag(1 / own_variance)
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
        rotated, mean = likelihoods.rotated(self.directions), self.mean @ self.directions
        patterns = self.patterns.clone()
        for number, own in enumerate(self.sets):
            patterns[own, len(mean) + number] = mean[own]
        gains = mean.new_ones(len(self.sets))
        usual = torch.cat([self.own_variance, gains * _GAIN_SD**2])
        unit = torch.cat([_along(self.directions, self.vector.scale), gains])
        least, population = (_NARROWEST**2 * unit).minimum(usual), replace(self, patterns=patterns)
        for _ in range(_ITERATIONS):
            variance, (_, pulls, information) = population.variance, population._posteriors(rotated)
            amounts = (pulls - information @ mean) @ patterns * variance
            # A pull that everyone shares, as against a bound, is no difference between them.
            scatter = ((amounts - amounts.mean(0)) ** 2).sum(0)
            unknown_mean = _inverse(information.sum(0) + torch.diag(1 / self.own_variance))
            left = (information - information @ unknown_mean @ information).sum(0)
            # The number of participants whose own amount of each pattern the data fix.
            measured = (variance * (left @ patterns * patterns).sum(0)).clamp(min=0)
            variance = (scatter + variance) / (measured + variance / usual)
            population = replace(population, variance=variance.clamp(least, _WIDEST**2 * usual))
        return population

    def doubt(self, information: Tensor, position: Tensor) -> Tensor:
        """[participant, element]: the variance that not knowing the spreads adds to each value.

        It is the first-order term of Kass and Steffey (1989).
        """
        patterns, toward_group = self.patterns, _inverse(self.covariance) @ self.patterns
        given = self._posteriors(Likelihoods(information, position).rotated(self.directions))
        measured = self.variance * (given.information @ patterns * patterns).sum(1)
        log_spread_variance = 1 / (1 + 2 * (measured**2).sum(0))
        amounts = (position - self.mean) @ self.directions @ toward_group * self.variance
        by_log_spread = 2 * given.covariances @ toward_group * amounts[:, None]
        return (self.directions @ by_log_spread) ** 2 @ log_spread_variance

    def _posteriors(self, rotated: Likelihoods) -> _Posteriors:
        precision = _inverse(self.covariance)
        covariances = _inverse(rotated.information + precision)
        passed_on = precision @ covariances
        information = passed_on @ rotated.information
        pulls = (passed_on @ rotated.pull[..., None])[..., 0]
        return _Posteriors(covariances, pulls, (information + information.mT) / 2)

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
        """The largest difference from another mean, as a share of a participant's prior SD."""
        moved = (self.mean - other.mean) @ self.directions
        return float((moved / self._prior_sd()).abs().max())

    def spread_change(self, other: "Population") -> float:
        """The largest difference from another's spreads, as a share of a participant's prior SD."""
        widened = self.covariance.diagonal().sqrt() - other.covariance.diagonal().sqrt()
        return float((widened / self._prior_sd()).abs().max())

    def _prior_sd(self) -> Tensor:
        uncertainty = self.directions.T @ self.mean_covariance @ self.directions
        return (self.covariance + uncertainty).diagonal().sqrt()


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
