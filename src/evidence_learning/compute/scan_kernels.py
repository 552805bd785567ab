"""The compiled learner scan and its adjoint. `scan.py` gives the recurrence and the shapes.

The loops are compiled for one size of state, which lets that state live in registers. A group of
lanes holds either one network's units or several direct learners, so `members` and `units`
give each lane its row and its unit. The same source runs on a CPU and a GPU.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from numpy.typing import NDArray

from evidence_learning.compute.lanes import (
    if_positive,
    own_groups,
    own_lane,
    prefetch,
    put,
    scratch,
    sum_over_lanes,
    take,
)

# The adjoint's sums are made this many trials at a time, and over at most this many samples.
_BLOCK, _RUN = 24, 10
# A long sum is split in this many parts, which do not wait for each other.
_PARTS = 4
_KEPT, _PACE, _RESTORED = range(3)


class Form(NamedTuple):
    """What the loops are compiled for."""

    dimensions: int
    slots: int
    """Units in each lane."""
    samples: int
    lanes: int
    network: bool
    learns: bool
    evidence_lanes: int
    """1 if a group shares one sequence."""
    scheduled: bool = False


def scan_loops(form: Form, real: type) -> tuple[Callable, Callable]:
    """The forward pass and the adjoint for numbers of type `real`, not yet compiled."""
    dimensions, slots, samples, lanes, network, learns, evidence_lanes, scheduled = form
    row_lanes, unit_lanes = (1, lanes) if network else (lanes, 1)
    size, parts = dimensions * slots, min(slots, _PARTS)
    start_size = size if scheduled else 1
    runs = -(-samples // _RUN)
    run = -(-samples // runs)
    layer_size, block_size = (runs * run * slots, _BLOCK * slots) if network else (1, 1)

    def forward(
        members: NDArray,
        all_units: NDArray,
        all_evidence: NDArray,
        sources: NDArray,
        start: NDArray,
        rate: NDArray,
        decay: NDArray,
        output: NDArray,
        offset: NDArray,
        schedule: NDArray,
        logits: NDArray,
        target: NDArray,
        all_errors: NDArray,
        all_gated: NDArray,
        all_drive: NDArray,
        wants_drive: bool,
    ) -> None:
        """Fill `logits`, `errors` and, if it is wanted, the drive [group, trial, slot, lane].

        `errors` [group, trial, 2, lane] holds p - y and its slope. A network always fills the
        drive, and also `gated`, which is u f'(v). An `offset` with one column is a constant.
        """
        zero, one = real(0), real(1)
        rows, units = own_lane(members, row_lanes), own_lane(all_units, unit_lanes)
        evidence, errors = own_lane(all_evidence, evidence_lanes), own_lane(all_errors, row_lanes)
        gated, drive = own_lane(all_gated, lanes), own_lane(all_drive, lanes)
        state, step = scratch(size, real, lanes), scratch(size, real, lanes)
        keep, feature = scratch(dimensions, real, lanes), scratch(slots, real, lanes)
        layer, shares = scratch(layer_size, real, lanes), scratch(parts, real, lanes)
        first = scratch(start_size, real, lanes)
        for group in own_groups(len(sources)):
            b, source = rows[group], sources[group]
            for k in range(dimensions):
                keep[k] = one - take(decay, (b, k))
                for j in range(slots):
                    state[k * slots + j] = take(start, (b, k, units[j]))
                    step[k * slots + j] = take(rate, (b, k, units[j]))
                    if scheduled:
                        first[k * slots + j] = state[k * slots + j]
            if network:
                for j in range(slots):
                    for s in range(samples):
                        layer[s * slots + j] = take(output, (b, units[j], s))
            shift = take(offset, (b, 0))
            for t in range(logits.shape[1]):
                if offset.shape[1] > 1:
                    shift = take(offset, (b, t))
                for n in range(parts):
                    shares[n] = zero
                for j in range(slots):
                    v = state[j]
                    for k in range(1, dimensions):
                        v += state[k * slots + j]
                    if network:
                        u = zero
                        for s in range(samples):
                            u += layer[s * slots + j] * evidence[source, t, s]
                        feature[j] = gated[group, t, j] = if_positive(v, u)
                    else:
                        feature[j] = evidence[source, t, j]
                        prefetch(evidence, (source, t + _BLOCK // 2, j))
                    shares[j % parts] += feature[j] * v
                    if network or wants_drive:
                        drive[group, t, j] = v
                total = shares[0]
                for n in range(1, parts):
                    total += shares[n]
                logit = shift + (sum_over_lanes(total) if network else total)
                put(logits, (b, t), logit)
                if learns:
                    p, side = one / (one + math.exp(-logit)), take(target, (b, t))
                    error = if_positive(side + one, p - side)  # 0 for NaN
                    slope = if_positive(side + one, p * (one - p))
                    if scheduled:
                        pace = take(schedule, (b, t, _PACE))
                        error, slope = error * pace, slope * pace
                    errors[group, t, 0], errors[group, t, 1] = error, slope
                if scheduled:
                    kept = take(schedule, (b, t, _KEPT))
                    restored = take(schedule, (b, t, _RESTORED))
                for j in range(slots):
                    for k in range(dimensions):
                        n = k * slots + j
                        state[n] *= keep[k]
                        if scheduled:
                            state[n] = kept * state[n] + restored * first[n]
                        if learns:
                            state[n] -= step[n] * (error * feature[j])

    def adjoint(
        members: NDArray,
        all_units: NDArray,
        all_evidence: NDArray,
        sources: NDArray,
        start: NDArray,
        rate: NDArray,
        decay: NDArray,
        schedule: NDArray,
        all_errors: NDArray,
        all_gated: NDArray,
        all_drive: NDArray,
        d_logits: NDArray,
        d_start: NDArray,
        d_rate: NDArray,
        d_decay: NDArray,
        d_output: NDArray,
        d_offset: NDArray,
        pulls: NDArray,
    ) -> None:
        """Fill the gradients from `d_logits`.

        The decay's gradient needs the state at every trial. The state is a leaky sum of updates,
        so a leaky sum of adjoints (`echo`) gives the same gradient without storing it.

        Each block of trials first gets the part that must wait for later trials. The sums follow
        one at a time, as together they would not fit in the registers.

        With a schedule, `pulls` [row, trial, 3] gets the gradient of each logit, and the product
        of the next state's adjoint with the update's direction and with the start.
        """
        zero, one = real(0), real(1)
        rows, units = own_lane(members, row_lanes), own_lane(all_units, unit_lanes)
        evidence, errors = own_lane(all_evidence, evidence_lanes), own_lane(all_errors, row_lanes)
        gated, drive = own_lane(all_gated, lanes), own_lane(all_drive, lanes)
        keep, step = scratch(dimensions, real, lanes), scratch(size, real, lanes)
        ahead, d_state = scratch(size, real, lanes), scratch(size, real, lanes)
        echoes, pull = scratch(size, real, lanes), scratch(slots, real, lanes)
        rate_sums, echo_sums = scratch(size, real, lanes), scratch(size, real, lanes)
        feature, shares = scratch(slots, real, lanes), scratch(parts, real, lanes)
        block_d_logit = scratch(_BLOCK, real, row_lanes)
        push, direct = scratch(_BLOCK, real, lanes), scratch(_BLOCK, real, lanes)
        d_feature, d_layer = scratch(block_size, real, lanes), scratch(layer_size, real, lanes)
        run_sums = scratch(run, real, lanes)
        first = scratch(start_size, real, lanes)
        start_sums, start_echoes = (
            scratch(start_size, real, lanes),
            scratch(start_size, real, lanes),
        )
        block_kept = scratch(_BLOCK, real, row_lanes)
        block_restored = scratch(_BLOCK, real, row_lanes)
        for group in own_groups(len(sources)):
            b, source = rows[group], sources[group]
            for k in range(dimensions):
                keep[k] = one - take(decay, (b, k))
                for j in range(slots):
                    n = k * slots + j
                    ahead[n] = d_state[n] = echoes[n] = rate_sums[n] = echo_sums[n] = zero
                    step[n] = take(rate, (b, k, units[j]))
                    if scheduled:
                        first[n] = take(start, (b, k, units[j]))
                        start_sums[n] = start_echoes[n] = zero
            for n in range(layer_size):
                d_layer[n] = zero

            d_shift = zero
            for last in range(d_logits.shape[1] - 1, -1, -_BLOCK):
                count = min(_BLOCK, last + 1)
                for back in range(count):
                    t = last - back
                    for n in range(parts):
                        shares[n] = zero
                    for j in range(slots):
                        feature[j] = gated[group, t, j] if network else evidence[source, t, j]
                        pull[j] = zero
                        if learns:
                            for k in range(dimensions):
                                pull[j] += step[k * slots + j] * ahead[k * slots + j]
                            shares[j % parts] += pull[j] * feature[j]
                    error, d_error, d_logit = zero, zero, take(d_logits, (b, t))
                    if learns:
                        total, error = shares[0], errors[group, t, 0]
                        for n in range(1, parts):
                            total += shares[n]
                        d_error = -(sum_over_lanes(total) if network else total)
                        d_logit += d_error * errors[group, t, 1]
                    block_d_logit[back], d_shift = d_logit, d_shift + d_logit
                    if d_offset.shape[1] > 1:
                        put(d_offset, (b, t), d_logit)
                    if scheduled:
                        block_kept[back] = take(schedule, (b, t, _KEPT))
                        block_restored[back] = take(schedule, (b, t, _RESTORED))
                        along = zero
                        for n in range(size):
                            along += ahead[n] * first[n]
                            ahead[n] *= block_kept[back]
                        put(pulls, (b, t, 0), d_logit)
                        put(pulls, (b, t, 1), zero * d_logit - d_error)
                        put(pulls, (b, t, 2), sum_over_lanes(along) if network else along)
                    for j in range(slots):
                        if network:
                            v = drive[group, t, j]
                            prefetch(drive, (group, t - _BLOCK, j))
                            prefetch(gated, (group, t - _BLOCK, j))
                            d_u = d_logit * v - error * pull[j]
                            d_feature[back * slots + j] = if_positive(v, d_u)
                        if learns or scheduled:
                            for k in range(dimensions):
                                n = k * slots + j
                                ahead[n] = keep[k] * ahead[n] + d_logit * feature[j]

                for j in range(slots):
                    for back in range(count):
                        t = last - back
                        u = gated[group, t, j] if network else evidence[source, t, j]
                        prefetch(evidence, (source, t - _BLOCK, j))
                        direct[back] = block_d_logit[back] * u
                        if learns:
                            push[back] = errors[group, t, 0] * u
                    for k in range(dimensions):
                        n, kept = k * slots + j, keep[k]
                        later, echo = d_state[n], echoes[n]
                        rate_sum, echo_sum = rate_sums[n], echo_sums[n]
                        for back in range(count):
                            if learns:
                                rate_sum -= push[back] * later
                                echo_sum -= push[back] * echo
                            if scheduled:
                                start_sums[n] += block_restored[back] * later
                                start_echoes[n] += block_restored[back] * echo
                                later, echo = block_kept[back] * later, block_kept[back] * echo
                            later, echo = direct[back] + kept * later, later + kept * echo
                        d_state[n], echoes[n] = later, echo
                        rate_sums[n], echo_sums[n] = rate_sum, echo_sum
                    if network:
                        for top in range(0, runs * run, run):
                            for s in range(run):
                                run_sums[s] = d_layer[(top + s) * slots + j]
                            for back in range(count):
                                for s in range(run):
                                    seen = evidence[source, last - back, min(top + s, samples - 1)]
                                    run_sums[s] += d_feature[back * slots + j] * seen
                            for s in range(run):
                                d_layer[(top + s) * slots + j] = run_sums[s]

            if d_offset.shape[1] == 1:
                put(d_offset, (b, 0), d_shift)
            for k in range(dimensions):
                d_keep = zero
                for j in range(slots):
                    n, place = k * slots + j, (b, k, units[j])
                    if scheduled:
                        d_state[n] += start_sums[n]
                        echoes[n] += start_echoes[n]
                    d_keep += take(start, place) * echoes[n] + step[n] * echo_sums[n]
                    put(d_start, place, d_state[n])
                    put(d_rate, place, rate_sums[n])
                put(d_decay, (b, k), -(sum_over_lanes(d_keep) if network else d_keep))
            if network:
                for j in range(slots):
                    for s in range(samples):
                        put(d_output, (b, units[j], s), d_layer[s * slots + j])

    return forward, adjoint
