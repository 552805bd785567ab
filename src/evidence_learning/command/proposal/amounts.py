"""The columns, runs of numbered columns and lists in cells that could hold evidence."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from natsort import natsorted
from numpy.typing import NDArray

from evidence_learning.command.proposal.names import Named, is_bookkeeping, named, side_named
from evidence_learning.command.proposal.table import Column, Table
from evidence_learning.data.readers.layout import Layout
from evidence_learning.data.readers.samples import evidence_names, read_samples
from evidence_learning.errors import InputError

_OTHER_ROLES = "participant session block trial sample choice correct rt duration valid invalid"


@dataclass(frozen=True)
class Amounts:
    """Numbers for each row, and how a config names them."""

    declared: str | list[str]
    names: list[str]
    values: NDArray[np.float64]
    """[row, position], and NaN where there is none."""
    named: Named
    in_lists: bool = False
    settings: dict[str, Any] = field(default_factory=dict)
    """What else it takes to read them."""

    @property
    def label(self) -> str:
        """Their name in a message."""
        return " to ".join(dict.fromkeys([self.names[0], self.names[-1]]))

    @property
    def levels(self) -> NDArray[np.float64]:
        """The values that occur, in rising order."""
        return np.unique(self.values[~np.isnan(self.values)])

    @property
    def varies(self) -> bool:
        """Whether they differ between rows, and not only by being absent from some."""
        return len(self.levels) > 1 and bool(np.ptp(np.nan_to_num(self.values), axis=0).any())

    @property
    def is_signed(self) -> bool:
        """Whether they lie on both sides of 0."""
        return bool((self.values < 0).any() and (self.values > 0).any())


def all_amounts(table: Table) -> list[Amounts]:
    """Everything that could be evidence, whether or not it predicts the choices."""
    columns = [column for column in table if column.filled.any() and not _has_other_role(column)]
    runs = list(_numbered_runs(table, [column.name for column in columns]))
    numbered = {name for run in runs for name in run.names}
    single = (_single(column) for column in columns if column.name not in numbered)
    return [*runs, *filter(None, single)]


def stray_codes(values: NDArray) -> list[float]:
    """Values such as -999 that lie far from the rest, as a code for "none" does."""
    found = values[~np.isnan(values)]
    is_code = np.isin(np.abs(found), [10**digits - 1 for digits in range(1, 8)])
    reach = np.quantile(np.abs(found[~is_code]), 0.99) if (~is_code).any() else np.inf
    return [float(code) for code in np.unique(found[is_code]) if abs(code) > 5 * reach]


def _has_other_role(column: Column) -> bool:
    is_clear = any(column.named(role) >= Named.CLEARLY for role in _OTHER_ROLES.split())
    is_answer = column.named("target") >= Named.CLEARLY and column.is_two_sided
    return is_clear or is_answer or is_bookkeeping(column.name) or bool(column.named("rt"))


def _numbered_runs(table: Table, names: list[str]) -> Iterator[Amounts]:
    runs = defaultdict(list)
    for name in names:
        for number in re.finditer(r"\d+", name):
            runs[f"{name[: number.start()]}*{name[number.end() :]}"].append(name)
    standard: list[str] = []
    with suppress(InputError):
        standard = evidence_names(table.cells, "x*")[int(bool(table.cells.find("x0"))) :]
    if standard and table.cells.find("x1"):
        # The standard name is left unsaid where `x*` would take in an x0, such as an intercept.
        declared = standard if table.cells.find("x0") else "x*"
        if run := _single(table[standard[0]]) if len(standard) == 1 else None:
            yield Amounts(standard[0], standard, run.values, Named.STANDARD, run.in_lists)
        elif run := _run(table, declared, standard, Named.STANDARD):
            yield run
    for pattern, own in runs.items():
        own = natsorted(own)
        if len(own) > 1 and not set(own) & set(standard):
            declared = own
            with suppress(InputError):
                declared = pattern if evidence_names(table.cells, pattern) == own else own
            strength = min(named(pattern, "evidence"), Named.CLEARLY)
            if run := _run(table, declared, own, strength):
                yield run


def _run(table: Table, declared: Any, names: list[str], strength: Named) -> Amounts | None:
    columns = [table[name] for name in names]
    numbers = [x.numbers if x.filled.any() else np.full(len(table), np.nan) for x in columns]
    if all(own is not None for own in numbers):
        return Amounts(declared, names, np.column_stack(numbers), strength)  # type: ignore[arg-type]
    if not (columns[0].is_categorical and (sides := _sides_of(list(columns[0].counts.index)))):
        return None
    values = np.column_stack([2 * column.sides(**sides) - 1 for column in columns])
    return Amounts(declared, names, values, strength, settings={"data.codes.evidence": sides})


def _single(column: Column) -> Amounts | None:
    strength, name = min(column.named("evidence"), Named.CLEARLY), column.name
    if column.numbers is not None:
        return Amounts(name, [name], column.numbers[:, None], strength)
    first = " ".join(column.text[column.filled].iloc[:50]).lower()
    sides = _sides_of(sorted({*re.findall(r"\b[a-z]+\b", first)} - {"nan", "e", "np", "array"}))
    with suppress(InputError):  # it holds neither numbers nor lists of them
        layout = Layout.parse({"codes": {"evidence": sides}})
        samples = read_samples(column.cells.only(column.filled), [name], layout)
        values = np.full((len(column.filled), samples.shape[1]), np.nan)
        values[column.filled] = samples
        if samples.shape[1] > 1:
            settings = {"data.codes.evidence": sides} if sides else {}
            return Amounts(name, [name], values, max(strength, Named.LOOSELY), True, settings)
    return None


def _sides_of(codes: list[str]) -> dict[str, str] | None:
    """Two words as sides. Unless they say which is which, the alphabet does."""
    if len(codes) != 2:
        return None
    left, right = sorted(codes, key=lambda code: (side_named(code) == "right", code))
    return {"left": left, "right": right}
