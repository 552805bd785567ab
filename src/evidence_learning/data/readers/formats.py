"""Which reader opens which file. A file's ending decides."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from evidence_learning.data.readers.cells import without_repeated_columns
from evidence_learning.data.readers.delimited import read_delimited
from evidence_learning.data.readers.excel import read_xls, read_xlsx
from evidence_learning.data.readers.header import Place
from evidence_learning.data.readers.matlab import read_matlab
from evidence_learning.data.readers.records import read_json, read_json_lines, read_parquet, read_r
from evidence_learning.data.readers.refusals import USE_PREPARE, NoTrialsError
from evidence_learning.errors import InputError

Readers = dict[str, tuple[str, Callable[[Path, Place], pd.DataFrame]]]

_TEXT: Readers = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".dat"], ("CSV", read_delimited)),
    ".json": ("JSON", read_json),
    **dict.fromkeys([".jsonl", ".ndjson"], ("JSON", read_json_lines)),
}
_BINARY: Readers = {
    **dict.fromkeys([".xlsx", ".xlsm"], ("Excel", read_xlsx)),
    ".xls": ("Excel", read_xls),
    **dict.fromkeys([".parquet", ".pq"], ("Parquet", read_parquet)),
    ".mat": ("MATLAB", read_matlab),
    **dict.fromkeys([".rds", ".rda", ".rdata"], ("R", read_r)),
}


def read_cells(
    path: Path,
    wanted: Sequence[str],
    table: str | None = None,
    *,
    separator: str | None = None,
    header_row: int | None = None,
) -> pd.DataFrame:
    """A file's table as it stands. `wanted` are names that its choice column may have."""
    packed = path.suffix.lower() == ".gz"
    ending = (Path(path.stem) if packed else path).suffix.lower()
    readers = _TEXT if packed else _TEXT | _BINARY
    if ending not in readers:
        raise InputError(
            f"{path}: only {', '.join(_TEXT | _BINARY)} files can be read, and text files packed "
            f"as in .csv.gz. {USE_PREPARE}"
        )
    if not path.stat().st_size:
        raise NoTrialsError(f"{path} is empty.")
    kind, reader = readers[ending]
    try:
        frame = reader(path, Place(wanted, table, separator, header_row))
        return without_repeated_columns(frame.rename(columns=str.strip))
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the parsers raise many kinds of error on a damaged file
        raise InputError(
            f"{path} is not a readable {kind} file ({error}). {USE_PREPARE}"
        ) from error
