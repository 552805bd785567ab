"""The one recurrence behind every error-driven learner (Eq. 3-6).

With state h[k, i], features u[i], target y and activation f, each trial computes

    v[i] = sum_k h[k, i]
    z = sum_i f(v[i]) u[i] + offset
    h[k, i] <- (1 - decay[k]) h[k, i] - rate[k, i] (sigmoid(z) - y) u[i] f'(v[i])

For a direct learner, u is the evidence and f the identity. For a network, u is the evidence
through the output layer and f is ReLU.

A schedule lets the step differ on some trials, as it does before a break between sessions:

    h <- kept [(1 - decay) h - pace rate (sigmoid(z) - y) u f'(v)] + restored h_start
"""

from collections.abc import Callable
from typing import NamedTuple

from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.compute.stimuli import GPU_LANES, Stimuli


class Schedule(NamedTuple):
    """How the step differs on some trials."""

    factors: Tensor
    """[row, trial, 3], or [row, 1, 3] if they are constant: kept (above 0), pace and restored."""
    applies: Tensor
    """[row, trial]: whether that trial's step takes them."""


class Scanned(NamedTuple):
    """What the learner did on each trial, before that trial's update. A call runs the scan."""

    logits: Callable[[], Tensor]
    """[row, trial]: z."""
    drive: Callable[[], Tensor]
    """[row, trial, i]: v, without a gradient."""


class Learners(NamedTuple):
    """The arguments of `scan`, contiguous and with a row each."""

    start: Tensor
    rate: Tensor
    decay: Tensor
    offset: Tensor
    output: Tensor | None
    factors: Tensor | None
    applies: Tensor | None
    target: Tensor


def scan(
    start: Tensor,
    rate: Tensor | None,
    decay: Tensor,
    offset: Tensor,
    stimuli: Stimuli,
    *,
    output: Tensor | None = None,
    schedule: Schedule | None = None,
    target: Tensor | None = None,
    compiled: bool = True,
) -> Scanned:
    """Run learners through their trials.

    `start` is [row, k, i]. `rate`, `decay` and `offset` broadcast to [row, k, i], [row, k] and
    [row, trial]. Each decay must be below 1. Without a `rate`, the state only decays. An `output`
    layer [i, position] makes the learner a network, and otherwise k has one value. A `target`
    replaces that of the stimuli. The compiled form runs on CPUs and NVIDIA GPUs, and the torch
    form anywhere.
    """
    from evidence_learning.compute.scan_compiled import CompiledScan

    rows, dimensions, units = start.shape
    (_, trials, samples), dtype = stimuli.evidence.shape, stimuli.evidence.dtype
    columns = {offset.shape[1], schedule.factors.shape[1] if schedule else 1}
    is_direct = (dimensions, units) == (1, samples)
    if len(stimuli.target) != rows or columns - {1, trials} or (output is None and not is_direct):
        raise ValueError("The shapes of `start`, `offset` and `stimuli` do not agree.")

    def whole(x: Tensor, *shape: int) -> Tensor:
        return (x if x.shape == (rows, *shape) else x.expand(rows, *shape)).to(dtype).contiguous()

    learns, rate = rate is not None, torch.zeros_like(start) if rate is None else rate
    idle = 0 if output is None else -units % GPU_LANES  # units fill whole lanes, on any device
    if output is not None and idle:
        pad = torch.nn.functional.pad
        start, rate = pad(start, (0, idle)), pad(rate.expand(start.shape), (0, idle))
        output = pad(output, (0, 0, 0, idle))
    given = Learners(
        whole(start, dimensions, units + idle),
        whole(rate, dimensions, units + idle),
        whole(decay, dimensions),
        whole(offset, offset.shape[1]),
        None if output is None else whole(output, units + idle, samples),
        whole(schedule.factors, schedule.factors.shape[1], 3) if schedule else None,
        whole(schedule.applies, trials) if schedule else None,
        whole(stimuli.target if target is None else target, trials),
    )

    def run(wants_drive: bool) -> Tensor:
        if compiled and (start.is_cpu or start.is_cuda):
            return CompiledScan.apply(*given, stimuli, learns, wants_drive)[0]
        return _torch_scan(given, stimuli, learns, wants_drive)

    return Scanned(lambda: run(False), lambda: run(True)[..., :units].detach())


def _torch_scan(given: Learners, stimuli: Stimuli, learns: bool, wants_drive: bool) -> Tensor:
    start, rate, decay, offset, output, factors, applies, target = given
    results, keep, state = [], 1 - decay[..., None], start
    schedule = start.new_ones(3)
    schedule[2] = 0
    if factors is not None and applies is not None:
        schedule = factors.where(applies[..., None] > 0, schedule)
    schedule = schedule.expand(*target.shape, 3)
    evidence = stimuli.evidence[stimuli.sources.to(state.device)]
    features = evidence if output is None else evidence @ output.mT
    trials = (features, offset.expand_as(target), target.nan_to_num(), ~target.isnan() & learns)
    steps = (x.unbind(1) for x in (*trials, *schedule[..., None, None].unbind(2)))
    for feature, shift, side, feedback, kept, pace, restored in zip(*steps, strict=True):
        drive = state.sum(1)
        gated = feature if output is None else feature * (drive > 0)
        logit = (gated * drive).sum(1) + shift
        error = (logit.sigmoid() - side) * feedback
        update = rate * (error[:, None] * gated)[:, None]
        state = kept * (keep * state - pace * update) + restored * start
        results.append(drive if wants_drive else logit)
    return torch.stack(results, 1)
