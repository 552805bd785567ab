"""Opening the files before anything is known about their columns."""

from pathlib import Path

import pandas as pd

from evidence_learning.command.proposal.draft import Draft
from evidence_learning.command.proposal.names import USUAL_CHOICE_NAMES
from evidence_learning.command.proposal.table import Table
from evidence_learning.data.readers.cells import Cells
from evidence_learning.data.readers.files import data_files, file_labels
from evidence_learning.data.readers.layout import FILE_NAME
from evidence_learning.data.readers.read import read_cells
from evidence_learning.errors import InputError

# Enough to judge the columns by. Reading everything as proposed then meets what these lack.
_MOST_ROWS = 300_000


def open_files(draft: Draft) -> bool:
    """Give the draft the rows of its files, one below the other. Whether any could be read."""
    files = data_files(draft.settings["data.path"])
    frames: list[pd.DataFrame] = []
    faults = []
    for file, label in zip(files, file_labels(files), strict=True):
        try:
            frame = _frame(draft, file)
        except InputError as error:
            faults.append(str(error))
            continue
        frame = frame.loc[:, ~frame.columns.duplicated() & (frame.columns != "")]
        if FILE_NAME not in frame:
            frame = pd.concat([frame, pd.Series(label, frame.index, name=FILE_NAME)], axis=1)
        frames += [frame] * (len(frame) > 0)
        if sum(map(len, frames)) > _MOST_ROWS:
            break
    if not frames:
        draft.notes.append(faults[0] if faults else f"{files[0]} has no rows below its header.")
        return False
    draft.table = Table(Cells(pd.concat(frames, ignore_index=True), str(files[0])))
    return True


def _frame(draft: Draft, file: Path) -> pd.DataFrame:
    return read_cells(file, USUAL_CHOICE_NAMES)
