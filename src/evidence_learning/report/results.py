"""The results that a report is written from."""

from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from evidence_learning.analysis.measures.comparison import distinct_fits
from evidence_learning.data.dataset import Dataset
from evidence_learning.storage import model_of, read_csv, read_table

_TEXT = ["note", "measure", "held_equal"]


class Results:
    """`files` are a job's named inputs. The `verdicts` target has only some of them."""

    def __init__(self, files: Any) -> None:
        self.files, self._tables = files, dict[str, pd.DataFrame]()
        self.dataset = Dataset.load(files.dataset)

    def has(self, name: str) -> bool:
        """Whether this input was made."""
        return bool(self.files.get(name))

    def __getitem__(self, name: str) -> pd.DataFrame:
        """An input's table, in which text that is absent is empty."""
        if name not in self._tables:
            table = _read(self.files.get(name))
            self._tables[name] = table.fillna({column: "" for column in _TEXT if column in table})
        return self._tables[name]

    def by_model(self, name: str) -> dict[str, pd.DataFrame]:
        """The tables of an input that has a file for each model, but for the empty ones."""
        tables = {model_of(path): _read(path) for path in self.files.get(name, [])}
        return {model: table for model, table in tables.items() if len(table)}

    def claim(self, name: str) -> pd.Series:
        """A row of `claims.csv`."""
        return self["claims"].set_index("claim").loc[name]

    def panel(self, figure: str, panel: str) -> pd.DataFrame:
        """The points that a panel draws. There are none if it was not drawn."""
        for path in self.files.get("tables", []):
            if Path(path).stem == figure:
                table = read_csv(path)
                return table[(table["panel"] == panel) & table["note"].isna()]
        return pd.DataFrame()

    @cached_property
    def fits(self) -> pd.DataFrame:
        """A row for each final fit of every model."""
        return distinct_fits(pd.concat(self.by_model("fits").values(), ignore_index=True))

    @cached_property
    def selection(self) -> pd.DataFrame:
        """What the inner folds chose, for each model and final fit."""
        chosen, counts = [], ["inner_fits", "not_converged", "failed"]
        joint = self.fits["model"][self.fits["participant"] == ""].unique()
        for model, table in self.by_model("selection").items():
            # The stored counts are of participants, who are all in one fit of a joint model.
            rows_a_fit = len(self.dataset.participants) if model in joint else 1
            fits = -(-table[counts] // rows_a_fit)
            chosen.append(table.assign(model=model, **fits)[table["chosen"]])
        columns = ["model", "fold", "strength", "stop", *counts]
        return pd.concat(chosen)[columns] if chosen else pd.DataFrame(columns=columns)


def _read(path: str) -> pd.DataFrame:
    return read_table(path) if Path(path).suffix == ".parquet" else read_csv(path)
