"""MATLAB files of version 5 to 7.3, as cells."""

import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evidence_learning.data.published.keung import KEUNG_FIELDS, keung_rows
from evidence_learning.data.readers.cells import UNUSABLE, is_list
from evidence_learning.data.readers.header import Place, header_score, table_of_trials
from evidence_learning.data.readers.refusals import USE_PREPARE
from evidence_learning.errors import InputError

Record = dict[str, Any]


def read_matlab(path: Path, place: Place) -> pd.DataFrame:
    """The variables or struct fields that have a value for each trial. A matrix becomes lists."""
    from pymatreader import read_mat  # slow to import, and seldom needed

    with warnings.catch_warnings(action="ignore"):  # about objects, which are refused below
        records = dict(_records(read_mat(path), ""))
    scores = {name: header_score(record, place.wanted) for name, record in records.items()}
    if not any(has_choice for has_choice, _ in scores.values()):
        if records.get("regs", {}).keys() >= set(KEUNG_FIELDS):
            return keung_rows(path, records["regs"])
        # The fullest table is the one whose names are of most use in a message, or to `init`.
        scores = {name: (False, len(_vectors(record))) for name, record in records.items()}
    name = table_of_trials(path, "struct", scores, place.table)
    record = records[name]
    named = (key for wanted in place.wanted for key in record if header_score([key], [wanted])[0])
    choice = next(named, None) or next(iter(_vectors(record)), None)
    if choice is None:
        keys = [f"{name}.{key}".lstrip(".") for name, record in records.items() for key in record]
        found = ", ".join([key for key in keys if not key.startswith("__")][:30])
        # SciPy gives an object, which only MATLAB can open, the name None.
        table = " Save a MATLAB table with writetable." * any("None" in key for key in keys)
        raise InputError(
            f"{path} has no vector with a value per trial. Found: {found}.{table} {USE_PREPARE}"
        )
    return _cells(path, name, record, choice)


def _vectors(record: Record) -> list[str]:
    """The fields that are vectors of the commonest length, which is the number of trials."""
    lengths = {
        key: len(value)
        for key, value in record.items()
        if key[:2] != "__" and is_list(value) and getattr(value, "ndim", 1) == 1 and len(value) > 1
    }
    counts = Counter(lengths.values())
    usual = max(counts, key=lambda length: counts[length] * length, default=0)
    fields = [key for key, length in lengths.items() if length == usual]
    return sorted(fields, key=lambda key: is_list(record[key][0]))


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
            f"{path}: '{choice}' is a matrix, whose columns have no names. {USE_PREPARE}"
        )
    given = record[choice]
    count = len(given) if isinstance(given, list | str) else np.size(given)
    columns = {key: _column(value, count) for key, value in record.items() if key[:2] != "__"}
    if isinstance(given, str):  # a character array, such as 'LRRL'
        columns[choice] = list(given)
    usable = {key: column for key, column in columns.items() if column is not None}
    frame = pd.DataFrame(usable, index=range(1, count + 1))
    others = {key: record[key] for key in columns.keys() - usable.keys() if is_list(record[key])}
    frame.attrs[UNUSABLE] = {key: _why_unusable(value, count) for key, value in others.items()}
    return frame


def _why_unusable(value: Any, count: int) -> str:
    shape = value.shape if isinstance(value, np.ndarray) else (len(value),)
    if shape == (count, count):
        return "a square matrix, whose trials could be its rows or its columns"
    return f"of size {' x '.join(map(str, shape))}, but there are {count} trials"


def _column(value: Any, count: int) -> Any:
    """A value for each trial, or None if this is something else."""
    if isinstance(value, list):
        cells = [None if isinstance(x, np.ndarray) and not x.size else x for x in value]
        return cells if len(cells) == count else None
    if np.isscalar(value) or np.shape(value) == (count,):
        return value
    if np.ndim(value) == 2 and value.shape.count(count) == 1:
        return list(value if len(value) == count else value.T)
    return None
