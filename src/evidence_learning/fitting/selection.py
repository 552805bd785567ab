"""Choosing the prior and stopping point for each outer fold."""

import pandas as pd

ALL_TRIALS = "all"
"""The `fold` of the fit that holds nothing out."""

# Once the inner score is this close to its lowest, relatively, more Adam steps add nothing.
_PLATEAU = 1e-4


def select(scores: pd.DataFrame) -> pd.DataFrame:
    """Every candidate's inner score for each final fit, with the lowest marked as `chosen`.

    An outer fold pools its own inner scores over participants. The fit on all trials pools all.
    """
    if scores.empty:
        return pd.DataFrame()
    keys = ["fold", "unordered", "strength", "stop"]
    # A fixed order of summation keeps the result the same however the jobs were split.
    scores = scores.sort_values([*keys, "inner_fold", "participant"])
    scores = scores[keys].assign(
        inner_nll=scores["nll"],
        inner_fits=1,
        not_converged=scores["status"].isin(["step limit", "stalled"]) & (scores["stop"] == 0),
        failed=scores["status"] == "failed",
    )
    outer = scores.groupby(keys, as_index=False).sum().astype({"fold": "str"})
    pooled = outer.assign(fold=ALL_TRIALS).groupby(keys, as_index=False).sum()
    totals = pd.concat([outer, pooled], ignore_index=True)
    # Runs of Adam end at different stops, and only those that all have reached can be compared.
    whole = totals["inner_fits"] == totals.groupby("fold")["inner_fits"].transform("max")
    totals = totals[whole].reset_index(drop=True)
    lowest = totals.groupby("fold")["inner_nll"].transform("min")
    as_good = totals[totals["inner_nll"] <= lowest * (1 + _PLATEAU)]
    chosen = as_good.sort_values(["stop", "inner_nll"]).drop_duplicates("fold")
    return totals.assign(chosen=totals.index.isin(chosen.index))
