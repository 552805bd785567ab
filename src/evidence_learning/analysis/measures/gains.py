"""How much of the gain over regression comes from each source."""

from collections.abc import Iterable

import pandas as pd

from evidence_learning.analysis.measures.below_chance import in_stretch
from evidence_learning.analysis.measures.comparison import mean_scores
from evidence_learning.analysis.measures.statistics import group_mean

_STEPS = [
    ("lr", "lr_history", "choice history"),
    ("lr_history", "drift", "pooling participants, and slow drift"),
    ("drift", "drift_learner", "an update that follows each error, beyond all of those"),
    ("lr", "n_gbml_blind", "N-GBML's pooling and decay, blind to errors"),
    ("n_gbml_blind", "n_gbml", "N-GBML's updates, which can also mimic drift"),
]
_COLUMNS = ["source", "from", "to", "gain", "low", "high", "gain_outside_stretches"]


def gains(
    scores: pd.DataFrame, predictions: Iterable[pd.DataFrame], stretches: pd.DataFrame
) -> pd.DataFrame:
    """Held-out nats per trial saved by each step from a model to a richer one."""
    outside = mean_scores(x[~in_stretch(x, stretches)] for x in predictions).reindex(scores.index)
    rows = []
    for simpler, richer, source in _STEPS:
        if simpler in scores and richer in scores:
            gain = group_mean(scores[simpler] - scores[richer])
            elsewhere = (outside[simpler] - outside[richer]).mean()
            rows.append(
                (source, simpler, richer, *map(float, (gain.value, *gain.interval())), elsewhere)
            )
    return pd.DataFrame(rows, columns=_COLUMNS)
