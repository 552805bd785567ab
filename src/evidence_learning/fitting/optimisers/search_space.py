"""Parameters as the optimisers see them: on their search scale, with bounds and priors."""

import math
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from evidence_learning.models.interface import Parameter

Array = TypeVar("Array", Tensor, np.ndarray)

_TRIALS_BEHIND_SCALE = 500


def to_search(parameter: Parameter, value: float | Tensor) -> Tensor:
    """A value on the search scale, broadcast to the parameter's shape."""
    tensor = torch.as_tensor(value, dtype=torch.float64)
    tensor = tensor.expand(np.broadcast_shapes(tensor.shape, parameter.shape))
    return tensor.clamp(min=0).log() if parameter.log else tensor


def from_search(parameter: Parameter, position: Tensor) -> Tensor:
    """The value at a position on the search scale."""
    return position.exp() if parameter.log else position


def search_bounds(parameter: Parameter) -> tuple[Tensor, Tensor]:
    """The lower and upper bounds on the search scale."""
    return to_search(parameter, parameter.lower), to_search(parameter, parameter.upper)


def on_bound(position: Tensor, lower: Tensor, upper: Tensor, scale: Tensor | float) -> Tensor:
    """Whether each element is on one of its bounds, but for rounding in single precision."""
    gap = torch.minimum(position - lower, upper - position)
    return gap <= 1e-9 * scale + 1e-6 * position.abs()


def any_on_bound(parameter: Parameter, value: Tensor) -> bool:
    """Whether any element of a fitted value is."""
    position = to_search(parameter, value)
    return bool(on_bound(position, *search_bounds(parameter), parameter.scale).any())


def prior_centre(parameter: Parameter) -> Tensor:
    """The prior's mean on the search scale."""
    default = float(parameter.log)
    given = parameter.prior_centre
    return to_search(parameter, default if given is None else given)


def prior_precision(parameter: Parameter) -> Tensor:
    """The prior's precision over the last axis, as [block, n, n]: one for all rows, or one each."""
    precision = torch.as_tensor(parameter.prior_precision, dtype=torch.float64)
    size = math.prod(parameter.shape[-1:])
    return (precision if precision.ndim else precision * torch.eye(size).double()).reshape(
        -1, size, size
    )


def times_blocks(values: Array, blocks: Array) -> Array:
    """Each case's values [case, ...] times its matrices [case, block, n, n], in the same shape."""
    rows = values.reshape(len(blocks), -1, *blocks.shape[1:3]).swapaxes(1, 2)
    return (rows @ blocks).swapaxes(1, 2).reshape(values.shape)


@np.errstate(all="ignore")  # the caller deals with a position that is not finite
def prior_penalty(position: Tensor, centre: Tensor, precision: Tensor) -> tuple[Tensor, Tensor]:
    """The negative log prior of each case's position [case, ...], and its gradient.

    `precision` is [case, block, n, n].
    """
    deviation = position.detach().numpy() - centre.numpy()  # NumPy starts small jobs faster
    gradient = times_blocks(deviation, precision.numpy())
    penalty = (gradient * deviation).reshape(len(deviation), -1).sum(1) / 2
    return torch.from_numpy(penalty), torch.from_numpy(gradient)


def information(trials: Tensor, scale: Tensor | float) -> Tensor:
    """The likelihood's curvature that a parameter's declared `scale` implies for these trials."""
    return trials / _TRIALS_BEHIND_SCALE / scale**2
