"""A file's columns as they stand, with the plain facts by which each is judged."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from evidence_learning.command.proposal.names import NO_RESPONSE, Named, named
from evidence_learning.data.readers.cells import Cells, is_list
from evidence_learning.data.readers.layout import FILE_NAME
from evidence_learning.errors import InputError

MOST_LEVELS = 30
"""A column with more values than this holds amounts or labels, not categories."""

# A few cells such as "timeout" do not keep a column from being one of numbers.
_LEAST_NUMERIC = 0.7
_SHORTEST_STRETCH = 5


class Column:
    """One column, in the rows that may be trials."""

    def __init__(self, cells: Cells, name: str) -> None:
        self.cells, self.name = cells, name

    def named(self, role: str) -> Named:
        """How strongly its name points to a role."""
        return named(self.name, role)

    @cached_property
    def filled(self) -> NDArray[np.bool_]:
        """Whether each cell has a value."""
        return ~self.cells.blank(self.name)

    @cached_property
    def text(self) -> pd.Series:
        """Each cell as it is written, and nothing for an empty one."""
        return self.cells.text(self.name).where(self.filled, "")

    @cached_property
    def codes(self) -> pd.Series:
        """Each cell as the reader compares it with a code."""
        return self.cells.codes(self.name).where(self.filled, "")

    @cached_property
    def counts(self) -> pd.Series:
        """How often each code occurs, the commonest first."""
        return self.codes[self.filled].value_counts()

    @cached_property
    def is_categorical(self) -> bool:
        """Whether it has a few values, and more than one."""
        first = self.cells.frame[self.name].head(1000).astype("str")  # spares coding every number
        return first.nunique() <= 3 * MOST_LEVELS and 1 < self.codes.nunique() <= MOST_LEVELS

    @cached_property
    def pair(self) -> list[str] | None:
        """The two commonest codes that could be sides, in the order of the alphabet."""
        codes = [code for code in self.counts.index if not NO_RESPONSE.fullmatch(code)]
        return sorted(codes[:2]) if len(codes) > 1 else None

    @cached_property
    def is_two_sided(self) -> bool:
        """Whether it has two codes, and at most a rarer third for ties or misses."""
        if not (self.is_categorical and self.pair and len(self.counts) <= 3):
            return False
        return bool(self.counts[self.pair].sum() > 0.7 * self.counts.sum())

    def sides(self, left: str, right: str) -> NDArray[np.float64]:
        """0 for the one code, 1 for the other and NaN for the rest."""
        return self.codes.map({left: 0.0, right: 1.0}).to_numpy(float)

    def written(self, code: str) -> str:
        """A code as the file spells it."""
        return str(self.text[self.codes == code].iloc[0])

    @cached_property
    def numbers(self) -> NDArray[np.float64] | None:
        """Its numbers, if that is what it holds."""
        stored = self.cells.frame[self.name]
        if not self.filled.any() or (stored.dtype == object and stored.map(is_list).any()):
            return None
        with suppress(InputError):
            return self.cells.numbers(self.name)
        numbers = pd.to_numeric(self.codes, errors="coerce").to_numpy(float)
        readable = np.isfinite(numbers)
        enough = readable.sum() >= _LEAST_NUMERIC * self.filled.sum()
        return np.where(readable, numbers, np.nan) if enough else None

    @cached_property
    def stretches(self) -> NDArray[np.int64]:
        """For each row, the number of the stretch of equal cells that it lies in."""
        return (self.text != self.text.shift()).cumsum().to_numpy()

    @property
    def hangs_together(self) -> bool:
        """Whether its values come in long stretches, as those of a participant or a block do."""
        return bool(self.stretches[-1] <= max(1, len(self.text) / _SHORTEST_STRETCH))

    def repeats(self, other: Self) -> bool:
        """Whether the two say the same in other codes."""
        pairs = pd.DataFrame({"own": self.codes, "other": other.codes}).drop_duplicates()
        return len(pairs) == pairs["own"].nunique() == pairs["other"].nunique()


class Table:
    """The rows of all the files that may still be trials."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self._columns = {name: Column(cells, name) for name in cells.frame.columns}

    def __len__(self) -> int:
        return len(self.cells.frame)

    def __getitem__(self, name: str) -> Column:
        return self._columns[name]

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __iter__(self) -> Iterator[Column]:
        """The files' own columns."""
        return (column for name, column in self._columns.items() if name != FILE_NAME)

    def only(self, rows: ArrayLike) -> "Table":
        """The table of some rows."""
        return self if np.all(rows) else Table(self.cells.only(rows))

    def named(self, role: str, at_least: Named = Named.LOOSELY) -> list[Column]:
        """The columns whose names point to a role, the clearest first."""
        found = [column for column in self if column.named(role) >= at_least]
        return sorted(found, key=lambda column: -column.named(role))

    def groups(self, names: list[str]) -> NDArray[np.int64]:
        """For each row, the number of its combination of values in these columns."""
        labels = pd.DataFrame({name: self[name].text for name in names})
        return labels.groupby(list(labels), sort=False).ngroup().to_numpy()


def distinct(columns: list[Column]) -> list[Column]:
    """The columns, without those that repeat an earlier one."""
    kept: list[Column] = []
    for column in columns:
        if not any(column.repeats(earlier) for earlier in kept):
            kept.append(column)
    return kept


def listed(values: object, most: int = 6) -> str:
    """A few values, for a message."""
    shown = [str(value)[:40] or "empty" for value in values]  # type: ignore[attr-defined]
    return ", ".join(shown[:most]) + ", ..." * (len(shown) > most)
