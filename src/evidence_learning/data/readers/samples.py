"""A trial's samples, from numbered columns, from a list in one cell, or from a row each."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evidence_learning.data.readers.cells import Cells, as_text
from evidence_learning.data.readers.header import plain_name
from evidence_learning.data.readers.layout import Layout
from evidence_learning.data.readers.limits import within_limit

_NO_HOLES = "Only cells after a trial's last sample may be empty. Write 0 for no evidence."
# Brackets and quotes, and what Python prints around NumPy's arrays and numbers.
_WRAPPING = r"""np\.\w+\(|array\(|,\s*dtype=\w+|\bu'|[\[\](){}'"]"""
_ONE_NUMBER = r"[^\s\[\](){},;]*(?:,[0-9.]+(?:[eE][+-]?[0-9]+)?)?"


def evidence_names(cells: Cells, declared: str | list[str] | None) -> list[str]:
    """The columns that hold the evidence, in sample order."""
    if isinstance(declared, list):
        return [cells.require(name, "columns.evidence") for name in declared]
    if declared and (exact := cells.find(declared)):
        return [exact]
    before, _, after = (declared or "x").partition("*")
    stem = re.escape(plain_name(before).rstrip("_"))
    pattern = re.compile(rf"{stem}[.\[-]?(\d+)\]?_?{re.escape(plain_name(after).lstrip('_'))}")
    matches = filter(None, map(pattern.fullmatch, cells.plain_names))
    numbered = {int(match[1]): cells.require(match[0], "columns.evidence") for match in matches}
    if not numbered:
        return [cells.find(before) or cells.require(declared or "x1", "columns.evidence")]
    # An undeclared x0 may be an intercept, so only declared columns can be numbered from 0.
    first = 0 if declared and 0 in numbered else 1
    if sorted(numbered) != list(range(first, first + len(numbered))):
        cells.stop(
            "number the evidence from 1 without gaps, or list its columns in "
            f"data.columns.evidence. Found: {', '.join(numbered.values())}"
        )
    return [numbered[number] for number in sorted(numbered)]


def read_samples(cells: Cells, names: list[str], layout: Layout) -> NDArray[np.float64]:
    """[row, position], positive for right, and NaN after a row's last sample."""
    within_limit(cells.source, "samples in a trial", len(names))
    if len(names) == 1 and (lists := _lists(cells, names[0])) is not None:
        evidence = _from_lists(cells, names[0], lists, layout)
    else:
        evidence = np.column_stack([_values(cells, name, layout) for name in names])
    absent = np.isnan(evidence)
    cells.refuse(
        absent[:, 0],
        names[0],
        "Every trial needs a first sample. Leave other rows out with data.keep_rows.",
    )
    holes = absent[:, :-1] & ~absent[:, 1:]
    for position in np.flatnonzero(holes.any(0))[:1]:
        cells.refuse(holes[:, position], names[min(position, len(names) - 1)], _NO_HOLES)
    evidence = evidence[:, ~absent.all(0)]
    return 0.0 - evidence if layout.positive == "left" and not layout.codes.evidence else evidence


def _values(cells: Cells, name: str, layout: Layout) -> NDArray[np.float64]:
    if sides := layout.codes.evidence:
        return cells.coded(name, sides.meanings(-1, 1), "It is not in data.codes.evidence.")
    return cells.numbers(name, "Samples that are written as sides need data.codes.evidence.")


def _lists(cells: Cells, name: str) -> pa.Array | None:
    """The column as lists, or None if it holds single values."""
    column = cells.frame[name]
    if column.dtype == object and column.map(np.ndim).any():
        try:
            return pa.array([np.ravel(cell) for cell in column.fillna(np.nan)])
        except pa.ArrowException:
            cells.stop(f"column '{name}' mixes lists of numbers with other things.")
    text = as_text(column)
    if text.str.fullmatch(_ONE_NUMBER).all():
        return None
    cells.refuse(text.str.fullmatch(r"\([0-9.]+\)"), name, "Write a negative number with a minus.")
    text = text.str.replace(_WRAPPING, "", regex=True).str.replace(r"^\s+|[\s,;]+$", "", regex=True)
    if text.str.contains(";").any():
        separator = ";"
    elif text.str.contains(r",\s").any():
        separator = ","
        cells.refuse(
            text.str.contains(r"[0-9],[0-9]") & text.str.contains(r",\s"),
            name,
            "Its commas could mark decimals or part the samples. Write decimal points.",
        )
    else:
        separator = r"\s+" if text.str.contains(r"\s").any() else ","
    return pc.split_pattern_regex(pa.chunked_array(pa.array(text)).combine_chunks(), separator)


def _from_lists(cells: Cells, name: str, lists: pa.Array, layout: Layout) -> NDArray[np.float64]:
    lengths = pc.list_value_length(lists).to_numpy()
    within_limit(cells.source, "samples in a trial", lengths.max())
    within_limit(cells.source, "values", int(lengths.max()) * len(lengths))
    items = lists.flatten().to_pandas().set_axis(cells.frame.index.repeat(lengths))
    evidence = np.full((len(lengths), max(lengths.max(), 1)), np.nan)
    evidence[np.arange(evidence.shape[1]) < lengths[:, None]] = _values(
        replace(cells, frame=items.to_frame(name), decimal=None), name, layout
    )
    return evidence


def from_long(
    cells: Cells, rows: pd.DataFrame, evidence: NDArray[np.float64], names: dict[str, str]
) -> tuple[pd.DataFrame, NDArray[np.float64]]:
    """A row for each trial and its samples, from a row for each sample."""
    sample = names["sample"]
    if "trial" not in rows or evidence.shape[1] > 1:
        cells.stop(
            "a table with a row per sample needs a trial column and one column of evidence. Name "
            "them in data.columns."
        )
    number = cells.numbers(sample)
    cells.refuse(np.isnan(number), sample, "Give every row its sample number.")
    distinct, position = np.unique(number, return_inverse=True)
    steps = np.diff(distinct)
    if not np.allclose(steps, steps[:1], rtol=0.05):
        cells.stop(f"column '{sample}' must number each trial's samples in equal steps.")
    within_limit(cells.source, "samples in a trial", len(distinct))

    keys = [key for key in ("participant", "session", "trial") if key in rows]
    trials = rows.groupby(keys, sort=False)
    trial = trials.ngroup().to_numpy()
    cells.refuse(
        pd.Index(trial * len(distinct) + position).duplicated(),
        sample,
        "This trial has that sample twice. Remove the copy, or name the session column in "
        "data.columns.session if trial numbers restart.",
    )
    cells.refuse(
        position >= np.bincount(trial)[trial], sample, "This trial lacks an earlier sample's row."
    )
    # A trial's response may stand in all of its rows or in just one.
    table = trials.first().reset_index()
    for role in rows.columns.intersection(list(names)).difference(keys):
        differs = rows[role].notna() & (rows[role].to_numpy() != table[role].to_numpy()[trial])
        cells.refuse(differs, names[role], "Another row of this trial has another value.")
    within_limit(cells.source, "values", len(table) * len(distinct))
    wide = np.full((len(table), len(distinct)), np.nan)
    wide[trial, position] = evidence[:, 0]
    return table, wide
