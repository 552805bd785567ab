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

# The adjoint's sums are made up to this many trials at a time, and over at most this many samples.
_BLOCK, _RUN = 24, 6
# A long sum is split in this many parts, which do not wait for each other.
_PARTS = 4
_KEPT, _PACE, _RESTORED = range(3)
NOTES = 4
"""What the forward pass notes of each trial."""
_ERROR, _SLOPE, _READ_OUT, _UNPACED_ERROR = range(NOTES)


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
    runs = -(-samples // _RUN)
    run = -(-samples // runs)
    layer_size, block_size = (runs * run * slots, _BLOCK * slots) if network else (1, 1)

    def forward(
        members: NDArray,
        all_units: NDArray,
        all_evidence: NDArray,
        sources: NDArray,
        marks: NDArray,
        start: NDArray,
        rate: NDArray,
        decay: NDArray,
        output: NDArray,
        offset: NDArray,
        schedule: NDArray,
        applies: NDArray,
        logits: NDArray,
        target: NDArray,
        all_notes: NDArray,
        all_gated: NDArray,
        all_drive: NDArray,
        wants_drive: bool,
    ) -> None:
        """Fill `logits`, `notes` and, if it is wanted, the drive [group, trial, slot, lane].

        `notes` [group, trial, note, lane] holds p - y and its slope, times the pace. A network
        always fills the drive, and also `gated`, which is u f'(v). An `offset` or a `schedule`
        with one column is a constant. `marks` [group, trial] says where it `applies` to any lane.
        """
        zero, one = real(0), real(1)
        rows, units = own_lane(members, row_lanes), own_lane(all_units, unit_lanes)
        evidence, notes = own_lane(all_evidence, evidence_lanes), own_lane(all_notes, row_lanes)
        gated, drive = own_lane(all_gated, lanes), own_lane(all_drive, lanes)
        state, step = scratch(size, real, lanes), scratch(size, real, lanes)
        keep, feature = scratch(dimensions, real, row_lanes), scratch(slots, real, lanes)
        layer, shares = scratch(layer_size, real, lanes), scratch(parts, real, lanes)
        first = scratch(size, real, lanes)
        sums, coming = scratch(_PARTS, real, lanes), scratch(block_size, real, lanes)
        for group in own_groups(len(sources)):
            b, source = rows[group], sources[group]
            for k in range(dimensions):
                keep[k] = one - take(decay, (b, k))
                for j in range(slots):
                    n, place = k * slots + j, (b, k, units[j])
                    state[n] = first[n] = take(start, place)
                    step[n] = take(rate, place)
            if network:
                for j in range(slots):
                    for s in range(samples):
                        layer[s * slots + j] = take(output, (b, units[j], s))
            shift, trials = take(offset, (b, 0)), logits.shape[1]
            for t in range(trials):
                if network and t % _PARTS == 0:
                    # A few trials' features at once share each reading of the layer.
                    for j in range(slots):
                        for n in range(_PARTS):
                            sums[n] = zero
                        for s in range(samples):
                            for n in range(_PARTS):
                                seen = evidence[source, min(t + n, trials - 1), s]
                                sums[n] += layer[s * slots + j] * seen
                        for n in range(_PARTS):
                            coming[n * slots + j] = sums[n]
                if offset.shape[1] > 1:
                    shift = take(offset, (b, t))
                for n in range(parts):
                    shares[n] = zero
                for j in range(slots):
                    v = state[j]
                    for k in range(1, dimensions):
                        v += state[k * slots + j]
                    if network:
                        u = coming[t % _PARTS * slots + j]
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
                read_out = sum_over_lanes(total) if network else total
                put(logits, (b, t), shift + read_out)
                marked, column = scheduled and marks[group, t], min(t, schedule.shape[1] - 1)
                if scheduled:
                    notes[group, t, _READ_OUT] = read_out
                if learns:
                    p, side = one / (one + math.exp(-shift - read_out)), take(target, (b, t))
                    error = if_positive(side + one, p - side)  # 0 for NaN
                    slope = if_positive(side + one, p * (one - p))
                    if marked:
                        notes[group, t, _UNPACED_ERROR], on = error, take(applies, (b, t))
                        pace = one - on + on * take(schedule, (b, column, _PACE))
                        error, slope = error * pace, slope * pace
                    notes[group, t, _ERROR], notes[group, t, _SLOPE] = error, slope
                for j in range(slots):
                    for k in range(dimensions):
                        n = k * slots + j
                        state[n] *= keep[k]
                        if learns:
                            state[n] -= step[n] * (error * feature[j])
                if marked:
                    on = take(applies, (b, t))
                    kept = one - on + on * take(schedule, (b, column, _KEPT))
                    restored = on * take(schedule, (b, column, _RESTORED))
                    for n in range(size):
                        state[n] = kept * state[n] + restored * first[n]

    def adjoint(
        members: NDArray,
        all_units: NDArray,
        all_evidence: NDArray,
        sources: NDArray,
        marks: NDArray,
        start: NDArray,
        rate: NDArray,
        decay: NDArray,
        schedule: NDArray,
        applies: NDArray,
        all_notes: NDArray,
        all_gated: NDArray,
        all_drive: NDArray,
        d_logits: NDArray,
        d_start: NDArray,
        d_rate: NDArray,
        d_decay: NDArray,
        d_output: NDArray,
        d_offset: NDArray,
        d_schedule: NDArray,
    ) -> None:
        """Fill the gradients from `d_logits`. `d_schedule` must begin as zeros.

        The decay's gradient needs the state at every trial. The state is a leaky sum of updates,
        so a leaky sum of adjoints (`echo`) gives the same gradient without storing it. That of
        `kept` needs the `product` of the state and its adjoint, which changes from one trial to
        the next by terms that are at hand.

        Each block of trials first gets the part that must wait for later trials. The sums follow
        one at a time, as together they would not fit in the registers. Only the latest trial of
        a block can be marked.
        """
        zero, one = real(0), real(1)
        rows, units = own_lane(members, row_lanes), own_lane(all_units, unit_lanes)
        evidence, notes = own_lane(all_evidence, evidence_lanes), own_lane(all_notes, row_lanes)
        gated, drive = own_lane(all_gated, lanes), own_lane(all_drive, lanes)
        keep, step = scratch(dimensions, real, row_lanes), scratch(size, real, lanes)
        ahead, d_state = scratch(size, real, lanes), scratch(size, real, lanes)
        echoes, pull = scratch(size, real, lanes), scratch(slots, real, lanes)
        rate_sums, echo_sums = scratch(size, real, lanes), scratch(size, real, lanes)
        feature, shares = scratch(slots, real, lanes), scratch(parts, real, lanes)
        block_d_logit = scratch(_BLOCK, real, row_lanes)
        push, direct = scratch(_BLOCK, real, lanes), scratch(_BLOCK, real, lanes)
        d_feature, d_layer = scratch(block_size, real, lanes), scratch(layer_size, real, lanes)
        run_sums, first = scratch(run, real, lanes), scratch(size, real, lanes)
        start_sums, start_echoes = scratch(size, real, lanes), scratch(size, real, lanes)
        for group in own_groups(len(sources)):
            b, source = rows[group], sources[group]
            for k in range(dimensions):
                keep[k] = one - take(decay, (b, k))
                for j in range(slots):
                    n, place = k * slots + j, (b, k, units[j])
                    ahead[n] = d_state[n] = echoes[n] = rate_sums[n] = echo_sums[n] = zero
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
                on, column = zero, min(last, schedule.shape[1] - 1)
                if marked:
                    on = take(applies, (b, last))
                    kept = one - on + on * take(schedule, (b, column, _KEPT))
                    restored, overlap = on * take(schedule, (b, column, _RESTORED)), zero
                    for n in range(size):
                        overlap += d_state[n] * first[n]
                        start_sums[n] += restored * d_state[n]
                        start_echoes[n] += restored * echoes[n]
                        ahead[n] = d_state[n] = kept * d_state[n]
                        echoes[n] *= kept
                    along = sum_over_lanes(overlap) if network else overlap
                    if schedule.shape[1] > 1:
                        d_kept = d_pace = d_restored = zero
                    product -= restored * along
                    d_kept, d_restored = d_kept + on * product / kept, d_restored + on * along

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
                        total, error = shares[0], notes[group, t, _ERROR]
                        for n in range(1, parts):
                            total += shares[n]
                        d_error = -(sum_over_lanes(total) if network else total)
                        d_logit += d_error * notes[group, t, _SLOPE]
                        if marked and back == 0:
                            d_pace += on * d_error * notes[group, t, _UNPACED_ERROR]
                    block_d_logit[back], d_shift = d_logit, d_shift + d_logit
                    if d_offset.shape[1] > 1:
                        put(d_offset, (b, t), d_logit)
                    if scheduled:
                        product += d_logit * notes[group, t, _READ_OUT] - error * d_error
                    for j in range(slots):
                        if network:
                            v = drive[group, t, j]
                            prefetch(drive, (group, t - _BLOCK, j))
                            prefetch(gated, (group, t - _BLOCK, j))
                            d_u = d_logit * v - error * pull[j]
                            d_feature[back * slots + j] = if_positive(v, d_u)
                        if learns:
                            for k in range(dimensions):
                                n = k * slots + j
                                ahead[n] = keep[k] * ahead[n] + d_logit * feature[j]
                if marked:
                    put(d_schedule, (b, column, _KEPT), d_kept)
                    put(d_schedule, (b, column, _PACE), d_pace)
                    put(d_schedule, (b, column, _RESTORED), d_restored)

                for j in range(slots):
                    for back in range(count):
                        t = last - back
                        u = gated[group, t, j] if network else evidence[source, t, j]
                        prefetch(evidence, (source, t - _BLOCK, j))
                        direct[back] = block_d_logit[back] * u
                        if learns:
                            push[back] = notes[group, t, _ERROR] * u
                    for k in range(dimensions):
                        n = k * slots + j
                        later, echo = d_state[n], echoes[n]
                        rate_sum, echo_sum = rate_sums[n], echo_sums[n]
                        for back in range(count):
                            if learns:
                                rate_sum -= push[back] * later
                                echo_sum -= push[back] * echo
                            later, echo = direct[back] + keep[k] * later, later + keep[k] * echo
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
                put(d_decay, (b, k), -(sum_over_lanes(d_keep) if network else d_keep))
            if network:
                for j in range(slots):
                    for s in range(samples):
                        put(d_output, (b, units[j], s), d_layer[s * slots + j])

    return forward, adjoint
