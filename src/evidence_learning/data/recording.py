"""Trials as they were read, with where they came from."""

from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd
from pydantic import BaseModel

from evidence_learning.storage import read_table


class Origin(BaseModel, frozen=True):
    """Stored as `data/origin.json`."""

    source: str
    """How the summary names the data."""
    columns: dict[str, str] = {}
    """The file's column for each role."""
    evidence_names: list[str] = []
    """The file's name for `x1`, `x2`, ..., if it has a column for each."""
    sample_interval: float | None = None
    """Seconds in a sample, if reading made the samples by binning event times."""
    unused: list[str] = []
    left_out_files: dict[str, str] = {}
    """The files of a glob that gave no trials, each with the reason."""
    skipped_rows: int = 0
    """Rows of the files that were not trials."""

    @classmethod
    def load(cls, path: str) -> Self:
        """Read a stored origin."""
        return cls.model_validate_json(Path(path).read_bytes())

    @property
    def concerns(self) -> list[str]:
        """What the user must be told of the reading."""
        return [f"File {name} is left out: {why}." for name, why in self.left_out_files.items()]


class Recording(NamedTuple):
    """A trial table before cleaning."""

    trials: pd.DataFrame
    origin: Origin

    @classmethod
    def load(cls, trials: str, origin: str) -> Self:
        """Read the two files that `save` wrote."""
        return cls(read_table(trials), Origin.load(origin))

    def save(self, trials: str, origin: str) -> None:
        """Write the trials as Parquet, and their origin as JSON."""
        self.trials.to_parquet(trials)
        Path(origin).write_text(self.origin.model_dump_json(indent=1), encoding="utf-8")

    def credited(self, source: str) -> Self:
        """The same trials under another name."""
        return self._replace(origin=self.origin.model_copy(update={"source": source}))
