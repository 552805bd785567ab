"""The likelihood of choices (Eq. 2)."""

from collections.abc import Callable

import torch
from torch import Tensor

from evidence_learning.compute.batch import Batch, everyone_in_batches
from evidence_learning.compute.sequences import Sequences
from evidence_learning.models.interface import Model, Values


def choice_nll(logits: Tensor, batch: Batch) -> Tensor:
    """Each row's summed negative log-likelihood over its scored trials in the visible folds."""
    response = batch.scored_response(logits.dtype).to(logits.device)
    return -(torch.nn.functional.logsigmoid(logits * response).mul(response.abs())).sum(1).cpu()


def select_rows(values: Values, shared: set[str], rows: Tensor | slice) -> Values:
    """The values that apply to some of the participants."""
    return {name: value if name in shared else value[rows] for name, value in values.items()}


@torch.no_grad()
def evaluate(
    model: Model,
    output: Callable[[Values, Batch], Tensor | None],
    values: Values,
    sequences: Sequences,
    visible: int,
) -> Tensor | None:
    """One of the model's outputs for every participant, computed in batches."""
    whole = None
    for chunk, batch in everyone_in_batches(sequences, visible, by_sample=model.holds_samples):
        part = batch.run(output, select_rows(values, model.shared_names, chunk))
        if part is None:
            return None
        if whole is None:
            whole = torch.empty(len(sequences.participants), *part.shape[1:], dtype=torch.float64)
        whole[chunk] = part
    return whole
