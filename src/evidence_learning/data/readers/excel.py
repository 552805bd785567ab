"""Excel workbooks, as cells of text."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd

from evidence_learning.data.readers.header import (
    SEARCHED_ROWS,
    Place,
    header_score,
    table_of_trials,
)
from evidence_learning.data.readers.limits import within_limit
from evidence_learning.data.readers.refusals import NoTrialsError

Sheets = dict[str, Callable[[], Iterator[Sequence[Any]]]]
"""For each sheet's title, a function that goes through its rows."""


def read_xlsx(path: Path, place: Place) -> pd.DataFrame:
    """Every cell below the header as text, indexed by its row in the sheet."""
    from openpyxl import load_workbook  # slow to import, and seldom needed

    with ZipFile(path) as archive:
        within_limit(f"{path}, unpacked", "bytes", sum(f.file_size for f in archive.infolist()))
    with (
        warnings.catch_warnings(action="ignore"),  # about styles and other parts that are not read
        closing(load_workbook(path, read_only=True, data_only=True)) as book,
    ):
        sheets: list[Any] = book.worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs store a wrong size, which would cut rows off
        rows: Sheets = {sheet.title: partial(sheet.iter_rows, values_only=True) for sheet in sheets}
        return _cells(path, rows, place)


def read_xls(path: Path, place: Place) -> pd.DataFrame:
    """The same for the format of Excel 97 to 2003."""
    import xlrd

    def value(cell: xlrd.sheet.Cell) -> object:
        # Errors and dates are stored as numbers, and must not pass for them.
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        whole = isinstance(cell.value, float) and cell.value.is_integer()
        return int(cell.value) if whole else cell.value

    def rows(sheet: xlrd.sheet.Sheet) -> Iterator[list[object]]:
        return (list(map(value, row)) for row in sheet.get_rows())

    with xlrd.open_workbook(path, logfile=io.StringIO()) as book:
        return _cells(path, {sheet.name: partial(rows, sheet) for sheet in book.sheets()}, place)


def _cells(path: Path, sheets: Sheets, place: Place) -> pd.DataFrame:
    scores = {
        title: [header_score(row, place.wanted) for row in islice(rows(), SEARCHED_ROWS)]
        for title, rows in sheets.items()
    }
    best = {title: max(own, default=(False, 0)) for title, own in scores.items()}
    title = table_of_trials(path, "sheet", best, place.table)
    rows = list(sheets[title]())
    if len(rows) < (place.header_row or 1):
        raise NoTrialsError(f"{path} is empty from row {place.header_row or 1} on.")
    header = place.header_row or scores[title].index(best[title]) + 1
    columns = dict(enumerate(zip_longest(*rows)))
    cells = pd.DataFrame(columns, range(1, len(rows) + 1), dtype=object).astype("str").fillna("")
    return cells.iloc[header:].set_axis(list(cells.loc[header]), axis=1)
