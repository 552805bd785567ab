"""History, weights and a bias that drift over trials and never see an error.

It is the control for error-driven learning: all that a learner could gain without it.

    P(right on trial t) = sigmoid(k_t (g_t + w_t) . u_t)
    g_t = sum_j G[j] f_j(t),  j = 0 to `components`
    w_t = w_{t-1} + a Gaussian step

    u_t   the trial's S samples divided by the data's RMS, a 1 for the bias, and the last five
          choices and correct sides: +1 right, -1 left, and 0 if missing, held out or tied
    g_t   the course that the group shares. G is `group_weights`, `group_bias`, `group_past_choices`
          and `group_past_answers`, and f_j are a constant and cosines over trials
    w_t   the participant's own `walk` around that course
    k_t   `certainty`: 1 / sqrt(1 + pi v / 8), which averages over the variance v of w_t . u_t

Priors: G[0], each later G[j], the walk's start, its steps and its further steps between sessions
are Gaussian, in the patterns of `models/walk_prior.py`. The size of each pattern is chosen by the
evidence of the training trials, so there is nothing for inner folds to choose.
"""

from functools import cached_property

from pydantic import Field, PositiveFloat, PositiveInt

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.models.interface import Model, Parameter, Values
from evidence_learning.models.kernel_prior import KernelSettings, mean_weight
from evidence_learning.models.wandering import CERTAINTY, WALK, Wandering


class DriftSettings(KernelSettings):
    """Settings of the drifting models."""

    prior_strengths: list[PositiveFloat] = Field(default=[1.0], min_length=1)
    """Divides the variance of drift that is expected before the evidence chooses it."""
    components: PositiveInt = 8
    """Cosines over trials in the course that the group shares. More let it change faster."""

    def unordered_strengths(self) -> list[float]:
        """None: the evidence says whether neighbouring samples are alike."""
        return []


class Drift(Model):
    settings_type = DriftSettings
    settings: DriftSettings
    pooled = True
    effort = 5

    @cached_property
    def wandering(self) -> Wandering:  # type: ignore[override]
        own = self.settings
        return Wandering(self.dataset, own.components, own.roughness, own.side_bias)

    def parameters(self, strength: float) -> dict[str, Parameter]:
        return self.wandering.course_parameters()

    def derived(self, values: Values, batch: Batch) -> Values:
        so_far = self.wandering.course(values, batch).cumsum(0)
        lengths = batch.sequences.lengths[batch.rows].to(so_far.device)
        mean = so_far[lengths - 1] / lengths[:, None]
        if WALK in values:
            mean = mean + self._mean_walk(values, batch)
        weights, bias = mean[:, : self.dataset.samples], mean[:, self.dataset.samples]
        each = {"mean_weights": weights / torch.tensor(self.dataset.evidence_scale)}
        return (mean_weight("mean_weight", weights, self.dataset) or each) | {"bias": bias}

    def logits(self, values: Values, batch: Batch) -> Tensor:
        logits = self._logits_without_walk(values, batch)
        if WALK not in values:  # the search integrates it out
            return logits
        return values[CERTAINTY] * (logits + self.wandering.weigh(values[WALK].double(), batch))

    def weights(self, values: Values, batch: Batch) -> Tensor:
        weights = self.wandering.course(values, batch) + values.get(WALK, 0)
        return weights[..., : self.dataset.samples].expand(len(batch.rows), -1, -1)

    def _logits_without_walk(self, values: Values, batch: Batch) -> Tensor:
        return self.wandering.weigh(self.wandering.course(values, batch), batch)

    def _mean_walk(self, values: Values, batch: Batch) -> Tensor:
        """[row, input], over each participant's own trials. The walk is 0 beyond them."""
        total = values[WALK].sum(1).double()
        return total / batch.sequences.lengths[batch.rows].to(total)[:, None]
