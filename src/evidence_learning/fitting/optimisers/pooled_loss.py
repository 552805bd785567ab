"""The loss of a model that is fitted to all participants together."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from evidence_learning.compute.batch import Batch, everyone_in_batches
from evidence_learning.compute.sequences import Sequences
from evidence_learning.fitting.likelihood import choice_nll, select_rows
from evidence_learning.fitting.optimisers.search_space import (
    from_search,
    prior_centre,
    prior_penalty,
    prior_precision,
    to_search,
)
from evidence_learning.fitting.solution import Case
from evidence_learning.models.interface import Model, Values


class PooledLoss:
    """The negative log posterior on the training folds, summed over cases that run side by side.

    A position holds each parameter on its search scale, as [case, ...].
    """

    def __init__(
        self,
        model: Model,
        sequences: Sequences,
        cases: Sequence[Case],
        nll: Callable[[Tensor, Batch], Tensor] = choice_nll,
    ) -> None:
        self._nll_of = nll
        declared = [case.parameters(model) for case in cases]
        self.parameters = declared[0]
        self.rows = torch.arange(len(sequences.participants))
        self._logits_of = model.log_odds("search_logits")
        self._train = torch.tensor([case.train for case in cases])
        self._shared = model.shared_names
        self._priors = {
            name: (prior_centre(p), torch.stack([prior_precision(own[name]) for own in declared]))
            for name, p in self.parameters.items()
        }
        self._batches = list(
            everyone_in_batches(sequences, cases[0].train, by_sample=model.holds_samples)
        )

    def start(self, **changes: float) -> Values:
        """The declared start with any changes, and a row per participant for what is not shared."""
        return {
            name: to_search(p, changes.get(name, p.start))
            .expand(len(self._train), *(p.shape if p.shared else (len(self.rows), *p.shape)))
            .clone()
            for name, p in self.parameters.items()
        }

    def values(self, position: Values, case: int | slice = slice(None)) -> Values:
        """The parameter values at a position."""
        return {name: from_search(p, position[name][case]) for name, p in self.parameters.items()}

    def backward(self, position: Values) -> float:
        """The loss. Each position's `grad` is set to its gradient, found a batch at a time."""
        total = 0.0
        for name, (centre, precision) in self._priors.items():
            x = position[name]
            penalty, gradient = prior_penalty(x, centre, precision)
            x.grad = gradient.to(x.dtype).contiguous()
            total += sum(penalty.tolist())
        for chunk, batch in self._batches:
            nll = self._nll(position, chunk, batch)
            nll.backward()
            total += nll.item()
        return total

    def _nll(self, position: Values, chunk: slice, batch: Batch) -> Tensor:
        def of_case(values: Values, seen: Batch) -> Tensor:
            return seen.run(self._logits_of, select_rows(values, self._shared, chunk))

        if len(self._train) == 1:
            return self._nll_of(of_case(self.values(position, 0), batch), batch).sum()
        each = torch.vmap(lambda values, train: of_case(values, batch.seeing(train)))
        logits = each(self.values(position), self._train).flatten(0, 1)
        rows, train = torch.cartesian_prod(self._train, batch.rows).T.flip(0)
        return self._nll_of(logits, Batch(batch.sequences, rows, train)).sum()
