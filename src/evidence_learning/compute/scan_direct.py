"""The compiled scan of direct learners, one in each lane. See `scan_form.py` for the arguments.

Each pass makes one trial's step while it reads the state for the next, to go through it only once.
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
)

# How many trials ahead the evidence is fetched from memory.
_AHEAD = 6


def direct_loops(form: Form, real: type) -> tuple[Callable, Callable]:
    """The forward pass and the adjoint for numbers of type `real`, not yet compiled."""
    samples, lanes, evidence_lanes, scheduled = form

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
    ) -> None:
        """Fill `logits`, `notes` and, if it has room, the drive [group, trial, position, lane]."""
        zero, one, trials = real(0), real(1), logits.shape[1]
        rows, evidence = own_lane(members, lanes), own_lane(all_evidence, evidence_lanes)
        notes, drive = own_lane(all_notes, lanes), own_lane(all_drive, lanes)
        state, first = scratch(samples, real, lanes), scratch(samples, real, lanes)
        step = scratch(samples, real, lanes)
        for group in own_groups(len(sources)):
            b, source = rows[group], sources[group]
            for j in range(samples):
                state[j] = first[j] = take(start, (b, 0, j))
                step[j] = take(rate, (b, 0, j))
            keep, shift = one - take(decay, (b, 0)), take(offset, (b, 0))
            staying, error = one, zero
            for t in range(trials):
                read_out = zero
                for j in range(samples):
                    prefetch(evidence, (source, t + _AHEAD, j))
                    update = step[j] * evidence[source, max(t - 1, 0), j]
                    state[j] = staying * state[j] - error * update
                    read_out += state[j] * evidence[source, t, j]
                if drive.shape[1] == trials:
                    for j in range(samples):
                        drive[group, t, j] = state[j]
                if offset.shape[1] > 1:
                    shift = take(offset, (b, t))
                put(logits, (b, t), shift + read_out)
                p, side = one / (one + math.exp(-shift - read_out)), take(target, (b, t))
                error = if_positive(side + one, p - side)  # 0 for NaN
                slope, staying = if_positive(side + one, p * (one - p)), keep
                if scheduled and marks[group, t]:
                    on, column = take(applies, (b, t)), min(t, schedule.shape[1] - 1)
                    kept = one - on + on * take(schedule, (b, column, KEPT))
                    pace = one - on + on * take(schedule, (b, column, PACE))
                    restored = on * take(schedule, (b, column, RESTORED)) / keep
                    for j in range(samples):
                        state[j] = kept * state[j] + restored * first[j]
                    notes[group, t, UNPACED_ERROR] = error
                    notes[group, t, ERROR], slope = error * pace, slope * pace
                    error *= pace * kept
                else:
                    notes[group, t, ERROR] = error
                notes[group, t, SLOPE], notes[group, t, READ_OUT] = slope, read_out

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
    ) -> None:
        """Fill the gradients from `d_logits`. `d_schedule` must begin as zeros.

        Those of the decay and of `kept` need the `product` of the state and its adjoint. It changes
        from one trial to the next by terms that are at hand, so the state is not stored.
        """
        zero, one, trials = real(0), real(1), d_logits.shape[1]
        rows, evidence = own_lane(members, lanes), own_lane(all_evidence, evidence_lanes)
        notes, d_step = own_lane(all_notes, lanes), scratch(samples, real, lanes)
        first, step = scratch(samples, real, lanes), scratch(samples, real, lanes)
        d_state, d_first = scratch(samples, real, lanes), scratch(samples, real, lanes)
        for turn in own_groups(len(sources)):
            group = len(sources) - 1 - turn  # the forward pass's last ones are still in the cache
            b, source = rows[group], sources[group]
            for j in range(samples):
                first[j], step[j] = take(start, (b, 0, j)), take(rate, (b, 0, j))
                d_state[j] = d_first[j] = d_step[j] = zero
            keep = one - take(decay, (b, 0))
            d_logit = d_shift = product = products = d_kept = d_pace = d_restored = zero
            for t in range(trials - 1, -1, -1):
                later, staying, error = min(t + 1, trials - 1), keep, notes[group, t, ERROR]
                marked, on = scheduled and marks[group, t], zero
                column = min(t, schedule.shape[1] - 1)
                if marked:
                    on = take(applies, (b, t))
                    kept = one - on + on * take(schedule, (b, column, KEPT))
                    restored, along = on * take(schedule, (b, column, RESTORED)), zero
                    for j in range(samples):
                        after = keep * d_state[j] + d_logit * evidence[source, later, j]
                        along += after * first[j]
                        d_first[j] += restored * after
                    if schedule.shape[1] > 1:
                        d_kept = d_pace = d_restored = zero
                    product -= restored * along
                    d_kept, d_restored = d_kept + on * product / kept, d_restored + on * along
                    staying, d_logit = kept * keep, kept * d_logit
                d_error = zero
                for j in range(samples):
                    prefetch(evidence, (source, t - _AHEAD, j))
                    d_state[j] = staying * d_state[j] + d_logit * evidence[source, later, j]
                    pull = d_state[j] * evidence[source, t, j]
                    d_step[j] -= error * pull
                    d_error -= step[j] * pull
                d_logit = take(d_logits, (b, t)) + d_error * notes[group, t, SLOPE]
                if d_offset.shape[1] > 1:
                    put(d_offset, (b, t), d_logit)
                product -= error * d_error
                d_shift, products = d_shift + d_logit, products + product
                product += d_logit * notes[group, t, READ_OUT]
                if marked:
                    d_pace += on * d_error * notes[group, t, UNPACED_ERROR]
                    put(d_schedule, (b, column, KEPT), d_kept)
                    put(d_schedule, (b, column, PACE), d_pace)
                    put(d_schedule, (b, column, RESTORED), d_restored)
            if d_offset.shape[1] == 1:
                put(d_offset, (b, 0), d_shift)
            put(d_decay, (b, 0), -products / keep)
            for j in range(samples):
                at_start = keep * d_state[j] + d_logit * evidence[source, 0, j]
                put(d_start, (b, 0, j), at_start + d_first[j])
                put(d_rate, (b, 0, j), d_step[j])

    return forward, adjoint
