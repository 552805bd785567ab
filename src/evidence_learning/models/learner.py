"""What the error-driven learners share."""

from pydantic import Field, PositiveFloat

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor
from evidence_learning.compute.scan import Scanned, scan
from evidence_learning.models.interface import Parameter, Values
from evidence_learning.models.kernel_prior import BiasSettings


class LearnerSettings(BiasSettings):
    """Settings of the error-driven learners."""

    max_rate: PositiveFloat = 4.0
    """Upper bound on the learning rate times the number of samples, for evidence of unit RMS.
    Above 4 an update can overshoot, and above 8 the weights can become chaotic."""
    max_decay: float = Field(default=0.2, gt=0, le=1)
    """Upper bound on the share of each weight that is lost per trial."""
    signed: bool = False
    """Let the rate and the decay be negative too, as the paper does."""

    def learning_rate(self, samples: int) -> Parameter:
        """The learning rate, alpha in Eq. 4."""
        upper = self.max_rate / samples
        return Parameter(
            start=0.02 * upper,
            scale=0.1 / samples,
            lower=-upper if self.signed else 0.0,
            upper=upper,
            evidence_power=-2,
        )

    def decay(self) -> Parameter:
        """The weight decay, lambda in Eq. 4."""
        lower = -self.max_decay if self.signed else 0.0
        return Parameter(start=0.0, scale=0.001, lower=lower, upper=self.max_decay)

    def fast_start(self, samples: int) -> dict[str, float]:
        """A start near the peak that the likelihood can have at a fast, forgetful learner."""
        return {"learning_rate": 0.5 / samples, "decay": 0.01}


def learn_weights(start: Tensor, rate: Tensor, values: Values, batch: Batch) -> Scanned:
    """Eq. 4, from weights and rates [row, position], with the `decay` and `bias` in `values`."""
    decay, bias = values["decay"][:, None], values["bias"][:, None]
    return scan(start[:, None], rate[:, None], decay, bias, batch.stimuli(start.dtype))
