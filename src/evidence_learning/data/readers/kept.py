"""Further columns of a file that come through into the trial table, such as a group or an age."""

import re

import pandas as pd

from evidence_learning.data.columns import RESERVED, sample_names
from evidence_learning.data.readers.cells import Cells
from evidence_learning.data.readers.layout import BLANKS
from evidence_learning.data.readers.roles import Roles
from evidence_learning.data.recording import Recording

KEPT = "kept:"
"""Stands before a kept column's name during reading, so that it cannot be taken for a role."""

_NUMBER = r"[+\-−]?(?:[0-9]{1,3}(?:[.,][0-9]{3})+|[0-9]*)[.,]?[0-9]+\.?(?:[eE][+-]?[0-9]+)?"  # noqa: RUF001 (a typeset minus)


def kept_columns(cells: Cells, wanted: list[str], roles: Roles) -> dict[str, str]:
    """The file's column for each wanted name that the trial table does not have anyway."""
    samples = roles.columns_of("evidence")
    own = roles.described() | dict(zip(sample_names(len(samples)), samples, strict=True))
    kept = {}
    for name in wanted:
        column = cells.require(name, "keep_columns or in the design")
        if name not in {*RESERVED, "row"} and not re.fullmatch(r"x\d+", name):
            kept[KEPT + name] = column
        elif own.get(name) != column:
            cells.stop(
                f"column '{name}' cannot be kept, because the trial table uses that name for "
                "something else. Rename it in the file, or in a data.prepare function."
            )
    return kept


def kept_text(cells: Cells, column: str) -> pd.Series:
    """The column as text. `none` stays, because it can be a level, such as that of a drug."""
    text = cells.text(column)
    return text.mask(text.str.lower().isin(set(BLANKS) - {"none"}) | cells.is_missing(column))


def with_kept_typed(recording: Recording, decimal: str | None) -> Recording:
    """Each kept column as numbers, if it has only numbers in every file."""
    table, origin = recording
    kept = {name: name.removeprefix(KEPT) for name in table if name.startswith(KEPT)}
    texts = table[list(kept)].rename(columns=kept)
    cells, typed = Cells(texts, f"The trial table of {origin.source}", decimal), {}
    for marked, name in kept.items():
        filled = texts[name][~cells.blank(name)]
        padded = filled.str.match(r"0[0-9]").any()  # 007 is a label
        if len(filled) and filled.str.fullmatch(_NUMBER).all() and not padded:
            numbers = cells.numbers(name)
            whole = ((numbers % 1 == 0) & (abs(numbers) < 2**53)).all()
            typed[marked] = numbers.astype(int) if whole else numbers
    return Recording(table.assign(**typed), origin)
