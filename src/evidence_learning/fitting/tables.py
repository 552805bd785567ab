"""The tables that final fits produce."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from evidence_learning.fitting.selection import ALL_TRIALS
from evidence_learning.storage import read_table, save_fitted


@dataclass(frozen=True)
class FitTables:
    """One model's results. Parameters and weights are in the units of the user's evidence.

    Tables with a row per trial have the trial table's `recorded_trial`, `session` and own columns.
    """

    fits: pd.DataFrame
    """For each participant and fold: the prior strength, the training NLL and how it ended."""
    parameters: pd.DataFrame
    """One row per element. A shared parameter has an empty `participant`. With pooling, `alone`
    has the value from that participant's trials alone."""
    predictions: pd.DataFrame
    """Held-out probabilities of choice 1. Empty for the fit on all trials."""
    weights: pd.DataFrame
    """The weights before each trial, from the fit on all trials. Empty if they do not change."""
    simulations: pd.DataFrame
    """Choices `run1`, `run2`, ... simulated from the fit on all trials, on the same stimuli."""
    population: pd.DataFrame
    """The group's mean and spread of each element, from all trials. Empty without pooling."""

    @classmethod
    def join(cls, parts: Iterable[Self], participants: list[str]) -> Self:
        """Put parts together in the order of the participants, whatever order they came in."""
        joined = []
        for tables in zip(*(vars(part).values() for part in parts), strict=True):
            filled = [table for table in tables if len(table)]
            table = pd.concat(filled) if filled else pd.DataFrame()
            if "participant" in table:
                within = pd.factorize(table["trial" if "trial" in table else "fold"], sort=True)[0]
                kind, labels = pd.factorize(table["participant"])
                rank = pd.Index([*participants, ""]).get_indexer(labels)  # shared values come last
                order = np.lexsort([within, rank[kind]])
                # The table of weights is large, and is mostly in order already.
                table = table.iloc[order] if (np.diff(order) < 0).any() else table
            joined.append(table.reset_index(drop=True))
        return cls(*joined)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Read the tables that `save` wrote."""
        return cls(*(read_table(Path(folder, f"{f.name}.parquet")) for f in fields(cls)))

    def save(self, folder: str | Path) -> None:
        """Write each table as Parquet."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, table in vars(self).items():
            save_fitted(table, Path(folder, f"{name}.parquet"))


def main_parameters(parameters: pd.DataFrame) -> pd.DataFrame:
    """The rows that people report, from the fit on all trials, each with a one-word `name`."""
    own = parameters[(parameters["fold"] == ALL_TRIALS) & parameters["main"]]
    name = own["parameter"].where(own["element"] == "", own["parameter"] + "_" + own["element"])
    return own.assign(name=name)


def by_participant(parameters: pd.DataFrame) -> pd.DataFrame:
    """A row per participant: each main parameter, with its interval and flag if it has any.

    A parameter that everyone shares stands in every row.
    """
    if parameters.empty:
        return pd.DataFrame(columns=["participant"])
    fitted = parameters.loc[parameters["fold"] == ALL_TRIALS, "participant"]
    everyone, columns = pd.Index(fitted[fitted != ""].unique(), name="participant"), {}
    for name, rows in main_parameters(parameters).groupby("name", sort=False):
        owners = [""] * len(everyone) if (rows["participant"] == "").all() else everyone
        own = rows.set_index("participant").reindex(owners).set_axis(everyone)
        columns[name] = own["value"]
        if has_interval := own["low"].notna().any():
            columns |= {f"{name}_low": own["low"], f"{name}_high": own["high"]}
        if has_interval or own["at_bound"].any():
            columns[f"{name}_at_bound"] = own["at_bound"]
        if "alone" in own:
            columns[f"{name}_alone"] = own["alone"]
    return pd.DataFrame(columns, everyone).reset_index()
