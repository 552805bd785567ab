"""How one participant's weights change over trials, beyond what a fixed observer explains.

Each possible change is a feature: a course over trials times a direction of evidence. Its score
is the sum of the observer's surprise times the feature. Scores are summed in blocks of trials,
so that passing states, such as a spell of inattention, count as noise.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from evidence_learning.analysis.measures.logistic import gram, unit_sd
from evidence_learning.analysis.measures.observer import (
    COSINES,
    Observer,
    clock,
    products,
)
from evidence_learning.analysis.measures.windows import block_starts

# With this few samples, no shape is smoother than another.
_FEW_SAMPLES = 4
# Measured on simulated staircases of several rules, steps and lengths.
_STAIRCASE_COST = 16


class Coefficients(NamedTuple):
    """Estimates, and how far they may be off."""

    value: NDArray
    covariance: NDArray
    influence: NDArray
    """[block, coefficient]: each block of trials' share in the error."""


class KernelCourse(NamedTuple):
    """A participant's weights over the experiment, in log-odds for evidence of unit RMS."""

    mean: Coefficients
    """The weights, over all trials."""
    change: Coefficients
    """Their change from the first trial to the last, in the observer's `shapes`."""
    halves: Coefficients
    """The change in each half of the trials, in the first three shapes or in every cue."""
    elapsed: float
    """The share of `change` that has happened when the weights are at their `mean`."""


@dataclass(frozen=True)
class WeightCourse:
    """The evidence for any slow change, and the size of some particular ones."""

    scores: NDArray
    """[block, feature]. Summed over blocks, a feature's SD by chance is its emphasis."""
    inflation: NDArray
    """[feature]: the factor by which the spread of the blocks understates that SD."""
    information: float
    """A summed score squared, over this, is a mean square change in log-odds."""
    sensitivity: Coefficients
    """The change from first to last trial, per SD of the evidence that the task rewards."""
    kernel: KernelCourse

    @classmethod
    def of(cls, observer: Observer) -> Self:
        """Fit each kind of change by one Newton step from the fixed observer."""
        trial, variance = observer.trial, observer.variance
        # Firth's term. Without it, choices look more sensitive wherever the null is freer.
        leverage = variance * np.vecdot(observer.whitened, observer.whitened)
        surprise = observer.surprise + leverage * (0.5 - observer.p)
        shapes, time = observer.shapes, clock(trial)[:, None]
        directions, emphasis = _directions(observer, shapes)
        shaped, starts = observer.evidence @ shapes, block_starts(trial)
        families = [
            products(observer.waves, directions),
            time * directions[:, :1],
            time * shaped,
            products(half_ramps(trial), shaped if observer.cues else shaped[:, :3]),
        ]
        features = observer.unexplained(np.column_stack(families))
        ends = np.cumsum([family.shape[1] for family in families])
        waves, gain, trend, halves = np.split(np.arange(ends[-1]), ends[:-1])
        information = (variance @ features**2).clip(min=1e-6)
        # The null was fitted to these same trials, so it has absorbed a part of each block's score.
        absorbed = (_absorbed(observer, features, starts) / information).clip(max=0.9)
        inflation = np.sqrt(_staircase_allowance(observer) / (1 - absorbed))

        def estimate(columns: NDArray) -> Coefficients:
            own = features[:, columns]
            inverse = np.linalg.inv(gram(own, variance) + 1e-3 * np.eye(len(columns)))
            value = inverse @ (surprise @ own)
            left = (surprise - variance * (own @ value))[:, None] * own
            influence = np.add.reduceat(left, starts) * inflation[columns] @ inverse
            # Passing states can only add to the error that independent choices would have.
            excess = max(1.0, (influence**2).sum() / np.trace(inverse))
            return Coefficients(value, inverse * excess, influence)

        scores = np.add.reduceat(surprise[:, None] * features[:, waves], starts)
        scores *= np.outer(1 / np.arange(1, COSINES + 1), emphasis).ravel()
        mean = Coefficients(observer.weights, observer.weights_covariance, np.empty((0, 0)))
        elapsed = float(np.average(time[:, 0], weights=variance))
        return cls(
            scores / np.sqrt(information[waves]),
            inflation[waves],
            float(information[0]),
            estimate(gain),
            KernelCourse(mean, estimate(trend), estimate(halves), elapsed),
        )


def half_ramps(trial: NDArray) -> NDArray:
    """[trial, 2]: a rise from 0 to 1 over the first half of the trials, and one over the second."""
    share = (trial - trial[0]) / (trial[-1] - trial[0])
    return (2 * share[:, None] - [0, 1]).clip(0, 1)


def _directions(observer: Observer, shapes: NDArray) -> tuple[NDArray, NDArray]:
    """The evidence along the task's direction and each shape across it, and their emphasis."""
    task, samples = observer.task, len(observer.task)
    across = shapes - np.outer(task, task @ shapes)
    order = np.arange(shapes.shape[1]) * (samples > _FEW_SAMPLES and not observer.cues)
    emphasis = 0.7 * np.linalg.norm(across, axis=0) / order.clip(min=1) ** 0.75
    return unit_sd(observer.evidence @ np.column_stack([task, across])), np.append(1, emphasis)


def _staircase_allowance(observer: Observer) -> float:
    """The factor by which a staircase can inflate the variance of slow scores.

    Its level follows past errors, so any error in the fitted slope of the psychometric function
    makes surprises persist. That error shrinks with the number of times that the level turns over.
    """
    return 1 + min(1.0, _STAIRCASE_COST * observer.staircase_memory / len(observer.trial))


def _absorbed(observer: Observer, features: NDArray, starts: NDArray) -> NDArray:
    """[feature]: the variance of the blocks' scores that fitting the null takes away."""
    whitened = observer.whitened * observer.variance[:, None]
    rows = starts[:, None] + np.arange(np.diff(starts, append=len(features)).max())
    inside = rows < np.append(starts[1:], len(features))[:, None]
    design, own = (x.take(rows, 0, mode="clip") for x in (whitened, features))
    design[~inside] = 0
    overlap = design.mT @ own
    return np.einsum("bwf,bwf->f", overlap, overlap)
