"""One effect on several quantities, with the participant as the unit.

Each quantity is regressed on the effect and on whatever is held equal. Two tests are made, and the
larger p value is kept. A t test with unequal variances (HC2 errors) holds when groups differ in
size and spread. A permutation test holds when values are skewed or piled up at a bound.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from evidence_learning.analysis.claims.effects import ALPHA
from evidence_learning.analysis.claims.verdicts import holm
from evidence_learning.analysis.measures.statistics import MIN_PARTICIPANTS

NUMBERS = ["estimate", "low", "high", "p", "p_adjusted", "n", "sd"]

_PERMUTATIONS, _AT_ONCE = 9_999, 1_000
_SMALLEST_GROUP = 3
# With less of its variance left than this, an effect cannot be told from what is held equal.
_LEAST_LEFT = 0.1


class Regression(NamedTuple):
    """A row for each participant. An `effect` of 1 for everyone asks if the values' mean is 0."""

    effect: NDArray
    held_equal: NDArray
    """[participant, term]"""

    def holding(self, terms: NDArray) -> "Regression | None":
        """With more terms held equal, or None if the effect could then not be estimated."""
        more = np.column_stack([self.held_equal, terms])
        before, after = (_left(self.effect, x) for x in (self.held_equal, more))
        freedom = len(more) - np.linalg.matrix_rank(more) - 1
        fits = after @ after > _LEAST_LEFT * (before @ before) and freedom >= _SMALLEST_GROUP
        return Regression(self.effect, more) if fits else None


def effects(
    values: pd.DataFrame, errors: pd.DataFrame, regression: Regression, seed: int
) -> pd.DataFrame:
    """A row of `NUMBERS` for each column of values. `p_adjusted` is corrected over the columns.

    `errors` has the values' standard errors where they are known. A value that is NaN is missing.
    """
    errors = errors.reindex_like(values)
    fits = {name: _Fit(values[name], errors[name], regression) for name in values}
    table = pd.DataFrame(
        [{"estimate": x.estimate, "n": len(x.rows), "sd": x.sd} for x in fits.values()],
        values.columns,
        NUMBERS,
        float,
    )
    tested = {name: fit for name, fit in fits.items() if fit.error > 0}
    if not tested:
        return table
    names, each = list(tested), list(tested.values())
    estimate, error, freedom = np.array([(x.estimate, x.error, x.freedom) for x in each]).T
    t = np.abs(estimate / error)
    by_chance = _shuffled(each, len(values), np.random.default_rng(seed))
    p = 2 * stdtr(freedom, -t)
    reach = np.maximum(stdtrit(freedom, 1 - ALPHA / 2), np.quantile(by_chance, 1 - ALPHA, axis=0))
    table.loc[names, "low"], table.loc[names, "high"] = estimate + np.outer([-1, 1], reach * error)
    table.loc[names, "p"] = np.maximum(p, _share_as_large(by_chance, t))
    table.loc[names, "p_adjusted"] = np.maximum(holm(p), _step_down(by_chance, t))
    return table


class _Fit:
    """Weighted least squares for one quantity. `error` is NaN if there can be no test."""

    def __init__(self, values: pd.Series, errors: pd.Series, regression: Regression) -> None:
        self.rows = np.flatnonzero(np.isfinite(values))
        y, effect, held = (x[self.rows] for x in (values.to_numpy(float), *regression))
        self.estimate = self.error = self.freedom = np.nan
        self.sd = y.std(ddof=1) if len(y) > 1 else np.nan
        self.paired = bool((regression.effect == 1).all())
        if not len(y):
            return
        root = _precision(y, errors.to_numpy(float)[self.rows]) ** 0.5
        self._unexplained = _left(root * y, root[:, None] * held)
        across = _left(root * effect, root[:, None] * held)
        if across @ across <= 1e-12 * ((root * effect) ** 2).sum():
            return
        self._shares = across / (across @ across)
        self.estimate = self._shares @ self._unexplained
        self._basis = scipy.linalg.orth(root[:, None] * np.column_stack([effect, held]))
        _, group, sizes = np.unique(effect, return_inverse=True, return_counts=True)
        two_groups = len(sizes) == 2
        enough = sizes.min() >= _SMALLEST_GROUP if two_groups else len(y) >= MIN_PARTICIPANTS
        if not enough or len(y) - self._basis.shape[1] < 2 or np.ptp(y) <= 1e-9 * np.abs(y).max():
            return

        leverage = np.vecdot(self._basis, self._basis)
        self._spread = self._shares**2 / (1 - leverage).clip(min=1e-9)
        parts = self._spread * self._residuals(self._unexplained) ** 2
        self.error = parts.sum() ** 0.5
        # Bell and McCaffrey's degrees of freedom, or Welch's if those are fewer.
        overlap = (self._basis.T * self._spread) @ self._basis
        noise = self._spread**2 @ (1 - 2 * leverage) + (overlap**2).sum()
        self.freedom = (self._spread @ (1 - leverage)) ** 2 / noise
        if two_groups and self.error > 0:
            welch = parts.sum() ** 2 / (np.bincount(group, parts) ** 2 / (sizes - 1)).sum()
            self.freedom = min(self.freedom, welch)

    def _residuals(self, values: NDArray) -> NDArray:
        return values - values @ self._basis @ self._basis.T

    def t_after(self, shuffle: NDArray) -> NDArray:
        """|t| for each row of new signs, or of new places, for what the null leaves unexplained."""
        values = self._unexplained * shuffle if self.paired else self._unexplained[shuffle]
        variance = self._residuals(values) ** 2 @ self._spread
        return np.abs(values @ self._shares) / np.sqrt(variance).clip(min=1e-300)


def _shuffled(fits: list[_Fit], participants: int, random: np.random.Generator) -> NDArray:
    """[permutation, quantity]: |t| by chance. The quantities share their permutations."""
    parts = []
    for done in range(0, _PERMUTATIONS, _AT_ONCE):
        keys = random.random((min(_AT_ONCE, _PERMUTATIONS - done), participants))
        shuffles = {}
        for fit in fits:
            if (who := fit.rows.tobytes()) not in shuffles:
                own = keys[:, fit.rows]
                shuffles[who] = np.where(own < 0.5, -1, 1) if fit.paired else own.argsort(1)
        parts.append(np.column_stack([x.t_after(shuffles[x.rows.tobytes()]) for x in fits]))
    return np.concatenate(parts)


def _share_as_large(by_chance: NDArray, t: NDArray) -> NDArray:
    return (1 + (by_chance >= t * (1 - 1e-9)).sum(0)) / (1 + len(by_chance))


def _step_down(by_chance: NDArray, t: NDArray) -> NDArray:
    """Westfall and Young's correction: each t against the largest of itself and all weaker ones."""
    rising = np.argsort(t)
    p = _share_as_large(np.maximum.accumulate(by_chance[:, rising], axis=1), t[rising])
    return np.maximum.accumulate(p[::-1])[::-1][np.argsort(rising)]


def _precision(values: NDArray, errors: NDArray) -> NDArray:
    """Each participant's weight, from their own error and the spread among all, groups aside."""
    if not np.isfinite(errors).all():
        return np.ones(len(values))
    own = 1 / errors**2
    scatter = own @ (values - np.average(values, weights=own)) ** 2
    spread = max(0.0, (scatter - len(values) + 1) / max(own.sum() - own @ own / own.sum(), 1e-300))
    precision = 1 / (errors**2 + spread)
    return precision / precision.mean()


def _left(values: NDArray, design: NDArray) -> NDArray:
    return values - design @ np.linalg.lstsq(design, values)[0]
