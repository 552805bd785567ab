"""What the error-driven learners share."""

from pydantic import Field, PositiveFloat

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.compute.scan import Scanned, Schedule, scan
from evidence_learning.data.dataset import Dataset
from evidence_learning.models.interface import Parameter, Values, over_trials
from evidence_learning.models.kernel_prior import BiasSettings

# The scan's gradient divides by the share of the state that a step keeps.
_LEAST_KEPT = 1e-3
_RETENTION_SD = 0.5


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
        lower, upper = -self.max_decay if self.signed else 0.0, min(self.max_decay, 1 - _LEAST_KEPT)
        return Parameter(start=0.0, scale=0.001, lower=lower, upper=upper)

    def fast_start(self, samples: int) -> dict[str, float]:
        """A start near the peak that the likelihood can have at a fast, forgetful learner."""
        return {"learning_rate": 0.5 / samples, "decay": 0.01}


def retention(dataset: Dataset, strength: float, *, shared: bool = False) -> dict[str, Parameter]:
    """The share of what was learned that survives a break between sessions, if there are any."""
    share = Parameter(
        start=0.9,
        scale=0.3,
        lower=_LEAST_KEPT,
        upper=1.0,
        prior_precision=(strength > 0) / _RETENTION_SD**2,
        prior_centre=1.0,
        shared=shared,
    )
    return {"retention": share} if dataset.has_breaks else {}


def schedule(
    values: Values, batch: Batch, kept: Tensor | None = None, pace: Tensor | None = None
) -> Schedule | None:
    """The scan's schedule, from the `retention` in `values` and any factors [row, trial]."""
    if "retention" not in values and kept is None and pace is None:
        return None
    applies, one = batch.before_break, values["decay"].new_ones(1, 1)
    restored = 1 - values.get("retention", one).reshape(-1, 1)
    if kept is not None or pace is not None:
        restored, applies = restored * applies, torch.ones_like(applies)
    kept = one if kept is None else kept.clamp(min=_LEAST_KEPT)
    factors = ((1 - restored) * kept, (one if pace is None else pace) / kept, restored)
    return Schedule(torch.stack(torch.broadcast_tensors(*factors), 2), applies)


def learn_weights(
    start: Tensor, profile: Tensor | None, values: Values, batch: Batch, offset: Tensor
) -> Scanned:
    """Eq. 4, from weights [row, position] and how the rate varies over positions, if it does.

    `values` has the `learning_rate` and the `decay`, as [row] or as [row, trial].
    """
    rate, decay = (over_trials(values[name]) for name in ("learning_rate", "decay"))
    pace = kept = None
    if rate.shape[1] > 1:
        pace, rate = rate, torch.ones_like(rate[:, :1])
    if decay.shape[1] > 1:
        kept, decay = 1 - decay, torch.zeros_like(decay[:, :1])
    return scan(
        start[:, None],
        (rate if profile is None else rate * profile)[:, None],
        decay,
        offset,
        batch.stimuli(start.dtype),
        schedule=schedule(values, batch, kept, pace),
        target=batch.target_as(start.dtype),
    )
