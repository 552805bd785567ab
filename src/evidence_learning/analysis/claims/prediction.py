"""Claims about which model predicts held-out choices better."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from evidence_learning.analysis.claims.effects import FALLS, Claim, Mean
from evidence_learning.analysis.measures.comparison import trial_losses
from evidence_learning.analysis.measures.windows import block_starts, stacked

SMALLEST_GAIN = 0.001
"""Nats per trial."""

_NAMES = {
    "lr": "logistic regression",
    "dn": "divisive normalisation",
    "ddm": "the drift-diffusion model",
    "d_gbml": "D-GBML",
    "n_gbml": "N-GBML",
}
_PAIRS = [
    *((learner, baseline) for learner in ("d_gbml", "n_gbml") for baseline in ("lr", "dn", "ddm")),
    ("n_gbml", "d_gbml"),
]
_NOT_LEARNING = "A better prediction need not come from learning."


def prediction_claims(
    scores: pd.DataFrame, predictions: Callable[[str], pd.DataFrame]
) -> list[Claim]:
    """`scores` has a row for each participant who is compared, and a column per model."""

    @cache
    def losses(model: str) -> pd.Series:
        table = predictions(model)
        table = table[table["participant"].isin(scores.index)]
        return trial_losses(table).set_axis(
            pd.MultiIndex.from_frame(table[["participant", "trial"]])
        )

    claims = []
    for winner, loser in _PAIRS:
        name = f"{winner}_beats_{loser}"
        statement = f"{_NAMES[winner]} predicts better than {_NAMES[loser]}."
        if missing := [model for model in (winner, loser) if model not in scores]:
            claims.append(Claim(name, statement, note=f"Not fitted: {', '.join(missing)}."))
        else:
            measure = _difference(losses(winner) - losses(loser))
            claims.append(Claim(name, statement, [measure], _NOT_LEARNING))
    return claims


def _difference(differences: pd.Series) -> Mean:
    labels, means, influence = [], [], []
    for label, own in differences.groupby("participant", sort=False):
        values, trial = own.to_numpy(), own.index.get_level_values("trial").to_numpy() - 1
        labels.append(label)
        means.append(values.mean())
        influence.append(np.add.reduceat(values - means[-1], block_starts(trial)) / len(values))
    shares = stacked(influence)
    # Someone whose two fits nearly agree has a tiny error, but is no better guide to the group.
    errors = np.linalg.norm(shares, axis=1)
    counts = differences.groupby("participant", sort=False).size().to_numpy()
    errors = np.maximum(errors, np.median(errors * counts**0.5) / counts**0.5)
    name = "typical difference in held-out NLL (nats per trial)"
    return Mean(name, labels, means, FALLS, SMALLEST_GAIN, errors, shares)
