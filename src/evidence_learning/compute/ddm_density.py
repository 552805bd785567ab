"""The chance that a Gaussian accumulator with sticky barriers ends above, by density propagation.

The grid follows the mean and SD that the accumulator would have without barriers, so it is as
fine for low noise as for high. On it every step is an Ornstein-Uhlenbeck step that differs only
in its correlation. One set of modes diagonalises them all, whatever the evidence is.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.linalg import eigh
from torch import Tensor

from evidence_learning.compute.batch import batch_values
from evidence_learning.compute.ddm_density_kernel import (
    HALF_WIDTH,
    propagation_loop,
    workspace_shapes,
)
from evidence_learning.compute.device_loops import (
    compiled_for,
    for_numba,
    numpy_type,
    placed_for_numba,
)
from evidence_learning.compute.stimuli import lane_count

_FINE_NODES = (64, 512)
# A fine grid has about this many nodes to one SD of a step's noise.
_NODES_PER_STEP_SD = 1.5
# A GPU gets this many numbers to work in for each value of a full batch, to keep it busy.
_ROOM_FOR_EACH_VALUE = 8


class Accumulator(NamedTuple):
    """An accumulator's course without barriers, and where the barriers are. Step 0 is the start."""

    mean: Tensor
    """[row, step, trial]"""
    variance: Tensor
    """The same, or [row, step, 1] if all trials are alike."""
    constants: Tensor
    """[row, 3]: the bound, the criterion, and the share of the value that a step retains."""
    last: Tensor
    """[row, trial]: the step at which the criterion takes the place of the upper bound."""

    def correlation(self) -> Tensor:
        """[row, step, trial]: of each step with the one before, and 1 where there is no step."""
        sd, step = self.variance.sqrt(), torch.arange(self.mean.shape[1])[:, None]
        correlation = self.constants[:, 2, None, None] * sd.roll(1, 1) / sd
        return correlation.where((step > 0) & (step <= self.last[:, None]), 1.0)


class _Grid(NamedTuple):
    mass: NDArray
    modes: NDArray
    """[mode, node], even and odd in turn."""
    increments: NDArray
    """Twice the rise in decay rate from each mode to the next, as whole numbers."""


@cache
def _grid(nodes: int) -> _Grid:
    """Modes of the Ornstein-Uhlenbeck process between reflecting edges, in a cosine basis."""
    borders = np.linspace(0, 2 * HALF_WIDTH, nodes + 1)
    centres = (borders[1:] + borders[:-1]) / 2
    mass, border_mass = (np.exp(-((x - HALF_WIDTH) ** 2) / 2) for x in (centres, borders))
    mass, border_mass = mass / mass.sum(), border_mass / mass.sum()
    rates, modes = np.empty(nodes), np.empty((nodes, nodes))
    for parity in (0, 1):
        frequency = np.pi * np.arange(parity, nodes, 2)[:, None] / (2 * HALF_WIDTH)
        basis, slopes = np.cos(frequency * centres), frequency * np.sin(frequency * borders)
        rates[parity::2], vectors = eigh(slopes * border_mass @ slopes.T, basis * mass @ basis.T)
        modes[parity::2] = vectors.T @ basis
    return _Grid(mass, modes, np.diff(np.round(2 * rates), prepend=0).clip(0, nodes).astype(int))


def upper_probability(course: Accumulator, nodes: int | None, wanted: Tensor | None) -> Tensor:
    """[row, trial]: the chance of ending above the criterion.

    Without a number of `nodes`, each row gets as many as its noise needs. Trials that are not
    `wanted` may be given any chance.
    """
    device, wanted = course.mean.device, course.last > 0 if wanted is None else wanted
    if nodes:
        counts = np.full(len(wanted), nodes)
    else:
        counts = _fine_nodes(course.correlation().detach().cpu())
    if not course.mean.is_cuda:  # a CPU stands in for any other device
        course = Accumulator(*(x.cpu() for x in course))
    return _Propagation.apply(*course, counts, wanted).to(device)


def _fine_nodes(correlation: Tensor) -> NDArray:
    step_sd = (1 - correlation**2).where(correlation < 1, torch.nan).sqrt()
    typical = step_sd.flatten(1).nanmedian(1).values.nan_to_num(1.0)
    wanted = (_NODES_PER_STEP_SD * 2 * HALF_WIDTH / typical).log2().ceil().exp2()
    return wanted.clamp(*_FINE_NODES).long().numpy()


@cache
def _loop_and_grid(
    nodes: int, lanes: int, dtype: torch.dtype, device: torch.device
) -> tuple[Callable, list[Any]]:
    """The compiled loop, and its arguments that give the grid as its even and odd parts."""
    mass, modes, increments = _grid(nodes)
    half = nodes // 2
    to_modes = np.stack([modes[0::2, :half], modes[1::2, :half]])
    from_modes = (to_modes * mass[:half]).mT
    start = np.append(mass[:half], np.zeros(half))
    transforms = np.array([to_modes, from_modes, from_modes.mT, to_modes.mT])
    real = numpy_type(dtype)
    grid: list[NDArray] = [
        *(x.astype(real) for x in (start, transforms, increments.cumsum())),
        increments,
    ]
    loop = compiled_for(propagation_loop(nodes, lanes, real), dtype, device.type, lanes)
    return loop, [placed_for_numba(x, device) for x in grid]


def _in_blocks(last: NDArray, wanted: NDArray, lanes: int) -> tuple[NDArray, NDArray]:
    """Each block's row, and the wanted trials as [block, lane].

    A block takes as long as its longest trial, so they are sorted by length. A row's longest fills
    up its last block.
    """
    order = np.where(wanted, last, last.max() + 1).astype(np.uint16).argsort(kind="stable")
    trials = wanted.sum(1)[:, None]
    rows, first = np.nonzero(np.arange(0, last.shape[1], lanes) < trials)
    places = np.minimum(first[:, None] * lanes + np.arange(lanes), trials[rows] - 1)
    return rows, order[rows[:, None], places]


def _workspace(like: Tensor, shapes: list[tuple[int, ...]], blocks: int) -> list[Tensor]:
    """Room for each of the blocks that run at the same time."""
    lanes = lane_count(like)
    each = lanes * sum(map(math.prod, shapes))
    fitting = _ROOM_FOR_EACH_VALUE * batch_values(like.device.type) // each
    groups = 1 if like.is_cpu else max(1, min(blocks, fitting))
    return [like.new_empty(groups, *shape, lanes) for shape in shapes]


class _Propagation(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Any) -> Tensor:
        *course, last, nodes, wanted = inputs
        mean, needs_gradient = course[0], any(ctx.needs_input_grad)
        (rows, steps, trials), lanes = mean.shape, lane_count(mean)
        share = mean.new_full(wanted.shape, 0.5)
        jacobian = share.new_zeros(rows, 2 * steps + 3, trials if needs_gradient else 1)
        given = [last.to(mean.dtype), *(x.contiguous() for x in course), share, jacobian]
        last, wanted, varies = last.cpu().numpy(), wanted.cpu().numpy(), course[1].shape[2] > 1
        # Rows with the same number of nodes are computed together. In a search, that is all.
        for size in set(nodes[wanted.any(1)].tolist()):
            loop, grid = _loop_and_grid(size, lanes, mean.dtype, mean.device)
            own, blocks = _in_blocks(last, wanted & (nodes == size)[:, None], lanes)
            plan = (own, blocks, blocks * varies, last[own, blocks[:, -1]] + 1)
            powers = _grid(size).increments.max() + 1
            shapes = workspace_shapes(size, steps, steps if needs_gradient else 1, powers)
            placed = (placed_for_numba(x, mean.device) for x in plan)
            loop(
                *for_numba(*_workspace(mean, shapes, len(own))), *grid, *placed, *for_numba(*given)
            )
        ctx.varies = varies
        ctx.save_for_backward(jacobian)
        return share

    @staticmethod
    def backward(ctx: Any, *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        jacobian, d_share = ctx.saved_tensors[0], d_outputs[0][:, None]
        mean, variance, constants = jacobian.split([(jacobian.shape[1] - 3) // 2] * 2 + [3], 1)
        d_variance = variance * d_share if ctx.varies else variance @ d_share.mT
        return mean * d_share, d_variance, (constants * d_share).sum(2), None, None, None
