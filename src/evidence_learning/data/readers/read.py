"""Reading a trial table from files."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from evidence_learning.data.readers.cells import Cells
from evidence_learning.data.readers.delimited import read_delimited
from evidence_learning.data.readers.excel import read_excel
from evidence_learning.data.readers.files import data_files, file_labels
from evidence_learning.data.readers.kept import with_kept_typed
from evidence_learning.data.readers.layout import FILE_NAME, Layout
from evidence_learning.data.readers.limits import within_limit
from evidence_learning.data.readers.matlab import read_matlab
from evidence_learning.data.readers.order import in_order
from evidence_learning.data.readers.table import file_trials
from evidence_learning.data.recording import Recording
from evidence_learning.errors import InputError


def _read_parquet(path: Path, wanted: Sequence[str], table: str | None) -> pd.DataFrame:
    with pq.ParquetFile(path) as file:
        within_limit(path, "rows", file.metadata.num_rows)
        within_limit(path, "values", file.metadata.num_rows * file.metadata.num_columns)
        return _numbered(file.read().to_pandas())


_READERS: dict[str, tuple[str, Callable[[Path, Sequence[str], str | None], pd.DataFrame]]] = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], ("CSV", read_delimited)),
    **dict.fromkeys([".xlsx", ".xlsm"], ("Excel", read_excel)),
    **dict.fromkeys([".parquet", ".pq"], ("Parquet", _read_parquet)),
    ".mat": ("MATLAB", read_matlab),
}


def read_trials(path: str | Path | pd.DataFrame, **layout: Any) -> pd.DataFrame:
    """The checked and ordered trial table of a file, a glob of files or a data frame.

    The options are those under `data` in a config, such as `columns` and `codes`.
    """
    return read_recording(path, Layout.parse(layout, "data")).trials


def read_recording(path: str | Path | pd.DataFrame, declared: Layout) -> Recording:
    """The same table, with what was read and skipped."""
    if isinstance(path, pd.DataFrame):
        cells = Cells(_numbered(path), "The trial table", declared.decimal)
        return with_kept_typed(in_order([file_trials(cells, declared)]), declared.decimal)
    files, tables = data_files(path), []
    is_glob = files != [Path(path).expanduser()]
    for file, label in zip(files, file_labels(files), strict=True):
        frame = read_cells(file, [declared.columns.choice or "choice"], declared.table)
        if FILE_NAME not in frame:
            frame = pd.concat([frame, pd.Series(label, frame.index, name=FILE_NAME)], axis=1)
        cells = Cells(frame, str(file), declared.decimal)
        tables.append(file_trials(cells, declared, one_of_many=is_glob))
    return with_kept_typed(in_order(tables), declared.decimal)


def read_cells(
    path: Path,
    wanted: Sequence[str],
    table: str | None = None,
    *,
    separator: str | None = None,
    header_row: int | None = None,
) -> pd.DataFrame:
    """A file's table as it stands. `wanted` are names that its choice column may have."""
    if path.suffix.lower() not in _READERS:
        raise InputError(f"{path}: only {', '.join(_READERS)} files can be read. Save it as one.")
    if not path.stat().st_size:
        raise InputError(f"{path} is empty.")
    kind, reader = _READERS[path.suffix.lower()]
    try:
        return reader(path, wanted, table).rename(columns=str.strip)
    except InputError:
        raise
    except Exception as error:  # the parsers raise many kinds of error on a damaged file
        raise InputError(f"{path} is not a readable {kind} file ({error}).") from error


def _numbered(frame: pd.DataFrame) -> pd.DataFrame:
    """Rows numbered from 1, with a named index turned into columns."""
    levels = [name for name in frame.index.names if name and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    return frame.set_axis(range(1, len(frame) + 1)).rename(columns=str)
