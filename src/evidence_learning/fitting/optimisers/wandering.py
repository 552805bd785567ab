"""Fitting a model in which each participant's weights also take a walk of their own.

The model's log-odds without the walks are an offset to them. The search climbs the evidence, in
which the walks are integrated out, over the model's parameters and the scales of the walks.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from evidence_learning.compute.batch import Batch, everyone_in_batches
from evidence_learning.compute.kalman import Posterior, Walk
from evidence_learning.compute.sequences import Sequences
from evidence_learning.errors import FitError
from evidence_learning.fitting.likelihood import evaluate
from evidence_learning.fitting.optimisers.pooled_loss import PooledLoss
from evidence_learning.fitting.optimisers.search_space import (
    any_on_bound,
    information,
    prior_precision,
    search_bounds,
)
from evidence_learning.fitting.progress import Progress
from evidence_learning.fitting.shared_course import Course, choose_course
from evidence_learning.fitting.solution import Case, Solution, Status
from evidence_learning.fitting.walk_scales import Found, Scales, climb
from evidence_learning.fitting.walks import own_scales, usual_weights
from evidence_learning.models.interface import Model, Values
from evidence_learning.models.walk_prior import WalkPrior
from evidence_learning.models.wandering import CERTAINTY, WALK, Wandering

# The course's scales and the walks' each depend on the other, so they are chosen in turn. These are
# the slopes, in nats for each standard error, below which each round ends.
_FLAT = (1.0, 0.2)


def fit_wandering(model: Model, sequences: Sequences, cases: Sequence[Case]) -> Iterator[Solution]:
    """For each case, the most probable parameters, and each participant's walk given those."""
    progress = Progress(model.name, len(cases), "fits done")
    for case in cases:
        try:
            solution = _Search(model, sequences, case, progress).solution()
        except FitError:
            loss = PooledLoss(model, sequences, [case])
            status = torch.full_like(loss.rows, Status.FAILED)
            solution = Solution(case, loss.values(loss.start(), 0), status, 0 * status)
        yield solution
        progress.advance(1)


class _Search:
    """It holds the point that it has reached: a `position` of the loss, and the walks' scales."""

    def __init__(self, model: Model, sequences: Sequences, case: Case, progress: Progress) -> None:
        assert model.wandering
        self._model, self._sequences, self._case, self._progress = model, sequences, case, progress
        self._wandering = model.wandering
        self._prior, self._walks = _training_walks(self._wandering, sequences, case.train)
        self._basis = self._wandering.basis(sequences.lengths.numpy())
        usual = usual_weights(self._walks, self._prior)
        self._scales = Scales(*self._prior.blocks(usual, case.strength, around_course=True))
        self._course_scales = Scales(
            *self._prior.course_blocks(usual, case.strength, self._wandering.cosines)
        )
        self._loss = PooledLoss(model, sequences, [case], self._minus_log_evidence)
        in_course = self._wandering.course_parameters()
        self._others = {x: p for x, p in self._loss.parameters.items() if x not in in_course}
        self._position, self._log_scales = self._loss.start(), self._scales.centre
        self._coefficients = np.zeros(self._basis.shape[1] * self._prior.size)
        self._wants_curvature = False

    def solution(self) -> Solution:
        """A further start is tried only if a shared parameter ends on a bound."""
        steps = 0
        for flat in _FLAT:
            course, errors = self._choose_course()
            found = self._climb(course, errors, flat)
            steps += found.steps
        for changes in self._model.starts()[1:]:
            values = self._loss.values(self._position, 0)
            if any(p.shared and any_on_bound(p, values[x]) for x, p in self._others.items()):
                self._position = self._loss.start(**changes)
                found = max(found, self._climb(course, errors, flat), key=lambda x: x.height)
                self._move_to(course, found.position)
        status = Status.CONVERGED if found.converged else Status.STALLED
        values = {x: value.detach() for x, value in self._loss.values(self._position, 0).items()}
        values |= self._own_walks(values, found._replace(position=self._log_scales))
        everyone = torch.ones_like(self._loss.rows)
        del self._loss  # it refers back to this search, which would keep the walks in memory
        return Solution(self._case, values, status.value * everyone, steps * everyone)

    def _choose_course(self) -> tuple[Course, NDArray]:
        """From the evidence's curvature at this point. Also the errors of the walks' scales."""
        self._curvature, self._information = np.zeros(2 * self._coefficients.shape), 0.0
        self._wants_curvature = True
        slope = self._evidence()[1][0]
        self._wants_curvature = False
        pull = slope + self._curvature @ self._coefficients
        errors = self._scales.errors(self._log_scales, np.asarray(self._information))
        return choose_course(self._course_scales, self._curvature, pull), errors

    def _climb(self, course: Course, scale_errors: NDArray, flat: float) -> Found:
        """Over the course's coordinates, the walks' log scales and the other parameters."""
        size, lengths = len(self._coefficients), self._sequences.lengths.double()
        parts = [
            (np.zeros(size), np.ones(size), np.full(size, -np.inf), np.full(size, np.inf)),
            (self._log_scales, scale_errors, *self._scales.bounds),
        ]
        for name, p in self._others.items():
            curvature = information(lengths.sum() if p.shared else lengths.mean(), p.scale)
            error = (curvature + prior_precision(p).diagonal(0, 1, 2).mean()).rsqrt()
            given = torch.broadcast_tensors(self._position[name], error, *search_bounds(p))
            parts.append(tuple(x.detach().flatten().numpy() for x in given))
        start, errors, lower, upper = map(np.concatenate, zip(*parts, strict=True))

        def log_posterior(point: NDArray) -> tuple[float, NDArray]:
            self._move_to(course, point)
            height, (by_course, by_scales, *by_others) = self._evidence()
            course_prior, by_course = course.with_prior(point[:size], by_course)
            scales_prior, prior_slope = self._scales.log_prior(self._log_scales)
            slope = np.concatenate([by_course, by_scales + prior_slope, *by_others])
            return height + course_prior + scales_prior, slope

        found = climb(log_posterior, start, errors, (lower, upper), flat)
        self._move_to(course, found.position)
        return found

    def _move_to(self, course: Course, point: NDArray) -> None:
        sizes = [len(self._coefficients), len(self._log_scales)]
        sizes += [self._position[name].numel() for name in self._others]
        own, self._log_scales, *others = np.split(point, np.cumsum(sizes)[:-1])
        self._coefficients = course.coefficients(own)
        by_input = self._coefficients.reshape(-1, self._prior.size) @ self._prior.readout.T
        values = self._wandering.split(torch.tensor(by_input))
        values |= dict(zip(self._others, map(torch.tensor, others), strict=True))
        self._position = {x: values[x].reshape(old.shape) for x, old in self._position.items()}

    def _evidence(self) -> tuple[float, list[NDArray]]:
        """With the other parameters' prior, and its slopes in the order of `_climb`."""
        position = {name: x.clone().requires_grad_() for name, x in self._position.items()}
        self._by_steps = np.zeros(self._scales.blocks.shape[1:])
        height = -self._loss.backward(position)
        self._progress.advance(0)
        slopes = {name: -x.grad[0] for name, x in position.items() if x.grad is not None}
        return height, [
            (self._wandering.join(slopes).numpy() @ self._prior.readout).ravel(),
            self._scales.slope(self._log_scales, self._by_steps),
            *(slopes[name].flatten().numpy() for name in self._others),
        ]

    def _minus_log_evidence(self, offsets: Tensor, batch: Batch) -> Tensor:
        """In place of the loss's negative log likelihood, with the right gradient."""
        steps, given = self._scales.steps(self._log_scales), offsets.detach().cpu().numpy()
        total, by_offset = 0.0, np.zeros_like(given)
        for row, offset, slope in zip(batch.rows.tolist(), given, by_offset, strict=True):
            trials = len(self._walks[row].response)
            posterior = Posterior(self._walks[row], steps, offset[:trials])
            by_steps, slope[:trials] = posterior.slopes()
            total, self._by_steps = total + posterior.log_evidence, self._by_steps + by_steps
            if self._wants_curvature:
                self._curvature += posterior.course_curvature(self._basis[:trials])
                self._information = self._information + posterior.information
        change = (offsets - offsets.detach()) * torch.from_numpy(by_offset).to(offsets.device)
        return -total - change.sum().cpu()

    def _own_walks(self, values: Values, pooled: Found) -> Values:
        model, sequences = self._model, self._sequences
        padded = evaluate(model, model.log_odds(), values, sequences, self._case.train)
        assert padded is not None
        offsets = [x[:n] for x, n in zip(padded.numpy(), sequences.lengths.tolist(), strict=True)]
        # Single precision halves the largest array of a fit.
        weights = np.zeros((*padded.shape, len(self._prior.readout)), np.float32)
        variances = np.zeros(padded.shape)
        found = own_scales(self._walks, self._scales, pooled, offsets, _FLAT[-1])
        for row, (walk, offset, own) in enumerate(zip(self._walks, offsets, found, strict=True)):
            posterior = Posterior(walk, self._scales.steps(own.position), offset)
            weights[row, : len(offset)] = posterior.weights() @ self._prior.readout.T
            variances[row, : len(offset)] = posterior.logit_variance
        certainty = (1 + np.pi * variances / 8) ** -0.5
        return {WALK: torch.from_numpy(weights), CERTAINTY: torch.from_numpy(certainty)}


def _training_walks(
    wandering: Wandering, sequences: Sequences, train: int
) -> tuple[WalkPrior, list[Walk]]:
    """A held-out choice is 0 in these, both as a response and as history."""

    def people() -> Iterator[list[NDArray]]:
        for _, batch in everyone_in_batches(sequences, train, by_sample=True):
            response = batch.scored_response(torch.float64)
            sides = batch.run(lambda _, seen: wandering.sides(seen), {})
            tensors = (batch.evidence, response, sides, batch.trial_in_session)
            arrays = [x.cpu().numpy() for x in tensors]
            for row, trials in enumerate(sequences.lengths[batch.rows].tolist()):
                yield [x[row, :trials] for x in arrays]

    prior = wandering.prior((evidence, response) for evidence, response, *_ in people())
    return prior, [
        Walk(prior.inputs(evidence, sides), response, np.flatnonzero(in_session == 0))
        for evidence, response, sides, in_session in people()
    ]
