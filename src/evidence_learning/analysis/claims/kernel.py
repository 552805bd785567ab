"""Claims about the shape of the weights, tested on each participant's own regression."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.analysis.claims.shapes import (
    TOO_FEW_FOR_BUMP,
    bump_height,
    rise_to_middle,
    well_known,
)
from evidence_learning.analysis.claims.verdicts import FALLS, RISES, Claim, Measure
from evidence_learning.analysis.measures.kernels import Kernels, has_clear_mean
from evidence_learning.analysis.measures.statistics import ratio_influence, slope

_UNCLEAR = (
    "inconclusive",
    "The mean weight is not clearly above 0 at both ends, so their shapes cannot be compared.",
)


class KernelClaims:
    """Compares the first and the last window of the regression."""

    def __init__(self, regression: Kernels) -> None:
        known = well_known(regression.first, regression.last)
        ends = np.stack([regression.first[:, known], regression.last[:, known]])
        self._first, self._last = np.where(np.isnan(ends).any((0, 2), keepdims=True), np.nan, ends)
        self._labels, self._positions = regression.with_ends, int(known.sum())
        self._when = f"last {regression.window} trials"
        self._comparable = self._positions and all(map(has_clear_mean, (self._first, self._last)))

    def claims(self) -> list[Claim]:
        """The bump, its growth, and the slope."""
        ends = ("kernel_ends_in_bump", "The weights end as a bump.")
        grows = ("kernel_flat_to_bump", "The weights go from flatter to a bump.")
        turns = ("slope_turns_negative", "The weights' slope over position becomes more negative.")
        ruling = None if self._comparable else _UNCLEAR
        if self._positions < 3:
            reason = TOO_FEW_FOR_BUMP if self._positions else "The windows have too few trials."
            claims = [Claim(*ends, note=reason), Claim(*grows, note=reason)]
        else:
            bump = [
                self._measure(f"middle less {side} weights, {self._when}", rise, RISES)
                for side, rise in rise_to_middle(self._last).items()
            ]
            growth = self._relative_change("bump height", bump_height, RISES)
            claims = [Claim(*ends, bump), Claim(*grows, [growth, *bump], ruling=ruling)]
        if self._positions < 2:
            return [*claims, Claim(*turns, note="A slope needs weights at 2 sample positions.")]
        final = self._measure(f"slope of weights, {self._when}", slope(self._last), FALLS)
        return [
            *claims,
            Claim(*turns, [self._relative_change("slope", slope, FALLS), final], ruling=ruling),
        ]

    def weights_differ(self) -> bool:
        """Whether the mean, the slope or the bump of the weights differs between the two ends."""
        summaries = [lambda weights: weights.mean(-1), slope, bump_height][: self._positions]
        changes = [
            self._measure("", summary(self._last - self._first), RISES) for summary in summaries
        ]
        return any(change.differs_from_zero(len(changes)) for change in changes)

    def _measure(self, name: str, values: NDArray, expected: int) -> Measure:
        return Measure(name, pd.Series(values, self._labels), expected)

    def _relative_change(
        self, name: str, summary: Callable[[NDArray], NDArray], expected: int
    ) -> Measure:
        """Dividing by the mean weight keeps a rise in sensitivity from passing as a shape."""
        pairs = [(summary(end), end.mean(-1)) for end in (self._first, self._last)]
        first, last = (ratio_influence(*pair) for pair in pairs)
        own_first, own_last = (shape / np.where(mean > 0, mean, np.nan) for shape, mean in pairs)
        values = pd.Series(last - first if self._comparable else np.nan, self._labels)
        own = pd.Series(own_last - own_first, self._labels)
        return Measure(
            f"change in {name} / mean weight, first to {self._when}", values, expected, own=own
        )
