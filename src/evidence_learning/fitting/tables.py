"""The tables that final fits produce."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from evidence_learning.fitting.selection import ALL_TRIALS


@dataclass(frozen=True)
class FitTables:
    """One model's results. Parameters and weights are in the units of the user's evidence.

    Tables with a row per trial have `recorded_trial` and `session` if the trial table has them.
    """

    fits: pd.DataFrame
    """For each participant and fold: the prior strength, the training NLL and how it ended."""
    parameters: pd.DataFrame
    """One row per element. A shared parameter has an empty `participant`."""
    predictions: pd.DataFrame
    """Held-out probabilities of choice 1. Empty for the fit on all trials."""
    weights: pd.DataFrame
    """The weights before each trial, from the fit on all trials. Empty if they do not change."""
    simulations: pd.DataFrame
    """Choices `run1`, `run2`, ... simulated from the fit on all trials, on the same stimuli."""

    @classmethod
    def join(cls, parts: Iterable[Self], participants: list[str]) -> Self:
        """Put parts together in the order of the participants, whatever order they came in."""
        rank = {label: index for index, label in enumerate(participants)}
        joined = []
        for tables in zip(*(vars(part).values() for part in parts), strict=True):
            filled = [table for table in tables if len(table)]
            table = pd.concat(filled) if filled else pd.DataFrame()
            if filled:
                within = table["trial" if "trial" in table else "fold"].rank(method="dense")
                order = np.lexsort([within, table["participant"].map(rank)])
                # The table of weights is large, and is mostly in order already.
                table = table.iloc[order] if (np.diff(order) < 0).any() else table
            joined.append(table.reset_index(drop=True))
        return cls(*joined)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Read the tables that `save` wrote."""
        return cls(*(pd.read_parquet(Path(folder, f"{f.name}.parquet")) for f in fields(cls)))

    def save(self, folder: str | Path) -> None:
        """Write each table as Parquet."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, table in vars(self).items():
            table.to_parquet(Path(folder, f"{name}.parquet"), index=False)


def by_participant(parameters: pd.DataFrame) -> pd.DataFrame:
    """The fit on all trials with a row per participant: each parameter, its interval and flag."""
    if parameters.empty:
        return pd.DataFrame(columns=["participant"])
    own = parameters[(parameters["fold"] == ALL_TRIALS) & (parameters["participant"] != "")]
    names = (own["parameter"] + "_" + own["element"]).str.rstrip("_")
    suffixes = {"value": "", "low": "_low", "high": "_high", "at_bound": "_at_bound"}
    columns = {
        f"{name}{suffix}": rows.set_index("participant")[column]
        for name, rows in own.groupby(names, sort=False)
        for column, suffix in suffixes.items()
    }
    return pd.concat(columns, axis=1).copy().reset_index()  # the copy joins the columns
