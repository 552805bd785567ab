"""Whole fits, with the choice of their prior strength."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import sklearn
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from timing import Match, in_turns, prepare

from evidence_learning import cross_validate, simulate
from evidence_learning.compute.sequences import Sequences
from evidence_learning.fitting.final import final_fits
from evidence_learning.fitting.inner import inner_scores
from evidence_learning.fitting.optimisers.search_space import prior_precision
from evidence_learning.fitting.plan import fold_names, inner_uses, outer_training
from evidence_learning.fitting.selection import select
from evidence_learning.models.interface import Model


def _nll(p: np.ndarray, choice: np.ndarray) -> np.ndarray:
    return -np.log(np.where(choice == 1, p, 1 - p))


def _our_predictions(model: Model, data: Sequences) -> pd.DataFrame:
    selection = select(inner_scores(model, data))
    return final_fits(model, data, selection, fold_names(model.dataset)[:5]).predictions


def _sklearn_predictions(model: Model, data: Sequences) -> np.ndarray:
    """The same nested fits. Whitening by the prior turns it into scikit-learn's own penalty."""
    strengths, whitening = model.settings.prior_strengths, {}
    for strength in strengths:
        weights, bias = map(prior_precision, model.parameters(strength).values())
        precision = np.block([[weights[0].numpy(), np.zeros((20, 1))], [np.zeros(20), bias.item()]])
        whitening[strength] = np.linalg.inv(np.linalg.cholesky(precision)).T
    people = [
        (np.pad(x[s], [(0, 0), (0, 1)], constant_values=1), (r[s] > 0).astype(int), 1 << f[s])
        for x, r, s, f in zip(
            *(t.numpy() for t in (data.evidence, data.response, data.scored, data.fold)),
            strict=True,
        )
    ]
    solver = LogisticRegression(solver="newton-cholesky", fit_intercept=False, tol=1e-6)

    def chances(person: tuple, strength: float, train: int) -> np.ndarray:
        x, y, bit = person[0] @ whitening[strength], *person[1:]
        return expit(x @ solver.fit(x[bit & train > 0], y[bit & train > 0]).coef_[0])

    scores = np.zeros((5, len(strengths)))
    for person in people:
        for train, uses in inner_uses(model.dataset).items():
            for index, strength in enumerate(strengths):
                nll = _nll(chances(person, strength, train), person[1])
                for outer, inner in uses:
                    scores[outer, index] += nll[person[2] == 1 << inner].sum()
    trains = list(outer_training(model.dataset).values())[:5]
    return np.concatenate(
        [
            sum(
                chances(person, strengths[scores[fold].argmin()], train) * (person[2] == 1 << fold)
                for fold, train in enumerate(trains)
            )
            for person in people
        ]
    )


def lr_cross_validation(quick: bool) -> Iterator[Match]:
    """Without pooling, which scikit-learn lacks. First from a data frame, and then from arrays."""
    table = simulate(participants=8 if quick else 48)
    model, data = prepare(table, "lr", {"pooling": False})
    options = {"pooling": False, "design": {"evidence": "samples"}}
    ours = [lambda: cross_validate("lr", table, **options), lambda: _our_predictions(model, data)]
    theirs = [lambda: prepare(table, "lr"), lambda: _sklearn_predictions(model, data)]
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        expected = _sklearn_predictions(model, data)
        for found in ours:
            np.testing.assert_allclose(found()["p"], expected, atol=1e-4)
        whole, fitting, preparing, took = in_turns([*ours, *theirs], 0.3 if quick else 2)
    size = f"{len(data.participants)} x 600"
    yield Match("sklearn", whole, preparing + took, f"{size}, with reading and checking the trials")
    yield Match("sklearn", fitting, took, f"{size}, the fits alone")
