"""The scalar mode's course over trials, as a differentiable part of a model."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from evidence_learning.compute.scalar_mode import learn, margins
from evidence_learning.data.dataset import Dataset
from evidence_learning.models.interface import Parameter
from evidence_learning.models.priors import log_normal

_NUDGE = 1e-7
_MOST_STRENGTHS, _MOST_DURATIONS = 8, 4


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


def stimulus_classes(strength: NDArray, duration: NDArray) -> NDArray:
    """Rows of strength, duration and share that stand for a participant's trials."""

    def level(values: NDArray, most: int) -> NDArray:
        distinct = np.unique(values)
        edges = (
            distinct if len(distinct) <= most else np.quantile(values, np.arange(1, most) / most)
        )
        return np.searchsorted(edges, values)

    joint = level(strength, _MOST_STRENGTHS) * _MOST_DURATIONS + level(duration, _MOST_DURATIONS)
    _, member, count = np.unique(joint, return_inverse=True, return_counts=True)
    means = [np.bincount(member, values) / count for values in (strength, duration)]
    return np.column_stack([*means, count / count.sum()])


def course(
    gain: Tensor,
    leak: Tensor | None,
    rate: Tensor,
    signal: Tensor,
    stimuli: list[NDArray],
    trials: int,
) -> tuple[Tensor, Tensor]:
    """The gain and the leak before each trial, [row, trial], with a_i = a_o and c = 1.

    Without a starting `leak`, B is held at 0.
    """
    start = torch.zeros_like(gain) if leak is None else leak
    # The ODE is solved for each of the first 100 trials, and then at steps of 1%.
    later = 100 * 1.01 ** np.arange(np.log(max(trials, 100) / 100) / np.log(1.01) + 2)
    times = np.concatenate([np.arange(100.0), later])
    inputs = torch.stack([gain.log(), start, rate.log(), signal.log()], 1)
    path = _Solved.apply(inputs.cpu(), times, stimuli, leak is not None).to(gain.device)
    place = torch.as_tensor(np.interp(np.arange(trials), times, np.arange(len(times))))
    before = place.long()
    path = torch.lerp(
        path.index_select(2, before), path.index_select(2, before + 1), place - before
    )
    return path[:, 0], path[:, 1]


class _Solved(torch.autograd.Function):
    """From (log k, B, log rate, log A) at the start to [row, (k, B), time]."""

    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, times: NDArray, stimuli: list[NDArray], leak_learns: bool
    ) -> Tensor:
        # A copy of the learner with each input nudged gives the derivatives in the same solve.
        nudged = inputs.detach().numpy()[:, None] + _NUDGE * np.eye(5, 4, k=-1)
        a, leak = np.exp(nudged[..., 0] / 2), nudged[..., 1]
        rate, signal = np.exp(nudged[..., 2]), np.exp(nudged[..., 3])
        starts, learners = (
            np.stack([a, a, leak], 2),
            np.stack([signal, rate, rate * leak_learns], 2),
        )
        rows = zip(starts, learners, stimuli, strict=True)
        solved = torch.from_numpy(
            np.stack([learn(start, own, times, classes) for start, own, classes in rows])
        )
        path = torch.stack([solved[..., 0] * solved[..., 1], solved[..., 2]], 1)
        ctx.save_for_backward((path[..., 1:] - path[..., :1]) / _NUDGE)
        return path[..., 0].contiguous()

    @staticmethod
    def backward(ctx: Any, *d_path: Tensor) -> tuple[Tensor | None, ...]:
        return (ctx.saved_tensors[0] * d_path[0][..., None]).sum((1, 2)), None, None, None


class _Margin(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *state: Tensor) -> Tensor:
        gain, leak, duration = (x.detach().contiguous().flatten().numpy() for x in state)
        result = torch.from_numpy(margins(gain, leak, duration, 1.0)).reshape(3, *state[0].shape)
        ctx.save_for_backward(result[1:])
        return result[0].clone()

    @staticmethod
    def backward(ctx: Any, *d_margin: Tensor) -> tuple[Tensor | None, ...]:
        return *(ctx.saved_tensors[0] * d_margin[0]), None


def unit_margin(gain: Tensor, leak: Tensor, duration: Tensor) -> Tensor:
    """The margin m for A = c = 1."""
    return _Margin.apply(*torch.broadcast_tensors(gain.cpu(), leak.cpu(), duration.cpu())).to(
        gain.device
    )
