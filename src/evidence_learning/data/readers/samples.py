"""A trial's samples, from numbered columns, from a list in one cell, or from a row each."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.data.readers.cells import Cells
from evidence_learning.data.readers.header import plain_name
from evidence_learning.data.readers.layout import Layout
from evidence_learning.data.readers.limits import within_limit
from evidence_learning.data.readers.lists import list_items
from evidence_learning.data.readers.refusals import USE_PREPARE


def evidence_names(
    cells: Cells, declared: str | list[str] | None, role: str = "evidence"
) -> list[str]:
    """The columns that hold the evidence, or one side's part of it, in sample order."""
    if isinstance(declared, list):
        return [cells.require(name, f"columns.{role}") for name in declared]
    if declared and (exact := cells.find(declared)):
        return [exact]
    before, _, after = (declared or "x").partition("*")
    stem = re.escape(plain_name(before).rstrip("_"))
    pattern = re.compile(rf"{stem}[.\[-]?(\d+)\]?_?{re.escape(plain_name(after).lstrip('_'))}")
    matches = filter(None, map(pattern.fullmatch, cells.plain_names))
    numbered = {int(match[1]): cells.require(match[0], f"columns.{role}") for match in matches}
    if not numbered:
        return [cells.find(before) or cells.require(declared or "x1", f"columns.{role}")]
    # An undeclared x0 may be an intercept, so only declared columns can be numbered from 0.
    first = 0 if declared and 0 in numbered else 1
    if sorted(numbered) != list(range(first, first + len(numbered))):
        cells.stop(
            "number the evidence from 1 without gaps, or list its columns in "
            f"data.columns.{role}. Found: {', '.join(numbered.values())}. {USE_PREPARE}"
        )
    return [numbered[number] for number in sorted(numbered)]


def read_samples(cells: Cells, names: list[str], layout: Layout) -> NDArray[np.float64]:
    """[row, position], with the file's own sign, and NaN after a row's last sample."""
    within_limit(cells.source, "samples in a trial", len(names))
    if len(names) == 1 and (listed := list_items(cells, names[0])):
        items, lengths = listed
        within_limit(cells.source, "samples in a trial", lengths.max())
        within_limit(cells.source, "values", int(lengths.max()) * len(lengths))
        evidence = np.full((len(lengths), max(lengths.max(), 1)), np.nan)
        evidence[np.arange(evidence.shape[1]) < lengths[:, None]] = _values(items, names[0], layout)
    else:
        evidence = np.column_stack([_values(cells, name, layout) for name in names])
    return without_holes(cells, evidence, names)


def without_holes(cells: Cells, evidence: NDArray, names: list[str]) -> NDArray[np.float64]:
    """The positions that any trial has. A trial must have every sample up to its last."""
    absent = np.isnan(evidence)
    cells.refuse(
        absent[:, 0],
        names[0],
        "Every trial needs a first sample. Leave other rows out with data.drop_rows. If each side "
        f"has a column, name them in data.columns.left and right. {USE_PREPARE}",
    )
    holes = absent[:, :-1] & ~absent[:, 1:]
    for position in np.flatnonzero(holes.any(0))[:1]:
        cells.refuse(
            holes[:, position],
            names[min(position, len(names) - 1)],
            "Only cells after a trial's last sample may be empty or missing. Write 0 for no "
            f"evidence, or leave the row out with data.drop_rows. {USE_PREPARE}",
        )
    return evidence[:, ~absent.all(0)]


def _values(cells: Cells, name: str, layout: Layout) -> NDArray[np.float64]:
    if sides := layout.codes.evidence:
        problem = f"It is not in data.codes.evidence. {USE_PREPARE}"
        return cells.coded(name, sides.meanings(-1, 1), problem)
    return cells.numbers(name, "Samples that are written as sides need data.codes.evidence.")


def from_long(
    cells: Cells, rows: pd.DataFrame, evidence: NDArray[np.float64], names: dict[str, str]
) -> tuple[pd.DataFrame, NDArray[np.float64]]:
    """A row for each trial and its samples, from a row for each sample."""
    sample = names["sample"]
    if "trial" not in rows or evidence.shape[1] > 1:
        cells.stop(
            "a table with a row per sample needs a trial column and one column of evidence. Name "
            f"them in data.columns. {USE_PREPARE}"
        )
    number = cells.numbers(sample)
    cells.refuse(np.isnan(number), sample, "Give every row its sample number.")
    distinct, position = np.unique(number, return_inverse=True)
    steps = np.diff(distinct)
    if not np.allclose(steps, steps[:1], rtol=0.05):
        cells.stop(
            f"column '{sample}' must number each trial's samples in equal steps. {USE_PREPARE}"
        )
    within_limit(cells.source, "samples in a trial", len(distinct))

    keys = [key for key in ("participant", "session", "trial") if key in rows]
    trials = rows.groupby(keys, sort=False)
    trial = trials.ngroup().to_numpy()
    cells.refuse(
        pd.Index(trial * len(distinct) + position).duplicated(),
        sample,
        "This trial has that sample twice. Remove the copy, or name the session column in "
        f"data.columns.session if trial numbers restart. {USE_PREPARE}",
    )
    cells.refuse(
        position >= np.bincount(trial)[trial],
        sample,
        f"This trial lacks an earlier sample's row. {USE_PREPARE}",
    )
    # A trial's response may stand in all of its rows or in just one.
    table = trials.first().reset_index()
    for role in rows.columns.intersection(list(names)).difference(keys):
        differs = rows[role].notna() & (rows[role].to_numpy() != table[role].to_numpy()[trial])
        cells.refuse(
            differs, names[role], f"Another row of this trial has another value. {USE_PREPARE}"
        )
    within_limit(cells.source, "values", len(table) * len(distinct))
    wide = np.full((len(table), len(distinct)), np.nan)
    wide[trial, position] = evidence[:, 0]
    return table, wide
