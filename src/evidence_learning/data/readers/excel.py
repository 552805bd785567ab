"""Excel workbooks, as cells of text."""

import warnings
from collections.abc import Sequence
from contextlib import closing
from itertools import zip_longest
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd

from evidence_learning.data.readers.header import SEARCHED_ROWS, header_score
from evidence_learning.data.readers.limits import within_limit
from evidence_learning.errors import InputError, suggest


def read_excel(path: Path, wanted: Sequence[str], table: str | None) -> pd.DataFrame:
    """Every cell below the header as text, indexed by its row in the sheet."""
    from openpyxl import load_workbook  # slow to import, and seldom needed

    with ZipFile(path) as archive:
        within_limit(f"{path}, unpacked", "bytes", sum(f.file_size for f in archive.infolist()))
    with (
        warnings.catch_warnings(action="ignore"),  # about styles and other parts that are not read
        closing(load_workbook(path, read_only=True, data_only=True)) as book,
    ):
        sheets: dict[str, Any] = {sheet.title: sheet for sheet in book.worksheets}
        for sheet in sheets.values():
            sheet.reset_dimensions()  # some programs store a wrong size, which would cut rows off
        if table is not None and table not in sheets:
            raise InputError(f"{path} has no sheet '{table}'. {suggest(table, sheets)}")
        sheet = sheets[table or _sheet_of_trials(path, sheets, wanted)]
        rows = list(sheet.iter_rows(values_only=True))
    if not rows:
        raise InputError(f"{path} is empty.")
    header = max(range(len(rows))[:SEARCHED_ROWS], key=lambda n: header_score(rows[n], wanted))
    columns = dict(enumerate(zip_longest(*rows)))
    cells = pd.DataFrame(columns, range(1, len(rows) + 1), dtype=object).astype("str").fillna("")
    return cells.iloc[header + 1 :].set_axis(list(cells.iloc[header]), axis=1)


def _sheet_of_trials(path: Path, sheets: dict[str, Any], wanted: Sequence[str]) -> str:
    scores = {}
    for title, sheet in sheets.items():
        top = sheet.iter_rows(max_row=SEARCHED_ROWS, values_only=True)
        scores[title] = max((header_score(row, wanted) for row in top), default=(False, 0))
    # A table of trials has at least a choice and evidence beside it.
    tables = [title for title, score in scores.items() if score >= (True, 2)]
    if len(tables) > 1:
        raise InputError(
            f"{path}: the sheets {', '.join(tables)} all look like trials. Name one in data.table, "
            "or save each participant's sheet as a file of its own and give a glob."
        )
    return max(scores, key=lambda title: scores[title])
