"""Which of the ODE's parameters the data identify."""

import numpy as np
import pandas as pd

from evidence_learning.data.dataset import Dataset

# The data must at least halve the prior's SD.
_DATA_SHARE = 0.75


def is_identified(parameters: pd.DataFrame) -> pd.Series:
    """For the rows of a parameter table."""
    return parameters["data_share"] >= _DATA_SHARE


def identified_parameters(parameters: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """The ODE's fit to all trials. What is not identified has a reason and no number."""
    reasons = {
        "": is_identified(parameters),
        "The estimate is at a bound.": parameters["at_bound"],
        "The likelihood has no clear peak.": parameters["low"].isna(),
        "There is no prior to compare the estimate with.": parameters["data_share"].isna(),
    }
    reason = np.select(
        list(reasons.values()), list(reasons), "The data narrow the prior by less than half."
    )
    table = parameters[["participant", "parameter"]].assign(
        **parameters[["value", "low", "high"]].where(is_identified(parameters)), note=reason
    )
    never = {
        "input and output gain": "Choices show only their product, so they are held equal.",
        "noise": "Choices show A only relative to c, so c is held at 1.",
    }
    if dataset.varied_durations:
        never["sign of leak"] = (
            "B and -B predict nearly the same choices, so B starts at or below 0."
        )
    else:
        never["initial_leak"] = "Durations do not vary, so B is held at 0."
    by_design = pd.DataFrame(
        {"participant": "", "parameter": list(never), "note": list(never.values())}
    )
    table = pd.concat([by_design, table], ignore_index=True)
    table.insert(2, "status", np.where(table["note"] == "", "identified", "not identified"))
    return table[["participant", "parameter", "status", "value", "low", "high", "note"]]
