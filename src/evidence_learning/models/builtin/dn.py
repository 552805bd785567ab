"""Dynamic divisive normalisation (Keung, Hagen and Wilson 2020), with one Euler step per sample.

    tau_R dR_j/dt = -R_j + C_j / (1 + G),  for each side j
    tau_G dG/dt = -G + omega (R_left + R_right)
    shape_s = exp(-(S - s + 1) dt / tau_R) / (1 + G_s)
    w_s = (sigma / tau_R) (shape_s + mu)
    P(right) = sigmoid(sum_s w_s x_s + b)

    x_s           sample s of S, divided by the data's RMS. Samples are dt seconds apart
    C_j           the size of the current sample if it favours side j, and otherwise 0
    R_j, G        the activity of side j's pool, and the inhibition that both share
    tau_R, tau_G  `tau_r` and `tau_g`, their time constants
    b             `bias`

sigma and mu trade off along a long ridge. So the search runs over the mean and the SD of the
weights, `mean_weight` and `weight_sd`, and sigma and mu are reported from those.

Priors: `mean_weight` is N(0, SD 5), `weight_sd` is half-normal with precision S strength, and b is
N(0, SD 2). log tau_R and log tau_G are N(log(S dt), SD 2), and log omega is N(log 5, SD 3).
"""

from pydantic import Field, NonNegativeFloat

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.models.interface import Model, Parameter, Values
from evidence_learning.models.kernel_prior import flat_weight, side_bias
from evidence_learning.models.priors import log_normal
from evidence_learning.models.starts import MultiStartSettings, spread_starts


class NormalisationSettings(MultiStartSettings):
    """Settings of the normalisation model."""

    prior_strengths: list[NonNegativeFloat] = Field(default=[0.3, 3.0, 30.0], min_length=1)
    """Strengths of the prior, among which the inner folds choose. 0 turns the prior off."""


class DivisiveNormalisation(Model):
    settings_type = NormalisationSettings
    settings: NormalisationSettings
    holds_samples = False
    needs_samples = True

    def parameters(self, strength: float) -> dict[str, Parameter]:
        samples, dt = self.dataset.samples, self.dataset.timing.sample_interval
        duration, prior_on = samples * dt, float(strength > 0)
        # With time constants of at least one step, R and G never need clipping at 0.
        times = (dt, 100 * duration)
        return {
            "mean_weight": flat_weight(samples, strength),
            "weight_sd": Parameter(
                start=0.3 / samples**0.5,
                scale=0.1 / samples**0.5,
                lower=0.0,
                prior_precision=strength * samples,  # equals `lr`'s penalty on |w - mean w|^2
                evidence_power=-1,
            ),
            "tau_r": log_normal(duration, 2, prior_on, times),
            "tau_g": log_normal(duration, 2, prior_on, times),
            "omega": log_normal(5, 3, prior_on, (1e-3, 1e5), evidence_power=-1),
            "bias": side_bias(strength),
        }

    def starts(self) -> list[dict[str, float]]:
        reach = {"tau_r": 2.5, "omega": 4.0, "tau_g": 3.0}
        return spread_starts(self.parameters(0.0), reach, self.settings.starts, self.seed)

    def logits(self, values: Values, batch: Batch) -> Tensor:
        shaped, centre, spread = self._shape(values, batch)
        gain = values["weight_sd"] / spread
        flat = (values["mean_weight"] - gain * centre)[:, None]
        summed = batch.mean_evidence * batch.sample_count
        return gain[:, None] * shaped + flat * summed + values["bias"][:, None]

    def derived(self, values: Values, batch: Batch) -> Values:
        _, centre, spread = self._shape(values, batch)
        gain = values["weight_sd"] / spread
        sigma = gain * values["tau_r"] / self.dataset.evidence_rms
        return {
            "sigma": sigma,
            "mu": (values["mean_weight"] / gain - centre).where(gain > 0, torch.nan),
        }

    def _shape(self, values: Values, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """Each trial's sum of evidence times shape, and the shape's mean and SD by row."""
        from evidence_learning.compute.normalisation_circuit import shaped_evidence

        dt = self.dataset.timing.sample_interval
        circuit = torch.stack([dt / values["tau_r"], dt / values["tau_g"], values["omega"]], 1)
        shaped, centre, square = shaped_evidence(circuit, batch)
        return shaped, centre, (square - centre**2 + (1e-6 * centre) ** 2).sqrt()
