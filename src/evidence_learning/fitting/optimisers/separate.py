"""Fitting a model to each participant separately, with all the searches in one batch."""

import math
from collections.abc import Callable, Iterable, Sequence

import torch
from torch import Tensor

from evidence_learning.compute.batch import Batch, chunks
from evidence_learning.compute.sequences import Sequences
from evidence_learning.fitting.intervals import posterior_sd
from evidence_learning.fitting.likelihood import choice_nll
from evidence_learning.fitting.optimisers.bfgs import Minimum, Objective, minimise
from evidence_learning.fitting.optimisers.search_space import (
    from_search,
    information,
    prior_centre,
    prior_penalty,
    prior_precision,
    search_bounds,
    to_search,
)
from evidence_learning.fitting.progress import Progress
from evidence_learning.fitting.solution import Case, Solution
from evidence_learning.models.interface import Model, Parameter, Values

# Hessian elements held at once, which bounds memory however many searches a job has.
_HESSIAN_VALUES = 1_000_000


class _Layout:
    """A model's parameters laid end to end in one vector."""

    def __init__(self, parameters: dict[str, Parameter]) -> None:
        self.parameters = parameters
        each = parameters.values()
        self.sizes = [math.prod(parameter.shape) for parameter in each]
        self.lower, self.upper = map(_join, zip(*map(search_bounds, each), strict=True))
        self.centre = _join(map(prior_centre, each))
        self.scale = _join(torch.full(p.shape, p.scale, dtype=torch.float64) for p in each)
        blocks = [prior_precision(p).expand(math.prod(p.shape[:-1]), -1, -1) for p in each]
        self.precision = torch.block_diag(*(block for same in blocks for block in same))

    def start(self, changes: dict[str, float]) -> Tensor:
        return _join(
            to_search(p, changes.get(name, p.start)) for name, p in self.parameters.items()
        )

    def split(self, vectors: Tensor) -> Values:
        pieces = zip(self.parameters.items(), vectors.split(self.sizes, dim=1), strict=True)
        return {name: piece.reshape(-1, *p.shape) for (name, p), piece in pieces}

    def values(self, position: Tensor) -> Values:
        return {
            name: from_search(self.parameters[name], x) for name, x in self.split(position).items()
        }


def _join(pieces: Iterable[Tensor]) -> Tensor:
    return torch.cat([piece.flatten() for piece in pieces])


def fit_separately(model: Model, sequences: Sequences, cases: Sequence[Case]) -> list[Solution]:
    """For each case, every participant's most probable parameters, the best over all starts."""
    layouts = [_Layout(case.parameters(model)) for case in cases]
    layout = layouts[0]
    starts = torch.stack([layout.start(changes) for changes in model.starts()])
    train = torch.tensor([case.train for case in cases])
    precision = torch.stack([each.precision for each in layouts])

    shape = (len(sequences.participants), len(cases))
    searches = torch.cartesian_prod(*map(torch.arange, (*shape, len(starts))))
    progress = Progress(model.name, len(searches), "searches done")
    problems_at_once = max(1, _HESSIAN_VALUES // (precision[0].numel() * len(starts)))
    has_rough_form = model.overrides("rough_logits")
    parts = []
    for group in searches.split(problems_at_once * len(starts)):
        rows, case, start = group.T.contiguous()
        problems = (model, sequences, layout, rows, train[case], precision[case])
        objective, rough = (
            _objective(model.log_odds(x), *problems) for x in ("search_logits", "rough_logits")
        )
        expected = information(sequences.lengths[rows, None], layout.scale)
        curvature = precision[case] + torch.diag_embed(expected)
        search = (
            starts[start],
            curvature,
            layout.lower,
            layout.upper,
            len(starts),
            progress.advance,
        )
        parts.append(minimise(objective, *search, rough if has_rough_form else None))
    found = Minimum(*(torch.cat(field).unflatten(0, shape) for field in zip(*parts, strict=True)))
    return [
        Solution(case, layout.values(found.position[:, i]), found.status[:, i], found.steps[:, i])
        for i, case in enumerate(cases)
    ]


def parameter_spread(model: Model, sequences: Sequences, solution: Solution) -> Values:
    """The posterior SD of each parameter, on its search scale."""
    layout = _Layout(solution.case.parameters(model))
    rows = torch.arange(len(sequences.participants))
    train, precision = (
        torch.full_like(rows, solution.case.train),
        layout.precision.expand(len(rows), -1, -1),
    )
    logits_of = model.log_odds("search_logits")
    objective = _objective(logits_of, model, sequences, layout, rows, train, precision)
    position = torch.cat(
        [
            to_search(p, solution.values[name]).reshape(len(rows), -1)
            for name, p in layout.parameters.items()
        ],
        1,
    )
    return layout.split(posterior_sd(objective, position, layout.scale, layout.lower, layout.upper))


def _objective(
    logits_of: Callable[[Values, Batch], Tensor],
    model: Model,
    sequences: Sequences,
    layout: _Layout,
    rows: Tensor,
    train: Tensor,
    precision: Tensor,
) -> Objective:
    """The negative log posterior of each search's participant on its training folds."""

    def objective(position: Tensor, searches: Tensor) -> tuple[Tensor, Tensor]:
        value, gradient = prior_penalty(position, layout.centre, precision[searches, None])
        for chunk in chunks(sequences, len(searches), by_sample=model.holds_samples):
            batch = Batch(sequences, rows[searches[chunk]], train[searches[chunk]])
            x = position[chunk].detach().requires_grad_()
            nll = choice_nll(batch.run(logits_of, layout.values(x)), batch)
            gradient[chunk] += torch.autograd.grad(nll.sum(), x)[0]
            value[chunk] += nll.detach()
        return value, gradient

    return objective
