"""A learner's trial-by-trial weight changes, beside the trials that caused them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from evidence_learning.analysis.measures.difficulty import difficulty_levels
from evidence_learning.analysis.measures.windows import participant_blocks
from evidence_learning.data.columns import (
    carried_columns,
    evidence_matrix,
    is_error,
    weight_columns,
)


@dataclass(frozen=True)
class Updates:
    """Totals over the scored trials that have a correct side and are followed by a change.

    Each has a row for every `group`, `participant`, `level` and `error`, and a column per position.
    """

    sums: dict[str, pd.DataFrame]
    counts: dict[str, pd.DataFrame]
    levels: list[str]
    """The label of each `level` of difficulty."""
    largest_weight: float

    @classmethod
    def of(
        cls, weights: pd.DataFrame, trials: pd.DataFrame, align: str, group: ArrayLike = 1
    ) -> Self:
        """Join a learner's weights, each from the fit to some `group`, to the cleaned trials."""
        levels = difficulty_levels(trials).cat
        # The user's own columns may have any of the names that are used here.
        trials = trials.drop(columns=carried_columns(trials))
        trials = trials.assign(level=levels.codes, error=is_error(trials))
        sums: dict[str, list[pd.DataFrame]] = {}
        counts: dict[str, list[pd.DataFrame]] = {}
        largest = 0.0
        for rows in participant_blocks(weights.assign(group=group)):
            block = rows[["participant", "trial", "group"]].join(weight_columns(rows))
            own = trials[trials["participant"].isin(block["participant"].unique())]
            joined = block.merge(own, on=["participant", "trial"], validate="1:1")
            before = weight_columns(joined)
            change = before.groupby(joined["participant"]).shift(-1) - before
            kept = joined["scored"] & joined["error"].notna() & change["w1"].notna()
            joined, before, change = joined[kept], before[kept].to_numpy(), change[kept].to_numpy()
            largest = np.abs(before).max(initial=largest)
            cells = joined.groupby(["group", "participant", "level", "error"])
            cell, names = cells.ngroup().to_numpy(), cells.size().index
            for term, values in _terms(joined, evidence_matrix(joined, align), before, change):
                each = pd.DataFrame(values).groupby(cell)
                sums.setdefault(term, []).append(each.sum().set_axis(names))
                counts.setdefault(term, []).append(each.count().set_axis(names))
        totals = ({term: pd.concat(x) for term, x in parts.items()} for parts in (sums, counts))
        return cls(next(totals), next(totals), list(levels.categories), largest)

    @property
    def learns(self) -> bool:
        """False if the updates are so small beside the weights that they are only rounding."""
        return bool((self.size(["level"]).abs() > 1e-6 * self.largest_weight).any(axis=None))

    def mean(self, term: str, by: list[str]) -> pd.DataFrame:
        """The mean over trials of one of `_terms`, with a column per position."""
        return self.sums[term].groupby(by).sum() / self.counts[term].groupby(by).sum()

    def size(self, by: list[str]) -> pd.DataFrame:
        """The mean size of the error-driven update at each position, for each group of trials.

        It is the regression slope of the change on that position's error gradient, times the
        gradient's mean size. The weight is a covariate, which takes out decay. The result is flat
        if all positions learn alike.
        """

        def covariance(a: str, b: str) -> pd.DataFrame:
            return self.mean(f"{a} {b}", by) - self.mean(a, by) * self.mean(b, by)

        spread, shared = covariance("weight", "weight"), covariance("gradient", "weight")
        overlap = (shared / spread).mask(spread <= 1e-12 * self.mean("weight weight", by), 0)
        effect = covariance("gradient", "change") - overlap * covariance("weight", "change")
        variance = covariance("gradient", "gradient") - overlap * shared
        return effect / variance.where(variance > 0) * self.mean("gradient size", by)

    def ideal_gradient(self, by: list[str]) -> pd.Series:
        """The gradient's mean size for a learner that spreads the same total weight evenly."""
        return self.mean("even gradient size", by).mean(axis=1)


def _terms(
    trials: pd.DataFrame, evidence: NDArray, weight: NDArray, change: NDArray
) -> Iterator[tuple[str, NDArray | pd.Series]]:
    """Named values as [trial, position] or [trial], with NaN for those that do not count."""

    def gradient(weights: NDArray) -> NDArray:
        error = trials["target"].to_numpy() - expit(np.nansum(weights * evidence, 1))
        return error[:, None] * evidence

    yield "change size", np.abs(change).mean(1)
    toward_choice = evidence * (2 * trials["choice"].to_numpy()[:, None] - 1)
    sides = {"chosen": toward_choice > 0, "unchosen": toward_choice < 0}
    on_side = {side: pd.DataFrame(change).where(counted) for side, counted in sides.items()}
    yield from on_side.items()
    yield "contrast", on_side["chosen"].mean(axis=1) - on_side["unchosen"].mean(axis=1)

    yield "even gradient size", np.abs(gradient(weight.mean(1, keepdims=True)))
    factors = {"gradient": gradient(weight), "weight": weight, "change": change}
    factors = {name: np.where(np.isnan(evidence), np.nan, x) for name, x in factors.items()}
    yield from factors.items()
    yield "gradient size", np.abs(factors["gradient"])
    for a, b in combinations_with_replacement(factors, 2):
        yield f"{a} {b}", factors[a] * factors[b]
