"""A psychometric function that moves exponentially from its first form to its last.

    P(right on trial t) = lapse / 2 + (1 - lapse) Phi(sensitivity_t (T / T_0)^exponent_t x + bias)
    sensitivity_t = final + (initial - final) exp(-(t - 1) / time_constant), and likewise exponent_t

    x    the mean of the trial's samples, divided by the data's RMS
    T    the trial's duration, and T_0 the median one. If they do not vary, the exponent is 0
    Phi  the normal distribution function

Priors at strength 1, with n trials per participant: the initial and final sensitivities are
N(0, SD 30), the exponents are N(0.25, SD 1), log `time_constant` is N(log(n / 3), SD 3),
`bias` is N(0, SD 2), and log `lapse` is N(log 0.05, SD 1.5).
"""

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.models.interface import Parameter, Values
from evidence_learning.models.priors import log_normal
from evidence_learning.models.psychometric import Psychometric, power_law, response_parameters


class ExponentialCurve(Psychometric):
    by_trial = ("bias", "lapse")

    def parameters(self, strength: float) -> dict[str, Parameter]:
        trials = self.dataset.mean_trials
        return {
            **power_law(self.dataset, strength, "initial_"),
            **power_law(self.dataset, strength, "final_"),
            "time_constant": log_normal(trials / 3, 3, strength, (1, 100 * trials), scale=1),
            **response_parameters(strength),
        }

    def starts(self) -> list[dict[str, float]]:
        return [{"time_constant": self.dataset.mean_trials * share} for share in (0.3, 0.02, 3)]

    def sensitivity(self, values: Values, batch: Batch, duration: Tensor) -> Tensor:
        unlearned = torch.exp(-torch.arange(duration.shape[1]) / values["time_constant"][:, None])

        def now(name: str) -> Tensor:
            return torch.lerp(
                values[f"final_{name}"][:, None], values[f"initial_{name}"][:, None], unlearned
            )

        exponent = now("exponent") if self.dataset.varied_durations else 0
        return now("sensitivity") * (duration / self.dataset.duration) ** exponent
