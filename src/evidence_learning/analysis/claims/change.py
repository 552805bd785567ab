"""The claims that the weights change, and that sensitivity rises."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtri

from evidence_learning.analysis.claims.effects import (
    ALPHA,
    RISES,
    Claim,
    Effect,
    Mean,
    Units,
    rows_of,
)
from evidence_learning.analysis.claims.feedback import ERROR_DRIVEN
from evidence_learning.analysis.measures.statistics import MIN_PARTICIPANTS
from evidence_learning.analysis.measures.weight_course import WeightCourse
from evidence_learning.analysis.measures.windows import stacked

WEIGHTS_CHANGE = "weights_change"
SMALLEST_CHANGE = 0.1
"""The RMS change in log-odds over the experiment."""
SMALLEST_RISE = 0.2
"""Log-odds per SD of evidence. From 1, that adds about 2.5 points of accuracy."""

_CHANGE = (WEIGHTS_CHANGE, "The weights change over trials.")
_RISES = ("sensitivity_rises", "Sensitivity to the evidence rises over trials.")
NO_COURSES = "No participant has enough trials with varied choices."


def weights_change(courses: dict[str, WeightCourse]) -> Claim:
    """Slow changes in the size or shape of the weights, in any direction."""
    if not courses:
        return Claim(*_CHANGE, note=NO_COURSES)
    note = "Drift, fatigue and learning all count."
    return Claim(*_CHANGE, [_SlowChange(courses)], note, implied_by=(ERROR_DRIVEN, _RISES[0]))


def sensitivity_rises(courses: dict[str, WeightCourse]) -> Claim:
    """A steady rise in the weight on the evidence that the task rewards."""
    if not courses:
        return Claim(*_RISES, note=NO_COURSES)
    own = [course.sensitivity for course in courses.values()]
    measure = Mean(
        "change in log-odds per SD of evidence, first to last trial",
        courses,
        [each.value[0] for each in own],
        RISES,
        SMALLEST_RISE,
        [each.covariance[0, 0] ** 0.5 for each in own],
        stacked([each.influence[:, 0] for each in own]),
    )
    return Claim(*_RISES, [measure], "Practice and growing attention both count.")


class _Excess(NamedTuple):
    """How far squared scores exceed chance."""

    value: float
    products: NDArray
    """[block, block]: the scores' products between different blocks."""
    information: float
    noise: float
    """The variance of a summed score, per unit of `information`."""

    def p(self) -> float:
        """The chance of as much if each block's sign were a coin flip, the same for everyone.

        The distribution is a chi-square one with the first three moments of those flips.
        """
        variance = 2 * (self.products**2).sum()
        skew = 8 * (self.products @ self.products * self.products).sum()
        freedom = 8 * variance**3 / max(skew, 1e-3 * variance**1.5) ** 2
        return float(
            chdtrc(freedom, max(0, freedom + self.value * (2 * freedom / variance) ** 0.5))
        )

    def size(self) -> NDArray:
        """The RMS change in log-odds, and its interval. A larger change has a larger error."""
        z, square = ndtri(1 - ALPHA / 2), max(self.value, 0) / self.information
        by_chance = 2 * (self.products**2).sum() / self.information**2
        growth = 4 * self.noise / self.information
        margin = z * np.sqrt(by_chance + growth * square + (z * growth / 2) ** 2)
        centre = square + z**2 * growth / 2
        return np.sqrt(np.clip([square, centre - margin, centre + margin], 0, None))


class _SlowChange:
    """Each participant's own change, or the change that they share, whichever is clearer."""

    def __init__(self, courses: dict[str, WeightCourse]) -> None:
        self._rows = {label: row for row, label in enumerate(courses)}
        self._scores = stacked([course.scores for course in courses.values()])
        self._inflation = np.array([course.inflation for course in courses.values()])[:, None]
        self._information = np.array([course.information for course in courses.values()])
        self._totals = self._scores.sum(1)
        self._by_chance = ((self._scores * self._inflation) ** 2).sum((1, 2))

    def effect(self, units: Units = None) -> Effect:
        rows = np.array(rows_of(self._rows, units), int)
        name = "slow change in log-odds (RMS)"
        if not len(rows):
            return Effect(name)
        totals = self._totals[rows]
        tests = [(name, self._own, (totals**2).sum(1) - self._by_chance[rows])]
        if len(rows) > 1:
            tests.append((f"shared {name}", self._shared, totals @ totals.sum(0)))
        # Among many, the test must hold without the one who adds most to it.
        skipped = int(len(rows) >= MIN_PARTICIPANTS)
        p = [test(rows[np.argsort(-adds)[skipped:]]).p() for _, test, adds in tests]
        corrected = min(1.0, min(p) * len(tests))
        name, test, _ = tests[int(np.argmin(p)) if corrected < ALPHA else 0]
        value, low, high = test(rows).size()
        ruled_out = bool(self._own(rows).size()[2] < SMALLEST_CHANGE)
        numbers = (value, low, high, len(rows), corrected, SMALLEST_CHANGE)
        return Effect(name, *numbers, agrees=True, ruled_out=ruled_out)

    def _own(self, rows: NDArray) -> _Excess:
        blocks = np.hstack(list(self._scores[rows] * self._inflation[rows]))
        value = (self._totals[rows] ** 2).sum() - self._by_chance[rows].sum()
        return _Excess(value, _between(blocks), self._information[rows].sum(), 1)

    def _shared(self, rows: NDArray) -> _Excess:
        scores = self._scores[rows]
        same_block = (scores.sum(0) ** 2).sum() - (scores**2).sum() + self._by_chance[rows].sum()
        value = (self._totals[rows].sum(0) ** 2).sum() - same_block
        blocks = (scores * self._inflation[rows]).sum(0)
        information = np.sqrt(self._information[rows]).sum() ** 2
        return _Excess(value, _between(blocks), information, len(rows))


def _between(blocks: NDArray) -> NDArray:
    products = blocks @ blocks.T
    return products - np.diag(products.diagonal())
