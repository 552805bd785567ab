"""A file's cells, read as labels, codes or numbers. A bad cell is refused by row and column."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NoReturn, Self
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from evidence_learning.data.readers.header import plain_name
from evidence_learning.data.readers.layout import BLANKS, plain_code
from evidence_learning.data.readers.refusals import USE_PREPARE, MissingColumnError
from evidence_learning.errors import InputError, suggest

UNUSABLE = "unusable"
"""The key in a frame's `attrs` under which a format's reader leaves `Cells.unusable`."""

_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?"
_GROUPED = r"[+-]?[1-9][0-9]{{0,2}}(?:[{0}][0-9]{{3}})+"


def as_text(column: pd.Series) -> pd.Series:
    """Cells as trimmed text. A stored number loses its `.0`."""
    if column.dtype.kind not in "fib":
        return _spelled(column)
    kind, texts = _kinds(column)
    return texts.take(kind).set_axis(column.index).rename(column.name)


def _kinds(column: pd.Series) -> tuple[NDArray, pd.Series]:
    """Each cell's place among the different texts, and these. Spelling every number is slow."""
    if column.dtype.kind not in "fib":
        kind, texts = pd.factorize(_spelled(column))
        return kind, pd.Series(texts)
    plain = column if column.dtype.kind == "b" else column + 0  # which turns -0 into 0
    kind, numbers = pd.factorize(plain, use_na_sentinel=False)
    return kind, _spelled(pd.Series(numbers))


def _spelled(column: pd.Series) -> pd.Series:
    text = column.astype("str").fillna("").str.strip()
    return text if column.dtype == "str" else text.str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)


def plain_label(text: str) -> str:
    """One spelling of accents and spaces."""
    return " ".join(normalize("NFC", text).replace("\0", "").split())


def label_matches(labels: pd.Series, values: Sequence[object]) -> NDArray[np.bool_]:
    """Whether each label is listed. `P1` is not `p1`, and `007` is not `7` unless 7 is a number."""
    matches = np.zeros(len(labels), bool)
    for value in values:
        same = labels == ("" if value is None else plain_label(str(value)))
        if isinstance(value, int | float) and not same.any():
            same = labels.isin([x for x in labels.unique() if plain_code(x) == plain_code(value)])
        matches |= same.to_numpy()
    return matches


def is_list(cell: object) -> bool:
    """Whether a stored cell holds several values."""
    return isinstance(cell, list | tuple) or (isinstance(cell, np.ndarray) and cell.ndim > 0)


def without_repeated_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """The table without any column that repeats another's name and all of its cells."""
    firsts: dict[str, int] = {}
    places = [
        place
        for place, name in enumerate(frame.columns)
        if (first := firsts.setdefault(plain_name(name), place)) == place
        or not frame.iloc[:, first].equals(frame.iloc[:, place])
    ]
    return frame if len(places) == frame.shape[1] else frame.iloc[:, places]


@dataclass(frozen=True)
class Cells:
    """The index of `frame` holds the row numbers that messages cite."""

    frame: pd.DataFrame
    source: str
    decimal: str | None = None
    missing: Mapping[str, Sequence[object]] = field(default_factory=dict)
    """For some columns, further values that count as an empty cell."""
    unusable: Mapping[str, str] = field(default_factory=dict)
    """What else the file has that could not become a column, each with the reason."""

    def stop(self, problem: str) -> NoReturn:
        """Refuse the whole file."""
        raise InputError(f"{self.source}: {problem}")

    def refuse(self, bad: ArrayLike, column: str, problem: str) -> None:
        """Stop at the first bad cell of a column, if there is one."""
        places = np.flatnonzero(bad)
        if len(places):
            value = as_text(self.frame[column].iloc[places[:1]]).item()
            found = f"'{value[:80]}'" if value else "an empty cell"
            more = f" ({len(places):,} in all)" if len(places) > 1 else ""
            raise InputError(
                f"{self.source}, row {self.frame.index[places[0]]}, column '{column}': "
                f"found {found}{more}. {problem}"
            )

    def only(self, rows: ArrayLike) -> Self:
        """The cells of some rows."""
        return self if np.all(rows) else replace(self, frame=self.frame[np.asarray(rows)])

    @cached_property
    def plain_names(self) -> list[str]:
        """Each column's name, as `plain_name` spells it."""
        return [plain_name(name) for name in self.frame.columns]

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, name in enumerate(self.plain_names):
            places.setdefault(name, []).append(place)
        return places

    def find(self, name: str) -> str | None:
        """The column of this name, however it is typed."""
        places = self._places.get(plain_name(name), [])
        if len(places) > 1:
            self.stop(f"two columns are named '{name}' and differ. Rename one. {USE_PREPARE}")
        return self.frame.columns[places[0]] if places else None

    def require(self, name: str, setting: str) -> str:
        """The same, for a column that must exist."""
        if found := self.find(name):
            return found
        known = [column for column in self.frame.columns if column][:200]
        for other, reason in self.unusable.items():
            if plain_name(other) in (plain_name(name), plain_name(name).removesuffix("1")):
                self.stop(f"'{other}' is {reason}. {USE_PREPARE}")
        raise MissingColumnError(
            f"{self.source}: there is no column '{name}'. Name yours in data.{setting}. "
            f"{suggest(name, known)} {USE_PREPARE}",
            f"it is very short, and has no column '{name}'",
        )

    def blank(self, column: str) -> NDArray[np.bool_]:
        """Whether each cell is empty, or says that it is."""
        cells = self.frame[column]
        if cells.dtype == object:
            cells = cells.map(lambda cell: "list" if is_list(cell) and len(cell) else cell)
        if pd.api.types.is_numeric_dtype(cells):
            return cells.isna().to_numpy() | self.is_missing(column)
        empty = as_text(cells).str.lower().isin([*BLANKS, "[]"]).to_numpy()
        return empty | self.is_missing(column)

    def is_missing(self, column: str) -> NDArray[np.bool_]:
        """Whether each cell has one of the values that the layout declares to mean "none"."""
        return self._listed(column, self.missing.get(column, []))

    def holds(self, column: str, values: Sequence[object]) -> NDArray[np.bool_]:
        """Whether each cell has one of these codes. `None` stands for an empty cell."""
        listed = self._listed(column, values)
        return listed | self.blank(column) if None in values else listed

    def _listed(self, column: str, values: Sequence[object]) -> NDArray[np.bool_]:
        if not (wanted := [plain_code(value) for value in values if value is not None]):
            return np.zeros(len(self.frame), bool)
        kind, codes = self._distinct(column, plain_code)
        return codes.isin(wanted)[kind]

    def _distinct(self, column: str, spell: Callable[[str], str]) -> tuple[NDArray, pd.Index]:
        """Each cell's place among the column's few different texts, and how these are spelled."""
        kind, texts = _kinds(self.frame[column])
        return kind, pd.Index(map(spell, texts), dtype="str")

    def text(self, column: str) -> pd.Series:
        """Each cell as text. Cells that look the same are the same."""
        kind, labels = self._distinct(column, plain_label)
        return pd.Series(labels[kind], self.frame.index)

    def labels(self, column: str, problem: str) -> pd.Series:
        """Text that no row may lack."""
        labels = self.text(column)
        self.refuse(labels == "", column, problem)
        return labels

    def codes(self, column: str) -> pd.Series:
        """Each cell as `plain_code` spells it."""
        kind, codes = self._distinct(column, plain_code)
        return pd.Series(codes[kind], self.frame.index)

    def coded(self, column: str, meanings: dict[str, float], problem: str) -> NDArray[np.float64]:
        """The number that each cell's code stands for. An empty cell is NaN."""
        known = dict.fromkeys(BLANKS, np.nan) | meanings
        (kind, codes), meant = self._distinct(column, plain_code), pd.Index(list(known))
        place = np.where(self.is_missing(column), meant.get_loc(""), meant.get_indexer(codes)[kind])
        self.refuse(place < 0, column, problem)
        return np.array(list(known.values()), dtype=float)[place]

    def numbers(self, column: str, hint: str = "") -> NDArray[np.float64]:
        """Finite numbers, with NaN for an empty cell."""
        cells = self.frame[column]
        problem = f"Write a finite number or leave it empty. {hint}".strip() + f" {USE_PREPARE}"
        if column in self.missing:
            cells = cells.mask(self.is_missing(column))
        if pd.api.types.is_numeric_dtype(cells):
            numbers = cells.to_numpy(float, na_value=np.nan)
        else:
            text = as_text(cells)
            if text.str.startswith("[").any():  # PsychoPy writes one RT as [0.52]
                text = text.str.replace(r"^\[\s*([^,\s]*)\s*\]$", r"\1", regex=True)
                self.refuse(
                    text.str.startswith("["),
                    column,
                    problem,
                )
            text = self._with_decimal_points(column, text)
            try:
                numbers = _to_float(text.where(text != ""))
            except pa.ArrowInvalid:
                text = text.str.lower().str.replace("\N{MINUS SIGN}", "-")
                readable = text.str.fullmatch(_NUMBER)
                self.refuse(~readable & ~text.isin(BLANKS), column, problem)
                numbers = _to_float(text.where(readable))
        self.refuse(np.isinf(numbers), column, problem)
        return numbers

    def _with_decimal_points(self, column: str, text: pd.Series) -> pd.Series:
        mark = self.decimal or self._decimal_mark(column, text)
        if self.decimal:
            other = {".": ",", ",": "."}[mark]
            grouped = text.str.fullmatch(_GROUPED.format(other) + f"(?:[{mark}][0-9]*)?")
            stray = text.str.contains(other, regex=False) & ~grouped
            self.refuse(stray, column, f"data.decimal says that the decimal mark is '{mark}'.")
            text = text.str.replace(other, "")
        return text if mark == "." else text.str.replace(",", ".")

    def _decimal_mark(self, column: str, text: pd.Series) -> str:
        """The mark that a column uses, unless it could just as well group thousands."""
        mend = "Set data.decimal to '.' or ',' to say which is the decimal mark."
        comma, point = (text.str.contains(mark, regex=False) for mark in ",.")
        if comma.any() and point.any():
            self.refuse(comma, column, f"This column has both points and commas. {mend}")
        mark, marked = (",", comma) if comma.any() else (".", point)
        grouped = _GROUPED.format(mark)
        if (
            marked.any()
            and re.fullmatch(grouped, text.iloc[marked.argmax()])
            and text[marked].str.fullmatch(grouped).all()
            # Whole hundreds beside 1.234 suggest thousands. Beside 1,234 nothing is needed.
            and (
                text.str.fullmatch(r"[+-]?[0-9]{3}").any()
                or not (mark == "." or self._has_decimal_commas)
            )
        ):
            self.refuse(marked, column, f"The '{mark}' could mark decimals or thousands. {mend}")
        return mark

    @cached_property
    def _has_decimal_commas(self) -> bool:
        """Whether some cell can only have a decimal comma."""
        certain = r"[+-]?(?:0,[0-9]+|[0-9]+,(?:[0-9]{1,2}|[0-9]{4,}))"
        return any(as_text(cells).str.fullmatch(certain).any() for _, cells in self.frame.items())


def _to_float(text: pd.Series) -> NDArray[np.float64]:
    return pc.cast(pa.array(text), pa.float64()).to_numpy(zero_copy_only=False)
