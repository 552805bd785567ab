"""Formats that store a table with its column names and types: Parquet, JSON and R's."""

import json
import warnings
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from evidence_learning.data.readers.header import Place, header_score, table_of_trials
from evidence_learning.data.readers.limits import within_limit
from evidence_learning.data.readers.text import file_text


def read_parquet(path: Path, place: Place) -> pd.DataFrame:
    """The file's one table."""
    with pq.ParquetFile(path) as file:
        within_limit(path, "rows", file.metadata.num_rows)
        within_limit(path, "values", file.metadata.num_rows * file.metadata.num_columns)
        return numbered(file.read().to_pandas())


def read_json(path: Path, place: Place) -> pd.DataFrame:
    """A list of records, alone or under a key. Nested keys are joined with a point."""
    content = json.loads(file_text(path))
    tables = {
        name: pd.json_normalize(records)
        for name, records in (content if isinstance(content, dict) else {"": content}).items()
        if isinstance(records, list) and all(isinstance(record, dict) for record in records)
    }
    return _one_of(path, "list of records", tables, place)


def read_json_lines(path: Path, place: Place) -> pd.DataFrame:
    """A record on each line."""
    lines = filter(str.strip, file_text(path).split("\n"))
    return numbered(pd.json_normalize(list(map(json.loads, lines))))


def read_r(path: Path, place: Place) -> pd.DataFrame:
    """A data frame, alone or in a workspace or a named list. A factor gives its labels."""
    import rdata  # slow to import, and seldom needed

    with warnings.catch_warnings(action="ignore"):  # about classes that it leaves as plain values
        content = (rdata.read_rds if path.suffix.lower() == ".rds" else rdata.read_rda)(path)
    tables = {
        str(name): frame
        for name, frame in (content if isinstance(content, dict) else {"": content}).items()
        if isinstance(frame, pd.DataFrame)
    }
    return _one_of(path, "data frame", tables, place)


def _one_of(path: Path, kind: str, tables: dict[str, pd.DataFrame], place: Place) -> pd.DataFrame:
    scores = {name: header_score(frame.columns, place.wanted) for name, frame in tables.items()}
    return numbered(tables[table_of_trials(path, kind, scores, place.table)])


def numbered(frame: pd.DataFrame) -> pd.DataFrame:
    """Rows numbered from 1, with a named index turned into columns."""
    levels = [name for name in frame.index.names if name and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    return frame.set_axis(range(1, len(frame) + 1)).rename(columns=lambda name: str(name).strip())
