"""Result tables on disk."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

_FORMULA_SIGN = r"[=+\-@\t\r]"
_TEXT_COLUMNS = [
    *("participant", "note", "panel", "series", "measure", "model", "reference"),
    *("factor", "contrast", "quantity", "held_equal", "rule", "fitted"),
]


def write_csv(table: pd.DataFrame, path: str | Path, *, simulated: bool) -> None:
    """Write a result table that says whether its data are simulated.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    text = {
        name: column.replace(f"^(?={_FORMULA_SIGN})", "'", regex=True)
        for name, column in table.items()
        if not pd.api.types.is_numeric_dtype(column)
    }
    table.copy().assign(**text, simulated=simulated).to_csv(path, index=False, float_format="%.8g")


def read_csv(path: str | Path) -> pd.DataFrame:
    """Read back a table that `write_csv` wrote, with its text as it was."""
    text = dict.fromkeys(_TEXT_COLUMNS, "str")
    table = pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""])
    return table.replace(dict.fromkeys(text, f"^'(?={_FORMULA_SIGN})"), "", regex=True)


def read_table(path: str | Path, **options: Any) -> pd.DataFrame:
    """A stored Parquet table, with pandas' options."""
    table = pd.read_parquet(path, **options)
    pa.default_memory_pool().release_unused()  # reading took several times the table's size
    return table


def write_parquet(parts: Iterable[pd.DataFrame], path: str | Path, *, simulated: bool) -> None:
    """Write a result table as its parts are made, so that it is never held whole."""
    with ExitStack() as stack:
        file = None
        for part in parts:
            table = pa.Table.from_pandas(part.assign(simulated=simulated), preserve_index=False)
            file = file or stack.enter_context(_writer(path, table.schema))
            file.write_table(table)


def join_parquet(parts: list[str], path: str | Path) -> None:
    """Write tables that have the same columns as one file, holding only one of them at a time."""
    with _writer(path, pq.read_schema(parts[0]).remove_metadata()) as file:
        for part in parts:
            file.write_table(pq.read_table(part))


def save_fitted(table: pd.DataFrame, path: str | Path) -> None:
    """Write a table of fitted numbers, without its index."""
    arrow = pa.Table.from_pandas(table, preserve_index=False)
    with _writer(path, arrow.schema) as file:
        file.write_table(arrow)


def _writer(path: str | Path, schema: pa.Schema) -> pq.ParquetWriter:
    """Fitted numbers never repeat, so a dictionary of their values would add a quarter."""
    repeating = [column.name for column in schema if column.type != pa.float64()]
    return pq.ParquetWriter(path, schema, use_dictionary=repeating, compression="zstd")


def model_of(path: str) -> str:
    """The model that a table in `fits/<model>/` belongs to."""
    return Path(path).parent.name
