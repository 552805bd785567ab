"""Changes of the weights that pass too quickly for a walk to follow.

A learner's weights jitter with each trial's feedback and are pulled back. The evidence for a walk
counts that as no change, so its bands alone would be too narrow. Jitter shows as surprises that
resemble recent ones on similar inputs, which gives an estimate of its variance to add to the bands.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfcx

from evidence_learning.analysis.measures.windows import leaky_past

_MEMORY = 30
# The mean of the exponential prior on the variance of the log-odds that one group of weights adds.
_TYPICAL_VARIANCE = 0.2**2


def fleeting_variances(people: Iterable[tuple[NDArray, NDArray]], groups: list[slice]) -> NDArray:
    """[weight]: one variance for each group of weights, pooled over participants.

    `people` gives each one's inputs [trial, weight] and the filter's surprises [trial].
    """
    score, information = np.sum([_score(*own, groups) for own in people], axis=0)
    sizes = np.array([group.stop - group.start for group in groups])
    information = np.maximum(information, 1e-3)
    # The mean of the posterior, a Gaussian that is cut off at 0.
    z = (score - sizes / _TYPICAL_VARIANCE) / information**0.5
    mean = (z + (2 / np.pi) ** 0.5 / erfcx(-z / 2**0.5)) / information**0.5
    return np.repeat(mean, sizes)


def _score(inputs: NDArray, surprises: NDArray, groups: list[slice]) -> NDArray:
    """The slope of the log evidence at a variance of 0, and the variance of that slope."""
    pulls = inputs * surprises[:, None]
    pulls *= leaky_past(pulls, 1 - 1 / _MEMORY)
    terms = np.array([pulls[:, group].sum(1) for group in groups])
    return np.array([terms.sum(1), (terms**2).sum(1)])
