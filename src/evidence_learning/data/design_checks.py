"""Whether the trials are what the `design` section says they are."""

import numpy as np
import pandas as pd

from evidence_learning.data.design import Design
from evidence_learning.data.inputs import levels
from evidence_learning.errors import InputError, suggest

_MOST_LEVELS = 12


def check_design(trials: pd.DataFrame, design: Design) -> None:
    """Raise an `InputError` that names the first column that does not suit its role."""
    roles = {
        "between": _between,
        "within": _within,
        "covariates": _covariate,
        "regressors": _regressor,
    }
    for role, fault_of in roles.items():
        for name in getattr(design, role):
            if name not in trials:
                fault = f"is no column of the trials. {suggest(name, trials.columns)}"
            else:
                fault = fault_of(trials, trials[name])
            if fault:
                raise InputError(f"design.{role}: '{name}' {fault}")


def _between(trials: pd.DataFrame, column: pd.Series) -> str:
    return _changes(trials, column) or _count_levels(column, "List a number under covariates.")


def _covariate(trials: pd.DataFrame, column: pd.Series) -> str:
    if not pd.api.types.is_numeric_dtype(column):
        text = column[column.notna() & pd.to_numeric(column, errors="coerce").isna()]
        example = (text if len(text) else column.dropna()).iloc[0]
        return f"holds text, such as '{example}'. Give numbers, or list it under between."
    return _changes(trials, column) or "has fewer than two values." * (column.nunique() < 2)


def _within(trials: pd.DataFrame, column: pd.Series) -> str:
    if column.groupby(trials["participant"]).nunique().max() < 2:
        return "never changes within a participant. List it under between."
    return _count_levels(column, "List a number under regressors.")


def _regressor(trials: pd.DataFrame, column: pd.Series) -> str:
    scored = trials[trials["scored"]]
    own = column[scored.index]
    if own.isna().any():
        first = scored[own.isna()].iloc[0]
        return (
            f"is empty for participant '{first['participant']}' on trial {first['trial']}. "
            "Give every answered trial a value."
        )
    correct = (scored["choice"] == scored["target"]).astype(float)
    for outcome, what in ((scored["choice"], "the choice"), (correct, "whether it was correct")):
        if _gives_away(own, outcome):
            return f"tells {what} on every trial. A regressor must be known before the choice."
    return ""


def _gives_away(column: pd.Series, outcome: pd.Series) -> bool:
    """Whether the two outcomes have no value of the column in common."""
    if outcome.nunique() < 2:
        return False
    if pd.api.types.is_numeric_dtype(column):
        ranges = column.groupby(outcome).agg(["min", "max"])
        return bool(ranges["min"].max() > ranges["max"].min())
    return bool(np.all(outcome.groupby(column).nunique() == 1))


def _changes(trials: pd.DataFrame, column: pd.Series) -> str:
    values = column.groupby(trials["participant"], sort=False).nunique()
    if values.max() < 2:
        return ""
    who = values.idxmax()
    first, second = levels(column[trials["participant"] == who])[:2]
    return (
        f"is both '{first}' and '{second}' for participant '{who}'. If two people share that "
        "label, give each their own. If it really changes, list it under within."
    )


def _count_levels(column: pd.Series, advice: str) -> str:
    found = levels(column)
    if len(found) < 2:
        return "has fewer than two levels among the participants who are analysed."
    if len(found) > _MOST_LEVELS:
        return f"has {len(found)} levels, and at most {_MOST_LEVELS} can be compared. {advice}"
    spellings: dict[str, str] = {}
    for level in found:
        if (other := spellings.setdefault(level.casefold(), level)) != level:
            return f"has the levels '{other}' and '{level}'. Spell each level in one way."
    return ""
