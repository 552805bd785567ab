"""The long table behind a figure: one row for each point that it draws."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from evidence_learning.analysis.measures.statistics import Estimate
from evidence_learning.data.dataset import Dataset

NO_LEARNER = "No model with changing weights was fitted."
_COLUMNS = ["panel", "series", "trial", "position", "value", "low", "high", "participants"]


def why_timeless(dataset: Dataset) -> str:
    """Why nothing is said about time within a trial. Empty if the evidence is samples in time."""
    if dataset.may_be_cues:
        return (
            "The correct side weighs the columns unequally, so they may be cues. Declare "
            "design.evidence: samples if they follow one another in time, and otherwise cues."
        )
    return "This is about time within a trial, and the evidence is cues." * dataset.cues


def points(panel: str, series: str, estimate: Estimate | None = None, **given: Any) -> pd.DataFrame:
    """The rows of one series. Each keyword is a column, and all broadcast to one shape.

    An `estimate` adds the columns of its value and interval.
    """
    columns = given if estimate is None else given | estimate.columns()
    flat = (array.ravel() for array in np.broadcast_arrays(*columns.values()))
    return pd.DataFrame({"panel": panel, "series": series, **dict(zip(columns, flat, strict=True))})


def left_out(panels: Iterable[str], reason: str) -> pd.DataFrame:
    """Rows that say why these panels do not apply."""
    return pd.DataFrame({"panel": list(panels), "note": reason})


def figure_table(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """All of a figure's rows, with the columns that every figure table has."""
    table = pd.concat(list(parts), ignore_index=True)
    others = [name for name in table if name not in [*_COLUMNS, "note"]]
    return table.reindex(columns=[*_COLUMNS, *others, "note"])
