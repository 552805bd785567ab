"""Reading a trial table from files."""

import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from evidence_learning.data.columns import MARKS, evidence_columns
from evidence_learning.data.readers.formats import read_cells
from evidence_learning.data.readers.joining import frame_trials, joined_trials
from evidence_learning.data.readers.kept import KEPT, with_kept_typed
from evidence_learning.data.readers.layout import Layout
from evidence_learning.data.readers.odd_trials import refuse_odd_trials, refuse_similar_names
from evidence_learning.data.readers.odd_values import refuse_odd_values
from evidence_learning.data.readers.order import in_order
from evidence_learning.data.readers.targets import signed_for_right, with_targets
from evidence_learning.data.recording import Recording

__all__ = ["read_cells", "read_recording", "read_trials"]

_COLUMNS = [
    *("participant", "trial", "choice", "target"),
    *("rt", "duration", "session", "valid", *MARKS, "recorded_trial"),
]


def read_trials(path: str | Path | pd.DataFrame, **layout: Any) -> pd.DataFrame:
    """The checked and ordered trial table of a file, a glob of files or a data frame.

    The options are those under `data` in a config, such as `columns` and `codes`.
    """
    trials, origin = read_recording(path, Layout.parse(layout, "data"))
    for concern in origin.concerns:
        warnings.warn(concern, stacklevel=2)
    return trials


def read_recording(path: str | Path | pd.DataFrame, declared: Layout) -> Recording:
    """The same table, with what was read and skipped."""
    is_frame = isinstance(path, pd.DataFrame)
    recording = frame_trials(path, declared) if is_frame else joined_trials(path, declared)
    recording = with_kept_typed(recording, declared.decimal)
    refuse_similar_names(recording, declared)
    refuse_odd_values(recording, declared)
    recording = with_targets(signed_for_right(recording, declared), declared)
    table, origin = recording = in_order(recording, declared)
    refuse_odd_trials(recording, declared)
    kept = {name: name.removeprefix(KEPT) for name in table if name.startswith(KEPT)}
    columns = [*filter(table.__contains__, _COLUMNS), *kept, *evidence_columns(table)]
    return Recording(table[columns].rename(columns=kept), origin)
