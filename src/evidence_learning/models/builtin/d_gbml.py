"""D-GBML (Eq. 4): the weights themselves follow the gradient of each trial's error.

    p_t = P(right on trial t) = sigmoid(w_t . x_t + b)
    w_{t+1} = (1 - lambda) w_t + alpha (y_t - p_t) x_t

    x_t     the trial's S samples, divided by the data's RMS
    y_t     the correct side: 1, 0, or 0.5 for a tie. Without feedback the weights only decay
    w_1     `initial_weights`
    alpha   `learning_rate`
    lambda  `decay`
    b       `bias`

At a break between sessions, w becomes w_1 + `retention` (w - w_1).

The prior on w_1 is the penalty `strength / 2 (roughness |w''|^2 + |w - mean w|^2)`, with the mean
weight N(0, SD 5). b is N(0, SD 2). alpha is flat up to `max_rate` / S, and lambda to `max_decay`.
For cues, the penalty is `strength / 2 |w|^2`. `retention` is N(1, SD 0.5), between 0 and 1.
"""

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor
from evidence_learning.compute.scan import Scanned
from evidence_learning.models.interface import Parameter, Values, over_trials
from evidence_learning.models.kernel_prior import (
    KernelModel,
    KernelSettings,
    mean_weight,
    side_bias,
)
from evidence_learning.models.learner import LearnerSettings, learn_weights, retention


class DirectSettings(KernelSettings, LearnerSettings):
    """Settings of the direct learner."""


class DirectLearner(KernelModel):
    settings_type = DirectSettings
    settings: DirectSettings
    holds_samples = False
    needs_feedback = True
    rate_profile = "flat"
    by_trial = ("learning_rate", "decay", "bias")

    def parameters(self, strength: float) -> dict[str, Parameter]:
        return {
            "initial_weights": self.kernel(strength),
            "learning_rate": self.settings.learning_rate(self.dataset.samples),
            "decay": self.settings.decay(),
            "bias": side_bias(strength, free=self.settings.side_bias),
        } | retention(self.dataset, strength)

    def derived(self, values: Values, batch: Batch) -> Values:
        return mean_weight("mean_initial_weight", values["initial_weights"], self.dataset)

    def starts(self) -> list[dict[str, float]]:
        fast = self.settings.fast_start(self.dataset.samples) | {"initial_weights": 0.0}
        return [{"learning_rate": 0.0}, fast]

    def logits(self, values: Values, batch: Batch) -> Tensor:
        return self._scan(values, batch).logits()

    def weights(self, values: Values, batch: Batch) -> Tensor:
        return self._scan(values, batch).drive()

    def _scan(self, values: Values, batch: Batch) -> Scanned:
        bias = over_trials(values["bias"])
        return learn_weights(values["initial_weights"], None, values, batch, bias)
