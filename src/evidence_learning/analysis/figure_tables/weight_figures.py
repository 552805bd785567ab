"""Figures 2 and 3: the model comparison, and how the weights change over trials."""

from collections.abc import Callable
from operator import attrgetter

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.analysis.figure_tables.panels import (
    NO_LEARNER,
    figure_table,
    left_out,
    points,
    why_timeless,
)
from evidence_learning.analysis.measures.kernels import Kernels, has_clear_mean, normalised_slope
from evidence_learning.analysis.measures.statistics import group_mean
from evidence_learning.analysis.measures.windows import spaced, window_centres, window_means
from evidence_learning.data.dataset import Dataset

ONE_POSITION = "A trial has only one sample."
_OWN_UNITS = "This averages over the weights, and each cue has its own unit."


def comparison_figure(
    scores: pd.DataFrame, regression: Kernels, learner: Kernels | None
) -> pd.DataFrame:
    """Figure 2's table. `scores` has a row per participant and a column per model."""
    drawn = {"d_gbml", "n_gbml"} <= set(scores)
    parts = [] if drawn else [left_out("a", "D-GBML and N-GBML were not both fitted.")]
    tables = {"b": scores}
    if scores.shape[1] > 1:
        tables["b difference"] = scores.sub(scores.iloc[:, 0], axis=0)
    else:
        parts.append(left_out(["b difference"], "There is only one model."))
    for panel, table in tables.items():
        for model, values in table.items():
            parts.append(points(panel, str(model), group_mean(values)))
            parts.append(pd.DataFrame({"panel": f"{panel} each", "series": model, "value": values}))
    parts.append(_course("c", regression).assign(window=regression.window))
    parts.append(_course("d", learner) if learner else left_out("d", NO_LEARNER))
    return figure_table(parts)


def emergence_figure(
    regression: Kernels, learner: Kernels | None, dataset: Dataset
) -> pd.DataFrame:
    """Figure 3's table."""
    timeless = why_timeless(dataset)
    several = len(regression.position) > 1 and not timeless
    parts = [] if several else [left_out(["d positions", "e"], timeless or ONE_POSITION)]
    for kernels in filter(None, (regression, learner)):
        for panel, end in (("b", "first"), ("c", "last")):
            where = {"position": kernels.position, "window": kernels.window}
            parts.append(points(panel, kernels.series, kernels.mean(attrgetter(end)), **where))
        if several:
            parts.append(_over_time("e", kernels, _slope_where_defined))
    if learner is None:
        return figure_table([*parts, left_out(["a", "d trials", "d positions"], NO_LEARNER)])
    parts.append(_course("a", learner))
    parts.append(left_out(["d trials"], _OWN_UNITS) if dataset.cues else _sd_across_trials(learner))
    if several:
        parts.append(_over_time("d positions", learner, lambda w: w.std(-1, ddof=1)))
    return figure_table(parts)


def _course(panel: str, kernels: Kernels) -> pd.DataFrame:
    shown = spaced(len(kernels.trial))
    where = {"trial": kernels.trial[shown, None], "position": kernels.position}
    return points(panel, kernels.series, kernels.mean(lambda x: x.course[:, shown]), **where)


def _over_time(panel: str, kernels: Kernels, measure: Callable[[NDArray], NDArray]) -> pd.DataFrame:
    shown = spaced(len(kernels.trial))
    estimate = kernels.mean(lambda x: measure(x.course[:, shown]))
    return points(panel, kernels.series, estimate, trial=kernels.trial[shown])


def _slope_where_defined(weights: NDArray) -> NDArray:
    return np.where(has_clear_mean(weights), normalised_slope(weights), np.nan)


def _sd_across_trials(learner: Kernels) -> pd.DataFrame:
    window = learner.window
    starts = spaced(len(learner.trial) - window + 1)

    def sd(kernels: Kernels) -> NDArray:
        exists = ~np.isnan(kernels.course[..., 0])

        def of_position(course: NDArray) -> NDArray:
            change = course - course[:, :1]  # exactly 0 for weights that never move
            mean, square = (window_means(x, exists, starts, window) for x in (change, change**2))
            return np.sqrt(np.maximum(square - mean**2, 0) * window / (window - 1))

        # One position at a time, as the running sums of all would fill the memory.
        return np.mean([of_position(x) for x in np.moveaxis(kernels.course, 2, 0)], 0)

    where = {"trial": window_centres(starts, window), "window": window}
    return points("d trials", learner.series, learner.mean(sd), **where)
