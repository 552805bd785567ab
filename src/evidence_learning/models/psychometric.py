"""What the models of one value of evidence and one duration per trial share."""

from abc import abstractmethod

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.data.dataset import Dataset
from evidence_learning.models.interface import Model, Parameter, Values, over_trials
from evidence_learning.models.kernel_prior import side_bias
from evidence_learning.models.priors import lapse


def probit_logits(margin: Tensor, values: Values) -> Tensor:
    """The log-odds of `lapse / 2 + (1 - lapse) Phi(margin + bias)`."""
    lapses, bias = over_trials(values["lapse"]), over_trials(values["bias"])
    return torch.logit(lapses / 2 + (1 - lapses) * torch.special.ndtr(margin + bias))


def response_parameters(strength: float) -> dict[str, Parameter]:
    """The parameters of `probit_logits`."""
    return {"bias": side_bias(strength), "lapse": lapse(strength)}


class Psychometric(Model):
    """A choice driven by the mean of the trial's samples."""

    needs_order = True

    @abstractmethod
    def sensitivity(self, values: Values, batch: Batch, duration: Tensor) -> Tensor:
        """[row, trial]: the margin per unit of evidence, if the trials lasted `duration`."""

    def logits(self, values: Values, batch: Batch) -> Tensor:
        sensitivity = self.sensitivity(values, batch, batch.duration)
        return probit_logits(sensitivity * batch.mean_evidence, values)


def power_law(dataset: Dataset, strength: float, prefix: str = "") -> dict[str, Parameter]:
    """A sensitivity at the median duration and, if durations vary, its exponent of duration.

    Perfect integration has an exponent of 0.5, and none at all has 0.
    """
    parameters = {
        f"{prefix}sensitivity": Parameter(
            0.5, scale=0.2, prior_precision=strength / 30**2, evidence_power=-1
        )
    }
    if dataset.varied_durations:
        parameters[f"{prefix}exponent"] = Parameter(
            0.25, scale=0.2, lower=-2, upper=2, prior_precision=strength, prior_centre=0.25
        )
    return parameters
