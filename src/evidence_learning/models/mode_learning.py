"""The scalar mode's course over trials, as a differentiable part of a model."""

import numpy as np
from numpy.typing import NDArray

from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.data.dataset import Dataset
from evidence_learning.models.interface import Parameter
from evidence_learning.models.priors import log_normal

_MOST_SIZES, _MOST_DURATIONS = 8, 4


def learning_parameters(
    dataset: Dataset, strength: float, *, duration: float, free_leak: bool
) -> dict[str, Parameter]:
    """The start and the rate of learning, for trials of about this duration."""
    trials = dataset.mean_trials
    leak = Parameter(
        start=-1 / duration,
        scale=1 / duration,
        lower=-30 / duration,
        upper=10 / duration,
        prior_precision=strength * (duration / 5) ** 2,
    )
    return {
        "initial_gain": log_normal(0.3, 2.5, strength, (1e-4, 100), scale=0.5),
        **({"initial_leak": leak} if free_leak else {}),
        "learning_rate": log_normal(
            10 / trials, 3, strength, (1e-3 / trials, 1e5 / trials), scale=1
        ),
    }


def learning_starts(dataset: Dataset) -> list[dict[str, float]]:
    """A learner that hardly changes, a gradual one, and one that leaps after a plateau."""
    trials = dataset.mean_trials
    return [
        {"initial_gain": gain, "learning_rate": total / trials}
        for gain, total in ((1.0, 0.3), (0.2, 10), (0.01, 100))
    ]


def stimulus_classes(size: NDArray, duration: NDArray) -> NDArray:
    """Up to 32 classes of trials, as rows of the evidence's size, the duration and their share."""

    def level(values: NDArray, most: int) -> NDArray:
        distinct = np.unique(values)
        edges = (
            distinct if len(distinct) <= most else np.quantile(values, np.arange(1, most) / most)
        )
        return np.searchsorted(edges, values)

    joint = level(size, _MOST_SIZES) * _MOST_DURATIONS + level(duration, _MOST_DURATIONS)
    _, member, count = np.unique(joint, return_inverse=True, return_counts=True)
    means = [np.bincount(member, values) / count for values in (size, duration)]
    return np.column_stack([*means, count / count.sum()])


def course(
    gain: Tensor,
    leak: Tensor | None,
    rate: Tensor,
    signal: Tensor,
    stimuli: list[NDArray],
    trials: int,
    rough: bool = False,
) -> tuple[Tensor, Tensor]:
    """The gain and the leak before each trial, [row, trial], with a_i = a_o and c = 1.

    Without a starting `leak`, B is held at 0. A `rough` course is good to three digits or more.
    """
    from evidence_learning.compute.scalar_mode_gradients import SolvedCourse

    start = torch.zeros_like(gain) if leak is None else leak
    # The ODE is solved for each of the first 100 trials, and then at steps of 1%.
    later = 100 * 1.01 ** np.arange(np.log(max(trials, 100) / 100) / np.log(1.01) + 2)
    times = np.concatenate([np.arange(100.0), later])
    inputs = torch.stack([gain.log(), start, rate.log(), signal.log()], 1)
    path = SolvedCourse.apply(inputs.cpu(), times, stimuli, leak is not None, rough).to(gain.device)
    place = torch.as_tensor(np.interp(np.arange(trials), times, np.arange(len(times))))
    before = place.long()
    path = torch.lerp(
        path.index_select(2, before), path.index_select(2, before + 1), place - before
    )
    return path[:, 0], path[:, 1]


def unit_margin(gain: Tensor, leak: Tensor, duration: Tensor) -> Tensor:
    """The margin m for A = c = 1."""
    from evidence_learning.compute.scalar_mode_gradients import UnitMargin

    return UnitMargin.apply(*torch.broadcast_tensors(gain.cpu(), leak.cpu(), duration.cpu())).to(
        gain.device
    )
