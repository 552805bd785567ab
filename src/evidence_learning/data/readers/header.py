"""Finding the row that names the columns, below any title."""

import re
from collections.abc import Iterable, Sequence

SEARCHED_ROWS = 100


def plain_name(given: object) -> str:
    """A column's name without what varies in typing: case, spaces, and `_0` before a number."""
    name = re.sub(r"[\s_]+", "_", str(given).strip().lower())
    return re.sub(r"_?(?<!\d)0*(?=\d)", "", name)


def header_score(row: Iterable[object], wanted: Sequence[str]) -> tuple[bool, int]:
    """Highest for a row that has a `wanted` name, and then for the row with the most names."""
    names = {
        plain_name(cell) for cell in row if isinstance(cell, str) and re.search(r"[^\W\d]", cell)
    }
    return not names.isdisjoint(map(plain_name, wanted)), len(names)
