"""The compiled scan of networks, whose units lie in the lanes. See `scan_form.py`.

`units` [slot, lane] gives each lane its units, and `output` is [row, unit, position]. The forward
pass leaves the `drive` v and `gated`, which is u f'(v), as [row, trial, slot, lane].
"""

import math
from collections.abc import Callable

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
from evidence_learning.compute.scan_form import (
    ERROR,
    KEPT,
    PACE,
    READ_OUT,
    RESTORED,
    SLOPE,
    UNPACED_ERROR,
    Form,
    Layer,
)

# The adjoint's sums are made up to this many trials at a time, and over at most this many samples.
_BLOCK, _RUN = 24, 6


def network_loops(form: Form, hidden: Layer, real: type) -> tuple[Callable, Callable]:
    """The forward pass and the adjoint for numbers of type `real`, not yet compiled."""
    (samples, lanes, _, scheduled), (dimensions, slots, learns) = form, hidden
    size, runs = dimensions * slots, -(-samples // _RUN)
    run = -(-samples // runs)
    layer_size, block_size = runs * run * slots, _BLOCK * slots

    def forward(
        members: NDArray,
        all_evidence: NDArray,
        sources: NDArray,
        start: NDArray,
        rate: NDArray,
        decay: NDArray,
        all_notes: NDArray,
        marks: NDArray,
        schedule: NDArray,
        applies: NDArray,
        offset: NDArray,
        target: NDArray,
        logits: NDArray,
        all_drive: NDArray,
        all_gated: NDArray,
        all_units: NDArray,
        output: NDArray,
    ) -> None:
        """Fill `logits`, `notes`, `drive` and `gated`."""
        zero, one, trials = real(0), real(1), logits.shape[1]
        rows, units = own_lane(members, 1), own_lane(all_units, lanes)
        evidence, notes = own_lane(all_evidence, 1), own_lane(all_notes, 1)
        gated, drive = own_lane(all_gated, lanes), own_lane(all_drive, lanes)
        state, first = scratch(size, real, lanes), scratch(size, real, lanes)
        step, keep = scratch(size, real, lanes), scratch(dimensions, real, 1)
        layer, feature = scratch(layer_size, real, lanes), scratch(slots, real, lanes)
        sums = scratch(slots, real, lanes)
        for group in own_groups(len(sources)):
            b, source = rows[group], sources[group]
            for k in range(dimensions):
                keep[k] = one - take(decay, (b, k))
                for j in range(slots):
                    n, place = k * slots + j, (b, k, units[j])
                    first[n], step[n] = take(start, place), take(rate, place)
                    state[n] = first[n] / keep[k]  # every trial begins with the last one's step
            for j in range(slots):
                feature[j] = zero
                for s in range(samples):
                    layer[s * slots + j] = take(output, (b, units[j], s))
            shift, error = take(offset, (b, 0)), zero
            for t in range(trials):
                # These sums need not wait for the last trial's error, so they come first.
                for j in range(slots):
                    sums[j] = zero
                for s in range(samples):
                    for j in range(slots):
                        sums[j] += layer[s * slots + j] * evidence[source, t, s]
                total = zero
                for j in range(slots):
                    v, push = zero, error * feature[j]
                    for k in range(dimensions):
                        n = k * slots + j
                        state[n] *= keep[k]
                        if learns:
                            state[n] -= step[n] * push
                        v = state[n] + v if k else state[n]
                    drive[group, t, j] = v
                    feature[j] = gated[group, t, j] = if_positive(v, sums[j])
                    total += feature[j] * v
                read_out = sum_over_lanes(total)
                if offset.shape[1] > 1:
                    shift = take(offset, (b, t))
                put(logits, (b, t), shift + read_out)
                slope = zero
                if learns:
                    p, side = one / (one + math.exp(-shift - read_out)), take(target, (b, t))
                    error = if_positive(side + one, p - side)  # 0 for NaN
                    slope = if_positive(side + one, p * (one - p))
                notes[group, t, ERROR], notes[group, t, READ_OUT] = error, read_out
                if scheduled and marks[group, t]:
                    column = min(t, schedule.shape[1] - 1)
                    kept, pace = (
                        take(schedule, (b, column, KEPT)),
                        take(schedule, (b, column, PACE)),
                    )
                    for k in range(dimensions):
                        restored = take(schedule, (b, column, RESTORED)) / keep[k]
                        for n in range(k * slots, (k + 1) * slots):
                            state[n] = kept * state[n] + restored * first[n]
                    notes[group, t, UNPACED_ERROR], notes[group, t, ERROR] = error, error * pace
                    error, slope = error * pace * kept, slope * pace
                notes[group, t, SLOPE] = slope

    def adjoint(
        members: NDArray,
        all_evidence: NDArray,
        sources: NDArray,
        start: NDArray,
        rate: NDArray,
        decay: NDArray,
        all_notes: NDArray,
        marks: NDArray,
        schedule: NDArray,
        applies: NDArray,
        d_logits: NDArray,
        d_start: NDArray,
        d_rate: NDArray,
        d_decay: NDArray,
        d_offset: NDArray,
        d_schedule: NDArray,
        all_drive: NDArray,
        all_gated: NDArray,
        all_units: NDArray,
        d_output: NDArray,
    ) -> None:
        """Fill the gradients from `d_logits`. `d_schedule` must begin as zeros.

        The decays' gradients need the state at every trial. The state is a leaky sum of updates,
        so a leaky sum of adjoints (`echo`) gives the same gradient without storing it. That of
        `kept` needs the `product` of the state and its adjoint, as in `scan_direct.py`.

        Each block of trials first gets the part that must wait for later trials. The sums follow
        one at a time, as together they would not fit in the registers. Only the latest trial of
        a block can be marked.
        """
        zero, one = real(0), real(1)
        rows, units = own_lane(members, 1), own_lane(all_units, lanes)
        evidence, notes = own_lane(all_evidence, 1), own_lane(all_notes, 1)
        gated, drive = own_lane(all_gated, lanes), own_lane(all_drive, lanes)
        keep, step = scratch(dimensions, real, 1), scratch(size, real, lanes)
        ahead, d_state = scratch(size, real, lanes), scratch(size, real, lanes)
        echoes, pull = scratch(size, real, lanes), scratch(slots, real, lanes)
        rate_sums, echo_sums = scratch(size, real, lanes), scratch(size, real, lanes)
        push, direct = scratch(block_size, real, lanes), scratch(block_size, real, lanes)
        d_feature, d_layer = scratch(block_size, real, lanes), scratch(layer_size, real, lanes)
        run_sums, first = scratch(run, real, lanes), scratch(size, real, lanes)
        start_sums, start_echoes = scratch(size, real, lanes), scratch(size, real, lanes)
        for turn in own_groups(len(sources)):
            group = len(sources) - 1 - turn  # the forward pass's last ones are still in the cache
            b, source = rows[group], sources[group]
            for k in range(dimensions):
                keep[k] = one - take(decay, (b, k))
                for j in range(slots):
                    n, place = k * slots + j, (b, k, units[j])
                    d_state[n] = echoes[n] = rate_sums[n] = echo_sums[n] = zero
                    start_sums[n] = start_echoes[n] = zero
                    first[n], step[n] = take(start, place), take(rate, place)
            for n in range(layer_size):
                d_layer[n] = zero

            d_shift = product = d_kept = d_pace = d_restored = zero
            last = d_logits.shape[1] - 1
            while last >= 0:
                count, marked = min(_BLOCK, last + 1), scheduled and marks[group, last]
                for back in range(count - 1 if scheduled else 0, 0, -1):
                    if marks[group, last - back]:
                        count = back
                column = min(last, schedule.shape[1] - 1)
                if marked:
                    kept, overlap = take(schedule, (b, column, KEPT)), zero
                    restored = take(schedule, (b, column, RESTORED))
                    for n in range(size):
                        overlap += d_state[n] * first[n]
                        start_sums[n] += restored * d_state[n]
                        start_echoes[n] += restored * echoes[n]
                        d_state[n] *= kept
                        echoes[n] *= kept
                    along = sum_over_lanes(overlap)
                    product -= restored * along
                    if schedule.shape[1] > 1:
                        d_kept = d_pace = d_restored = zero
                    d_kept, d_restored = d_kept + product / kept, d_restored + along

                for j in range(slots):
                    pull[j] = zero
                    for k in range(dimensions if learns else 0):
                        ahead[k * slots + j] = d_state[k * slots + j]
                        pull[j] += step[k * slots + j] * d_state[k * slots + j]
                for back in range(count):
                    t, total = last - back, zero
                    for j in range(slots):
                        total -= pull[j] * gated[group, t, j]
                    error, d_error = notes[group, t, ERROR], sum_over_lanes(total)
                    d_logit = take(d_logits, (b, t)) + d_error * notes[group, t, SLOPE]
                    if marked and back == 0:
                        d_pace += d_error * notes[group, t, UNPACED_ERROR]
                    if d_offset.shape[1] > 1:
                        put(d_offset, (b, t), d_logit)
                    d_shift += d_logit
                    if scheduled:
                        product += d_logit * notes[group, t, READ_OUT] - error * d_error
                    for j in range(slots):
                        prefetch(drive, (group, t - _BLOCK, j))
                        prefetch(gated, (group, t - _BLOCK, j))
                        here, v, u = back * slots + j, drive[group, t, j], gated[group, t, j]
                        d_feature[here] = if_positive(v, d_logit * v - error * pull[j])
                        direct[here], push[here] = d_logit * u, error * u
                    for k in range(dimensions if learns else 0):
                        for j in range(slots):
                            n = k * slots + j
                            ahead[n] = keep[k] * ahead[n] + direct[back * slots + j]
                            pull[j] = step[n] * ahead[n] + (pull[j] if k else zero)
                if marked:
                    put(d_schedule, (b, column, KEPT), d_kept)
                    put(d_schedule, (b, column, PACE), d_pace)
                    put(d_schedule, (b, column, RESTORED), d_restored)

                for j in range(slots):
                    for k in range(dimensions):
                        n = k * slots + j
                        later, echo = d_state[n], echoes[n]
                        rate_sum, echo_sum = rate_sums[n], echo_sums[n]
                        for back in range(count):
                            here = back * slots + j
                            if learns:
                                rate_sum -= push[here] * later
                                echo_sum -= push[here] * echo
                            later, echo = direct[here] + keep[k] * later, later + keep[k] * echo
                        d_state[n], echoes[n] = later, echo
                        rate_sums[n], echo_sums[n] = rate_sum, echo_sum
                    for top in range(0, runs * run, run):
                        for s in range(run):
                            run_sums[s] = d_layer[(top + s) * slots + j]
                        for back in range(count):
                            for s in range(run):
                                seen = evidence[source, last - back, min(top + s, samples - 1)]
                                run_sums[s] += d_feature[back * slots + j] * seen
                        for s in range(run):
                            d_layer[(top + s) * slots + j] = run_sums[s]
                last -= count

            if d_offset.shape[1] == 1:
                put(d_offset, (b, 0), d_shift)
            for k in range(dimensions):
                d_keep = zero
                for j in range(slots):
                    n, place = k * slots + j, (b, k, units[j])
                    d_keep += first[n] * (echoes[n] + start_echoes[n]) + step[n] * echo_sums[n]
                    put(d_start, place, d_state[n] + start_sums[n])
                    put(d_rate, place, rate_sums[n])
                put(d_decay, (b, k), -sum_over_lanes(d_keep))
            for j in range(slots):
                for s in range(samples):
                    put(d_output, (b, units[j], s), d_layer[s * slots + j])

    return forward, adjoint
