"""Figures 4 and 5: the learner's updates, and the account that is meant to explain them."""

import numpy as np
import pandas as pd

from evidence_learning.analysis.figure_tables.panels import (
    NO_LEARNER,
    figure_table,
    left_out,
    points,
)
from evidence_learning.analysis.measures.account import fit_account
from evidence_learning.analysis.measures.statistics import group_mean
from evidence_learning.analysis.measures.updates import Updates
from evidence_learning.compute.deferred import torch
from evidence_learning.models.bounded_rational import information_gain, log_gate

_FEWEST_POSITIONS = 4


def update_figure(
    model: str, updates: Updates | None, by_group: Updates | None, absent: str = NO_LEARNER
) -> pd.DataFrame:
    """Figure 4's table: correct and incorrect trials, by all, chosen and unchosen samples.

    The bands come from `by_group`, the updates in fits to separate groups. `absent` says why there
    are no updates, if there are none.
    """
    if updates is None or by_group is None:
        return figure_table([left_out("abcdef", absent)])
    parts = []
    for panels, term in (("ab", "change"), ("cd", "chosen"), ("ef", "unchosen")):
        means = updates.mean(term, ["error", "level", "participant"]).dropna(how="all")
        cells = ["error", "level", "group"]
        groups = by_group.mean(term, [*cells, "participant"]).groupby(cells).mean()
        for error, panel in enumerate(panels):
            own = means[means.index.get_level_values("error") == error]
            if own.empty:
                parts.append(left_out(panel, "The data have no such trials."))
            for level, each in own.groupby("level"):
                where = {"position": each.columns + 1, "level": level, "model": model}
                apart = groups[groups.index.droplevel("group").isin([(error, level)])]
                estimate = group_mean(each).as_uncertain_as(group_mean(apart))
                parts.append(points(panel, updates.levels[level], estimate, **where))
    return figure_table(parts)


def account_figure(
    model: str, updates: Updates | None, absent: str = NO_LEARNER
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Figure 5's table, and one row with the fitted gate and its goodness of fit."""
    if updates is None:
        return _without_account(absent)
    observed = updates.size(["level"])
    samples = observed.shape[1]
    if samples < _FEWEST_POSITIONS:
        return _without_account(f"Fitting a gate needs {_FEWEST_POSITIONS} sample positions.")
    if not updates.learns:
        return _without_account("The fitted learner does not learn from its errors.")

    account = fit_account(observed, updates.ideal_gradient(["level"]))
    position = np.arange(samples) + 1
    gate = log_gate(samples, torch.tensor(account.steepness), torch.tensor(account.onset)).exp()
    parts = [
        pd.DataFrame({"panel": panel, "position": position, "value": curve.numpy()})
        for panel, curve in (("a", information_gain(samples)), ("b", gate))
    ]
    for panel, table in (("c", account.predicted), ("d", observed)):
        for level, values in table.iterrows():
            where = {"panel": panel, "series": updates.levels[level], "level": level}
            parts.append(pd.DataFrame({**where, "position": position, "value": values}))
    fit = {"model": model} | {
        key: value for key, value in vars(account).items() if key != "predicted"
    }
    return figure_table(parts).assign(**fit), pd.DataFrame([fit])


def _without_account(reason: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    return figure_table([left_out("abcd", reason)]), pd.DataFrame({"note": [reason]})
