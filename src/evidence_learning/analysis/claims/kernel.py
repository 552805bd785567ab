"""The paper's claims about the shape of the weights, tested on each participant's whole course."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from evidence_learning.analysis.claims.change import NO_COURSES, WEIGHTS_CHANGE
from evidence_learning.analysis.claims.effects import FALLS, RISES, Claim, Effect, Mean, Units
from evidence_learning.analysis.claims.shapes import TOO_FEW_FOR_BUMP, bump_height, rise_to_middle
from evidence_learning.analysis.measures.observer import smooth_shapes
from evidence_learning.analysis.measures.statistics import slope
from evidence_learning.analysis.measures.weight_course import KernelCourse
from evidence_learning.analysis.measures.windows import stacked

SMALLEST_SHARE = 0.1
"""The smallest effect of interest, as a share of the group's mean weight."""

_ENDS = partial(Claim, "kernel_ends_in_bump", "The weights end as a bump.")
_ON_CHANGE = partial(Claim, rests_on=WEIGHTS_CHANGE)
_GROWS = partial(_ON_CHANGE, "kernel_flat_to_bump", "The weights go from flatter to a bump.")
_TURNS = partial(
    _ON_CHANGE, "slope_turns_negative", "The weights' slope over position becomes more negative."
)
_TILTS = partial(
    _ON_CHANGE, "early_weights_rise_late_fall", "Early weights rise while late ones fall."
)
_EARLY = partial(_ON_CHANGE, "change_comes_early", "Most of the change in the weights comes early.")


def kernel_claims(
    courses: dict[str, KernelCourse], common: NDArray, unit: float, timeless: str = ""
) -> list[Claim]:
    """`common` marks the sample positions that enough trials have. `unit` is the evidence's RMS.

    `timeless` is the reason, if there is one, why positions are not taken as moments in time.
    """
    if not courses:
        return [claim(note=NO_COURSES) for claim in (_ENDS, _GROWS, _TURNS, _TILTS, _EARLY)]
    if timeless:
        size = np.median([np.mean(course.mean.value**2) for course in courses.values()]) ** 0.5
        early = _EARLY([_first_half_less_second(courses, size, unit)])
        return [*(claim(note=timeless) for claim in (_ENDS, _GROWS, _TURNS, _TILTS)), early]
    kernels = _Kernels(courses, common, unit)
    # Each row is one position's weight, so a linear summary of them gives its own coefficients.
    each, count = np.eye(len(common))[:, common], int(common.sum())
    early = _EARLY([_first_half_less_second(courses, kernels.mean_weight, unit)])
    claims = [claim(note=TOO_FEW_FOR_BUMP) for claim in (_ENDS, _GROWS)]
    if count >= 3:
        bump = [
            kernels.at_end(f"middle less {side} weights, at the last trial", rise, RISES)
            for side, rise in rise_to_middle(each).items()
        ]
        claims = [_ENDS(bump), _GROWS([kernels.reshaping("bump", bump_height(each), RISES), *bump])]
    if count < 2:
        reason = "This needs weights at 2 sample positions."
        return [*claims, _TURNS(note=reason), _TILTS(note=reason), early]
    tilt = slope(each) * (count - 1)
    final = kernels.at_end("slope of weights over a trial, at the last trial", tilt, FALLS)
    halves = [
        kernels.change("change in early weights", each[:, : count // 2].mean(1), RISES),
        kernels.change("change in late weights", each[:, -(count // 2) :].mean(1), FALLS),
    ]
    return [
        *claims,
        _TURNS([kernels.reshaping("slope", tilt, FALLS), final]),
        _TILTS(halves),
        early,
    ]


def _first_half_less_second(courses: dict[str, KernelCourse], weight: float, unit: float) -> Mean:
    """Along the direction in which the group's weights, of this typical size, change overall."""
    halves = [course.halves for course in courses.values()]
    samples = len(next(iter(courses.values())).mean.value)
    precision = [1 / np.trace(each.covariance) for each in halves]
    overall = np.average([each.value for each in halves], 0, precision).reshape(2, -1).sum(0)
    direction = overall / (np.linalg.norm(overall) or 1) / samples**0.5
    contrast = np.append(direction, -direction) / unit
    return Mean(
        "change in weights in the first half of the trials, less that in the second",
        courses,
        [each.value @ contrast for each in halves],
        RISES,
        SMALLEST_SHARE * weight / unit,
        [np.sqrt(contrast @ each.covariance @ contrast) for each in halves],
        stacked([each.influence @ contrast for each in halves]),
    )


@dataclass(frozen=True)
class _IfPositive:
    """A shape over the mean weight, which means nothing unless that is positive throughout."""

    shape: Mean
    mean: Mean
    start: Mean

    def effect(self, units: Units = None) -> Effect:
        found, start = self.shape.effect(units), self.start.effect(units)
        if self.mean.effect(units).holds and not start.high < 0:
            return found
        remark = "The mean weight is not clearly above 0 throughout, so shapes cannot be compared."
        return Effect(found.measure, n=found.n, remark=remark)


class _Kernels:
    """Makes measures from linear summaries of the weights, which are given as [position]."""

    def __init__(self, courses: dict[str, KernelCourse], common: NDArray, unit: float) -> None:
        self._labels, self._courses, self._unit = list(courses), list(courses.values()), unit
        self._shapes, self._average = smooth_shapes(len(common)), common / common.sum()
        self._weights = np.array([course.mean.value for course in self._courses])
        self._changes = np.array([course.change.value for course in self._courses]) @ self._shapes.T
        self._elapsed = np.array([course.elapsed for course in self._courses])[:, None]
        self.mean_weight = abs(float(np.median(self._weights @ self._average)))

    def at_end(self, name: str, summary: NDArray, expected: int) -> Mean:
        return self._linear(name, summary, (1 - self._elapsed) * summary, expected)

    def change(self, name: str, summary: NDArray, expected: int) -> Mean:
        return self._linear(f"{name}, first to last trial", 0 * summary, summary, expected)

    def reshaping(self, name: str, summary: NDArray, expected: int) -> _IfPositive:
        """The change in `summary / mean weight`. A rise in sensitivity alone leaves it at 0."""
        smooth, average = self._shapes @ (self._shapes.T @ summary), self._average

        def crossed(weights: NDArray) -> NDArray:
            return np.outer(weights @ average, smooth) - np.outer(weights @ smooth, average)

        scale = max(self.mean_weight**2, 1e-12)
        on_change, on_mean = crossed(self._weights) / scale, -crossed(self._changes) / scale
        name = f"trend in {name} / mean weight, over all trials"
        values = np.vecdot(on_change, self._changes)
        shape = self._measure(name, values, on_mean, on_change, expected, SMALLEST_SHARE)
        mean = self._linear("", average, 0 * average, RISES)
        return _IfPositive(shape, mean, self._linear("", average, -self._elapsed * average, RISES))

    def _linear(self, name: str, on_mean: NDArray, on_change: NDArray, expected: int) -> Mean:
        """In the user's units."""
        on_mean, on_change = (
            np.broadcast_to(x / self._unit, self._weights.shape) for x in (on_mean, on_change)
        )
        values = np.vecdot(on_mean, self._weights) + np.vecdot(on_change, self._changes)
        smallest = SMALLEST_SHARE * self.mean_weight / self._unit
        return self._measure(name, values, on_mean, on_change, expected, smallest)

    def _measure(
        self,
        name: str,
        values: NDArray,
        on_mean: NDArray,
        on_change: NDArray,
        expected: int,
        smallest: float,
    ) -> Mean:
        """`on_mean` and `on_change` say how each value follows the weights and their change."""
        errors, influence = [], []
        for course, a, b in zip(self._courses, on_mean, on_change @ self._shapes, strict=True):
            errors.append(
                np.sqrt(a @ course.mean.covariance @ a + b @ course.change.covariance @ b)
            )
            influence.append(course.change.influence @ b)
        return Mean(name, self._labels, values, expected, smallest, errors, stacked(influence))
