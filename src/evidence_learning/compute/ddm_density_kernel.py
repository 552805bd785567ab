"""The compiled density propagation of the DDM and its adjoint. `ddm_density.py` gives the method.

Each lane is a trial, and the same source runs on a CPU and a GPU. The grid is symmetric, so a
density is held as its even part followed by its odd part. The modes of one never mix with those of
the other, which halves the products.
"""

import math
from collections.abc import Callable
from typing import Any

from numba.extending import register_jitable
from numpy.typing import NDArray

from evidence_learning.compute.lanes import (
    if_positive,
    if_zero,
    own_group,
    own_lane,
    put,
    scratch,
    take,
)

HALF_WIDTH = 4.0
"""SDs from the mean to the edge of the grid."""
# Nodes within the reach of Keys' kernel.
_WINDOW = 4


@register_jitable(inline="always")
def _keys_cubic(t: Any, real: Any) -> tuple[Any, Any]:
    """The weight of a node t spacings below a barrier, and its slope: Keys' cubic kernel."""
    a = min(abs(t), real(1))
    b = min(abs(t) - a, real(1))
    near = a * (real(1) + a * a * (real(0.375) * a - real(5 / 6)))
    far = b * b * (b * (real(1 / 3) - real(0.125) * b) - real(0.25))
    near_slope = real(1) + a * a * (real(1.5) * a - real(2.5))
    far_slope = b * (b * (real(1) - real(0.5) * b) - real(0.5))
    return real(0.5) + math.copysign(near + far, t), near_slope + far_slope


@register_jitable(inline="always")
def _below(windows: NDArray, step: int, which: int, node: int) -> tuple[Any, Any]:
    """`_keys_cubic` for any node, from the place, weight and slope of those next to the barrier."""
    n = node % _WINDOW
    gap, weight = windows[step, which, n, 0] - node, windows[step, which, n, 1]
    return if_positive(gap, 1) + if_zero(gap, weight), if_zero(gap, windows[step, which, n, 2])


@register_jitable(inline="always")
def _into_parts(values: NDArray, node: int, mirror: int) -> None:
    values[node], values[mirror] = values[node] + values[mirror], values[node] - values[mirror]


@register_jitable(forceinline=True)
def _product(matrix: NDArray, parts: NDArray, result: NDArray, half: int, zero: Any) -> None:
    """`matrix` [2, half, half] times the even and the odd part, with four sums under way."""
    for k in range(0, half, 2):
        even = next_even = odd = next_odd = zero
        for j in range(half):
            even += matrix[0, k, j] * parts[j]
            next_even += matrix[0, k + 1, j] * parts[j]
            odd += matrix[1, k, j] * parts[half + j]
            next_odd += matrix[1, k + 1, j] * parts[half + j]
        result[k], result[k + 1] = even, next_even
        result[half + k], result[half + k + 1] = odd, next_odd


def workspace_shapes(nodes: int, steps: int, kept: int, powers: int) -> list[tuple[int, ...]]:
    """What one lane needs of each of the loop's first arguments, to keep `kept` of its steps."""
    return [(3, kept, nodes), (steps, 4), (kept, 2, _WINDOW, 3), (powers,)]


def propagation_loop(nodes: int, lanes: int, real: Any) -> Callable:
    """The loop for a grid of this size and numbers of type `real`, not yet compiled."""
    half, middle, per_sd = nodes // 2, (nodes - 1) / 2, nodes / (2 * HALF_WIDTH)

    def propagate(
        all_stored: NDArray,
        all_edges: NDArray,
        all_windows: NDArray,
        all_powers: NDArray,
        start: NDArray,
        transforms: NDArray,
        exponents: NDArray,
        increments: NDArray,
        rows: NDArray,
        blocks: NDArray,
        variance_blocks: NDArray,
        block_steps: NDArray,
        last_steps: NDArray,
        mean: NDArray,
        variance: NDArray,
        constants: NDArray,
        upper_share: NDArray,
        jacobian: NDArray,
    ) -> None:
        """Fill `upper_share` [row, trial] and, if every step is kept, its `jacobian` by the inputs.

        The first four are room to work in, as [group, ..., lane]. The trials to fill are `blocks`
        [block, lane] of the blocks' `rows`, and `variance_blocks` are their columns in `variance`.
        `jacobian` is [row, input, trial], by each step's mean and variance, and each constant.
        """
        zero, one, steps, kept = real(0), real(1), mean.shape[1], all_stored.shape[2]
        group = own_group()
        stored, edges = own_lane(all_stored, lanes)[group], own_lane(all_edges, lanes)[group]
        windows, powers = own_lane(all_windows, lanes)[group], own_lane(all_powers, lanes)[group]
        densities, modes, decays = stored[0], stored[1], stored[2]
        alive, work = scratch(nodes, real, lanes), scratch(nodes, real, lanes)
        trials, columns = own_lane(blocks, lanes), own_lane(variance_blocks, lanes)
        powers[0] = one

        for block in range(group, len(blocks), len(all_stored)):
            b, trial, column = rows[block], trials[block], columns[block]
            bound, criterion, retained = constants[b, 0], constants[b, 1], constants[b, 2]
            last, absorbed, sd = take(last_steps, (b, trial)), zero, one
            for s in range(block_steps[block]):
                own, earlier_sd, sd = s % kept, sd, math.sqrt(take(variance, (b, s, column)))
                per_unit, centre = real(per_sd) / sd, take(mean, (b, s, trial))
                # At a trial's last step, the criterion takes the place of the upper bound.
                top = criterion + if_positive(last - s, bound - criterion)
                lower = real(middle) - (bound + centre) * per_unit
                upper = real(middle) + (top - centre) * per_unit
                edges[s, 0], edges[s, 1], edges[s, 2], edges[s, 3] = lower, upper, per_unit, sd
                # Only the nodes next to a barrier are cut, and each has its own remainder.
                for n in range(_WINDOW):
                    for which, barrier in enumerate((lower, upper)):
                        near = n + _WINDOW * round((barrier - n) * (1 / _WINDOW))
                        weight, slope = _keys_cubic(barrier - near, real)
                        windows[own, which, n, 0] = near
                        windows[own, which, n, 1], windows[own, which, n, 2] = weight, slope
                if s == 0:
                    for j in range(nodes):
                        work[j] = start[j]
                else:
                    # Each mode decays by a power of the correlation's root, found by products.
                    root, decay = math.sqrt(retained * earlier_sd / sd), one
                    for k in range(1, len(powers)):
                        powers[k] = powers[k - 1] * root
                    _product(transforms[0], alive, work, half, zero)
                    for k in range(nodes):
                        decay *= powers[increments[k]]
                        mode = k % 2 * half + k // 2
                        decays[own, mode] = decay
                        modes[own, mode] = alive[mode] = work[mode] * decay
                    _product(transforms[1], alive, work, half, zero)
                leaving = zero
                for j in range(half):
                    for side in range(2):
                        node = nodes - 1 - j if side else j
                        density = work[j] - work[half + j] if side else work[j] + work[half + j]
                        high, _ = _below(windows, own, 1, node)
                        low, _ = _below(windows, own, 0, node)
                        densities[own, side * half + j] = density
                        leaving += density * (one - high)
                        alive[side * half + j] = density * (high - low)
                    _into_parts(alive, j, half + j)
                absorbed += if_positive(last + 1 - s, leaving)
            put(upper_share, (b, trial), absorbed)
            if kept < steps:
                continue

            # `work` is now the chance of ending above, for mass that survives step s.
            for j in range(nodes):
                work[j] = zero
            d_bound = d_criterion = d_log_retained = d_next = zero
            for s in range(block_steps[block] - 1, -1, -1):
                lower, upper, per_unit, sd = edges[s, 0], edges[s, 1], edges[s, 2], edges[s, 3]
                counts = if_positive(last + 1 - s, one)
                d_lower = d_upper = d_log_correlation = zero
                for j in range(half):
                    for side in range(2):
                        node = nodes - 1 - j if side else j
                        later = work[j] - work[half + j] if side else work[j] + work[half + j]
                        high, high_slope = _below(windows, s, 1, node)
                        low, low_slope = _below(windows, s, 0, node)
                        density = densities[s, side * half + j]
                        d_upper += density * high_slope * (later - counts)
                        d_lower -= density * low_slope * later
                        alive[side * half + j] = counts + high * (later - counts) - low * later
                    _into_parts(alive, j, half + j)
                if s > 0:
                    _product(transforms[2], alive, work, half, zero)
                    for k in range(nodes):
                        mode = k % 2 * half + k // 2
                        d_log_correlation += exponents[k] * real(0.5) * work[mode] * modes[s, mode]
                        alive[mode] = work[mode] * decays[s, mode]
                    _product(transforms[3], alive, work, half, zero)
                stretch = d_lower * (lower - real(middle)) + d_upper * (upper - real(middle))
                d_log_sd, d_next = d_next - d_log_correlation - stretch, d_log_correlation
                put(jacobian, (b, s, trial), -(d_lower + d_upper) * per_unit)
                put(jacobian, (b, steps + s, trial), d_log_sd / (real(2) * sd * sd))
                d_top = if_positive(last - s, d_upper)
                d_bound += (d_top - d_lower) * per_unit
                d_criterion += (d_upper - d_top) * per_unit
                d_log_retained += d_log_correlation
            put(jacobian, (b, 2 * steps, trial), d_bound)
            put(jacobian, (b, 2 * steps + 1, trial), d_criterion)
            put(jacobian, (b, 2 * steps + 2, trial), d_log_retained / retained)

    return propagate
