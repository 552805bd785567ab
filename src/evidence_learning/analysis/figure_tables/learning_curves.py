"""Figure 1: errors and RT over trials, by difficulty."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.analysis.figure_tables.panels import figure_table, left_out, points
from evidence_learning.analysis.measures.difficulty import difficulty_levels
from evidence_learning.analysis.measures.statistics import group_mean
from evidence_learning.analysis.measures.windows import (
    by_participant,
    median_length,
    sliding_windows,
    window_centres,
    window_means,
)
from evidence_learning.analysis.settings import AnalysisSettings
from evidence_learning.data.columns import evidence_columns, is_error

_POINTS = 120
ABSENT = {"error": "No trial has a correct side.", "rt": "The data have no reaction times."}


def behaviour(trials: pd.DataFrame) -> pd.DataFrame:
    """Columns `error` and `rt`, NaN on the trials that do not count."""
    measures = trials.reindex(columns=["rt"]).assign(error=is_error(trials))
    return measures.where(trials["scored"], axis=0)


def curve(
    panel: str, series: str, trials: pd.DataFrame, values: pd.Series, window: int
) -> pd.DataFrame:
    """The rows of the group's mean of one value a trial, in a sliding window."""
    centres, means = own_curves(trials, values, window)
    return points(panel, series, group_mean(means), trial=centres, window=window)


def own_curves(trials: pd.DataFrame, values: pd.Series, window: int) -> tuple[NDArray, NDArray]:
    """The centres of the sliding windows, and the means in them as [participant, window]."""
    length = median_length(trials)
    starts, lengths = sliding_windows(length, min(window, length), _POINTS)
    exists = by_participant(trials, trials["trial"]) > 0
    means = window_means(by_participant(trials, values), exists, starts, lengths)
    return window_centres(starts, lengths), means


def learning_curves(trials: pd.DataFrame, settings: AnalysisSettings) -> pd.DataFrame:
    """Panel a holds the first trial's evidence, b the error rate and c the RT."""
    window = settings.curve_length(median_length(trials), trials["participant"].nunique())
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
                parts.append(curve(panel, level, trials, values, window).assign(level=rank))
    return figure_table(parts)
