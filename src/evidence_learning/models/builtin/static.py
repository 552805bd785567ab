"""A psychometric function that does not change over trials.

    P(right) = lapse / 2 + (1 - lapse) Phi(sensitivity (T / T_0)^exponent x + bias)

    x    the mean of the trial's samples, divided by the data's RMS
    T    the trial's duration, and T_0 the median one. If they do not vary, the exponent is 0
    Phi  the normal distribution function

Priors at strength 1: `sensitivity` is N(0, SD 30), `exponent` is N(0.25, SD 1),
`bias` is N(0, SD 2), and log `lapse` is N(log 0.05, SD 1.5).
"""

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor
from evidence_learning.models.interface import Parameter, Values
from evidence_learning.models.psychometric import Psychometric, power_law, response_parameters


class StaticPsychometric(Psychometric):
    def parameters(self, strength: float) -> dict[str, Parameter]:
        return power_law(self.dataset, strength) | response_parameters(strength)

    def sensitivity(self, values: Values, batch: Batch, duration: Tensor) -> Tensor:
        exponent = values["exponent"][:, None] if "exponent" in values else 0
        return values["sensitivity"][:, None] * (duration / self.dataset.duration) ** exponent
