"""Scoring each prior strength and stopping point on the inner folds."""

import numpy as np
import pandas as pd
import torch

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.sequences import Sequences, fold_mask
from evidence_learning.fitting.likelihood import choice_nll
from evidence_learning.fitting.plan import inner_cases, inner_uses, outer_training
from evidence_learning.fitting.solution import Status
from evidence_learning.fitting.solve import predict, solve
from evidence_learning.models.interface import Model


def inner_scores(model: Model, sequences: Sequences, fits: slice = slice(None)) -> pd.DataFrame:
    """Validation NLL by participant, outer fold, inner fold, prior and stop."""
    uses, visible = inner_uses(model.dataset), outer_training(model.dataset)
    cases = inner_cases(model)[fits]
    if not cases:
        return pd.DataFrame()
    rows = torch.arange(len(sequences.participants))
    # Allocated at once: small arrays kept between large ones would stop memory from being reused.
    count = sum(len(uses[case.train]) * max(len(case.stops), 1) for case in cases)
    nll, ended = np.empty((count, len(rows))), np.empty((count, len(rows)), int)
    keys: list[tuple[int, int, float, bool, int]] = []
    scored_on = [Batch(sequences, rows, fold_mask([n])) for n in range(model.dataset.folds.folds)]
    for solution in solve(model, sequences, cases):
        case = solution.case
        for outer, inner in uses[case.train]:
            logits, status = predict(model, solution, sequences, visible[str(outer)])
            # A failed fit scores as a coin toss, so that failing cannot make a candidate win.
            logits = logits.where(status[:, None] != Status.FAILED, 0)
            nll[len(keys)] = choice_nll(logits, scored_on[inner]).numpy()
            ended[len(keys)] = status.numpy()
            keys.append((outer, inner, case.strength, case.unordered, solution.stop))
    fitted = pd.DataFrame(keys, columns=["fold", "inner_fold", "strength", "unordered", "stop"])
    scores = fitted.merge(pd.Series(sequences.participants, name="participant"), how="cross")
    return scores.assign(nll=nll.ravel(), status=pd.Index([s.text for s in Status])[ended.ravel()])
