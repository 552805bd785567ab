"""The chance that a Gaussian accumulator with sticky barriers ends above, by density propagation.

The grid follows the mean and SD that the accumulator would have without barriers, so it is as
fine for low noise as for high. On it every step is an Ornstein-Uhlenbeck step that differs only
in its correlation. One set of modes diagonalises them all, whatever the evidence is.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.linalg import eigh
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from evidence_learning.compute.batch import batch_values
from evidence_learning.compute.compiling import compiled
from evidence_learning.compute.ddm_density_kernel import HALF_WIDTH, keys_cubic, propagation_loop
from evidence_learning.compute.stimuli import lane_count

_FINE_NODES = (64, 512)
# A fine grid has about this many nodes to one SD of a step's noise.
_NODES_PER_STEP_SD = 1.5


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
    mean = course.mean
    counts = [nodes] * len(mean) if nodes else _fine_nodes(course.correlation().detach().cpu())
    if mean.is_cpu:
        return _Propagation.apply(*course, counts, course.last > 0 if wanted is None else wanted)
    # Rows with the same number of nodes are computed together. In a search, that is all of them.
    share = torch.zeros_like(mean[:, 0])
    for size in set(counts):
        alike = torch.tensor([row for row, own in enumerate(counts) if own == size])
        for rows in alike.split(max(1, batch_values(mean.device.type) // (mean.shape[2] * size))):
            own_share = _torch_propagation(Accumulator(*(x[rows] for x in course)), size)
            share = share.index_copy(0, rows, own_share)
    return share


def _fine_nodes(correlation: Tensor) -> list[int]:
    step_sd = (1 - correlation**2).where(correlation < 1, torch.nan).sqrt()
    typical = step_sd.flatten(1).nanmedian(1).values.nan_to_num(1.0)
    wanted = (_NODES_PER_STEP_SD * 2 * HALF_WIDTH / typical).log2().ceil().exp2()
    return wanted.clamp(*_FINE_NODES).long().tolist()


def _torch_propagation(course: Accumulator, nodes: int) -> Tensor:
    """The propagation for a GPU, with all rows and trials in each step."""
    mean, last = course.mean, course.last[:, None]
    mass, modes, increments = (torch.from_numpy(x).to(mean) for x in _grid(nodes))
    node, exponent = torch.arange(nodes).to(mean) - (nodes - 1) / 2, increments.cumsum(0)
    bound, criterion, _ = course.constants[..., None, None].unbind(1)
    steps = torch.arange(mean.shape[1])[:, None]
    per_unit = nodes / (2 * HALF_WIDTH) / course.variance.sqrt()
    barriers = [(x - mean) * per_unit for x in (-bound, bound.where(steps < last, criterion))]
    edges = torch.stack([*barriers, course.correlation().sqrt()], 1)

    def step(alive: Tensor, own: Tensor) -> tuple[Tensor, Tensor]:
        lower, upper, root = own[..., None].unbind(1)
        density = (alive @ modes.T * root**exponent) @ (modes * mass)
        high, low = (_below(barrier - node) for barrier in (upper, lower))
        return density * (high - low), (density * (1 - high)).sum(2)

    alive, absorbed = mass, []
    for own in edges.unbind(2):
        # Keeping every step's intermediate values would take most of a card's memory.
        alive, share = checkpoint(step, alive, own, use_reentrant=False, preserve_rng_state=False)
        absorbed.append(share)
    return (torch.stack(absorbed, 1) * (steps <= last)).sum(1)


def _below(t: Tensor) -> Tensor:
    return keys_cubic(t, float, torch.clamp_max, lambda size, side: size * side.sign())[0]


@cache
def _compiled_loop(nodes: int, lanes: int, real: type) -> Callable:
    """The loop, with the grid as its even and odd parts."""
    mass, modes, increments = _grid(nodes)
    half = nodes // 2
    to_modes = np.stack([modes[0::2, :half], modes[1::2, :half]])
    from_modes = (to_modes * mass[:half]).mT
    start: NDArray = np.append(mass[:half], np.zeros(half)).astype(real)
    transforms: NDArray = np.array([to_modes, from_modes, from_modes.mT, to_modes.mT], real)
    return partial(compiled(propagation_loop(nodes, lanes, real)), start, transforms, increments)


def _in_blocks(last: NDArray, wanted: NDArray, lanes: int) -> tuple[NDArray, NDArray]:
    """The wanted trials as [row, block, lane], and how many blocks each row needs.

    A block takes as long as its longest trial, so they are sorted by length. The longest fills up
    the last block.
    """
    order = np.where(wanted, last, last.max() + 1).astype(np.uint16).argsort(kind="stable")
    trials = wanted.sum(1)
    counts = -(-trials // lanes)
    places = np.minimum(np.arange(max(counts.max(), 1) * lanes), trials[:, None] - 1)
    return np.take_along_axis(order, places, 1).reshape(len(last), -1, lanes), counts


class _Propagation(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Any) -> Tensor:
        *course, last, nodes, wanted = inputs
        (rows, steps, trials), lanes = course[0].shape, lane_count(course[0])
        share = course[0].new_full(wanted.shape, 0.5)
        jacobian = share.new_zeros(rows, 2 * steps + 3, trials if any(ctx.needs_input_grad) else 0)
        last, varies = last.numpy(), course[1].shape[2] > 1
        arrays = [x.detach().contiguous().numpy() for x in (*course, share, jacobian)]
        real = arrays[0].dtype.type
        blocks, counts = _in_blocks(last, wanted.numpy(), lanes)
        plan = (blocks, blocks * varies, np.take_along_axis(last, blocks[..., -1], 1) + 1)
        by_row = zip(nodes, counts, *plan, last.astype(real), *arrays, strict=True)
        for size, count, own, *given in by_row:
            _compiled_loop(size, lanes, real)(own[:count], *given)
        ctx.varies = varies
        ctx.save_for_backward(jacobian)
        return share

    @staticmethod
    def backward(ctx: Any, *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        jacobian, d_share = ctx.saved_tensors[0], d_outputs[0][:, None]
        mean, variance, constants = jacobian.split([(jacobian.shape[1] - 3) // 2] * 2 + [3], 1)
        d_variance = variance * d_share if ctx.varies else variance @ d_share.mT
        return mean * d_share, d_variance, (constants * d_share).sum(2), None, None, None
