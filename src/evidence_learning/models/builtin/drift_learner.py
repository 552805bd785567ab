"""`drift`, plus weights that follow each trial's error (Eq. 4). At rate 0 it is `drift`.

It is the `delta` rule in a form that can be scored on the same folds as the other models.

    P(right on trial t) = sigmoid(k_t ((g_t + w_t) . u_t + v_t . x_t))
    p_t = sigmoid(g_t . u_t + v_t . x_t)
    v_{t+1} = (1 - lambda) v_t + alpha rho (y_t - p_t) x_t,  v_1 = 0

    g_t, w_t, u_t and k_t are those of `drift`. The participant's own walk w_t moves their choices
    and not the prediction p_t that they learn from, which is what lets it be integrated out.

    x_t     the trial's S samples, divided by the data's RMS
    y_t     the correct side: 1, 0, or 0.5 for a tie. Without feedback v only decays
    alpha   `learning_rate`, shared by all participants
    lambda  `decay`, also shared
    rho     `relative_rate`, the participant's own

At a break between sessions, v becomes `retention` v. That share is the same for everyone.

g_t and w_t have the priors of `drift`. log rho is N(0, SD 0.5) at every strength. alpha
is flat up to `max_rate` / S, and lambda up to `max_decay`.
"""

from dataclasses import replace

from pydantic import Field

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor
from evidence_learning.compute.scan import Scanned
from evidence_learning.models.builtin.drift import Drift, DriftSettings
from evidence_learning.models.interface import Parameter, Values, over_trials
from evidence_learning.models.learner import LearnerSettings, learn_weights, retention
from evidence_learning.models.priors import log_normal
from evidence_learning.models.wandering import WALK


class DriftLearnerSettings(DriftSettings, LearnerSettings):
    """Settings of the drifting learner."""

    max_decay: float = Field(default=0.9, gt=0, le=1)
    """Upper bound on the share of what was learned that is lost per trial."""


class DriftLearner(Drift):
    settings_type = DriftLearnerSettings
    settings: DriftLearnerSettings
    needs_feedback = True
    rate_profile = "flat"
    by_trial = ("relative_rate",)
    effort = 8

    def parameters(self, strength: float) -> dict[str, Parameter]:
        rate, decay = self.settings.learning_rate(self.dataset.samples), self.settings.decay()
        return super().parameters(strength) | {
            "learning_rate": replace(rate, shared=True),
            "decay": replace(decay, start=min(0.01, decay.upper), scale=0.005, shared=True),
            "relative_rate": replace(log_normal(1, 0.5, 1, (0.2, 3)), main=False),
            **retention(self.dataset, strength, shared=True),
        }

    def derived(self, values: Values, batch: Batch) -> Values:
        rate = values["learning_rate"] * values["relative_rate"] / self.dataset.evidence_rms**2
        return {"bias": super().derived(values, batch)["bias"], "own_learning_rate": rate}

    def starts(self) -> list[dict[str, float]]:
        # At rate 0 the decay has no gradient, so a search can stop there and miss a short memory.
        fast = self.settings.fast_start(self.dataset.samples)["learning_rate"]
        return [{}, {"learning_rate": fast, "decay": min(0.2, self.settings.max_decay)}]

    def weights(self, values: Values, batch: Batch) -> Tensor:
        # The walk is held at its mean. Its estimate dips at each error and recovers after it, which
        # the analyses of the updates would take for learning.
        if WALK in values:
            values = values | {WALK: self._mean_walk(values, batch)[:, None]}
        return super().weights(values, batch) + self._scan(values, batch).drive()

    def _logits_without_walk(self, values: Values, batch: Batch) -> Tensor:
        return self._scan(values, batch).logits()

    def _scan(self, values: Values, batch: Batch) -> Scanned:
        rate = values["learning_rate"] * over_trials(values["relative_rate"])
        own = values | {"learning_rate": rate, "decay": values["decay"].expand(len(rate))}
        start = rate.new_zeros(len(rate), self.dataset.samples)
        return learn_weights(start, None, own, batch, super()._logits_without_walk(values, batch))
