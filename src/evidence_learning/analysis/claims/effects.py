"""What a claim is made of: measures, each of which gives an effect for any set of participants."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from math import isnan
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr, stdtrit

from evidence_learning.analysis.measures.statistics import MIN_PARTICIPANTS, shared_trial_variance
from evidence_learning.analysis.measures.typical import pooled, typical

ALPHA = 0.05
RISES, FALLS = 1, -1

Units = Collection[Any] | None
"""Labels of participants or of separately fitted groups. None means all of them."""


class Effect(NamedTuple):
    """A measure's result."""

    measure: str
    statistic: float = np.nan
    low: float = np.nan
    high: float = np.nan
    """With `low`, the 95% interval."""
    n: int = 0
    p: float = np.nan
    """Two-sided, against no effect. NaN if there is no test."""
    smallest_effect: float = np.nan
    """The smallest effect of interest, with the predicted sign."""
    memory: float = np.nan
    agrees: bool = False
    """Whether it has the predicted sign."""
    ruled_out: bool = False
    """Whether the data exclude the smallest effect of interest."""
    remark: str = ""

    @property
    def holds(self) -> bool:
        """Whether it is reliable and as predicted, before any correction."""
        return self.agrees and self.p < ALPHA


class Measure(Protocol):
    """One thing that a claim predicts."""

    def effect(self, units: Units = None) -> Effect:
        """The result for these units alone."""


@dataclass(frozen=True)
class Claim:
    """A statement that holds only if all of its measures do."""

    name: str
    statement: str
    measures: Sequence[Measure] = ()
    """Empty if the claim does not apply to these data, and `note` then says why."""
    note: str = ""
    unit: str = "participants"
    by_construction: bool = False
    rests_on: str | None = None
    """An earlier claim, without which this one means nothing."""
    implied_by: tuple[str, ...] = ()
    """Claims that cannot be true if this one is false."""
    beside: Sequence[Measure] = field(default=(), kw_only=True)
    """Measures that are reported with it, and decide nothing."""


class Mean:
    """A quantity that each unit has a value of.

    Many units stand for their population. Few stand only for themselves, and need `errors`, their
    own standard errors. `influence` is [unit, trial or block]: see `shared_trial_variance`.
    """

    def __init__(
        self,
        name: str,
        labels: Iterable[Any],
        values: ArrayLike,
        expected: int,
        smallest: float = 0.0,
        errors: ArrayLike | None = None,
        influence: NDArray | None = None,
    ) -> None:
        self.name, self.expected, self.smallest = name, expected, smallest
        self.values, self.influence = np.asarray(values, float), influence
        self.errors = np.zeros_like(self.values) if errors is None else np.asarray(errors, float)
        known = np.isfinite(self.values) & np.isfinite(self.errors)
        self._rows = {label: row for row, label in enumerate(labels) if known[row]}

    def rows(self, units: Units = None) -> list[int]:
        """Where those of the units that have a value stand in the arrays."""
        return rows_of(self._rows, units)

    def effect(self, units: Units = None) -> Effect:
        """The typical value, with Student's interval."""
        rows, smallest = np.array(self.rows(units), int), self.expected * self.smallest
        if not len(rows):
            return Effect(self.name)
        values, errors = self.values[rows], self.errors[rows]
        if len(rows) < MIN_PARTICIPANTS and not errors.all():
            remark = f"A test needs at least {MIN_PARTICIPANTS} participants."
            return Effect(self.name, values.mean(), n=len(rows), remark=remark)
        found = (typical if len(rows) >= MIN_PARTICIPANTS else pooled)(values, errors)
        variance, freedom = found.variance, found.freedom
        if self.influence is not None and len(rows) > 1:
            shared = shared_trial_variance(self.influence[rows], found.shares)
            # Satterthwaite's rule. Blocks weigh unequally, so each counts for half a value.
            noise = variance**2 / freedom + shared**2 / (self.influence.shape[1] / 2)
            variance += shared
            freedom = min(freedom, variance**2 / noise) if noise else freedom
        margin = stdtrit(freedom, 1 - ALPHA / 2) * variance**0.5
        return Effect(
            self.name,
            found.value,
            found.value - margin,
            found.value + margin,
            len(rows),
            float(2 * stdtr(freedom, -abs(found.value) / variance**0.5)),
            smallest,
            agrees=bool(self.expected * found.value > 0),
            ruled_out=bool(self.expected * found.value + margin < self.smallest),
        )


def rows_of(rows: dict[Any, int], units: Units) -> list[int]:
    """The rows of those units that have one."""
    return list(rows.values()) if units is None else [rows[x] for x in units if x in rows]


def weakest(effects: Iterable[Effect]) -> Effect:
    """The effect that does least for a claim which needs them all."""

    def weakness(effect: Effect) -> tuple[bool, bool, float]:
        p = effect.p if effect.agrees else 2 - effect.p
        return effect.ruled_out and not effect.holds, isnan(p), 0.0 if isnan(p) else p

    return max(effects, key=weakness)
