"""Which weights wander over trials, and in what patterns.

The weights are those of the evidence, then the side bias, then earlier choices and correct sides in
turn by lag, then the regressors. Their start, their step from trial to trial, and their further
step between sessions each have a covariance that is a sum of these patterns, with fitted scales:

    separate    each piece of evidence by itself
    level       all samples together
    shape       smooth shapes over a trial's samples
    gain        the weights grow or shrink in proportion. For steps only
    bias, history, regressors

Cues have no `level` and no `shape`, so nothing depends on their order or sign. Undeclared evidence
has all the patterns, and their scales then say whether neighbouring samples are alike.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evidence_learning.data.dataset import Dataset

# Typical SDs in log-odds: of the start, of a trial's step, and of the further one between sessions.
_TYPICAL = {
    "separate": (0.3, 0.003, 0.03),
    "level": (1.0, 0.003, 0.03),
    "shape": (0.5, 0.003, 0.03),
    "gain": (0.0, 0.01, 0.1),
    "bias": (0.5, 0.01, 0.1),
    "history": (0.3, 0.003, 0.03),
    "regressors": (0.5, 0.003, 0.03),
}
# A participant starts nearer to their group's weights than to 0, by this factor.
_AROUND_COURSE = 0.5
# The SDs of a shared course's constant and of its first cosine, as multiples of the first two.
_COURSE = (1.0, 20.0)
# At this many samples, `roughness` does what it does in `lr`. At others, the shapes are the same.
_SAMPLES_BEHIND_ROUGHNESS = 20
_MOST_SHAPES = 21
# How many SDs of chance the choices' dependence on the finer shapes must exceed.
_ROUGH = 3.0


@dataclass(frozen=True)
class WalkPrior:
    """The walk's own weights of the evidence are those of `shapes`."""

    dataset: Dataset
    lags: int
    shapes: NDArray
    """[position, shape], orthonormal."""
    roughness: float = 60.0
    """How much less a smooth shape counts for each time that it bends."""

    @classmethod
    def choose(cls, dataset: Dataset, lags: int, people: Iterable[tuple[NDArray, NDArray]]) -> Self:
        """From each participant's scaled evidence [trial, position] and responses of +1, -1 or 0.

        A sweep's cost grows with the square of the number of weights. So many samples are weighed
        in smooth shapes only, unless the choices depend on finer ones.
        """
        if dataset.samples > _MOST_SHAPES and not dataset.cues:
            smooth, fine = np.hsplit(_cosines(dataset.samples), [_MOST_SHAPES])
            if not _matter(fine, people):
                return cls(dataset, lags, smooth)
        return cls(dataset, lags, np.eye(dataset.samples))

    @property
    def size(self) -> int:
        """How many weights the walk has."""
        return max(group.stop for group in self.groups.values())

    @property
    def groups(self) -> dict[str, slice]:
        """Where the weights of each kind of input are."""
        sizes = {
            "evidence": self.shapes.shape[1],
            "bias": 1,
            "history": 2 * self.lags,
            "regressors": len(self.dataset.regressors),
        }
        ends = dict(zip(sizes, accumulate(sizes.values()), strict=True))
        return {name: slice(ends[name] - size, ends[name]) for name, size in sizes.items() if size}

    @property
    def readout(self) -> NDArray:
        """[term, weight]: from the walk's weights to one for each position, then the others."""
        positions, shapes = self.shapes.shape
        readout = np.eye(positions + self.size - shapes, self.size, shapes - positions)
        readout[:positions] = 0
        readout[:positions, :shapes] = self.shapes
        return readout

    def inputs(self, evidence: NDArray, others: NDArray) -> NDArray:
        """[trial, weight], from the evidence and the other inputs [trial, input]."""
        return np.hstack([evidence @ self.shapes, others])

    def blocks(
        self, usual: NDArray | None = None, strength: float = 1.0, *, around_course: bool = False
    ) -> tuple[NDArray, NDArray]:
        """The patterns as [block, kind of step, weight, weight], and their typical log scales.

        There is a `gain` if each participant's `usual` weights [participant, weight] are given.
        `strength` divides the typical variance of the steps.
        """
        # A session's first trial takes the usual step too.
        kinds = np.array([(1, 0, 0), (0, 1, 1), (0, 0, 1)])[: 2 + self.dataset.has_breaks]
        factors = np.array([1, strength**-0.5, strength**-0.5])
        if not around_course:
            return self._scaled(usual, kinds, factors)
        blocks, centre = self._scaled(usual, kinds, factors * (_AROUND_COURSE, 1, 1))
        if usual is None or "gain" not in (mean := self._patterns(usual.mean(0, keepdims=True))):
            return blocks, centre
        # Participants differ from their group in how steeply they follow its weights.
        steepness = np.multiply.outer(kinds[:1], mean["gain"])
        return np.concatenate([blocks, steepness]), np.append(centre, np.log(_AROUND_COURSE))

    def course_blocks(
        self, usual: NDArray, strength: float, cosines: int
    ) -> tuple[NDArray, NDArray]:
        """The same for a course, as [block, 1 + cosine, weight, weight]."""
        order = np.arange(cosines + 1)
        # Amplitudes that fall as 1 / frequency are those of a random walk.
        kinds = np.array([order == 0, (order > 0) / order.clip(min=1) ** 2])
        return self._scaled(usual, kinds, np.array([1, strength**-0.5]) * _COURSE)

    def _scaled(
        self, usual: NDArray | None, kinds: NDArray, factors: NDArray
    ) -> tuple[NDArray, NDArray]:
        patterns = self._patterns(usual)
        # With nothing else to say how large the weights are, `separate` must.
        typical = _TYPICAL | ({} if "level" in patterns else {"separate": (1.0, 0.01, 0.1)})
        found = [
            (np.multiply.outer(where, pattern), np.log(factor * sd))
            for name, pattern in patterns.items()
            for where, factor, sd in zip(kinds, factors, typical[name], strict=False)
            if sd
        ]
        return np.array([block for block, _ in found]), np.array([log_sd for _, log_sd in found])

    def _patterns(self, usual: NDArray | None) -> dict[str, NDArray]:
        """[weight, weight] each, with a trace of 1, so that a scale is an SD of the log-odds."""
        samples, count = self.shapes.shape
        own = {"separate": np.eye(count)}
        if samples > 1 and not self.dataset.cues:
            cosines = self.shapes.T @ _cosines(samples)
            # The first few cosines count about equally, and the others as little as they curve.
            bending = (np.pi * np.arange(1, samples) / _SAMPLES_BEHIND_ROUGHNESS) ** 4
            variance = 1 / (1 + self.roughness * bending)
            own["level"] = cosines[:, :1] @ cosines[:, :1].T
            own["shape"] = cosines[:, 1:] * variance @ cosines[:, 1:].T
        if samples > 1 and usual is not None and usual[:, :count].any():
            own["gain"] = usual[:, :count].T @ usual[:, :count]
        own["bias"] = np.eye(1)
        own["history"] = np.diag(np.repeat(np.arange(1.0, self.lags + 1), 2) ** -2)
        if self.dataset.regressors:
            own["regressors"] = np.eye(len(self.dataset.regressors))
        patterns = {name: np.zeros((self.size, self.size)) for name in own}
        for name, pattern in own.items():
            place = self.groups.get(name, self.groups["evidence"])
            patterns[name][place, place] = pattern / np.trace(pattern)
        return patterns


def _cosines(samples: int) -> NDArray:
    """[position, shape], orthonormal, from flat to finest."""
    cosines = np.cos(np.outer(np.arange(samples) + 0.5, np.arange(samples)) * np.pi / samples)
    return cosines / np.linalg.norm(cosines, axis=0)


def _matter(shapes: NDArray, people: Iterable[tuple[NDArray, NDArray]]) -> bool:
    """Whether choices follow these shapes, in each participant's own way or in a shared one."""
    terms = (evidence @ shapes * response[:, None] for evidence, response in people)
    sums, squares = np.swapaxes([(x.sum(0), (x**2).sum(0)) for x in terms], 0, 1)
    for total, variance in ((sums, squares), (sums.sum(0), squares.sum(0))):
        z_squared = total[variance > 0] ** 2 / variance[variance > 0]
        if (z_squared - 1).sum() > _ROUGH * (2 * z_squared.size) ** 0.5:
            return True
    return False
