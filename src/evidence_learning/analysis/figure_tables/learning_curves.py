"""Figure 1: errors and RT over trials, by difficulty."""

import numpy as np
import pandas as pd

from evidence_learning.analysis.figure_tables.panels import figure_table, left_out, points
from evidence_learning.analysis.measures.difficulty import difficulty_levels
from evidence_learning.analysis.measures.statistics import group_mean
from evidence_learning.analysis.measures.windows import (
    by_participant,
    median_length,
    spaced,
    window_centres,
    window_means,
)
from evidence_learning.analysis.settings import AnalysisSettings
from evidence_learning.data.columns import evidence_columns, is_error

ABSENT = {"error": "No trial has a correct side.", "rt": "The data have no reaction times."}


def behaviour(trials: pd.DataFrame) -> pd.DataFrame:
    """Columns `error` and `rt`, NaN on the trials that do not count."""
    measures = trials.reindex(columns=["rt"]).assign(error=is_error(trials))
    return measures.where(trials["scored"], axis=0)


def learning_curves(trials: pd.DataFrame, settings: AnalysisSettings) -> pd.DataFrame:
    """Panel a holds the first trial's evidence, b the error rate and c the RT."""
    length = median_length(trials)
    window = settings.curve_length(length)
    starts = spaced(length - window + 1)
    exists = by_participant(trials, trials["trial"]) > 0
    levels = difficulty_levels(trials)
    measures = behaviour(trials)

    example = trials[evidence_columns(trials)].iloc[0].dropna().to_numpy()
    parts = [
        pd.DataFrame({"panel": "a", "position": np.arange(len(example)) + 1, "value": example})
    ]
    for panel, measure in (("b", "error"), ("c", "rt")):
        if measures[measure].isna().all():
            parts.append(left_out(panel, ABSENT[measure]))
        for rank, level in enumerate(levels.cat.categories):
            values = measures[measure].where(levels == level)
            if values.notna().any():
                curve = group_mean(
                    window_means(by_participant(trials, values), exists, starts, window)
                )
                where = {"trial": window_centres(starts, window), "level": rank, "window": window}
                parts.append(points(panel, level, curve, **where))
    return figure_table(parts)
