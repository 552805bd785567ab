"""MATLAB files of version 5 to 7.3, as cells."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evidence_learning.data.published.keung import KEUNG_FIELDS, keung_rows
from evidence_learning.data.readers.header import header_score
from evidence_learning.errors import InputError, suggest

Record = dict[str, Any]

_SQUARE = "a square matrix, whose trials could be its rows or its columns"


def read_matlab(path: Path, wanted: Sequence[str], table: str | None) -> pd.DataFrame:
    """The variables or struct fields that have a value for each trial. A matrix becomes lists."""
    from pymatreader import read_mat  # slow to import, and seldom needed

    with warnings.catch_warnings(action="ignore"):  # about objects, which are refused below
        records = dict(_records(read_mat(path), ""))
    if table is not None:
        if table not in records:
            raise InputError(f"{path} has no struct '{table}'. {suggest(table, records)}")
        records = {table: records[table]}
    found = {name: record for name, record in records.items() if header_score(record, wanted)[0]}
    if not found and records.get("regs", {}).keys() >= set(KEUNG_FIELDS):
        return keung_rows(path, records["regs"])
    if not found:
        names = [f"{name}.{key}".lstrip(".") for name, record in records.items() for key in record]
        raise InputError(
            f"{path} has no variable or field '{wanted[0]}'. Name yours in data.columns.choice. "
            "Only MATLAB can open its table objects, so save those with writetable. Found: "
            + ", ".join([name for name in names if not name.startswith("__")][:30])
        )
    if len(found) > 1:
        raise InputError(f"{path}: {', '.join(found)} all hold choices. Name one in data.table.")
    ((name, record),) = found.items()
    choice = next(key for w in wanted for key in record if header_score([key], [w])[0])
    return _cells(path, name, record, choice)


def _records(value: Any, name: str) -> Iterator[tuple[str, Record]]:
    """The file's variables, and each struct among them. A struct array's fields hold lists."""
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        value = {key: [item.get(key) for item in value] for key in value[0]}
    if isinstance(value, dict):
        yield name, value
        for key, inner in value.items():
            yield from _records(inner, f"{name}.{key}".lstrip("."))


def _cells(path: Path, name: str, record: Record, choice: str) -> pd.DataFrame:
    choices = record[choice]
    if not (isinstance(choices, list) and any(np.size(each) > 1 for each in choices)):
        return _trials(path, record, choice)
    fields = {k: v for k, v in record.items() if isinstance(v, list) and len(v) == len(choices)}
    parts = []
    for number, values in enumerate(zip(*fields.values(), strict=True), 1):
        own = _trials(path, dict(zip(fields, values, strict=True)), choice)
        if not header_score(own.columns, ["participant"])[0]:
            own["participant"] = number
        parts.append(own.rename(index=f"{{}} of {name}({number})".format))
    return pd.concat(parts)


def _trials(path: Path, record: Record, choice: str) -> pd.DataFrame:
    if isinstance(record[choice], np.ndarray) and record[choice].ndim > 1:
        raise InputError(
            f"{path}: '{choice}' is a matrix. Save one choice per trial as a vector, in a file or "
            "a struct element for each participant."
        )
    given = record[choice]
    count = len(given) if isinstance(given, list | str) else np.size(given)
    columns = {key: _column(value, count) for key, value in record.items() if key[:2] != "__"}
    if isinstance(given, str):  # a character array, such as 'LRRL'
        columns[choice] = list(given)
    usable = {key: column for key, column in columns.items() if column is not None}
    return pd.DataFrame(usable, index=range(1, count + 1))


def _column(value: Any, count: int) -> Any:
    """A value for each trial, or None if this is something else."""
    if isinstance(value, list):
        cells = [None if isinstance(x, np.ndarray) and not x.size else x for x in value]
        return cells if len(cells) == count else None
    if np.isscalar(value) or np.shape(value) == (count,):
        return value
    if np.shape(value) == (count, count):
        return _SQUARE
    if np.ndim(value) == 2 and count in value.shape:
        return list(value if len(value) == count else value.T)
    return None
