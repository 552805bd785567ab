"""The pulse accumulator of Brunton, Botvinick and Brody (2013), with all nine parameters.

    a_0 ~ N(0, initial_variance)
    a_s = exp(leak dt) a_{s-1} + C_s x_s + noise, and it sticks once it reaches +-bound
    Var(noise) = accumulator_variance (exp(2 leak dt) - 1) / (2 leak) + sensory_variance (C_s x_s)^2
    C_1 = 1,  C_{s+1} = 1 - (1 - adaptation C_s) exp(-dt / adaptation_time)
    P(right) = (1 - lapse) P(a > bias after the last sample) + lapse / 2

    x_s   sample s of S, divided by the data's RMS
    a_s   the accumulator
    C_s   the gain that adaptation leaves for sample s
    dt    the seconds between samples, so that a trial lasts T = S dt

Priors at strength 1: `leak` is N(0, SD 2 / T), and `bias` is N(0, SD sqrt(S)). The others are
log-normal:

                          median      SD of the log
    initial_variance      1           2
    bound                 2 sqrt(S)   1
    accumulator_variance  0.5 / dt    2
    sensory_variance      0.5         2
    adaptation            1           0.5
    adaptation_time       3 dt        1.5
    lapse                 0.05        1.5
"""

from __future__ import annotations

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.compute.special import exprel
from evidence_learning.models.interface import Model, Parameter, Values
from evidence_learning.models.priors import lapse, log_normal
from evidence_learning.models.starts import MultiStartSettings, spread_starts

_SEARCH_NODES, _ROUGH_NODES = 24, 12


class PulseAccumulator(Model):
    settings_type = MultiStartSettings
    settings: MultiStartSettings
    needs_samples = True
    effort = 20

    def parameters(self, strength: float) -> dict[str, Parameter]:
        # Ranges are set in samples and trials, so the sample interval changes no prediction.
        samples, dt = self.dataset.samples, self.dataset.timing.sample_interval
        duration, spread = samples * dt, samples**0.5
        return {
            "initial_variance": log_normal(1, 2, strength, (1e-3, 50 * samples), evidence_power=2),
            "bound": log_normal(
                2 * spread, 1, strength, (0.25, 10 * samples), scale=0.7, evidence_power=1
            ),
            "leak": Parameter(
                start=0.0,
                scale=0.5 / duration,
                lower=-20 / duration,
                upper=10 / duration,
                prior_precision=strength * (duration / 2) ** 2,
            ),
            "accumulator_variance": log_normal(
                0.5 / dt, 2, strength, (1e-3 / dt, 100 / dt), scale=0.7, evidence_power=2
            ),
            "sensory_variance": log_normal(0.5, 2, strength, (1e-3, 100), scale=0.7),
            "adaptation": log_normal(1, 0.5, strength, (0.05, 2), scale=0.15),
            "adaptation_time": log_normal(3 * dt, 1.5, strength, (dt / 5, 10 * duration)),
            "bias": Parameter(
                start=0.0,
                scale=0.1 * spread,
                prior_precision=strength / spread**2,
                evidence_power=1,
            ),
            "lapse": lapse(strength),
        }

    def starts(self) -> list[dict[str, float]]:
        duration = self.dataset.samples * self.dataset.timing.sample_interval
        reach = {
            "bound": 1.2,
            "leak": 3 / duration,
            "adaptation": 0.6,
            "adaptation_time": 1.5,
            "lapse": 2.0,
            "initial_variance": 2.0,
            "accumulator_variance": 1.5,
            "sensory_variance": 1.5,
        }
        return spread_starts(self.parameters(0.0), reach, self.settings.starts, self.seed)

    def logits(self, values: Values, batch: Batch) -> Tensor:
        return self._logits(values, batch, None, torch.float64)

    def search_logits(self, values: Values, batch: Batch) -> Tensor:
        return self._logits(values, batch, _SEARCH_NODES, torch.float64)

    def rough_logits(self, values: Values, batch: Batch) -> Tensor:
        return self._logits(values, batch, _ROUGH_NODES, torch.float32)

    def _logits(
        self, values: Values, batch: Batch, nodes: int | None, dtype: torch.dtype
    ) -> Tensor:
        from evidence_learning.compute.ddm_density import Accumulator, upper_probability

        dataset, evidence = self.dataset, batch.evidence_as(dtype)
        if dataset.ragged and dataset.timing.align == "end":
            evidence = evidence.gather(2, (~batch.present).byte().argsort(dim=2, stable=True))
        mean, variance, retained = self._moments(values, evidence.mT)
        bound = values["bound"]
        constants = torch.stack([bound, values["bias"].clamp(-bound, bound), retained], 1)
        course = Accumulator(mean, variance, constants.to(dtype), batch.sample_count)
        # A search scores only the trials whose choices it sees, so the others are skipped.
        right = upper_probability(course, nodes, batch.response != 0 if nodes else None).double()
        lapses = values["lapse"][:, None]
        return torch.logit((1 - lapses) * right + lapses / 2, eps=1e-6)

    def _moments(self, values: Values, evidence: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The unbounded mean and variance, [row, step, trial], and the share kept over a step."""
        dt, samples = self.dataset.timing.sample_interval, self.dataset.samples
        recovery = torch.exp(-dt / values["adaptation_time"])
        # C_{s+1} = 1 - (1 - adaptation C_s) recovery is a geometric series.
        powers = (values["adaptation"] * recovery)[:, None] ** torch.arange(samples)
        gains = powers + (1 - recovery[:, None]) * (powers.cumsum(1) - powers)

        leak = values["leak"][:, None, None] * dt
        step = torch.arange(samples + 1)[:, None]
        age = step - torch.arange(1, samples + 1)
        remaining = torch.exp(leak * age.clamp(min=0)) * (age >= 0)
        effect = remaining * gains[:, None]
        one_step = values["accumulator_variance"][:, None, None] * dt * exprel(2 * leak)
        internal = values["initial_variance"][:, None, None] * torch.exp(2 * leak * step)
        internal = internal + one_step * (remaining**2).sum(2, keepdim=True)
        sensory = values["sensory_variance"][:, None, None] * effect**2
        # Clicks all have size 1, so trials of equal length all have the first one's variance.
        sizes = evidence[..., :1] if self.dataset.clicks and not self.dataset.ragged else evidence
        variance = torch.baddbmm(internal.to(evidence), sensory.to(evidence), sizes**2)
        return effect.to(evidence) @ evidence, variance, leak.exp().flatten()
