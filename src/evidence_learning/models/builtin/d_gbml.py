"""D-GBML (Eq. 4): the weights themselves follow the gradient of each trial's error.

    p_t = P(right on trial t) = sigmoid(w_t . x_t + b)
    w_{t+1} = (1 - lambda) w_t + alpha (y_t - p_t) x_t

    x_t     the trial's S samples, divided by the data's RMS
    y_t     the correct side: 1, 0, or 0.5 for a tie. Without feedback the weights only decay
    w_1     `initial_weights`
    alpha   `learning_rate`
    lambda  `decay`
    b       `bias`

The prior on w_1 is the penalty `strength / 2 (roughness |w''|^2 + |w - mean w|^2)`, with the mean
weight N(0, SD 5). b is N(0, SD 2). alpha is flat up to `max_rate` / S, and lambda to `max_decay`.
"""

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor
from evidence_learning.compute.scan import Scanned
from evidence_learning.models.interface import Model, Parameter, Values
from evidence_learning.models.kernel_prior import KernelSettings, kernel, side_bias
from evidence_learning.models.learner import LearnerSettings, learn_weights


class DirectSettings(KernelSettings, LearnerSettings):
    """Settings of the direct learner."""


class DirectLearner(Model):
    settings_type = DirectSettings
    settings: DirectSettings
    holds_samples = False
    needs_feedback = True
    rate_profile = "flat"

    def parameters(self, strength: float) -> dict[str, Parameter]:
        return {
            "initial_weights": kernel(self.dataset.samples, strength, self.settings.roughness),
            "learning_rate": self.settings.learning_rate(self.dataset.samples),
            "decay": self.settings.decay(),
            "bias": side_bias(strength, free=self.settings.side_bias),
        }

    def starts(self) -> list[dict[str, float]]:
        fast = self.settings.fast_start(self.dataset.samples) | {"initial_weights": 0.0}
        return [{"learning_rate": 0.0}, fast]

    def logits(self, values: Values, batch: Batch) -> Tensor:
        return self._scan(values, batch).logits()

    def weights(self, values: Values, batch: Batch) -> Tensor:
        return self._scan(values, batch).drive()

    def _scan(self, values: Values, batch: Batch) -> Scanned:
        return learn_weights(
            values["initial_weights"], values["learning_rate"][:, None], values, batch
        )
