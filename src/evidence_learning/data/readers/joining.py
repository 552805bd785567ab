"""One table from the trials of all the files, leaving out those files that hold none."""

from collections.abc import Callable
from pathlib import Path
from statistics import median

import pandas as pd

from evidence_learning.data.readers.cells import UNUSABLE, Cells
from evidence_learning.data.readers.files import data_files, file_labels, refuse_copied_files
from evidence_learning.data.readers.formats import read_cells
from evidence_learning.data.readers.layout import FILE_NAME, Columns, Layout
from evidence_learning.data.readers.prepare import load_prepare
from evidence_learning.data.readers.records import numbered
from evidence_learning.data.readers.refusals import (
    USE_PREPARE,
    MissingColumnError,
    UnusableFileError,
)
from evidence_learning.data.readers.rows import filled_rows, unmatched_filters
from evidence_learning.data.readers.table import file_trials
from evidence_learning.data.recording import Recording
from evidence_learning.errors import InputError

# A file that lacks a column was abandoned if it has less than this share of the usual rows.
# A longer one holds real trials under other names, which must not go missing.
_ABANDONED_SHARE = 0.25
# Shorter files can be the same by chance.
_LEAST_COPIED_TRIALS = 20


def frame_trials(frame: pd.DataFrame, layout: Layout) -> Recording:
    """The trials of a data frame, in the order of its rows."""
    if layout.prepare:
        raise InputError("data.prepare reads files. Give a path, or leave it out for a data frame.")
    cells = _cells(numbered(frame), "The trial table", "1", layout)
    found = file_trials(cells, layout)
    _refuse_unmatched([unmatched_filters(cells, layout)])
    return _joined([found])


def joined_trials(path: str | Path, layout: Layout) -> Recording:
    """The trials of a file or a glob, in the order of the files and their rows."""
    files, table_of = data_files(path), _reader(layout)
    is_glob = files != [Path(path).expanduser()]
    found: dict[Path, Recording] = {}
    failed: dict[Path, UnusableFileError] = {}
    rows, unmatched, skipped = {}, [], 0
    for file, label in zip(files, file_labels(files), strict=True):
        source, cells = f"{file}{f' as {layout.prepare} returns it' * bool(layout.prepare)}", None
        try:
            cells = _cells(table_of(file), source, label, layout)
            rows[file] = len(cells.frame)
            if rows[file]:
                unmatched.append(unmatched_filters(cells, layout))
            found[file] = file_trials(cells, layout, one_of_many=is_glob)
        except UnusableFileError as error:
            failed[file] = error.with_traceback(None)
            skipped += filled_rows(cells) if cells else 0

    usual_rows = median([rows[file] for file in found] or [0])
    left_out = {}
    for file, failure in sorted(failed.items(), key=lambda item: -rows.get(item[0], 0)):
        is_long = rows.get(file, 0) >= _ABANDONED_SHARE * usual_rows
        if not found or (isinstance(failure, MissingColumnError) and is_long):
            raise failure
        left_out[str(file)] = failure.reason
    _refuse_unmatched(unmatched)
    if "copies" not in layout.accept:
        refuse_copied_files([f for f in found if len(found[f].trials) >= _LEAST_COPIED_TRIALS])
    table, origin = _joined(list(found.values()))
    update = {"left_out_files": left_out, "skipped_rows": origin.skipped_rows + skipped}
    return Recording(table, origin.model_copy(update=update))


def _reader(layout: Layout) -> Callable[[Path], pd.DataFrame]:
    if layout.prepare:
        return load_prepare(layout.prepare)
    choice, correct = layout.columns.choice, layout.columns.correct
    wanted = [choice] if choice else ["choice"] * (choice is None) + [correct or "choice"]
    return lambda file: read_cells(
        file, wanted, layout.table, separator=layout.separator, header_row=layout.header_row
    )


def _cells(frame: pd.DataFrame, source: str, label: str, layout: Layout) -> Cells:
    unusable = frame.attrs.get(UNUSABLE, {})
    if FILE_NAME not in frame:
        frame = pd.concat([frame, pd.Series(label, frame.index, name=FILE_NAME)], axis=1)
    return Cells(frame, source, layout.decimal, unusable=unusable)


def _refuse_unmatched(each_file: list[set[tuple[str, str, str]]]) -> None:
    """A mistyped value would leave in the very rows that were to be left out."""
    for setting, column, value in sorted(set.intersection(*each_file)):
        raise InputError(
            f"data.{setting}: no row has '{value}' in column '{column}'. Write it exactly as the "
            "data do, or remove it."
        )


def _joined(files: list[Recording]) -> Recording:
    first = files[0].origin
    for _, own in files:
        for role in (first.columns.keys() ^ own.columns.keys()) - {"rt"}:
            switch = f", or set data.columns.{role} to false" * (role in Columns.model_fields)
            raise InputError(
                f"Only one of {first.source} and {own.source} has a column for '{role}'. Give all "
                f"the files the same columns{switch}. {USE_PREPARE}"
            )
    tables = {origin.source: trials for trials, origin in files}
    table = pd.concat(tables.values(), ignore_index=True).copy()
    table.insert(0, "file", pd.Index(list(tables)).repeat([*map(len, tables.values())]))
    names = [origin.evidence_names for _, origin in files]
    update = {
        "skipped_rows": sum(origin.skipped_rows for _, origin in files),
        "evidence_names": max(names, key=len) if all(names) else [],
    }
    return Recording(table, first.model_copy(update=update))
