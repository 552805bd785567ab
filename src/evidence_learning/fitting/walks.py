"""A cohort's walks: scales that are pooled over participants, and then each one's own."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from evidence_learning.compute.kalman import Posterior, Walk
from evidence_learning.fitting.walk_scales import FLAT, Found, Scales, choose_scales
from evidence_learning.models.walk_prior import WalkPrior

# A participant's scale is within a factor of 2 of the pooled one about two times in three. The
# prior's tails are heavy, so that one restless participant among steady ones is still followed.
_OWN_TIGHTNESS = 2.0


def usual_weights(walks: Sequence[Walk], prior: WalkPrior) -> NDArray:
    """[participant, weight]: the mean over trials, from a first pass at the typical scales."""
    first = Scales(*prior.blocks())
    steps = first.steps(first.centre)
    return np.array([Posterior(walk, steps).weights().mean(0) for walk in walks])


def own_scales(
    walks: Sequence[Walk],
    scales: Scales,
    pooled: Found,
    offsets: Sequence[NDArray | float] | None = None,
    flat: float = FLAT,
) -> Iterator[Found]:
    """Each participant's log scales, drawn toward the pooled ones."""
    near_pooled = Scales(scales.blocks, pooled.position, _OWN_TIGHTNESS)
    for walk, offset in zip(walks, offsets or [0.0] * len(walks), strict=True):
        yield choose_scales([walk], near_pooled, [offset], flat=flat) if len(walks) > 1 else pooled
