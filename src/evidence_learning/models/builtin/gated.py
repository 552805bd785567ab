"""The bounded-rational account (Eq. 9) as a learner fitted to choices. It is not in the paper.

    p_t = P(right on trial t) = sigmoid(w_t . x_t + b)
    w_{t+1}[i] = (1 - lambda) w_t[i] + alpha g[i] (y_t - p_t) x_t[i]
    g[i] = IG[i] sigmoid(tau i - c), scaled to mean 1

    x_t     the trial's S samples, divided by the data's RMS
    y_t     the correct side: 1, 0, or 0.5 for a tie. Without feedback the weights only decay
    IG[i]   the information that click i gives about the click rate (Eq. 7)
    w_1     `initial_weight`, the same at every position
    alpha   `learning_rate`
    lambda  `decay`
    tau, c  `gate_steepness` and `gate_onset` (Eq. 8)
    b       `bias`

At a break between sessions, w becomes w_1 + `retention` (w - w_1).

Priors at strength 1: w_1 is N(0, SD 5), b is N(0, SD 2), log tau is N(log(10 / S), SD 1.5) and c is
N(0, SD 5). alpha is flat up to `max_rate` / S, and lambda up to `max_decay`. `retention` is
N(1, SD 0.5), between 0 and 1.
"""

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor
from evidence_learning.compute.scan import Scanned
from evidence_learning.models.bounded_rational import ONSET_BOUNDS, rate_profile, steepness_bounds
from evidence_learning.models.interface import Model, Parameter, Values, over_trials
from evidence_learning.models.kernel_prior import flat_weight, side_bias
from evidence_learning.models.learner import LearnerSettings, learn_weights, retention
from evidence_learning.models.priors import log_normal
from evidence_learning.models.starts import MultiStartSettings, spread_starts


class GatedSettings(MultiStartSettings, LearnerSettings):
    """Settings of the gated learner."""


class GatedLearner(Model):
    settings_type = GatedSettings
    settings: GatedSettings
    holds_samples = False
    needs_samples = needs_feedback = True
    rate_profile = "bump"
    by_trial = ("learning_rate", "decay", "bias")

    def parameters(self, strength: float) -> dict[str, Parameter]:
        samples, (earliest, latest) = self.dataset.samples, ONSET_BOUNDS
        return {
            "initial_weight": flat_weight(samples, strength),
            "learning_rate": self.settings.learning_rate(samples),
            "decay": self.settings.decay(),
            "gate_steepness": log_normal(10 / samples, 1.5, strength, steepness_bounds(samples)),
            "gate_onset": Parameter(
                2.0, scale=1.0, lower=earliest, upper=latest, prior_precision=strength / 5**2
            ),
            "bias": side_bias(strength, free=self.settings.side_bias),
        } | retention(self.dataset, strength)

    def starts(self) -> list[dict[str, float]]:
        reach = {"gate_steepness": 2.0, "gate_onset": 5.0}
        gates = spread_starts(self.parameters(0.0), reach, self.settings.starts, self.seed)
        fast = self.settings.fast_start(self.dataset.samples) | {"initial_weight": 0.0}
        return [gate | fast if number % 2 else gate for number, gate in enumerate(gates)]

    def logits(self, values: Values, batch: Batch) -> Tensor:
        return self._scan(values, batch).logits()

    def weights(self, values: Values, batch: Batch) -> Tensor:
        return self._scan(values, batch).drive()

    def _scan(self, values: Values, batch: Batch) -> Scanned:
        profile = rate_profile(self.dataset.samples, values["gate_steepness"], values["gate_onset"])
        start = values["initial_weight"][:, None].expand_as(profile)
        return learn_weights(start, profile, values, batch, over_trials(values["bias"]))
