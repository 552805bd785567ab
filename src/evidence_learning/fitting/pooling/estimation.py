"""Laplace EM: the group is estimated from its participants, who are then refitted under it.

Each round replaces every participant's likelihood by a Gaussian at their current peak, as in
Lindstrom and Bates (1990). Only the case's training trials enter, and no label of any group does.
"""

from dataclasses import replace

import torch
from torch import Tensor

from evidence_learning.compute.sequences import Sequences
from evidence_learning.fitting.optimisers.bfgs import Minimum, Objective, minimise
from evidence_learning.fitting.optimisers.separate import Posteriors, parameter_spread
from evidence_learning.fitting.optimisers.vector import Prior
from evidence_learning.fitting.pooling.approximation import gaussian_likelihoods, skew
from evidence_learning.fitting.pooling.population import Likelihoods, Population
from evidence_learning.fitting.solution import Aim, Solution, Status
from evidence_learning.models.interface import Model, Values

_MOST_ROUNDS, _MOST_SKEWS = 12, 10
# The rounds end when the mean gains fewer nats than this, and no spread changes by this share.
_LEAST_GAIN, _LEAST_CHANGE = 1.0, 0.2
# A large group that starts from a good guess can end sooner. This gain is for each trial.
_GAIN_AFTER_GUESS, _CHANGE_AFTER_GUESS = 1e-4, 0.3
_SHARES_OF_STEP = (1, 1 / 4)
# A step for the skew moves the mean by at most this many of a participant's prior SDs. If it then
# loses more than these nats for each participant, it has left a ridge.
_LONGEST_STEP, _OFF_THE_RIDGE = 1.5, 0.25


class Pooling:
    """The group's distribution for one case, found from everyone's separate fits."""

    def __init__(
        self, model: Model, sequences: Sequences, alone: Solution, first: Population | None = None
    ) -> None:
        """Given a `first` guess at the group, `alone` is only where searches start under it."""
        self._model, self._sequences, self._alone = model, sequences, alone
        self._everyone = Posteriors.of_everyone(model, sequences, alone.case)
        self._vector = self._everyone.vector
        self._position = self._vector.position(alone.values)
        self._usable = alone.status != Status.FAILED
        self._least_gain, self._least_change = _LEAST_GAIN, _LEAST_CHANGE
        if first:
            self._least_gain = max(_LEAST_GAIN, _GAIN_AFTER_GUESS * model.dataset.trials)
            self._least_change = _CHANGE_AFTER_GUESS
            self._likelihoods()  # for the curvature that the searches start with
            found = self._peaks(first)
            self._position, self._usable = found.position, found.status != Status.FAILED
        self.likelihoods = self._likelihoods()
        self.population = first or Population.before_data(self._vector).with_best_mean(
            self.likelihoods
        )
        self.settled = any(self._round() for _ in range(_MOST_ROUNDS))

    def _round(self) -> bool:
        """Whether it changed little."""
        before = self.population
        proposal = before.with_best_spreads(self.likelihoods).with_best_mean(self.likelihoods)
        self.population = replace(proposal, mean=before.mean)
        self._position, loss = self._refit(self.population)
        gain = 0.0
        # Where parameters trade off along a curved ridge, a full step of the mean can leave it.
        for share in _SHARES_OF_STEP:
            moved = replace(proposal, mean=before.mean.lerp(proposal.mean, share))
            position, new_loss = self._refit(moved)
            if new_loss < loss:
                self.population, self._position, gain = moved, position, loss - new_loss
                break
        if gain < self._least_gain and proposal.spread_change(before) < self._least_change:
            return True
        self.likelihoods = self._likelihoods()
        return False

    def correct_for_skew(self) -> None:
        """Move to the mean of the participants' values, from the mean of their peaks.

        Predictions are made from the peaks, and have no need of this.
        """
        self.settled = False
        for _ in range(_MOST_SKEWS):
            before, prior, plain = self.population, self.population.prior(), self._likelihoods()
            objective = self._objective(prior, "rough_logits")
            bend = skew(objective, self._vector, self._position, self._curvature(prior))
            corrected = plain._replace(pull=plain.pull - bend[self._usable])
            proposal = before.with_best_spreads(corrected).with_best_mean(corrected)
            change = proposal.mean_change(before)
            unmoved, loss_unmoved = self._refit(replace(proposal, mean=before.mean))
            step = min(1.0, _LONGEST_STEP / max(change, 1e-9))
            moved = replace(proposal, mean=before.mean.lerp(proposal.mean, step))
            position, loss = self._refit(moved)
            loss += float((bend * (position - unmoved))[self._usable].sum())
            if loss > loss_unmoved + _OFF_THE_RIDGE * len(position):
                return
            self.population, self.likelihoods, self._position = moved, corrected, position
            if change < _LEAST_CHANGE / 2:
                self.settled = True
                return

    @property
    def prior(self) -> Prior:
        """For each participant's final fit."""
        return self.population.prior(with_uncertain_mean=True)

    def solution(self) -> Solution:
        """Everyone's peak. Where there can be several, the group's mean is a second start."""
        starts = [self._position, self.population.mean.expand_as(self._position)]
        count = min(len(starts), len(self._model.starts()))
        has_rough = self._model.overrides("rough_logits")
        found = minimise(
            self._objective(self.prior, "search_logits", count),
            torch.stack(starts[:count], 1).flatten(0, 1),
            self._curvature(self.prior).repeat_interleave(count, 0),
            self._vector.lower,
            self._vector.upper,
            count,
            rough=self._objective(self.prior, "rough_logits", count) if has_rough else None,
            aim=Aim.PREDICT if self._alone.case.aim is Aim.START else Aim.REPORT,
        )
        values, steps = self._vector.values(found.position), self._alone.steps + found.steps
        return replace(self._alone, values=values, status=found.status, steps=steps)

    def posterior_sd(self, solution: Solution) -> Values:
        """Of each participant's parameters, on their search scale."""
        at_these_spreads = parameter_spread(self._model, self._sequences, solution, self.prior)
        position = self._vector.position(solution.values).nan_to_num()
        doubt = self._vector.split(self.population.doubt(self._information, position))
        return {name: (sd**2 + doubt[name]).sqrt() for name, sd in at_these_spreads.items()}

    def _likelihoods(self) -> Likelihoods:
        self._information, pull = gaussian_likelihoods(
            self._model, self._sequences, self._vector, self._position, self._alone.case.train
        )
        return Likelihoods(self._information[self._usable], pull[self._usable])

    def _refit(self, population: Population) -> tuple[Tensor, float]:
        """Everyone's peak, and the negative log posterior of the peaks and the mean together."""
        found = self._peaks(population)
        return found.position, float(found.value[self._usable].sum() + population.mean_penalty())

    def _peaks(self, population: Population) -> Minimum:
        prior, vector = population.prior(), self._vector
        search = (self._position, self._curvature(prior), vector.lower, vector.upper)
        return minimise(self._objective(prior, "rough_logits"), *search, aim=Aim.START)

    def _curvature(self, prior: Prior) -> Tensor:
        # This keeps it invertible in elements that their bounds hold at one value.
        held = torch.diag((self._vector.lower == self._vector.upper).double())
        return self._information + prior.precision + held

    def _objective(self, prior: Prior, method: str, starts: int = 1) -> Objective:
        return self._everyone.under(prior, starts).objective(method)


def pool(model: Model, sequences: Sequences, alone: Solution) -> Pooling | None:
    """None if the model has no population, or nothing was fitted."""
    fitted = any(p.lower < p.upper for p in alone.case.parameters(model).values())
    usable = (alone.status != Status.FAILED).any()
    return Pooling(model, sequences, alone) if model.has_population and fitted and usable else None
