"""Finding the table of trials in a file, and the row that names its columns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from evidence_learning.data.readers.refusals import USE_PREPARE
from evidence_learning.errors import InputError, suggest

SEARCHED_ROWS = 100


class Place(NamedTuple):
    """Where a file has its trials. All but `wanted` are the keys of `Layout` of the same name."""

    wanted: Sequence[str]
    """Names that the choice column may have."""
    table: str | None = None
    separator: str | None = None
    header_row: int | None = None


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


def table_of_trials(
    path: Path, kind: str, scores: Mapping[str, tuple[bool, int]], declared: str | None
) -> str:
    """One of a file's tables, given each one's `header_score`. `kind` is the format's word."""
    if declared is not None:
        if declared not in scores:
            raise InputError(f"{path} has no {kind} '{declared}'. {suggest(declared, scores)}")
        return declared
    if not scores:
        raise InputError(f"{path} holds no {kind}. {USE_PREPARE}")
    # A table of trials has at least a choice and evidence beside it.
    rivals = [name for name, score in scores.items() if score >= (True, 2)]
    if len(rivals) > 1:
        raise InputError(
            f"{path}: {', '.join(rivals)} all look like trials. Name one {kind} in data.table. "
            + USE_PREPARE
        )
    return max(scores, key=lambda name: scores[name])
