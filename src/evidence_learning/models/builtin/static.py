"""A psychometric function that does not change over trials."""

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
