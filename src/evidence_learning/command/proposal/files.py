"""Opening the files before anything is known about their columns."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from evidence_learning.command.proposal.draft import Candidate, Draft
from evidence_learning.command.proposal.names import USUAL_CHOICE_NAMES
from evidence_learning.command.proposal.table import Table
from evidence_learning.data.readers.cells import UNUSABLE, Cells, as_text
from evidence_learning.data.readers.files import data_files, file_labels
from evidence_learning.data.readers.formats import read_cells
from evidence_learning.data.readers.header import plain_name
from evidence_learning.data.readers.layout import FILE_NAME
from evidence_learning.data.readers.prepare import load_prepare
from evidence_learning.errors import InputError

# Enough to judge the columns by. Reading everything as proposed then meets what these lack.
_MOST_ROWS = 300_000


def open_files(draft: Draft) -> bool:
    """Give the draft the rows of its files, one below the other. Whether any could be read."""
    files, prepare = data_files(draft.settings["data.path"]), draft.settings.get("data.prepare")
    table_of = load_prepare(prepare) if prepare else lambda file: _stored_table(draft, file)
    frames: list[pd.DataFrame] = []
    unusable: dict[str, str] = {}
    faults = []
    for file, label in zip(files, file_labels(files), strict=True):
        try:
            frame = table_of(file)
        except InputError as error:
            faults.append(str(error))
            continue
        unusable |= frame.attrs.get(UNUSABLE, {})
        frame = _filled(frame.loc[:, frame.columns != ""])
        if FILE_NAME not in frame:
            frame = pd.concat([frame, pd.Series(label, frame.index, name=FILE_NAME)], axis=1)
        frames += [frame] * (len(frame) > 0)
        if sum(map(len, frames)) > _MOST_ROWS:
            break
    if not frames:
        draft.notes.append(faults[0] if faults else f"{files[0]} has no rows below its header.")
        return False
    draft.table = Table(Cells(_stacked(frames), str(files[0])))
    draft.unusable = [f"{name} is {why}" for name, why in sorted(unusable.items())]
    return True


def _filled(frame: pd.DataFrame) -> pd.DataFrame:
    """Without the empty rows and repeated headers, which the reader skips too."""
    skipped = np.ones(len(frame), bool)
    for name, column in frame.items():
        skipped[skipped] = as_text(column[skipped]).isin(["", name])
    return frame[~skipped]


def _stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Names that the reader takes for the same, such as RT and rt, make one column."""
    spelling: dict[str, str] = {}
    renamed = [
        x.rename(columns=lambda name: spelling.setdefault(plain_name(name), name)) for x in frames
    ]
    return pd.concat([x.loc[:, ~x.columns.duplicated()] for x in renamed], ignore_index=True)


def _stored_table(draft: Draft, file: Path) -> pd.DataFrame:
    key = "data.table"
    try:
        return read_cells(file, USUAL_CHOICE_NAMES, draft.settings.get(key))
    except InputError as error:
        several = re.match(r"(.*) all look like trials", str(error).removeprefix(f"{file}: "))
        if not several or key in draft.settings:
            raise
    candidates = [Candidate({key: name}, name) for name in several[1].split(", ")]
    question = "Which table holds the trials? To join several, use data.prepare."
    draft.decide(key, question, candidates)
    return _stored_table(draft, file)
