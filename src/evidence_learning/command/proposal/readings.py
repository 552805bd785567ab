"""Every way in which the columns could make signed evidence, and how well each predicts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, permutations, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evidence_learning.command.proposal.amounts import Amounts, stray_codes
from evidence_learning.command.proposal.association import (
    LIKELY,
    SURE,
    Association,
    association,
    is_perfect,
)
from evidence_learning.command.proposal.names import Named, is_bookkeeping, mirrored, named, words
from evidence_learning.command.proposal.sides import (
    other_codes,
    runs_against,
    sides_like,
    written_sides,
)
from evidence_learning.command.proposal.table import Column, Table, distinct
from evidence_learning.data.readers.times import looks_like_milliseconds


@dataclass(frozen=True)
class Reading:
    """Evidence as it would be read under some settings."""

    label: str
    settings: dict[str, Any]
    values: NDArray[np.float64]
    """[row, position]. They are not yet centred."""
    named: Named
    sources: tuple[Amounts, ...] = ()
    needs_centre: bool = False
    doubt: str = ""
    fit: Association = Association(0, 1)  # noqa: RUF009 (it is a tuple)

    @property
    def net(self) -> NDArray[np.float64]:
        """Each row's sum."""
        centre = np.nanmean(self.values, axis=0) if self.needs_centre else 0
        return np.nansum(self.values - centre, axis=1).round(9)

    @property
    def predicts(self) -> bool:
        """Whether it predicts the choices, as surely as its name makes necessary."""
        return self.fit.p < (LIKELY if self.named else SURE)

    @property
    def columns(self) -> set[str]:
        """The columns that its amounts are in."""
        return {name for source in self.sources for name in source.names}


def all_readings(
    table: Table, amounts: list[Amounts], right: NDArray, choice_sides: tuple[str, str] | None
) -> list[Reading]:
    """The readings, by name and then by how well they predict `right`, which is 0, 1 or NaN."""
    pairs = list(_differences(amounts))
    paired = {name for pair in pairs if pair.named for name in pair.columns}
    amounts = [own for own in amounts if paired.isdisjoint(own.names) and own.varies]
    sides = [_signs(side, right, choice_sides) for side in _side_columns(table, right)]
    # Several samples can be written toward the side, so that some are negative.
    unsigned = [own for own in amounts if own.values.shape[1] > 1 or own.levels[0] >= 0]
    found = [
        *map(_as_it_is, amounts),
        *pairs,
        *filter(None, (_signed_by(*each, right) for each in product(unsigned, sides))),
        *sides,
    ]
    fitted = [replace(x, fit=_fit(x, right)) for x in found if not np.isnan(x.values).all()]
    return sorted(fitted, key=lambda x: (-x.named, x.needs_centre, -round(x.fit.gain, 3)))


def _fit(reading: Reading, right: NDArray) -> Association:
    """The sum tells most when samples are many, and each column when cues pull different ways."""
    values = np.nan_to_num(reading.values - reading.needs_centre * np.nanmean(reading.values))
    fits = association(values.sum(1), right), association(values, right)
    return min(fits, key=lambda fit: (fit.p, -fit.gain))


def _without_strays(amounts: Amounts) -> NDArray[np.float64]:
    return np.where(np.isin(amounts.values, stray_codes(amounts.values)), np.nan, amounts.values)


def _as_it_is(amounts: Amounts) -> Reading:
    values = _without_strays(amounts)
    is_signed = replace(amounts, values=values).is_signed
    only_a_side = values.shape[1] == 1 and len(amounts.levels) == 2
    strength = amounts.named
    if strength < Named.STANDARD and (only_a_side or not is_signed):
        strength = min(strength, Named.LOOSELY)
    return Reading(
        amounts.label + " against a reference level" * (not is_signed and values.shape[1] == 1),
        {"data.columns.evidence": amounts.declared} | amounts.settings,
        values,
        strength,
        (amounts,),
        needs_centre=not is_signed,
        doubt="it has only two values" * (only_a_side and strength < Named.STANDARD),
    )


def _differences(amounts: list[Amounts]) -> Iterator[Reading]:
    """An amount for each side, or a level and the standard that it is compared with."""
    by_name = {str(own.declared): own for own in amounts}
    for name, left in by_name.items():
        if right := by_name.get(mirrored(name) or ""):
            strength = Named.CLEARLY if left.named else Named.LOOSELY
            yield from _difference(left, right, strength)
        elif len(left.names) == 2 and not left.is_signed:  # as of a first and a second interval
            first, second = (
                Amounts(own, [own], left.values[:, [place]], left.named)
                for place, own in enumerate(left.names)
            )
            yield from _difference(first, second, Named.NOT)
    levels = [own for own in amounts if len(own.names) == 1 and not own.in_lists]
    pairs = [x for x in permutations(levels, 2) if _is_standard(x[0]) and not _is_standard(x[1])]
    for first, second in [*pairs, *(x for x in combinations(levels, 2) if _are_options(*x))]:
        for reading in _difference(first, second, min(first.named, second.named)):
            yield replace(reading, doubt=f"{first.label} is taken for the left side")


def _are_options(first: Amounts, second: Amounts) -> bool:
    """As value_A and value_B are: unsigned, and alike in name but for one word."""
    one, other = words(first.label), words(second.label)
    if first.is_signed or second.is_signed or mirrored(first.label) or mirrored(second.label):
        return False
    return len(one) == len(other) > 1 and sum(map(str.__ne__, one, other)) == 1


def _is_standard(amounts: Amounts) -> bool:
    return named(amounts.names[0], "reference") >= Named.CLEARLY and len(amounts.levels) > 1


def _difference(left: Amounts, right: Amounts, strength: Named) -> Iterator[Reading]:
    settings = {"data.columns.left": left.declared, "data.columns.right": right.declared}
    amounts = [_without_strays(left), _without_strays(right)]
    label = f"{right.label} minus {left.label}"
    if _are_event_times(left) and _are_event_times(right):
        amounts = [(~np.isnan(own)).sum(1, keepdims=True) * 1.0 for own in amounts]
        label = f"the events timed in {left.label} and {right.label}"
        settings |= _bins(max(np.nanmax(left.values), np.nanmax(right.values)))
        strength = Named.CLEARLY
    elif left.in_lists or right.in_lists:
        return  # no key reads a list of amounts for each side
    if amounts[0].shape == amounts[1].shape:
        values = np.nan_to_num(amounts[1]) - np.nan_to_num(amounts[0])
        values[np.isnan(amounts[0]) & np.isnan(amounts[1])] = np.nan
        yield Reading(label, settings, values, strength, (left, right))


def _are_event_times(amounts: Amounts) -> bool:
    steps = np.diff(amounts.values, axis=1)
    return amounts.in_lists and not (steps < 0).any() and len(amounts.levels) > 10


def _bins(latest: float) -> dict[str, Any]:
    """A round length of bin that cuts the longest trial into at most 25 samples."""
    in_ms = looks_like_milliseconds(np.array([latest]))
    lengths = (x * 10.0**power for power in range(-3, 9) for x in (1, 2, 5))
    length = next(x for x in lengths if 25 * x >= (latest / 1000 if in_ms else latest))
    return {"data.bin": round(length, 3)} | ({"data.time_unit.events": "ms"} if in_ms else {})


def _side_columns(table: Table, right: NDArray) -> list[Column]:
    """Two-sided columns that go with the choices without being a copy of them."""
    found = []
    for column in sorted(table, key=lambda x: (-x.named("side"), -x.named("target"))):
        is_named = max(column.named("side"), column.named("target")) >= Named.CLEARLY
        if any(column.named(x) >= Named.CLEARLY for x in ("choice", "correct", "participant")):
            continue
        if column.is_two_sided and column.pair and not is_bookkeeping(column.name):
            side = column.sides(*column.pair)
            is_other = column.hangs_together or is_perfect(side - 0.5, right)
            if is_named or (not is_other and association(side, right).p < SURE):
                found.append(column)
    return distinct(found)


def _signs(column: Column, right: NDArray, choice_sides: tuple[str, str] | None) -> Reading:
    sides = sides_like(column, right, choice_sides)
    codes = written_sides(column, sides, tie=other_codes(column, sides))
    signs = np.where(column.filled, np.nan_to_num(2 * column.sides(*sides) - 1), np.nan)
    return Reading(
        f"the side in {column.name}",
        {
            "data.columns.evidence": False,
            "data.columns.side": column.name,
            "data.codes.side": codes,
        },
        signs[:, None],
        Named.NOT,
        doubt="it gives every trial the same strength",
    )


def _signed_by(strength: Amounts, side: Reading, right: NDArray) -> Reading | None:
    """Any amount predicts once it has the side's sign. A strength also makes the side tell more."""
    name = side.settings["data.columns.side"]
    if name in strength.names or strength.settings:
        return None
    unsigned = _without_strays(strength)
    values = np.where(unsigned == 0, 0, unsigned * side.values)
    size = np.nansum(unsigned, axis=1)
    gain_from_signing = association(values, right).gain - 2 * association(unsigned, right).gain
    if strength.is_signed and gain_from_signing < 0:
        return None
    matters = association(values, right, beyond=side.values).p < SURE
    if not (matters or (strength.named and not strength.is_signed)):
        return None
    followed = np.where(side.values[:, 0] > 0, right, 1 - right)
    doubt = "the side is followed less as it grows" * (matters and runs_against(size, followed))
    if doubt and not strength.named:
        return None
    if not (matters or strength.named >= Named.CLEARLY):
        doubt = "the side alone predicts as well"
    if max(named(name, "side"), named(name, "target")) < Named.LOOSELY:
        doubt = doubt or f"the name {name} does not say that it is the side"
    return Reading(
        f"{strength.label}, signed by {name}",
        side.settings | {"data.columns.evidence": strength.declared},
        values,
        min(strength.named, Named.CLEARLY),
        (strength,),
        doubt=doubt,
    )
