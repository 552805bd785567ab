"""Logistic regression, with the last five choices and correct sides.

    P(right on trial t) = sigmoid(w . x_t + b + sum_l (c[l] r_{t-l} + a[l] s_{t-l})),  l = 1 to 5

    x_t   the trial's samples, divided by the data's RMS
    r, s  a choice and a correct side: +1 right, -1 left, and 0 if missing, held out or tied,
          or from an earlier session
    w, b  `weights` and `bias`
    c, a  `past_choices` and `past_answers`

w and b have the priors of `lr`. c[l] and a[l] are N(0, SD (30 / strength)^(1/4) 0.2 / l).
"""

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor
from evidence_learning.models.builtin.lr import LogisticRegression
from evidence_learning.models.history import history_logits, history_parameters
from evidence_learning.models.interface import Parameter, Values


class HistoryRegression(LogisticRegression):
    def parameters(self, strength: float) -> dict[str, Parameter]:
        return super().parameters(strength) | history_parameters(strength, sd=0.2)

    def derived(self, values: Values, batch: Batch) -> Values:
        last = {f"previous_{x}": values[f"past_{x}s"][:, 0] for x in ("choice", "answer")}
        return super().derived(values, batch) | last

    def logits(self, values: Values, batch: Batch) -> Tensor:
        history = history_logits(values["past_choices"], values["past_answers"], batch)
        return super().logits(values, batch) + history
