"""History, with weights and a bias that drift smoothly and never see an error.

It is the control for error-driven learning: all that a learner could gain without it.

    P(right on trial t) = sigmoid(w_t . x_t + b_t + sum_l (c[l] r_{t-l} + a[l] s_{t-l}))
    w_t = w + sum_k W[k] f_k(t)
    b_t = b + sum_k B[k] f_k(t)
    f_k(t) = sqrt(2) cos(pi k (u + sqrt(u)) / 2),  k = 1 to `components`

    x_t   the trial's S samples, divided by the data's RMS
    u     how far trial t is through the longest participant's trials, from 0 to 1
    r, s  a choice and a correct side: +1 right, -1 left, and 0 if missing, held out or tied
    w, W  `weights` and `weight_course`
    b, B  `bias` and `bias_course`
    c, a  `past_choices` and `past_answers`, for lags l = 1 to 5

Each parameter but b is the sum of a participant's own part and a shared one, named `group_...`.

Priors: both parts of w have the penalty of `lr`, `strength / 2 (roughness |w''|^2 + |w - mean|^2)`,
and the mean of the own part has an SD of about 0.5. W[k] has k^2 times that penalty and B[k] the
precision k^2 strength, as for a random walk. The shared w, W and B take a tenth of the strength.
At strength 30, c[l] and a[l] have SD 0.5 / l (shared) and 0.15 / l (own). b is N(0, SD 2).
"""

from dataclasses import replace

from pydantic import Field, PositiveFloat, PositiveInt

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.models.history import history_logits, history_parameters
from evidence_learning.models.interface import Parameter, Values
from evidence_learning.models.kernel_prior import (
    KernelModel,
    KernelSettings,
    mean_weight,
    side_bias,
)

# Everyone's choices inform the shared parts, so their prior is weaker by this factor.
_GROUP_SHARE = 0.1


class DriftSettings(KernelSettings):
    """Settings of the drifting models."""

    prior_strengths: list[PositiveFloat] = Field(default=[3.0, 30.0, 300.0, 3000.0], min_length=1)
    """Strengths of the pull toward the group, among which the inner folds choose."""
    components: PositiveInt = 8
    """Cosines over trials in each course. More allow faster drift."""


def slow_cosines(share: Tensor, count: int) -> Tensor:
    """[..., count] cosines of the share of trials done. They vary faster early on."""
    warped = (share + share.sqrt()) / 2
    return 2**0.5 * torch.cos(torch.pi * torch.arange(1, count + 1) * warped[..., None])


class Drift(KernelModel):
    settings_type = DriftSettings
    settings: DriftSettings
    pooled = True

    def parameters(self, strength: float) -> dict[str, Parameter]:
        own = self.kernel(strength)
        # A participant's mean weight differs from the group's by about its own size at most.
        precision = own.prior_precision + self.smooth * 4 / self.dataset.samples
        return {
            "group_weights": self.kernel(_GROUP_SHARE * strength, shared=True),
            **history_parameters(strength, 0.5, "group_", shared=True),
            **self._courses(_GROUP_SHARE * strength, "group_", shared=True),
            "weights": replace(own, start=0.0, prior_precision=precision, main=False),
            "bias": side_bias(strength, free=self.settings.side_bias),
            **history_parameters(strength, 0.15),
            **self._courses(strength, "", shared=False),
        }

    def _courses(self, strength: float, prefix: str, *, shared: bool) -> dict[str, Parameter]:
        samples, count = self.dataset.samples, self.settings.components
        # Amplitudes that fall as 1 / frequency are those of a random walk.
        over_time = torch.arange(1, count + 1, dtype=torch.float64) ** 2
        over_position = self.kernel_precision(strength) + self.smooth * strength / samples
        return {
            f"{prefix}weight_course": Parameter(
                0.0,
                scale=0.1,
                shape=(count, samples),
                prior_precision=over_time[:, None, None] * over_position,
                shared=shared,
                evidence_power=-1,
            ),
            f"{prefix}bias_course": Parameter(
                0.0,
                scale=0.1,
                shape=(count,),
                prior_precision=strength * over_time.diag(),
                shared=shared,
            ),
        }

    def derived(self, values: Values, batch: Batch) -> Values:
        basis, components = self._weight_components(values, batch)
        own_trials = batch.sequences.exists[batch.rows].to(basis)
        weights = ((own_trials @ basis / own_trials.sum(1)[:, None])[:, None] @ components)[:, 0]
        return mean_weight("mean_weight", weights, self.dataset) or {
            "mean_weights": weights / torch.tensor(self.dataset.evidence_scale)
        }

    def logits(self, values: Values, batch: Batch) -> Tensor:
        from evidence_learning.compute.weighing import weigh

        def both(name: str) -> Tensor:
            return values[name] + values[f"group_{name}"]

        basis, components = self._weight_components(values, batch)
        weighed = weigh(components, basis, batch)
        bias = values["bias"][:, None] + both("bias_course") @ basis[:, 1:].T
        return weighed + bias + history_logits(both("past_choices"), both("past_answers"), batch)

    def weights(self, values: Values, batch: Batch) -> Tensor:
        basis, components = self._weight_components(values, batch)
        return basis @ components

    def _weight_components(self, values: Values, batch: Batch) -> tuple[Tensor, Tensor]:
        """A constant and the cosines [trial, k], and their weights [row, k, position]."""
        share = torch.linspace(0, 1, batch.target.shape[1], dtype=torch.float64)
        basis = torch.nn.functional.pad(
            slow_cosines(share, self.settings.components), (1, 0), value=1.0
        )
        constant, course = (values[x] + values[f"group_{x}"] for x in ("weights", "weight_course"))
        return basis, torch.cat([constant[:, None], course], 1)
