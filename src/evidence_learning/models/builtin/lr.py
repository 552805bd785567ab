"""Logistic regression: each participant keeps one set of weights (Eq. 1)."""

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.models.interface import Model, Parameter, Values
from evidence_learning.models.kernel_prior import KernelSettings, kernel, side_bias


class LogisticRegression(Model):
    settings_type = KernelSettings
    settings: KernelSettings
    holds_samples = False

    def parameters(self, strength: float) -> dict[str, Parameter]:
        return {
            "weights": kernel(self.dataset.samples, strength, self.settings.roughness),
            "bias": side_bias(strength, free=self.settings.side_bias),
        }

    def logits(self, values: Values, batch: Batch) -> Tensor:
        from evidence_learning.compute.weighing import weigh

        constant = torch.ones(batch.sequences.evidence.shape[1], 1, dtype=torch.float64)
        return weigh(values["weights"][:, None], constant, batch) + values["bias"][:, None]
