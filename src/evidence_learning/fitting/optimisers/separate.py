"""Fitting a model to each participant separately, with all the searches in one batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from evidence_learning.compute.batch import Batch, chunks
from evidence_learning.compute.sequences import Sequences
from evidence_learning.fitting.intervals import posterior_sd
from evidence_learning.fitting.likelihood import choice_nll
from evidence_learning.fitting.optimisers.bfgs import Minimum, Objective, minimise
from evidence_learning.fitting.optimisers.search_space import information, prior_penalty
from evidence_learning.fitting.optimisers.vector import Prior, Vector
from evidence_learning.fitting.progress import Progress
from evidence_learning.fitting.solution import Aim, Case, Solution
from evidence_learning.models.interface import Model, Values

# Hessian elements held at once, which bounds memory however many searches a job has.
_HESSIAN_VALUES = 1_000_000


@dataclass(frozen=True)
class Posteriors:
    """What each of several searches is to minimise."""

    model: Model
    sequences: Sequences
    vector: Vector
    rows: Tensor
    """Each search's participant."""
    train: Tensor
    """Each search's `fold_mask`."""
    prior: Prior
    """With a first axis of searches."""

    @classmethod
    def of_everyone(cls, model: Model, sequences: Sequences, case: Case) -> Self:
        """One search for each participant, under the model's own prior."""
        vector, rows = Vector(case.parameters(model)), torch.arange(len(sequences.participants))
        train = torch.full_like(rows, case.train)
        return cls(model, sequences, vector, rows, train, vector.prior).under(vector.prior)

    def under(self, prior: Prior, starts: int = 1) -> Self:
        """Each search `starts` times over, all with this one prior."""
        rows, train = (x.repeat_interleave(starts) for x in (self.rows, self.train))
        each = Prior(*(x.expand(len(rows), *x.shape) for x in prior))
        return replace(self, rows=rows, train=train, prior=each)

    def objective(self, method: str = "search_logits") -> Objective:
        """The negative log posterior."""
        logits_of, (centre, precision) = self.model.log_odds(method), self.prior

        def objective(position: Tensor, searches: Tensor) -> tuple[Tensor, Tensor]:
            value, gradient = prior_penalty(position, centre[searches], precision[searches, None])
            for chunk in chunks(self.sequences, len(searches), by_sample=self.model.holds_samples):
                own = searches[chunk]
                batch = Batch(self.sequences, self.rows[own], self.train[own])
                x = position[chunk].detach().requires_grad_()
                nll = choice_nll(batch.run(logits_of, self.vector.values(x)), batch)
                gradient[chunk] += torch.autograd.grad(nll.sum(), x)[0]
                value[chunk] += nll.detach()
            return value, gradient

        return objective


def fit_separately(model: Model, sequences: Sequences, cases: Sequence[Case]) -> list[Solution]:
    """For each case, every participant's most probable parameters, the best over all starts."""
    if not any(case.aim is Aim.START for case in cases):
        return _fit(model, sequences, cases)
    # Rounding depends on what else is in a batch, and would change where a rough search ends.
    return [_fit(model, sequences, [case])[0] for case in cases]


def _fit(model: Model, sequences: Sequences, cases: Sequence[Case]) -> list[Solution]:
    by_prior = {(case.strength, case.unordered): case for case in cases}
    made = {prior: Vector(case.parameters(model)) for prior, case in by_prior.items()}
    vectors = [made[case.strength, case.unordered] for case in cases]
    vector = vectors[0]
    aim = cases[0].aim
    starts = torch.stack([vector.start(changes) for changes in model.starts()])
    train = torch.tensor([case.train for case in cases])
    centre, precision = map(torch.stack, zip(*(each.prior for each in vectors), strict=True))

    shape = (len(sequences.participants), len(cases))
    searches = torch.cartesian_prod(*map(torch.arange, (*shape, len(starts))))
    progress = Progress(model.name, len(searches), "searches done")
    problems_at_once = max(1, _HESSIAN_VALUES // (precision[0].numel() * len(starts)))
    parts = []
    for group in searches.split(problems_at_once * len(starts)):
        rows, case, start = group.T.contiguous()
        prior = Prior(centre[case], precision[case])
        posteriors = Posteriors(model, sequences, vector, rows, train[case], prior)
        expected = information(sequences.lengths[rows, None], vector.scale)
        curvature = prior.precision + torch.diag_embed(expected)
        exact, rough = map(posteriors.objective, ("search_logits", "rough_logits"))
        search = (
            starts[start],
            curvature,
            vector.lower,
            vector.upper,
            len(starts),
            progress.advance,
        )
        if aim is Aim.START:
            parts.append(minimise(rough, *search, aim=aim))
        else:
            first = rough if model.overrides("rough_logits") else None
            parts.append(minimise(exact, *search, first, aim))
    found = Minimum(*(torch.cat(field).unflatten(0, shape) for field in zip(*parts, strict=True)))
    return [
        Solution(case, vector.values(found.position[:, i]), found.status[:, i], found.steps[:, i])
        for i, case in enumerate(cases)
    ]


def parameter_spread(
    model: Model, sequences: Sequences, solution: Solution, prior: Prior | None = None
) -> Values:
    """The posterior SD of each parameter, on its search scale."""
    posteriors = Posteriors.of_everyone(model, sequences, solution.case)
    posteriors = posteriors.under(prior) if prior else posteriors
    vector = posteriors.vector
    at = (vector.position(solution.values), vector.scale, vector.lower, vector.upper)
    return vector.split(posterior_sd(posteriors.objective(), *at))
