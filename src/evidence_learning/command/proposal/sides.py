"""Which of a column's codes is left, which is right, and what the others are."""

import re

import numpy as np
from numpy.typing import NDArray

from evidence_learning.command.proposal.names import side_named, words
from evidence_learning.command.proposal.table import Column


def stated_sides(column: Column) -> tuple[str, str] | None:
    """The left and the right code, if the codes or the column's name say which is which."""
    first, second = column.pair or ("", "")
    by_word = {side_named(first): first, side_named(second): second}
    if by_word.keys() == {"left", "right"}:
        return by_word["left"], by_word["right"]
    if (first, second) == ("0", "1") and len(words(column.name)) > 1:
        last = side_named(words(column.name)[-1])  # as in wentRight
        return {"right": ("0", "1"), "left": ("1", "0")}.get(last or "")
    return None


def presumed_sides(column: Column) -> tuple[str, str]:
    """The stated sides, or else the lower code for left."""
    first, second = column.pair or ("", "")
    if all(re.fullmatch(r"-?\d+", code) for code in (first, second)):
        first, second = sorted((first, second), key=int)
    return stated_sides(column) or (first, second)


def sides_like(
    column: Column, right: NDArray, choice_sides: tuple[str, str] | None
) -> tuple[str, str]:
    """The sides of a correct answer: as stated, as the choice's, or as they go with `right`."""
    if stated := stated_sides(column):
        return stated
    if choice_sides and sorted(choice_sides) == column.pair:
        return choice_sides
    first, second = presumed_sides(column)
    return (second, first) if runs_against(column.sides(first, second), right) else (first, second)


def runs_against(values: NDArray, right: NDArray) -> bool:
    """Whether higher values go with fewer right choices."""
    both = ~np.isnan(values + right)
    return bool(both.any() and values[both] @ (right[both] - right[both].mean()) < 0)


def written_sides(column: Column, sides: tuple[str, str], **others: list[str]) -> dict:
    """The entry under `data.codes`, in the file's own spelling."""
    entry: dict = dict(zip(("left", "right"), map(column.written, sides), strict=True))
    return entry | {key: list(map(column.written, own)) for key, own in others.items() if own}


def other_codes(column: Column, sides: tuple[str, str]) -> list[str]:
    """The codes that are neither side."""
    return [code for code in column.counts.index if code not in sides]
