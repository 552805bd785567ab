"""`drift`, plus weights that follow each trial's error (Eq. 4). At rate 0 it is `drift`."""

from dataclasses import replace

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor
from evidence_learning.compute.scan import Scanned, scan
from evidence_learning.models.builtin.drift import Drift, DriftSettings
from evidence_learning.models.interface import Parameter, Values
from evidence_learning.models.learner import LearnerSettings
from evidence_learning.models.priors import log_normal


class DriftLearnerSettings(DriftSettings, LearnerSettings):
    """Settings of the drifting learner."""


class DriftLearner(Drift):
    settings_type = DriftLearnerSettings
    settings: DriftLearnerSettings
    needs_feedback = True
    rate_profile = "flat"

    def parameters(self, strength: float) -> dict[str, Parameter]:
        rate, decay = self.settings.learning_rate(self.dataset.samples), self.settings.decay()
        return super().parameters(strength) | {
            "learning_rate": replace(rate, shared=True),
            "decay": replace(decay, start=min(0.01, decay.upper), scale=0.005, shared=True),
            "relative_rate": log_normal(1, 0.5, 1, (0.2, 3)),
        }

    def starts(self) -> list[dict[str, float]]:
        # At rate 0 the decay has no gradient, so a search can stop there and miss a short memory.
        fast = self.settings.fast_start(self.dataset.samples)["learning_rate"]
        return [{}, {"learning_rate": fast, "decay": self.settings.max_decay}]

    def logits(self, values: Values, batch: Batch) -> Tensor:
        return self._scan(values, batch).logits()

    def weights(self, values: Values, batch: Batch) -> Tensor:
        return super().weights(values, batch) + self._scan(values, batch).drive()

    def _scan(self, values: Values, batch: Batch) -> Scanned:
        return scan(
            start=values["weights"].new_zeros(len(batch.rows), 1, self.dataset.samples),
            rate=(values["learning_rate"] * values["relative_rate"])[:, None, None],
            decay=values["decay"],
            offset=super().logits(values, batch),
            stimuli=batch.stimuli(values["weights"].dtype),
        )
