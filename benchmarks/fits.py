"""Whole fits, with the choice of their prior strength."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import sklearn
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from timing import Match, prepare, timed

from evidence_learning import cross_validate, simulate
from evidence_learning.fitting.optimisers.search_space import prior_precision
from evidence_learning.fitting.plan import inner_uses, outer_training


def _nll(p: np.ndarray, choice: np.ndarray) -> np.ndarray:
    return -np.log(np.where(choice == 1, p, 1 - p))


def _sklearn_predictions(table: pd.DataFrame) -> np.ndarray:
    """The same nested fits. Whitening by the prior turns it into scikit-learn's own penalty."""
    model, data = prepare(table, "lr")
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
    table = simulate(participants=8 if quick else 48)
    ours, found = timed(lambda: cross_validate("lr", table))
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        took, expected = timed(lambda: _sklearn_predictions(table))
    np.testing.assert_allclose(found["p"], expected, atol=1e-4)
    yield Match("sklearn", ours, took, f"{table['participant'].nunique()} x 600, 85 fits each")
