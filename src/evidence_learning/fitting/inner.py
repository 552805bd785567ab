"""Scoring each prior strength and stopping point on the inner folds."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.sequences import Sequences, fold_mask
from evidence_learning.fitting.likelihood import choice_nll
from evidence_learning.fitting.plan import (
    inner_cases,
    inner_folds_needed,
    inner_uses,
    outer_training,
)
from evidence_learning.fitting.solution import Case, Status
from evidence_learning.fitting.solve import predict, solve
from evidence_learning.fitting.threads import one_thread
from evidence_learning.models.interface import Model

# A run is past its best once its score has not improved for this share of the most Adam steps.
_PATIENCE = 0.15


class _Best(NamedTuple):
    nll: float
    stop: int


class _Patience:
    """Ends a run of Adam once it overfits, if each fold has enough trials to tell.

    A run serves two outer folds, and is scored on each for the other. So each has its own end: one
    that they shared would let a fold's own choices decide which stops it is offered. A fold can
    choose only a stop that all its runs of that prior have reached, so these end together.
    """

    def __init__(self, model: Model) -> None:
        clear = model.stops() and inner_folds_needed(model.dataset) <= 2
        self._steps = _PATIENCE * max(model.stops()) if clear else np.inf
        self._uses = inner_uses(model.dataset)
        self._best: dict[tuple[Case, int], _Best] = {}
        self._ends: dict[tuple[Case, int], int] = {}

    def open_uses(self, case: Case, stop: float = np.inf) -> list[tuple[int, int]]:
        """The outer folds that the run still serves, each with the fold that it is scored on."""
        return [x for x in self._uses[case.train] if self._ends.get((case, x[0]), stop) >= stop]

    def note(self, case: Case, outer: int, score: _Best) -> None:
        best = self._best[case, outer] = min(self._best.get((case, outer), score), score)
        if score.stop - best.stop >= self._steps:
            # Runs that have not begun are left alone, or the split into jobs would matter.
            for other, fold in self._best:
                if fold == outer and replace(other, train=case.train) == case:
                    self._ends.setdefault((other, fold), score.stop)


@one_thread()
def inner_scores(model: Model, sequences: Sequences, fits: slice = slice(None)) -> pd.DataFrame:
    """Validation NLL by participant, outer fold, inner fold, prior and stop."""
    cases, visible = inner_cases(model)[fits], outer_training(model.dataset)
    if not cases:
        return pd.DataFrame()
    rows, patience = torch.arange(len(sequences.participants)), _Patience(model)
    # Allocated at once: small arrays kept between large ones would stop memory from being reused.
    most = sum(len(patience.open_uses(case)) * max(len(case.stops), 1) for case in cases)
    nll, ended = np.empty((most, len(rows))), np.empty((most, len(rows)), int)
    keys: list[tuple[int, int, float, bool, int]] = []
    scored_on = [Batch(sequences, rows, fold_mask([n])) for n in range(model.dataset.folds.folds)]
    for solution in solve(model, sequences, cases, lambda case: bool(patience.open_uses(case))):
        case = solution.case
        for outer, inner in patience.open_uses(case, solution.stop):
            logits, status = predict(model, solution, sequences, visible[str(outer)])
            # A failed fit scores as a coin toss, so that failing cannot make a candidate win.
            logits = logits.where(status[:, None] != Status.FAILED, 0)
            nll[len(keys)] = choice_nll(logits, scored_on[inner]).numpy()
            ended[len(keys)] = status.numpy()
            patience.note(case, outer, _Best(nll[len(keys)].sum(), solution.stop))
            keys.append((outer, inner, case.strength, case.unordered, solution.stop))
    fitted = pd.DataFrame(keys, columns=["fold", "inner_fold", "strength", "unordered", "stop"])
    scores = fitted.merge(pd.Series(sequences.participants, name="participant"), how="cross")
    statuses = pd.Index([s.text for s in Status])[ended[: len(keys)].ravel()]
    return scores.assign(nll=nll[: len(keys)].ravel(), status=statuses)
