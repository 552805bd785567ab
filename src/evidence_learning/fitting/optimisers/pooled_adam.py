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
# How much of the gradient's running mean, and of its running square, each step keeps. With the
# usual 0.999 for the square, steps shrink too slowly when they begin to overshoot.
_MEAN_KEPT, _SQUARE_KEPT = 0.9, 0.95
# Late in a run the steps swing to and fro, and one point's score depends on rounding. So a stop
# gives an average over about this share of the steps so far.
_AVERAGED = 0.1


class _Adam:
    """Kingma and Ba's (2015) update, for several cases. Torch's own takes seconds to import.

    A case's parameters lie end to end in one row, so that one update serves them all.
    """

    def __init__(self, loss: PooledLoss) -> None:
        start = loss.start()
        self._shapes = {name: x.shape[1:] for name, x in start.items()}
        each = [
            torch.broadcast_tensors(start[x], torch.tensor(_STEP_SIZE * p.scale), *search_bounds(p))
            for x, p in loss.parameters.items()
        ]
        whole, sizes, lower, upper = (_in_rows(part).float() for part in zip(*each, strict=True))
        self._sizes, self._bounds = sizes[0], (lower[0], upper[0])
        self._whole = whole.clamp_(*self._bounds)
        self._mean, self._square = torch.zeros_like(whole), torch.zeros_like(whole)
        self._average = whole.clone()

    def position(self) -> Values:
        """Each parameter, as [case, ...]: on its bound if it is now, and otherwise the average."""
        lower, upper = self._bounds
        free = (self._whole > lower) & (self._whole < upper)
        return self._split(self._average.where(free, self._whole))

    def _split(self, whole: Tensor) -> Values:
        pieces = whole.split([shape.numel() for shape in self._shapes.values()], 1)
        return {
            name: piece.reshape(-1, *shape).contiguous()
            for (name, shape), piece in zip(self._shapes.items(), pieces, strict=True)
        }

    def step(self, loss: PooledLoss, number: int) -> None:
        position = {
            name: x.detach().requires_grad_() for name, x in self._split(self._whole).items()
        }
        loss.backward(position)
        gradient = _in_rows([x.grad for x in position.values() if x.grad is not None])
        self._mean.lerp_(gradient, 1 - _MEAN_KEPT)
        self._square.lerp_(gradient**2, 1 - _SQUARE_KEPT)
        usual = (self._square / (1 - _SQUARE_KEPT**number)).sqrt_().add_(1e-8)
        self._whole.addcdiv_(self._sizes * self._mean, usual, value=-1 / (1 - _MEAN_KEPT**number))
        self._whole.clamp_(*self._bounds)
        self._average.lerp_(self._whole, min(1.0, 1 / (_AVERAGED * number)))

    def keep(self, rows: list[int]) -> None:
        """Go on with these cases only."""
        self._whole, self._average, self._mean, self._square = (
            x[rows] for x in (self._whole, self._average, self._mean, self._square)
        )


def _in_rows(parts: Sequence[Tensor]) -> Tensor:
    return torch.cat([x.reshape(len(x), -1) for x in parts], 1)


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
        yield from _run(model, sequences, group, last, wanted, progress)


def _run(
    model: Model,
    sequences: Sequences,
    cases: Sequence[Case],
    steps: int,
    wanted: Callable[[Case], bool],
    progress: Progress,
) -> Iterator[Solution]:
    loss = PooledLoss(model, sequences, cases)
    adam, rows = _Adam(loss), loss.rows
    for step in range(1, steps + 1):
        adam.step(loss, step)
        progress.advance(1)
        for index, case in enumerate(cases):
            if step in case.stops:
                reached = {k: x.clone() for k, x in loss.values(adam.position(), index).items()}
                status = torch.full_like(rows, _status(case, reached, step))
                yield Solution(case, reached, status, torch.full_like(rows, step), stop=step)
        going = [index for index, case in enumerate(cases) if wanted(case)]
        if not going:
            progress.advance(steps - step)
            return
        if len(going) < len(cases):
            cases = [cases[index] for index in going]
            loss = PooledLoss(model, sequences, cases)
            adam.keep(going)


def _status(case: Case, values: Values, step: int) -> Status:
    if not all(value.isfinite().all() for value in values.values()):
        return Status.FAILED
    # If the inner folds choose the last stop, a longer run might have been better.
    limit = case.step_limit or max(case.stops)
    return Status.STEP_LIMIT if step == limit else Status.STOPPED_EARLY
