"""Predictive checks: the model-free analyses, on the data and on each model's simulated choices."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.analysis.figure_tables.learning_curves import behaviour, own_curves
from evidence_learning.analysis.figure_tables.panels import figure_table, points
from evidence_learning.analysis.measures.history import OBSERVED, TERMS, HistoryEffects
from evidence_learning.analysis.measures.regression import windowed_regression
from evidence_learning.analysis.measures.statistics import group_mean
from evidence_learning.analysis.measures.windows import median_length
from evidence_learning.analysis.settings import AnalysisSettings
from evidence_learning.data.columns import trial_net, weight_columns
from evidence_learning.data.dataset import Dataset

_PSYCHOMETRIC_BINS = 9


def predictive_checks(
    trials: pd.DataFrame,
    simulated: dict[str, NDArray],
    history: HistoryEffects,
    dataset: Dataset,
    settings: AnalysisSettings,
) -> pd.DataFrame:
    """The table of the checks figure. `simulated` has each model's choices as [run, trial]."""
    net = trial_net(trials)
    few = net.nunique() <= _PSYCHOMETRIC_BINS
    bins = net if few else pd.qcut(net, _PSYCHOMETRIC_BINS, labels=False, duplicates="drop")
    trials, parts = trials.assign(bin=net.groupby(bins).transform("mean")), []
    for source, runs in {OBSERVED: trials["choice"].to_numpy()[None], **simulated}.items():
        each_run = [list(_summaries(trials.assign(choice=run), dataset, settings)) for run in runs]
        for same in zip(*each_run, strict=True):
            panel, x, _ = same[0]
            per_participant = group_mean([values for *_, values in same]).value
            parts.append(points(panel, source, group_mean(per_participant), x=x))
        parts.append(points("history", source, history.estimate(source), x=np.arange(len(TERMS))))
    return figure_table(parts)


def _summaries(
    trials: pd.DataFrame, dataset: Dataset, settings: AnalysisSettings
) -> Iterator[tuple[str, NDArray, NDArray]]:
    """Each panel's x values, and its y values as [participant, x]."""
    window = settings.curve_length(median_length(trials), len(dataset.participants))
    yield "errors", *own_curves(trials, behaviour(trials)["error"], window)

    scored = trials["choice"].where(trials["scored"]).astype(float)
    right = scored.groupby([trials["participant"], trials["bin"]]).mean().unstack()
    yield "psychometric", right.columns.to_numpy(), right.to_numpy()

    windows = windowed_regression(trials, dataset, settings, sliding=False)
    for end in ("first", "last"):
        weights = weight_columns(windows[windows["kind"] == end]).to_numpy()
        yield end, np.arange(dataset.samples) + 1, weights
