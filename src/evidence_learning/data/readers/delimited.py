"""Text files with a row on each line, as cells of text."""

import csv
import io
import re
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from evidence_learning.data.readers.header import SEARCHED_ROWS, Place, header_score
from evidence_learning.data.readers.limits import within_limit
from evidence_learning.data.readers.refusals import USE_PREPARE, NoTrialsError
from evidence_learning.data.readers.text import file_text
from evidence_learning.errors import InputError

_SEPARATORS = ",;\t| "


class _Header(NamedTuple):
    separator: str
    row: int
    names: list[str]
    end: int
    """Where the text below it starts."""


def read_delimited(path: Path, place: Place) -> pd.DataFrame:
    """Every cell below the header as text, indexed by its row in the file."""
    text = file_text(path)
    separator, row, names, end = _find_header(path, text, place)
    within_limit(path, "columns", len(names))
    below = text[end:]
    if separator == " ":
        names, below = list(filter(None, names)), _singly_spaced(below)
    if _has_row_names(below, separator, len(names)):
        names = ["", *names]
    return _below_header(path, below, separator, row, len(names)).set_axis(names, axis=1)


def _find_header(path: Path, text: str, place: Place) -> _Header:
    """The row and the separator that set the choice column's name apart, unless declared."""
    candidates = []
    for separator in place.separator or _SEPARATORS:
        top = io.StringIO(text[:2_000_000])
        rows = csv.reader(top, delimiter=separator, skipinitialspace=True)
        try:
            for number, row in enumerate(islice(rows, place.header_row or SEARCHED_ROWS), 1):
                if place.header_row in (None, number):
                    candidates.append(_Header(separator, number, row, top.tell()))
        except csv.Error:  # under the wrong separator, a long line is one oversized cell
            continue
    if not candidates and place.header_row:
        raise NoTrialsError(f"{path} is empty from row {place.header_row} on.")
    if not candidates:
        raise csv.Error("its first line is too long")
    # Titles have spaces too, so spaces part the cells only of a row that is as wide as most are.
    widths = [len(own.names) for own in candidates if own.separator == " " and own.names]
    usual = mode(widths or [0])

    def score(own: _Header) -> tuple[bool, bool, int]:
        has_choice, names = header_score(own.names, place.wanted)
        if own.separator == " ":
            fits = usual > 1 and abs(len(own.names) - usual) <= 1
            return has_choice and fits, False, names * fits
        return has_choice, names > 1, names

    return max(candidates, key=score)


def _singly_spaced(text: str) -> str:
    """Columns that are lined up with spaces, as columns parted by one."""
    text = re.sub(r'("[^"]*")|[ \t]+', lambda found: found[1] or " ", text)
    return re.sub(r"(?m)^ | $", "", text)


def _has_row_names(text: str, separator: str, width: int) -> bool:
    """R's `write.table` starts each row with its number in quotes, which the header leaves out."""
    if not re.match(r'"\d+"', text):
        return False
    rows = list(islice(csv.reader(io.StringIO(text[:2_000_000]), delimiter=separator), 2))
    distinct = len({row[0] for row in rows if row}) == len(rows)
    return distinct and len(rows[0]) == width + 1 and rows[0][-1] != ""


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
            f"Remove any notes, and put quotes around a cell that holds '{separator}', or set "
            f"data.header_row and data.separator. {USE_PREPARE}"
        ) from None
    rows = np.delete(np.arange(len(cells) + len(blank)), np.array(blank, int) - 1) + header_row + 1
    if len(rows) and cells.columns[-1][-1].as_py().endswith("\n"):
        raise InputError(f"{path}, row {rows[-1]}: a quotation mark is never closed. Remove it.")
    # The line break that was added above makes an empty last row, which would only cost time.
    count = len(rows) - (len(rows) > 0 and not any(own[-1].as_py() for own in cells.columns))
    return cells[:count].to_pandas().set_axis(rows[:count])
