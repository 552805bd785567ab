"""Fitting all participants together with Adam, for models whose loss is not smooth."""

from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor

from evidence_learning.compute.sequences import Sequences
from evidence_learning.fitting.optimisers.pooled_loss import PooledLoss
from evidence_learning.fitting.optimisers.search_space import search_bounds
from evidence_learning.fitting.plan import fits_side_by_side
from evidence_learning.fitting.progress import Progress
from evidence_learning.fitting.solution import Case, Solution, Status
from evidence_learning.models.interface import Model, Values

# Adam's step for each parameter, as a share of the parameter's declared scale.
_STEP_SIZE = 0.1
# How much of the gradient's running mean, and of its running square, each step keeps.
_MEAN_KEPT, _SQUARE_KEPT = 0.9, 0.999


class _Adam:
    """Kingma and Ba's (2015) update of one vector. Torch's own takes seconds to import."""

    def __init__(self, position: Tensor, sizes: Tensor) -> None:
        self._position, self._sizes = position, sizes
        self._mean, self._square = torch.zeros_like(position), torch.zeros_like(position)

    def step(self, gradient: Tensor, number: int) -> None:
        self._mean.lerp_(gradient, 1 - _MEAN_KEPT)
        self._square.lerp_(gradient**2, 1 - _SQUARE_KEPT)
        usual = (self._square / (1 - _SQUARE_KEPT**number)).sqrt_().add_(1e-8)
        self._position.addcdiv_(
            self._sizes * self._mean, usual, value=-1 / (1 - _MEAN_KEPT**number)
        )


def fit_pooled_early(
    model: Model, sequences: Sequences, cases: Sequence[Case], wanted: Callable[[Case], bool]
) -> Iterator[Solution]:
    """For each case, the parameters at its stops along one run, as soon as each is reached."""
    # Fits that run side by side round differently from one that runs alone, and Adam amplifies the
    # difference. So on a CPU each final fit runs alone, and the split into jobs changes no result.
    alone = sequences.device.type == "cpu" and len(cases[0].stops) == 1
    size = 1 if alone else fits_side_by_side(model.dataset, sequences.device.type)
    groups = [cases[start : start + size] for start in range(0, len(cases), size)]
    steps = [max(stop for case in group for stop in case.stops) for group in groups]
    progress = Progress(model.name, sum(steps), "Adam steps")
    for group, last in zip(groups, steps, strict=True):
        for solution in _run(model, sequences, group, last, progress):
            yield solution
            if not any(map(wanted, group)):
                progress.advance(last - solution.stop)
                break


def _run(
    model: Model, sequences: Sequences, cases: Sequence[Case], steps: int, progress: Progress
) -> Iterator[Solution]:
    loss = PooledLoss(model, sequences, cases)
    parameters, rows = loss.parameters, loss.rows
    start = loss.start()
    each = [
        torch.broadcast_tensors(start[name], torch.tensor(_STEP_SIZE * p.scale), *search_bounds(p))
        for name, p in parameters.items()
    ]
    whole, sizes, lower, upper = (
        torch.cat([x.flatten().float() for x in part]) for part in zip(*each, strict=True)
    )
    # Each parameter is a view of the whole, so that one update serves them all.
    pieces = whole.clamp_(lower, upper).split([x.numel() for x in start.values()])
    position = {
        name: piece.view_as(x).detach().requires_grad_()
        for (name, x), piece in zip(start.items(), pieces, strict=True)
    }
    adam = _Adam(whole, sizes)
    for step in range(1, steps + 1):
        loss.backward(position)
        gradients = [x.grad.flatten() for x in position.values() if x.grad is not None]
        adam.step(torch.cat(gradients), step)
        whole.clamp_(lower, upper)
        progress.advance(1)
        for index, case in enumerate(cases):
            if step in case.stops:
                reached = {k: x.detach().clone() for k, x in loss.values(position, index).items()}
                status = torch.full_like(rows, _status(case, reached, step))
                yield Solution(case, reached, status, torch.full_like(rows, step), stop=step)


def _status(case: Case, values: Values, step: int) -> Status:
    if not all(value.isfinite().all() for value in values.values()):
        return Status.FAILED
    # If the inner folds choose the last stop, a longer run might have been better.
    limit = case.step_limit or max(case.stops)
    return Status.STEP_LIMIT if step == limit else Status.STOPPED_EARLY
