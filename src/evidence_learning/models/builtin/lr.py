"""Logistic regression (Eq. 1): each participant keeps one set of weights, and never learns.

    P(right on trial t) = sigmoid(w . x_t + b)

    x_t   the trial's samples, divided by the data's RMS
    w     `weights`, one for each sample position
    b     `bias`

The prior on w is the penalty `strength / 2 (roughness |w''|^2 + |w - mean w|^2)`, where w'' are its
second differences over position. The mean weight is N(0, SD 5), and b is N(0, SD 2). For cues, the
penalty is `strength / 2 |w|^2`.
"""

from dataclasses import replace

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor
from evidence_learning.models.interface import Parameter, Values
from evidence_learning.models.kernel_prior import (
    KernelModel,
    KernelSettings,
    mean_weight,
    side_bias,
)


class LogisticRegression(KernelModel):
    settings_type = KernelSettings
    holds_samples = False
    effort = 1

    def parameters(self, strength: float) -> dict[str, Parameter]:
        return {
            "weights": replace(self.kernel(strength), main=True),
            "bias": side_bias(strength, free=self.settings.side_bias),
        }

    def derived(self, values: Values, batch: Batch) -> Values:
        return mean_weight("mean_weight", values["weights"], self.dataset)

    def logits(self, values: Values, batch: Batch) -> Tensor:
        from evidence_learning.compute.weighing import weigh

        return weigh(values["weights"], batch) + values["bias"][:, None]
