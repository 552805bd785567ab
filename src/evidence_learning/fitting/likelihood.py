"""The likelihood of choices (Eq. 2)."""

from collections.abc import Callable

import torch
from torch import Tensor

from evidence_learning.compute.batch import Batch, everyone_in_batches
from evidence_learning.compute.choice_loss import choice_loss
from evidence_learning.compute.sequences import Sequences
from evidence_learning.models.interface import Model, Values


def choice_nll(logits: Tensor, batch: Batch) -> Tensor:
    """Each row's summed negative log-likelihood over its scored trials in the visible folds."""
    if batch.sequences.device.type == "cpu":
        return choice_loss(logits, batch)
    response = batch.scored_response(logits.dtype).to(logits.device)
    return -(torch.nn.functional.logsigmoid(logits * response).mul(response.abs())).sum(1).cpu()


def select_rows(values: Values, shared: set[str], rows: Tensor | slice) -> Values:
    """The values that apply to some of the participants."""

    def own(value: Tensor) -> Tensor:
        count = len(value)
        is_all = isinstance(rows, slice) and rows.indices(count) == (0, count, 1)
        return value if is_all else value[rows]  # a slice's gradient would be a copy

    return {name: value if name in shared else own(value) for name, value in values.items()}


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
