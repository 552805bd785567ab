"""Which rows of a file are trials."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from evidence_learning.data.readers.cells import Cells, as_text, label_matches
from evidence_learning.data.readers.header import plain_name
from evidence_learning.data.readers.layout import FILE_NAME, Layout
from evidence_learning.data.readers.refusals import NoTrialsError
from evidence_learning.data.readers.responses import is_marked_invalid
from evidence_learning.data.readers.roles import Roles

_TOTALS = ["total", "totals", "grand total", "sum", "mean", "average"]


def selected_rows(cells: Cells, layout: Layout) -> NDArray[np.bool_]:
    """The rows that `keep_rows` and `drop_rows` let through."""
    selected = np.ones(len(cells.frame), bool)
    for setting, column, values in _filters(cells, layout):
        listed = _matches(cells, column, values, layout)
        selected &= listed if setting == "keep_rows" else ~listed
    return selected


def unmatched_filters(cells: Cells, layout: Layout) -> set[tuple[str, str, str]]:
    """The setting, column and value of each filter that should find a row, but finds none here.

    Every listed participant must exist. Of other values to drop, one in each column will do.
    """
    unmatched = set()
    for setting, column, values in _filters(cells, layout):
        needed = [values] if setting == "drop_rows" and None not in values else []
        if _is_one_of(column, [layout.columns.participant or "participant", FILE_NAME]):
            needed = [[value] for value in values if value is not None]
        unmatched |= {
            (setting, plain_name(column), str(own[0]))
            for own in needed
            if own and not _matches(cells, column, own, layout).any()
        }
    return unmatched


def _matches(cells: Cells, column: str, values: list, layout: Layout) -> NDArray[np.bool_]:
    if _holds_labels(column, layout):
        return label_matches(cells.text(column), values)
    return cells.holds(column, values)


def _filters(cells: Cells, layout: Layout) -> Iterator[tuple[str, str, list]]:
    """Each filter's setting, column and values. Its key names a column, or else a role."""
    roles = layout.columns.model_dump() | {"participant": layout.columns.participant or FILE_NAME}
    for setting in ("keep_rows", "drop_rows"):
        for key, values in getattr(layout, setting).items():
            name = key if cells.find(key) or not isinstance(roles.get(key), str) else roles[key]
            yield setting, cells.require(name, setting), values


def _holds_labels(column: str, layout: Layout) -> bool:
    participant, session = layout.columns.participant, layout.columns.session or "session"
    sessions = [session] if isinstance(session, str) else session
    return _is_one_of(column, [participant or "participant", FILE_NAME, *sessions])


def _is_one_of(column: str, names: list[str]) -> bool:
    return plain_name(column) in map(plain_name, names)


def trial_rows(cells: Cells, roles: Roles, layout: Layout) -> NDArray[np.bool_]:
    """False for instructions, aborted trials, repeated headers and a last row of totals."""
    no_stimulus = np.ones(len(cells.frame), bool)
    for name in roles.stimulus_columns:
        if no_stimulus.any():
            no_stimulus &= cells.blank(name)
    bare, other = cells.only(no_stimulus), np.zeros_like(no_stimulus)
    outcomes = [roles.response, *roles.columns_of("target")]
    unanswered = np.all([bare.blank(name) for name in outcomes], axis=0)
    other[no_stimulus] = unanswered | is_marked_invalid(bare, roles, layout)
    other |= (as_text(cells.frame[roles.response]) == roles.response).to_numpy()
    other |= _is_total(cells, roles.response)
    if other.all():
        raise NoTrialsError(f"{cells.source}: there are no trials below the header.")
    return ~other


def _is_total(cells: Cells, response: str) -> NDArray[np.bool_]:
    """A spreadsheet's last row of totals has evidence and no response, like a missed trial."""
    last = np.arange(len(cells.frame)) == len(cells.frame) - 1
    if not cells.only(last).blank(response).any():
        return np.zeros_like(last)
    return last & any(
        str(column.iloc[-1]).strip().lower().rstrip(":") in _TOTALS
        and column.eq(column.iloc[-1]).sum() == 1
        for _, column in cells.frame.items()
    )


def filled_rows(cells: Cells) -> int:
    """How many rows have any content."""
    empty = np.ones(len(cells.frame), bool)
    for name, column in cells.frame.items():
        if name != FILE_NAME and empty.any():
            empty[empty] = as_text(column[empty]) == ""
    return int((~empty).sum())
