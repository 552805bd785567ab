"""Cells that hold a list, as a program stored or printed it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evidence_learning.data.readers.cells import Cells, as_text, is_list
from evidence_learning.data.readers.refusals import USE_PREPARE

# Brackets and quotes, and what Python prints around NumPy's arrays and numbers.
_WRAPPING = r"""np\.\w+\(|array\(|,\s*dtype=\w+|\bu'|[\[\](){}'"]"""
_ONE_NUMBER = r"[^\s\[\](){},;]*(?:,[0-9.]+(?:[eE][+-]?[0-9]+)?)?"
_NESTED = f"A list of lists is not read. {USE_PREPARE}"


def list_items(cells: Cells, name: str) -> tuple[Cells, NDArray[np.int64]] | None:
    """A cell for each item, and the length of each row's list. None if the column has no list."""
    column = cells.frame[name]
    if column.dtype == object and column.map(is_list).any():
        lists = [list(cell) if is_list(cell) else [cell] for cell in column]
        cells.refuse([any(map(is_list, own[:1])) for own in lists], name, _NESTED)
        items = pd.Series([item for own in lists for item in own])
        lengths = np.array(list(map(len, lists)))
    elif (text := as_text(column)).str.fullmatch(_ONE_NUMBER).all():
        return None
    else:
        split = _split(cells, name, text)
        items, lengths = split.flatten().to_pandas(), pc.list_value_length(split).to_numpy()
    frame = items.set_axis(cells.frame.index.repeat(lengths)).to_frame(name)
    return replace(cells, frame=frame, decimal=None), lengths


def _split(cells: Cells, name: str, text: pd.Series) -> pa.Array:
    cells.refuse(text.str.fullmatch(r"\([0-9.]+\)"), name, "Write a negative number with a minus.")
    cells.refuse(text.str.contains(r"\][\s,;]*\["), name, _NESTED)
    text = text.str.replace(_WRAPPING, "", regex=True).str.replace(r"^\s+|[\s,;]+$", "", regex=True)
    if text.str.contains(";").any():
        separator = ";"
    elif text.str.contains(r",\s").any():
        separator = ","
        cells.refuse(
            text.str.contains(r"[0-9],[0-9]") & text.str.contains(r",\s"),
            name,
            f"Its commas could mark decimals or part the samples. Write points. {USE_PREPARE}",
        )
    else:
        separator = r"\s+" if text.str.contains(r"\s").any() else ","
    return pc.split_pattern_regex(pa.chunked_array(pa.array(text)).combine_chunks(), separator)
