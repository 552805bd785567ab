"""A study whose trials were cleaned, and whose models were fitted, by earlier jobs."""

from typing import Any

import pandas as pd

from evidence_learning.config import Config
from evidence_learning.data.dataset import Dataset
from evidence_learning.data.prepared import Prepared
from evidence_learning.data.recording import Origin
from evidence_learning.storage import model_of, read_table
from evidence_learning.study import Study


class StoredStudy(Study):
    """`files` are a job's named inputs: those of `Prepared`, and each table in `fits/<model>/`."""

    def __init__(self, files: Any, settings: dict[str, Any]) -> None:
        self._files, dataset = files, Dataset.load(files.dataset)
        prepared = Prepared(read_table(files.trials), read_table(files.exclusions), dataset)
        self._hold(Config.parse(settings), prepared, Origin(source=dataset.source))

    def table(self, model: str, name: str) -> pd.DataFrame:
        """Read when needed, so that only one large table is held at a time."""
        return read_table(next(x for x in self._files[name] if model_of(x) == model))
