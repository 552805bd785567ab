"""Fitting all participants together with Adam, for models whose loss is not smooth."""

from collections.abc import Callable, Iterator, Sequence

import torch

from evidence_learning.compute.sequences import Sequences
from evidence_learning.fitting.optimisers.pooled_loss import PooledLoss
from evidence_learning.fitting.optimisers.search_space import (
    search_bounds,
)
from evidence_learning.fitting.plan import fits_side_by_side
from evidence_learning.fitting.progress import Progress
from evidence_learning.fitting.solution import Case, Solution, Status
from evidence_learning.models.interface import Model, Values

# Adam's step for each parameter, as a share of the parameter's declared scale.
_STEP_SIZE = 0.1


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
    bounds = {name: [x.float() for x in search_bounds(p)] for name, p in parameters.items()}
    position = {
        name: x.float().clamp(*bounds[name]).requires_grad_() for name, x in loss.start().items()
    }
    adam = torch.optim.Adam(
        [{"params": x, "lr": _STEP_SIZE * parameters[name].scale} for name, x in position.items()],
        fused=True,
    )
    for step in range(1, steps + 1):
        loss.backward(position)
        adam.step()
        with torch.no_grad():
            for name, x in position.items():
                x.clamp_(*bounds[name])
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
