"""The inputs whose weights wander in the drifting models, and the course that a group shares."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.data.dataset import Dataset
from evidence_learning.models.history import LAGS, earlier_sides
from evidence_learning.models.interface import Parameter, Values
from evidence_learning.models.walk_prior import WalkPrior

WALK, CERTAINTY = BY_TRIAL_ESTIMATES = ("walk", "certainty")
"""Values [row, trial, input] and [row, trial] that a fit adds. They are in no parameter table."""


def course_basis(lengths: NDArray, cosines: int) -> NDArray:
    """[trial, 1 + cosine], for participants with these numbers of trials.

    The clock is the share of the whole cohort's trials that lie behind, so one long participant
    does not take the others' cosines. It runs faster at first, when most change happens.
    """
    still_there = len(lengths) - np.cumsum(np.bincount(lengths))[:-1]
    share = (np.cumsum(still_there) - still_there / 2) / lengths.sum()
    order = np.arange(cosines + 1)
    return np.cos(np.pi * np.outer(share + share**0.5, order) / 2) * np.where(order, 2**0.5, 1)


@dataclass(frozen=True)
class Wandering:
    """The inputs are the evidence, then the `sides`."""

    dataset: Dataset
    cosines: int
    roughness: float
    side_bias: bool

    def prior(self, people: Iterable[tuple[NDArray, NDArray]]) -> WalkPrior:
        """From each participant's evidence and training responses."""
        # Regressors have fixed weights, as in every other model.
        dataset = self.dataset.model_copy(update={"regressor_inputs": []})
        return replace(WalkPrior.choose(dataset, LAGS, people), roughness=self.roughness)

    def sides(self, batch: Batch) -> Tensor:
        """[row, trial, input]: the bias's input, then a choice and a correct side for each lag."""
        history = earlier_sides(batch).flip(2).permute(0, 3, 2, 1).flatten(2)
        return torch.nn.functional.pad(history, (1, 0), value=float(self.side_bias))

    def weigh(self, weights: Tensor, batch: Batch) -> Tensor:
        """[row, trial], from weights [trial, input] or [row, trial, input]."""
        samples = self.dataset.samples
        rule = "rti,rti->rt" if weights.ndim == 3 else "rti,ti->rt"
        evidence = torch.einsum(rule, batch.evidence, weights[..., :samples])
        return evidence + torch.einsum(rule, self.sides(batch), weights[..., samples:])

    def basis(self, lengths: NDArray) -> NDArray:
        """[trial, 1 + cosine], for participants with these numbers of trials."""
        return course_basis(lengths, self.cosines)

    def course_parameters(self) -> dict[str, Parameter]:
        """Each has a first axis for the `basis`. The search gives them their prior."""

        def course(*shape: int, evidence_power: int = 0) -> Parameter:
            shape = (self.cosines + 1, *shape)
            return Parameter(0.0, 0.1, shape, shared=True, evidence_power=evidence_power)

        return {
            "group_weights": course(self.dataset.samples, evidence_power=-1),
            "group_bias": course(),
            "group_past_choices": course(LAGS),
            "group_past_answers": course(LAGS),
        }

    def split(self, course: Tensor) -> Values:
        """The `course_parameters`, from one array [1 + cosine, input]."""
        weights, sides = course.tensor_split([self.dataset.samples], dim=1)
        parts = (weights, sides[:, 0], sides[:, 1::2], sides[:, 2::2])
        return dict(zip(self.course_parameters(), parts, strict=True))

    def join(self, values: Values) -> Tensor:
        """The reverse of `split`."""
        weights, bias, *history = (values[name] for name in self.course_parameters())
        return torch.cat([weights, bias[:, None], torch.stack(history, 2).flatten(1)], 1)

    def course(self, values: Values, batch: Batch) -> Tensor:
        """[trial, input]: the weights that the group shares."""
        return torch.tensor(self.basis(batch.sequences.lengths.numpy())) @ self.join(values)
