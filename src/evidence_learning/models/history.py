"""The pull of the last few choices and correct sides."""

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.models.interface import Parameter

LAGS = 5


def history_parameters(
    strength: float, sd: float, prefix: str = "", *, shared: bool = False
) -> dict[str, Parameter]:
    """Log-odds for each lag. At strength 30 the prior's SD is `sd` divided by the lag."""
    precision = (strength / 30) ** 0.5 * torch.diag(torch.arange(1, LAGS + 1.0) ** 2) / sd**2
    each = Parameter(0.0, scale=0.1, shape=(LAGS,), prior_precision=precision, shared=shared)
    return {f"{prefix}past_choices": each, f"{prefix}past_answers": each}


def history_logits(choices: Tensor, answers: Tensor, batch: Batch) -> Tensor:
    """[row, trial], from weights [row, lag].

    Held-out choices, ties, gaps and the trials of an earlier session count as 0.
    """
    sides = torch.stack([batch.response, (2 * batch.target - 1).nan_to_num()], 1)
    earlier = torch.nn.functional.pad(sides, (LAGS, -1)).unfold(2, sides.shape[2], 1)
    if batch.before_break.any():
        lag = torch.arange(LAGS, 0, -1)[:, None]
        earlier = earlier * (lag <= batch.trial_in_session[:, None, None])
    weights = torch.cat([choices.flip(1), answers.flip(1)], 1)
    return (weights[:, None] @ earlier.flatten(1, 2))[:, 0]
