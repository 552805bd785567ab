"""Logistic regression, with the last five choices and correct sides."""

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor
from evidence_learning.models.builtin.lr import LogisticRegression
from evidence_learning.models.history import history_logits, history_parameters
from evidence_learning.models.interface import Parameter, Values


class HistoryRegression(LogisticRegression):
    def parameters(self, strength: float) -> dict[str, Parameter]:
        return super().parameters(strength) | history_parameters(strength, sd=0.2)

    def logits(self, values: Values, batch: Batch) -> Tensor:
        history = history_logits(values["past_choices"], values["past_answers"], batch)
        return super().logits(values, batch) + history
