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
from typing import Any, NamedTuple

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
    [row, trial]. Without a `rate`, the state only decays. An `output` layer [i, position] makes
    the learner a network. A `target` replaces that of the stimuli. The compiled form runs on CPUs
    and NVIDIA GPUs, and the torch form anywhere.
    """
    from evidence_learning.compute.scan_compiled import CompiledScan

    rows, _, units = start.shape
    (_, trials, samples), network = stimuli.evidence.shape, output is not None
    layer = start.detach() if output is None else output.expand(rows, units, samples)
    factors, applies = schedule or (start.new_ones(1, 1, 3), start.new_zeros(1, 1))
    if (
        len(stimuli.target) != rows
        or layer.shape[2] != samples
        or not {offset.shape[1], factors.shape[1]} <= {1, trials}
    ):
        raise ValueError("The shapes of `start`, `offset` and `stimuli` do not agree.")
    learns, rate = rate is not None, start.detach() if rate is None else rate.expand(start.shape)
    if network and (idle := -units % GPU_LANES):  # units fill whole lanes, on any device
        pad = torch.nn.functional.pad
        start, rate, layer = (
            pad(start, (0, idle)),
            pad(rate, (0, idle)),
            pad(layer, (0, 0, 0, idle)),
        )
    tensors = (
        start,
        rate,
        decay.expand(start.shape[:2]),
        layer,
        offset.expand(rows, -1),
        factors.expand(rows, -1, 3),
        applies.expand(rows, trials if schedule else 1),
        stimuli.target if target is None else target.expand(rows, trials),
    )
    dtype = stimuli.evidence.dtype
    inputs: Any = (*(x.to(dtype).contiguous() for x in tensors), stimuli, network, learns)
    run: Any = CompiledScan.apply if compiled and (start.is_cpu or start.is_cuda) else _torch_scan
    return Scanned(
        lambda: run(*inputs, False)[0], lambda: run(*inputs, True)[1][..., :units].detach()
    )


def _torch_scan(
    start: Tensor,
    rate: Tensor,
    decay: Tensor,
    output: Tensor,
    offset: Tensor,
    factors: Tensor,
    applies: Tensor,
    target: Tensor,
    stimuli: Stimuli,
    network: bool,
    learns: bool,
    _wants_drive: bool,
) -> tuple[Tensor, Tensor]:
    logits, drives = [], []
    keep, state = 1 - decay[..., None], start
    usual = factors.new_ones(3)
    usual[2] = 0
    schedule = factors.where(applies[..., None] > 0, usual).expand(*target.shape, 3)
    evidence = stimuli.evidence[stimuli.sources.to(state.device)]
    features = evidence @ output.mT if network else evidence
    trials = (features, offset.expand_as(target), target.nan_to_num(), ~target.isnan() & learns)
    steps = (x.unbind(1) for x in (*trials, *schedule[..., None, None].unbind(2)))
    for feature, shift, side, feedback, kept, pace, restored in zip(*steps, strict=True):
        drive = state.sum(1)
        gated = feature * (drive > 0) if network else feature
        logit = (gated * drive).sum(1) + shift
        error = (logit.sigmoid() - side) * feedback
        update = rate * (error[:, None] * gated)[:, None]
        state = kept * (keep * state - pace * update) + restored * start
        logits.append(logit)
        drives.append(drive)
    return torch.stack(logits, 1), torch.stack(drives, 1)
