"""CSV and TSV files, as cells of text."""

import csv
import io
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from evidence_learning.data.readers.header import SEARCHED_ROWS, header_score
from evidence_learning.data.readers.limits import within_limit
from evidence_learning.errors import InputError

_SEPARATORS = ",;\t|"


def read_delimited(path: Path, wanted: Sequence[str], table: str | None) -> pd.DataFrame:
    """Every cell below the header as text, indexed by its row in the file."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(f"{path}, row {line}: not UTF-8 text. Save it as CSV UTF-8.") from None
    if not text or text.isspace():
        raise InputError(f"{path} is empty.")
    try:
        separator, header_row, names, offset = _find_header(text, wanted)
        within_limit(path, "columns", len(names))
        cells = _below_header(path, text[offset:], separator, header_row, len(names))
    except (csv.Error, pa.ArrowInvalid) as error:
        raise InputError(f"{path} is not CSV text ({error}). Save it as CSV UTF-8.") from None
    return cells.set_axis(names, axis=1)


def _find_header(text: str, wanted: Sequence[str]) -> tuple[str, int, list[str], int]:
    """The separator, the header's row number and names, and where the text below it starts."""
    candidates = []
    for separator in _SEPARATORS:
        top = io.StringIO(text[:2_000_000])
        rows = csv.reader(top, delimiter=separator, skipinitialspace=True)
        try:
            for number, row in enumerate(islice(rows, SEARCHED_ROWS), 1):
                candidates.append((separator, number, row, top.tell()))
        except csv.Error:  # under the wrong separator, a long line is one oversized cell
            continue
    if not candidates:
        raise csv.Error("its first line is too long")
    return max(candidates, key=lambda found: header_score(found[2], wanted))


def _below_header(
    path: Path, text: str, separator: str, header_row: int, width: int
) -> pd.DataFrame:
    blank: list[int] = []
    uneven: list[arrow_csv.InvalidRow] = []

    def on_uneven(row: arrow_csv.InvalidRow) -> str:
        if row.text.replace(separator, "").strip():
            uneven.append(row)
            return "error"
        blank.append(row.number)
        return "skip"

    names = list(map(str, range(width)))
    try:
        cells = arrow_csv.read_csv(
            pa.BufferReader(f"{text}\n".encode()),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_uneven,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        if not uneven:
            raise
        # A short row may be a cut-off file, so it cannot pass as a trial with fewer samples.
        raise InputError(
            f"{path}, row {header_row + uneven[0].number}: {uneven[0].actual_columns} cells, but "
            f"the header in row {header_row} has {width}. Every row needs a cell for each column. "
            f"Remove any notes, and put quotes around a cell that holds '{separator}'."
        ) from None
    rows = np.delete(np.arange(len(cells) + len(blank)), np.array(blank, int) - 1) + header_row + 1
    if len(rows) and cells.columns[-1][-1].as_py().endswith("\n"):
        raise InputError(f"{path}, row {rows[-1]}: a quotation mark is never closed. Remove it.")
    return cells.to_pandas().set_axis(rows)
