"""Cues and regressors: inputs to a choice that each have a unit and an origin of their own."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel

from evidence_learning.data.scale import without_strays
from evidence_learning.errors import InputError

_MOST_LEVELS = 20


class Input(BaseModel, frozen=True):
    """Models see it centred and at unit SD, so that its unit and its zero change no result."""

    name: str
    column: str
    level: str | None = None
    """For a column of text, the value that counts as 1. Any other counts as 0."""
    mean: float
    sd: float

    @classmethod
    def measure(cls, trials: pd.DataFrame, name: str, column: str, level: str | None) -> Self:
        """Describe one column of the cleaned trials."""
        values = column_values(trials[column], level)
        known = values[~np.isnan(values)]
        if not len(known) or known.min() == known.max():
            raise InputError(f"'{name}' never varies, so it can have no weight. Leave it out.")
        usual = without_strays(known, np.quantile(known, 0.5, method="lower"))
        return cls(name=name, column=column, level=level, mean=usual.mean(), sd=usual.std())

    def standardised(self, trials: pd.DataFrame) -> NDArray[np.float64]:
        """[trial], NaN where the cell is empty."""
        return (column_values(trials[self.column], self.level) - self.mean) / self.sd


def column_values(column: pd.Series, level: object = None) -> NDArray[np.float64]:
    """A column's numbers or, with a `level`, 1 where it has that value and 0 elsewhere."""
    if level is None:
        return column.to_numpy(float, na_value=np.nan)
    return (labels(column) == labels(pd.Series([level]))[0]).to_numpy(float, na_value=0)


def labels(column: pd.Series) -> pd.Series:
    """A column as text, with 2.0 written as 2. An empty cell stays empty."""
    if pd.api.types.is_float_dtype(column):
        return column.map("{:.15g}".format, na_action="ignore").astype("str")
    return column.astype("str")


def levels(column: pd.Series) -> list[str]:
    """The values that a column takes, as text. Numbers are in numerical order."""
    return list(labels(column.dropna().drop_duplicates().sort_values()))


def regressor_inputs(trials: pd.DataFrame, columns: list[str]) -> list[Input]:
    """One for each column of numbers, and one for each level of a text column but its first."""
    inputs = []
    for column in columns:
        if pd.api.types.is_numeric_dtype(trials[column]):
            inputs.append(Input.measure(trials, column, column, None))
            continue
        found = levels(trials[column])
        if len(found) > _MOST_LEVELS:
            raise InputError(
                f"design.regressors: '{column}' holds {len(found)} different texts, such as "
                f"'{found[-1]}'. Give numbers, or at most {_MOST_LEVELS} levels."
            )
        inputs += [Input.measure(trials, f"{column}={x}", column, x) for x in found[1:] or found]
    return inputs
