"""Running a model's optimiser, and predicting from its solutions."""

from collections.abc import Callable, Iterable, Sequence

import torch
from torch import Tensor

from evidence_learning.compute.sequences import Sequences
from evidence_learning.fitting.likelihood import evaluate
from evidence_learning.fitting.optimisers.pooled_adam import fit_pooled_early
from evidence_learning.fitting.optimisers.pooled_bfgs import fit_pooled_smooth
from evidence_learning.fitting.optimisers.separate import fit_separately
from evidence_learning.fitting.optimisers.wandering import fit_wandering
from evidence_learning.fitting.solution import Case, Solution, Status
from evidence_learning.models.interface import Model

# Beyond this a probability rounds to 0 or 1, and one surprise would make a score infinite.
_LOGIT_LIMIT = 30.0


def solve(
    model: Model,
    sequences: Sequences,
    cases: Sequence[Case],
    wanted: Callable[[Case], bool] = lambda case: True,
) -> Iterable[Solution]:
    """Fit each case to all of the sequences. Adam goes on while its later stops are `wanted`."""
    if model.wandering:
        return fit_wandering(model, sequences, cases)
    if not model.pooled:
        return fit_separately(model, sequences, cases)
    if model.stops():
        return fit_pooled_early(model, sequences, cases, wanted)
    return fit_pooled_smooth(model, sequences, cases)


def predict(
    model: Model, solution: Solution, sequences: Sequences, visible: int, method: str = "logits"
) -> tuple[Tensor, Tensor]:
    """Logits [participant, trial], and each participant's status: failed if any is not a number."""
    # Under other feedback than it was fitted to, an unstable learner can run away.
    sequences = sequences.as_fitted_on(solution.case.train)
    logits = evaluate(model, model.log_odds(method), solution.values, sequences, visible)
    assert logits is not None
    broken = (logits.isnan() & sequences.scored).any(1)
    status = torch.where(broken, Status.FAILED, solution.status)
    return logits.clamp(-_LOGIT_LIMIT, _LOGIT_LIMIT), status
