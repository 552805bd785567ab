"""Grouping trials by how much net evidence they hold."""

import numpy as np
import pandas as pd

from evidence_learning.data.columns import trial_net

_LEVELS = 5
_SHARE_FOR_OWN_LEVEL = 0.05


def ease(trials: pd.DataFrame) -> pd.Series:
    """The absolute net evidence: |ΔClick| in the paper. Harder trials have less."""
    return trial_net(trials).abs()


def difficulty_levels(trials: pd.DataFrame) -> pd.Series:
    """Ordered levels from hard to easy, of about equal size, labelled by the range they hold.

    Trials with no net evidence get a level of their own if they are common.
    """
    net = ease(trials)
    apart = (net == 0) & (_SHARE_FOR_OWN_LEVEL <= (net == 0).mean() < 1)
    # Rounding keeps sums that differ only by floating-point error in one level.
    relative = (net / (net.max() or 1)).round(9)
    edges = np.quantile(relative[~apart], np.arange(1, _LEVELS) / _LEVELS, method="inverted_cdf")
    level = pd.Series(np.searchsorted(edges, relative), net.index).mask(apart, -1)
    ranges = net.groupby(level).agg(["min", "max"]).map("{:.4g}".format)
    labels = ranges["min"].where(
        ranges["min"] == ranges["max"], ranges["min"] + " to " + ranges["max"]
    )
    return level.map(labels).astype(pd.CategoricalDtype(labels.unique(), ordered=True))
